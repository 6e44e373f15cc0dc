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

// chartResult is the answer that describe makes of the chart's picture, followed by the image and, for a client
// that shows apps, the viewer's chart. A zoom gets the last alone.
func (s *Server) chartResult(ctx context.Context, c *call, drawn plot.Chart,
	describe func(chart.Picture) (*mcp.CallToolResult, error)) (*mcp.CallToolResult, error) {
	if window := zoomOf(ctx); window != nil {
		return zoomedResult(drawn, *window)
	}
	picture, err := chart.Draw(drawn, s.options.ChartFont)
	if err != nil {
		return nil, err
	}
	answer, err := describe(picture)
	if err != nil {
		return nil, err
	}
	answer.Content = append(answer.Content, mcp.NewImageContent(base64.StdEncoding.EncodeToString(picture.PNG), "image/png"))
	answer.Meta = appChartOf(ctx, c, drawn)
	return answer, nil
}

func joinNotices(notices ...string) string {
	return strings.Join(slices.DeleteFunc(notices, func(notice string) bool { return notice == "" }), " ")
}

func (s *Server) newTableSink(format result.Format) *database.TableSink {
	return &database.TableSink{Format: cmp.Or(format, s.options.RowFormat), Budget: s.budget()}
}
