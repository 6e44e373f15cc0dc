package mcpserver_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/internal/testkit/admintest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

const hourlyLoad = `CREATE TABLE load (ts timestamptz, dev text, kw float8, PRIMARY KEY (dev, ts));
	INSERT INTO load SELECT now() - n * interval '1 hour', 'a', n % 24 FROM generate_series(1, 200) n`

func TestANullWordInAnyOptionalArgumentIsHarmlessOrExplained(t *testing.T) {
	imports := t.TempDir()
	must(t, os.WriteFile(filepath.Join(imports, "a.csv"), []byte("ts,dev,kw\n2020-01-01,b,1\n"), 0o600))
	c := mcptest.Start(t, mcptest.Postgres(t, hourlyLoad), savingTo(t.TempDir()), exportingTo(t.TempDir()),
		adminAt(admintest.Start(t, admintest.Options{}).URL), func(o *mcpserver.Options) { o.ImportDir = imports })
	needed := map[string]string{
		"read-query": `"sql":"SELECT 1",`, "explain-query": `"sql":"SELECT 1",`, "plot-query": `"sql":"SELECT 1",`, "export-query": `"sql":"SELECT 1",`,
		"write-query": `"sql":"DELETE FROM load WHERE false",`, "import-file": `"path":"a.csv","table":"load","dry_run":true,`,
		"find-anomalies": `"table":"load",`, "find-gaps": `"table":"load","interval":"1h",`, "forecast": `"table":"load","horizon":"2h",`,
		"summarize-series": `"table":"load","column":"kw","measure":"integral",`, "query-metrics": `"metric_names":["sys.rss"],`,
		"backup-database": `"database":"d",`, "restore-backup": `"location":"nodelocal://1/d",`,
	}
	// With these the word changes nothing: a call that needs no yes reads no token, and a CSV file has no sheets.
	unread := []string{"confirm", "null_values", "sheet"}
	list, err := c.ListTools(t.Context(), mcp.ListToolsRequest{})
	must(t, err)
	words, calls := []string{"null", "None", "undefined", " NULL ", "nil", "N/A"}, 0
	for _, tool := range list.Tools {
		for _, name := range slices.Sorted(maps.Keys(tool.InputSchema.Properties)) {
			if slices.Contains(tool.InputSchema.Required, name) {
				continue
			}
			calls++
			arguments := fmt.Sprintf(`{%s%q:%q}`, needed[tool.Name], name, words[calls%len(words)])
			answer, schema := c.Call(tool.Name, arguments), fmt.Sprint(tool.InputSchema.Properties[name])
			takesText := strings.Contains(schema, "type:string") && !strings.Contains(schema, "enum:") && name != "params"
			isExplained := strings.Contains(answer.Text, "Taken as text: "+name+": ")
			needsKWDB := strings.Contains(answer.Text, "KWDB") && answer.IsError && !takesText
			if !isExplained && !needsKWDB && (answer.IsError || takesText && !slices.Contains(unread, name)) {
				t.Errorf("%s %s: %.300s", tool.Name, arguments, answer.Text)
			}
		}
	}
	mcptest.Above(t, calls, 90)

	c.Call("describe-schema", `{"database":"null"}`).Fails(`database "null" does not exist`, "leave it out")
	c.Call("find-anomalies", `{"table":"load","columns":["None"]}`).Fails(`columns: "None"`, "leave it out")
	c.Call("find-gaps", `{"table":"load","interval":"1h","where":"null"}`).Fails("Nothing was run", "leave it out")
	c.Write("DELETE FROM load", `"dry_run":"undefined"`).Fails("leave it out")
	equal(t, c.Rows("SELECT count(*) FROM load"), "[[200]]")
}

func TestSomethingReallyNamedByANullWordIsFound(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, `CREATE TABLE "null" AS SELECT now() - n * interval '1 hour' AS undefined, 'a' AS "None", true AS nil, n AS kw
		FROM generate_series(1, 50) n`))
	for tool, arguments := range map[string]string{
		"describe-schema": `{"table":"null"}`,
		"find-anomalies":  `{"table":"null","time_column":"undefined","device_columns":["None"],"where":"\"nil\""}`,
		"plot-query":      mcptest.SQL(`SELECT undefined, "None", kw FROM "null"`, `"series_by":"None"`),
		"read-query":      mcptest.SQL("SELECT 1 / length($1::text)", `"params":["null"]`),
	} {
		lacks(t, c.Call(tool, arguments).OK().Text, "leave it out")
	}
}

func TestNumbersInParamsMayBeStrings(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, threeMeters))
	equal(t, c.Rows("SELECT id, $2::float8 * 2, NULL FROM meters WHERE id = $1 LIMIT $3", `"params":["2","1.5","1"]`), "[[2,3,null]]")
}
