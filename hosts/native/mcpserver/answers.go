package mcpserver

import (
	"cmp"
	"context"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/plot"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/internal/chart"
	"kwdb-mcp-server/hosts/native/internal/export"
)

// envelopeResult gives one envelope both as structured content and as text.
func envelopeResult(envelope []byte) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{mcp.NewTextContent(string(envelope))}, RawStructuredContent: envelope}
}

// resultOrError is envelopeResult for an envelope whose making may have failed.
func resultOrError(envelope []byte, err error) (*mcp.CallToolResult, error) {
	if err != nil {
		return nil, err
	}
	return envelopeResult(envelope), nil
}

func dataResult[T any](kind string, data T) (*mcp.CallToolResult, error) {
	return resultOrError(result.Envelope(kind, data))
}

// drawing is what an answer's data says of its chart's picture.
type drawing struct {
	Keys []chart.Key     `json:"keys,omitempty"`
	File *export.Picture `json:"chart_file,omitempty"`
}

// chartResult is the answer that describe makes of the chart's drawing and its notice, followed by the image and, for
// a client that shows apps, the viewer's chart. A call from the viewer gets the last alone.
func (s *Server) chartResult(ctx context.Context, c *call, drawn plot.Chart,
	describe func(d drawing, notice string) (*mcp.CallToolResult, error)) (*mcp.CallToolResult, error) {
	if window := zoomOf(ctx); window != nil {
		return zoomedResult(drawn, *window)
	} else if isForViewer(ctx) {
		return viewResult(drawn.View())
	}
	picture, err := chart.Draw(drawn, s.options.ChartFont)
	if err != nil {
		return nil, err
	}
	described, notice := drawing{Keys: picture.Keys}, picture.Notice()
	if s.options.ChartsAsFiles {
		if described.File, err = s.savePicture(ctx, picture.PNG); err != nil { // the summary is still of use
			notice = "The chart could not be saved: " + err.Error() + "."
		} else {
			notice = joinNotices("The picture is in chart_file: give the person its url, or else its path.", notice)
		}
	}
	answer, err := describe(described, notice)
	if err != nil {
		return nil, err
	}
	if !s.options.ChartsAsFiles {
		answer.Content = append(answer.Content, mcp.NewImageContent(base64.StdEncoding.EncodeToString(picture.PNG), "image/png"))
	}
	answer.Meta = appChartOf(ctx, c, drawn)
	return answer, nil
}

// withNotice adds a sentence to an envelope's notice, or a line to an error.
func withNotice(answer *mcp.CallToolResult, notice string) *mcp.CallToolResult {
	switch {
	case notice == "":
	case answer.IsError:
		answer.Content[0] = mcp.NewTextContent(mcp.GetTextFromContent(answer.Content[0]) + "\n" + notice)
	case len(answer.RawStructuredContent) > 0:
		answer.RawStructuredContent = result.WithNotice(answer.RawStructuredContent, notice)
		answer.Content[0] = mcp.NewTextContent(string(answer.RawStructuredContent))
	}
	return answer
}

// compacted drops the structured copy under --compact. Until here it tells an envelope from other text.
func (s *Server) compacted(answer *mcp.CallToolResult) *mcp.CallToolResult {
	if s.options.Compact {
		answer.RawStructuredContent = nil
	}
	return answer
}

func joinNotices(notices ...string) string {
	return strings.Join(slices.DeleteFunc(notices, func(notice string) bool { return notice == "" }), " ")
}

func (s *Server) newTableSink(format result.Format) *result.TableSink {
	return &result.TableSink{Format: cmp.Or(format, s.options.RowFormat), Budget: s.budget()}
}
