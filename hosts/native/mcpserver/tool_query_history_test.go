package mcpserver_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

func historyOf(c *mcptest.Client, arguments string) mcpserver.HistoryPage {
	return mcptest.Data[mcpserver.HistoryPage](c.Call("query-history", arguments))
}

func outcomes(page mcpserver.HistoryPage) string {
	var list []string
	for _, call := range page.Calls {
		list = append(list, fmt.Sprint(call.Tool, " ", call.Outcome, " ", call.Rows))
	}
	return strings.Join(list, ", ")
}

func TestHistoryTellsWhatHappened(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, threeMeters))
	c.Read("SELECT * FROM meters WHERE id > $1", `"params":[1]`).OK()
	c.Read("DELETE FROM meters").Fails()
	c.Write("UPDATE meters SET name = 'z' WHERE id = 1").OK()
	c.Read("SELECT * FROM absent").Fails()

	all := historyOf(c, `{}`)
	equal(t, outcomes(all), "read-query error 0, write-query ok 1, read-query refused 0, read-query ok 2")
	first := all.Calls[3]
	equal(t, first.Client+" "+first.Statement+" "+string(first.Arguments["params"]), "mcptest SELECT * FROM meters WHERE id > $1 [1]")
	contains(t, all.Calls[2].Error, "Use write-query")
	equal(t, outcomes(historyOf(c, `{"failed_only":true}`)), "read-query error 0, read-query refused 0")
	equal(t, outcomes(historyOf(c, `{"search":"set NAME"}`)), "write-query ok 1")
	next := historyOf(c, fmt.Sprintf(`{"after":%d,"limit":2}`, first.ID))
	equal(t, outcomes(next), "write-query ok 1, read-query refused 0")
	equal(t, next.Truncated, true)
	equal(t, len(historyOf(c, `{"after":"2999-01-01T00:00:00Z"}`).Calls), 0)
	c.Call("query-history", `{"after":"lunch"}`).Fails("a call's id")
}

func TestHistoryStaysWithItsTenantAndItsBudget(t *testing.T) {
	url := mcptest.Serve(t, mcptest.Demo(t), func(o *mcpserver.Options) { o.MaxResultBytes = 2000 })
	own := mcptest.Connect(t, url, mcptest.ClientOptions{})
	other := mcptest.Connect(t, url, mcptest.ClientOptions{Headers: map[string]string{caller.DatabaseHeader: mcptest.Postgres(t, "")}})
	for range 5 {
		own.Read("SELECT 1 -- " + strings.Repeat("\x01", 3000)).OK()
	}
	equal(t, len(historyOf(other, `{}`).Calls), 0)
	answer := own.Call("query-history", `{}`)
	contains(t, answer.Text, `"truncated":true`, "SELECT 1")
	mcptest.AtMost(t, len(answer.Text), 2000)
}

func TestHistoryHoldsNoPassword(t *testing.T) {
	path := filepath.Join(t.TempDir(), "calls.jsonl")
	c := mcptest.Start(t, mcptest.WithParameter(t, mcptest.Demo(t), "application_name", "audit"), func(o *mcpserver.Options) { o.HistoryFile = path })
	c.Write("ALTER USER absent PASSWORD 'hush-1'").Fails()
	c.Write("ALTER USER absent PASSWORD $1", `"params":["hush-2"],"note":"hush-3"`).Fails()
	c.Call("explain-query", mcptest.SQL("SELECT 1", `"compare":"CREATE USER u PASSWORD 'hush-4"`)).Fails()
	c.Write("CREATE PIPE p FOR TABLE t WITH OPTIONS (sink = 'kafka://127.0.0.1?client_key=hush-5')").Fails()
	long := "SELECT 1 -- " + strings.Repeat("x", 9000)
	c.Read(long).OK()

	file, err := os.ReadFile(path)
	must(t, err)
	equal(t, strings.Count(string(file), `{"version":1,`), 5)
	contains(t, string(file), long, "PASSWORD '***'")
	lacks(t, string(file)+c.Call("query-history", `{}`).OK().Text, "hush")
}
