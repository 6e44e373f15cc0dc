package mcpserver_test

import (
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestLongPromptNamesAndURIsAreNotEchoed(t *testing.T) {
	c, long := mcptest.Start(t, mcptest.Demo(t)), strings.Repeat("n", 1<<20)
	short := func(what string, err error) {
		t.Helper()
		if err == nil || len(err.Error()) > 2000 {
			t.Errorf("%s: %.100v", what, err)
		}
	}
	_, err := c.GetPrompt(t.Context(), mcp.GetPromptRequest{Params: mcp.GetPromptParams{Name: long[:500_000]}})
	short("a prompt", err)
	for _, uri := range []string{long[:500_000], "kwdb://table/" + long[:8000], "kwdb://table/readings" + strings.Repeat("%20", 9000)} {
		_, err = c.ReadResource(t.Context(), mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: uri}})
		short(uri[:20], err)
	}
	prompt, err := c.GetPrompt(t.Context(), mcp.GetPromptRequest{Params: mcp.GetPromptParams{Name: "syntax_guide", Arguments: map[string]string{"table": long}}})
	must(t, err)
	lacks(t, mcp.GetTextFromContent(prompt.Messages[0].Content), long[:2000])
	completed, err := c.Complete(t.Context(), mcp.CompleteRequest{Params: mcp.CompleteParams{
		Ref: mcp.PromptReference{Type: "ref/prompt", Name: long}, Argument: mcp.CompleteArgument{Name: "table", Value: long}}})
	must(t, err)
	equal(t, len(completed.Completion.Values), 0)
}

func TestLongValuesAreComparedToTheirEnds(t *testing.T) {
	c := mcptest.Start(t, mcptest.Demo(t))
	const numbers = "SELECT array_agg(g) FROM generate_series(1, 30000) g"
	for _, pair := range []struct{ sql, other, same string }{
		{numbers, "SELECT array_agg(g::int8) FROM generate_series(1, 30000) g", "true"},
		{numbers, "SELECT array_agg(least(g, 29999)) FROM generate_series(1, 30000) g", "false"},
		{"SELECT repeat('a', 99999) || 'b'", "SELECT repeat('a', 99999) || 'c'", "false"},
		{"SELECT repeat('a', 99999)", "SELECT repeat('a', 99999)::varchar", "true"},
		{"SELECT NULL::int[]", "SELECT '{}'::int[]", "false"},
	} {
		contains(t, c.Call("explain-query", mcptest.SQL(pair.sql, `"compare":"`+pair.other+`"`)).OK().Text, `"same_rows":`+pair.same)
	}
}

func TestHugeFloatsArePlotted(t *testing.T) {
	c := mcptest.Start(t, mcptest.Demo(t))
	for _, kind := range []string{`"kind":"line"`, `"kind":"bar"`} {
		answer := c.Call("plot-query", mcptest.SQL("SELECT g, 1.7e308::float8 / g AS y FROM unnest(ARRAY[-1, 1, 2]) g", kind)).OK()
		contains(t, answer.Text, `"min":-1.7e+308`, `"max":1.7e+308`)
		pictureOf(t, answer)
	}
	contains(t, c.Call("plot-query", mcptest.SQL("SELECT g, 1e400 * g AS y FROM generate_series(1, 2) g")).OK().Text, `"max":"2000`, "not drawn")
}
