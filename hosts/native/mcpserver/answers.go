package mcpserver

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/chart"
	"kwdb-mcp-server/hosts/native/database"
)

// envelopeResult gives one envelope both as structured content and as text.
func envelopeResult(envelope []byte) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{mcp.NewTextContent(string(envelope))}, RawStructuredContent: envelope}
}

func dataResult[T any](kind string, data T) (*mcp.CallToolResult, error) {
	envelope, err := result.Envelope(kind, data)
	if err != nil {
		return nil, err
	}
	return envelopeResult(envelope), nil
}

// pictureResult is dataResult, followed by the image.
func pictureResult[T any](kind string, data T, picture chart.Picture) (*mcp.CallToolResult, error) {
	answer, err := dataResult(kind, data)
	if err != nil {
		return nil, err
	}
	answer.Content = append(answer.Content, mcp.NewImageContent(base64.StdEncoding.EncodeToString(picture.PNG), "image/png"))
	return answer, nil
}

func joinNotices(notices ...string) string {
	return strings.Join(slices.DeleteFunc(notices, func(notice string) bool { return notice == "" }), " ")
}

func (s *Server) newTableSink(format result.Format) *database.TableSink {
	return &database.TableSink{Format: cmp.Or(format, s.options.RowFormat), Budget: s.budget()}
}
