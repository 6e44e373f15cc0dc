package mcpserver

import (
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/result"
)

// raiseTinyBudget lifts a --max-result-bytes in which not even SELECT 1 could be answered.
func (o *Options) raiseTinyBudget() {
	if o.MaxResultBytes < result.MinBytes {
		o.Logger.Warn("--max-result-bytes is too small for an answer, and was raised", "given", o.MaxResultBytes, "used", result.MinBytes)
		o.MaxResultBytes = result.MinBytes
	}
}

func (s *Server) budget() result.Budget {
	return result.Budget{Rows: s.options.MaxRows, Bytes: s.options.MaxResultBytes}
}

// roomBeside is what the budget leaves for the data of an envelope.
func (s *Server) roomBeside(envelope []byte) int { return s.options.MaxResultBytes - len(envelope) }

// fittedPage encodes the longest page, of up to pageBytes, whose whole answer fits. A page is made
// shorter rather than cut, so that the next one starts where it ends. If the rest of the answer leaves
// it less than a third of the budget, the rest is cut. list names the member that holds the page.
func (s *Server) fittedPage(list string, pageBytes int, encode func(pageBytes int) ([]byte, error)) ([]byte, error) {
	const leastStep = 64
	leastPageBytes := s.options.MaxResultBytes / 3
	pageBytes = min(pageBytes, s.options.MaxResultBytes)
	answer, err := result.Shrink(s.options.MaxResultBytes, func() ([]byte, error) { return encode(pageBytes) }, func(excess int) bool {
		canShrink := pageBytes > leastPageBytes
		pageBytes = max(pageBytes-max(excess, leastStep), leastPageBytes)
		return canShrink
	})
	return result.Fit(answer, s.options.MaxResultBytes, list), err
}

// withinBudget holds the texts of any answer, together, to --max-result-bytes. Images are not counted,
// and neither is the structured copy of an envelope. The answer that it is given stays as it was.
func (s *Server) withinBudget(answer *mcp.CallToolResult) *mcp.CallToolResult {
	if answer == nil || textBytes(answer.Content) <= s.options.MaxResultBytes {
		return answer
	}
	fitted := *answer
	fitted.Content = slices.Clone(answer.Content)
	main := slices.IndexFunc(fitted.Content, isText)
	// Remarks that follow the main text may take a quarter of the budget.
	room, remarks := s.options.MaxResultBytes, fitted.Content[main+1:]
	for i, content := range remarks {
		if remark, ok := content.(mcp.TextContent); ok {
			remark.Text = result.FitText(remark.Text, s.options.MaxResultBytes/4/len(remarks))
			remarks[i], room = remark, room-len(remark.Text)
		}
	}
	text, _ := fitted.Content[main].(mcp.TextContent)
	if isEnvelope := len(answer.RawStructuredContent) > 0; isEnvelope {
		fitted.RawStructuredContent = result.Fit(answer.RawStructuredContent, room)
		text.Text = string(fitted.RawStructuredContent)
	} else {
		text.Text = result.FitText(text.Text, room)
	}
	fitted.Content[main] = text
	return &fitted
}

func isText(content mcp.Content) bool {
	_, ok := content.(mcp.TextContent)
	return ok
}

func textBytes(contents []mcp.Content) (size int) {
	for _, content := range contents {
		if text, ok := content.(mcp.TextContent); ok {
			size += len(text.Text)
		}
	}
	return size
}
