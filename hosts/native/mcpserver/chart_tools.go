package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/plot"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/caller"
)

const zoomChartName = "zoom-chart"

// viewerTools serve the chart viewer and the console. No model is offered them.
var viewerTools = []tool{{
	name:        zoomChartName,
	description: "For the chart viewer only.",
	failure:     "Zoom failed",
	unlisted:    true,
	action:      actionOf((*Server).zoomChart),
}, {
	name:        "chart-answer",
	description: "For the console: the chart of an answer that it has already.",
	failure:     "No chart",
	unlisted:    true,
	unrecorded:  true,
	action:      actionOf((*Server).chartAnswer),
}, pingDatabaseTool, describeArgumentsTool}

type zoomArguments struct {
	Tool      string  `arg:"tool,required" manual:"The tool that drew the chart"`
	SQL       string  `arg:"sql" manual:"Its sql, if any"`
	Arguments string  `arg:"arguments,required" manual:"Its other arguments, as a JSON object"`
	From      float64 `arg:"from" manual:"An x; Unix seconds for a time"`
	To        float64 `arg:"to" manual:"With neither, the whole chart"`
	Inline    bool    `arg:"inline" manual:"For a host that drops _meta"`
}

type zoomKey struct{}

// isForViewer reports whether a tool which draws is run again, for its chart alone.
func isForViewer(ctx context.Context) bool { return ctx.Value(zoomKey{}) != nil }

// zoomOf is the window that a tool which draws must narrow its chart to, or nil.
func zoomOf(ctx context.Context) *plot.Range {
	window, _ := ctx.Value(zoomKey{}).(*plot.Range)
	return window
}

// windowBetween is nil if neither end was given.
func windowBetween(from, to float64) (*plot.Range, error) {
	if from == 0 && to == 0 {
		return nil, nil
	}
	return plot.NewWindow(from, to)
}

// zoomChart runs the chart's own tool again, so that its SQL passes the same gate.
func (s *Server) zoomChart(ctx context.Context, c *call, args zoomArguments) (*mcp.CallToolResult, error) {
	source, _ := findTool(s.tools, args.Tool)
	if !source.draws {
		return nil, fmt.Errorf("%.100q is not a tool that draws a chart", args.Tool)
	}
	if reason := source.whyWithheld(s.options, caller.From(ctx)); reason != "" {
		return nil, refusal(reason)
	}
	window, err := windowBetween(args.From, args.To)
	if err != nil {
		return nil, err
	}
	var given map[string]json.RawMessage
	if json.Unmarshal([]byte(args.Arguments), &given) != nil || given == nil {
		return nil, errors.New(`the argument "arguments" must hold a JSON object`)
	}
	// Only the sql that the history shows may run.
	given[statementArgument], given["chart"] = result.AppendString(nil, args.SQL), json.RawMessage("true")
	again := newCall(ctx, &source, c.request)
	again.given = given
	answer, err := source.run(s, context.WithValue(ctx, zoomKey{}, window), again)
	c.sql = again.sql
	c.rows.Store(again.rows.Load())
	switch {
	case err != nil:
		return nil, err
	case answer.Meta == nil:
		return nil, errors.New("there is no longer anything to draw")
	case args.Inline:
		return withChartInline(answer)
	}
	return answer, nil
}

func zoomedResult(drawn plot.Chart, window plot.Range) (*mcp.CallToolResult, error) {
	zoomed, err := drawn.Within(window)
	if err != nil {
		return nil, err
	}
	return viewResult(zoomed.View())
}
