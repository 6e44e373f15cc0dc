package mcpserver_test

import (
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

func TestAZoomOnlyReads(t *testing.T) {
	uri := mcptest.Postgres(t, "CREATE TABLE points AS SELECT n AS x, n * 2 AS y FROM generate_series(1, 9) n")
	c := mcptest.Start(t, uri, func(o *mcpserver.Options) { o.Tools = []string{"plot-query", "write-query"} })
	zoom := func(tool, sql, rest string) mcptest.Answer {
		return c.Call("zoom-chart", mcptest.SQL(sql, `"tool":"`+tool+`"`, rest))
	}
	const whole = `"arguments":"{}","from":2,"to":4`
	if answer := zoom("plot-query", "SELECT * FROM points", whole).OK(); answer.Meta == nil || len(answer.Content) != 1 {
		t.Errorf("a zoom gives the view and no picture, not %+v", answer)
	}
	zoom("plot-query", "DELETE FROM points RETURNING x, y", whole).Fails("refused")
	zoom("plot-query", "SELECT * FROM points", `"arguments":"{\"sql\":\"SELECT 1/0\"}","from":2,"to":4`).OK()
	zoom("write-query", "DELETE FROM points", whole).Fails("not a tool that draws")
	zoom("find-anomalies", "SELECT * FROM points", whole).Fails("--tools")
	zoom("plot-query", "SELECT * FROM points", `"arguments":"{}","from":4,"to":4`).Fails("less than")
	zoom("plot-query", "SELECT now(), 1", `"arguments":"{}","from":0,"to":1e30`).Fails("Unix seconds")
	mcptest.Equal(t, mcptest.Exec(t, uri, "SELECT count(*) FROM points"), "9")
}

func TestChartAnswerRefusesWhatIsNoAnswer(t *testing.T) {
	c := mcptest.Start(t, "")
	c.Call("chart-answer", `{"table":"{\"columns\":[\"a\"],\"column_types\":[\"int8\"],\"rows\":[[1],[2]]}"}`).OK()
	c.Call("chart-answer", `{"table":"{\"columns\":[\"a\"],\"column_types\":[\"int8\"],\"rows\":[[1,2]]}"}`).Fails("2 values for 1 columns")
	c.Call("chart-answer", `{"table":"{}"}`).Fails("no numeric column")
	c.Call("chart-answer", `{"metrics":"{}"}`).Fails("no results")
}

func TestTheConsolesToolsAreInNoList(t *testing.T) {
	url := mcptest.Serve(t, mcptest.Demo(t), func(o *mcpserver.Options) { o.ReadOnly = true })
	mcptest.Lacks(t, mcptest.Modern(t, url, mcp.MethodToolsList, `"cursor":""`), "chart-answer", "ping-database", "describe-arguments", "Shown above the chart")
	c := mcptest.Connect(t, url, mcptest.ClientOptions{})
	meanings := c.Call("describe-arguments", `{}`).OK().Text
	mcptest.Contains(t, meanings, `"title":"Shown above the chart"`)
	mcptest.Lacks(t, meanings, `"write-query":`)

	c.Call("ping-database", `{}`).Fails("no call has reached this database")
	c.Read("SELECT 1").OK()
	mcptest.Lacks(t, c.Call("ping-database", `{}`).OK().Text, "unreachable")
}
