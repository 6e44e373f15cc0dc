package mcpserver

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/plot"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/ws/page"
)

// The MCP Apps extension, by which a client shows the chart viewer inside the conversation.
const (
	appsExtension = "io.modelcontextprotocol/ui"
	appType       = "text/html;profile=mcp-app"
	chartAppURI   = "ui://kwdb/chart.html"
	// chartKey holds a chart in an answer's _meta, which a host gives to the app and not to the model.
	chartKey       = "kwdb/chart"
	inlineChartURI = "kwdb://chart"
)

// showsApps reports whether the client has declared the extension, with HTML among its types.
func showsApps(ctx context.Context) bool {
	settings, _ := clientCapabilities(ctx).Extensions[appsExtension].(map[string]any)
	types, _ := settings["mimeTypes"].([]any)
	return slices.Contains(types, any(appType))
}

type appToolMeta struct {
	ResourceURI string   `json:"resourceUri,omitempty"`
	Visibility  []string `json:"visibility,omitempty"`
}

func metaOf[T any](key string, value T) *mcp.Meta {
	return &mcp.Meta{AdditionalFields: map[string]any{key: value}}
}

// withChartApp ties the listed tools that draw to the viewer, and lists the viewer's own tool if there are any.
func (s *Server) withChartApp(listed []mcp.Tool) []mcp.Tool {
	anyDraws := false
	for i := range listed {
		if t, _ := findTool(s.tools, listed[i].Name); t.draws {
			listed[i].Meta, anyDraws = metaOf("ui", appToolMeta{ResourceURI: chartAppURI}), true
		}
	}
	if zoom, _ := findTool(s.tools, zoomChartName); anyDraws {
		// Only the viewer calls it, and that knows its arguments and its answer.
		definition := s.definition(zoom)
		definition.RawInputSchema, definition.RawOutputSchema = json.RawMessage(`{"type":"object"}`), nil
		definition.Meta = metaOf("ui", appToolMeta{Visibility: []string{"app"}})
		listed = append(listed, definition)
	}
	return listed
}

// chartAppContents declares no domain, so a host allows the page no network.
func chartAppContents() []mcp.ResourceContents {
	settings := struct {
		PrefersBorder bool `json:"prefersBorder"`
	}{}
	return []mcp.ResourceContents{mcp.TextResourceContents{URI: chartAppURI, MIMEType: appType, Text: page.ChartApp(), Meta: map[string]any{"ui": settings}}}
}

// appChart is what the viewer gets.
type appChart struct {
	View plot.View `json:"view"`
	// Zoom is the call that gives a part of this chart, once the viewer has added from and to.
	Zoom *zoomCall `json:"zoom,omitempty"`
}

type zoomCall struct {
	Name      string     `json:"name"`
	Arguments zoomSource `json:"arguments"`
}

type zoomSource struct {
	Tool      string `json:"tool"`
	SQL       string `json:"sql,omitempty"`
	Arguments string `json:"arguments"`
}

// appChartOf is the _meta of an answer with a chart, or nil for a client that could not show it.
func appChartOf(ctx context.Context, c *call, drawn plot.Chart) *mcp.Meta {
	if !showsApps(ctx) {
		return nil
	}
	others := map[string]json.RawMessage{}
	maps.Copy(others, c.given)
	delete(others, statementArgument)
	arguments, _ := result.Marshal(others) // they were read as JSON
	return metaOf(chartKey, appChart{drawn.View(), &zoomCall{zoomChartName, zoomSource{c.tool.name, c.statement, string(arguments)}}})
}

// viewResult answers a viewer, which needs no picture and no summary.
func viewResult(view plot.View) (*mcp.CallToolResult, error) {
	answer, err := dataResult("chart_view", struct {
		Title string `json:"title"`
	}{view.Title})
	if err == nil {
		answer.Meta = metaOf(chartKey, appChart{View: view})
	}
	return answer, err
}

// withChartInline moves the chart from the _meta of a viewer's answer into its content, where the byte budget spares it too.
func withChartInline(answer *mcp.CallToolResult) (*mcp.CallToolResult, error) {
	encoded, err := result.Marshal(answer.Meta.AdditionalFields[chartKey])
	if err != nil {
		return nil, err
	}
	answer.Meta = nil
	answer.Content = append(answer.Content, mcp.NewEmbeddedResource(mcp.TextResourceContents{URI: inlineChartURI, MIMEType: "application/json", Text: string(encoded)}))
	return answer, nil
}
