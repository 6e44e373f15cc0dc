package mcpserver_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

func toolSection(t *testing.T, tool mcp.Tool) string {
	var properties map[string]struct {
		Type string
		Enum []string
	}
	encoded, err := json.Marshal(tool.InputSchema.Properties)
	must(t, err)
	must(t, json.Unmarshal(encoded, &properties))
	required, names := tool.InputSchema.Required, slices.Sorted(maps.Keys(properties))
	optional := slices.DeleteFunc(names, func(name string) bool { return slices.Contains(required, name) })
	text := fmt.Sprintf("\n### %s\n\n%s\n\n", tool.Name, tool.Description)
	for i, name := range slices.Concat(required, optional) {
		p := properties[name]
		if p.Enum != nil {
			p.Type = "`" + strings.Join(p.Enum, "`, `") + "`"
		}
		if i < len(required) {
			p.Type += ", required"
		}
		text += fmt.Sprintf("- `%s` (%s): %s\n", name, p.Type, mcpserver.MeaningOf(tool.Name, name))
	}
	return text
}

func TestManualListsWhatTheServerOffers(t *testing.T) {
	c := mcptest.Start(t, "", func(o *mcpserver.Options) {
		o.ExportDir, o.ImportDir, o.UndoDir = t.TempDir(), t.TempDir(), t.TempDir()
	})
	tools, err := c.ListTools(t.Context(), mcp.ListToolsRequest{})
	must(t, err)
	text := "## Tools\n"
	for _, tool := range tools.Tools {
		text += toolSection(t, tool)
	}

	resources, err := c.ListResources(t.Context(), mcp.ListResourcesRequest{})
	must(t, err)
	templates, err := c.ListResourceTemplates(t.Context(), mcp.ListResourceTemplatesRequest{})
	must(t, err)
	text += "\n## Resources\n\n| URI | Content |\n|---|---|\n"
	for _, r := range resources.Resources {
		text += fmt.Sprintf("| `%s` | %s |\n", r.URI, r.Description)
	}
	for _, r := range templates.ResourceTemplates {
		text += fmt.Sprintf("| `%s` | %s |\n", r.URITemplate.Raw(), r.Description)
	}
	mcptest.Generated(t, "../../../docs/reference/tools.md", text)
}
