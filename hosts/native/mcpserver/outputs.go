package mcpserver

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/chart"
	"kwdb-mcp-server/hosts/native/database"
	"kwdb-mcp-server/hosts/native/export"
)

// outputs is where results go besides the answer.
type outputs struct {
	exports *export.Directory
}

func newOutputs(options Options) (o outputs, err error) {
	if options.ExportDir != "" {
		if o.exports, err = export.Open(options.ExportDir); err != nil {
			return o, fmt.Errorf("--export-dir must be a directory that the server can write to: %w", err)
		}
	}
	if options.ChartFont != "" {
		err = chart.CheckFont(options.ChartFont)
	}
	return o, err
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

// countingSink keeps a call's row count current, for its progress and its history.
type countingSink struct {
	sink database.Sink
	call *call
}

func (s countingSink) Begin(columns []result.Column) {
	s.call.rows.Store(0)
	s.sink.Begin(columns)
}

func (s countingSink) Add(row [][]byte) bool {
	s.call.rows.Add(1)
	return s.sink.Add(row)
}

func joinNotices(notices ...string) string {
	return strings.Join(slices.DeleteFunc(notices, func(notice string) bool { return notice == "" }), " ")
}
