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
	description: "For the chart viewer: read a chart's rows again, and give those between two x in more detail.",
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
}, pingDatabaseTool}

type zoomArguments struct {
	Tool      string  `arg:"tool,required" help:"The tool that drew the chart"`
	SQL       string  `arg:"sql" help:"Its sql, if any"`
	Arguments string  `arg:"arguments,required" help:"Its other arguments, as a JSON object"`
	From      float64 `arg:"from,required" help:"An x; Unix seconds for a time"`
	To        float64 `arg:"to,required"`
}

type zoomKey struct{}

// zoomOf is the window that a tool which draws must narrow its chart to, or nil.
func zoomOf(ctx context.Context) *plot.Range {
	window, _ := ctx.Value(zoomKey{}).(*plot.Range)
	return window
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
	window, err := plot.NewWindow(args.From, args.To)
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
	if err == nil && answer.Meta == nil {
		return nil, errors.New("there is no longer anything to draw")
	}
	return answer, err
}

func zoomedResult(drawn plot.Chart, window plot.Range) (*mcp.CallToolResult, error) {
	zoomed, err := drawn.Within(window)
	if err != nil {
		return nil, err
	}
	return viewResult(zoomed.View())
}
