package mcpserver_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

// compact sets what --compact does.
func compact(o *mcpserver.Options) {
	o.Compact, o.RowFormat, o.MaxResultBytes = true, result.CSV, 40_000
}

// samplesTable is the table of make bench.
const samplesTable = `CREATE TABLE samples AS SELECT n AS id, timestamptz '2026-01-01' + n * interval '1 minute' AS ts, 'row-' || n || '.' AS label,
	220 + n % 97 / 8.0::float8 AS volts, (n * 1.37)::numeric(12, 2) AS kwh, n % 5 AS phase, n % 2 = 0 AS ok FROM generate_series(1, 2000) n`

func sentOnce(t *testing.T, answer mcptest.Answer) {
	t.Helper()
	if answer.OK().StructuredContent != nil || len(answer.RawStructuredContent) > 0 {
		t.Errorf("there is a structured copy of %.200s", answer.Text)
	}
}

func TestCompactReadsAreCSVWithoutTheirSQL(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, samplesTable), compact)

	limited := c.Read("SELECT id, label FROM samples ORDER BY id")
	sentOnce(t, limited)
	lacks(t, limited.Text, "SELECT", `"query"`, "original_query")
	table := limited.Table()
	mcptest.StartsWith(t, table.CSV, "id,label\n1,row-1.\n")
	equal(t, table.Metadata.Truncated, true)
	equal(t, table.Metadata.AutoLimited, true)
	contains(t, table.Metadata.Notice, "More rows exist than the 20 shown")

	contains(t, c.Read("SELECT id FROM samples WHERE id = 7", `"format":"arrays"`).OK().Text, `"columns":["id"]`, `"rows":[[7]]`)

	large := c.Read("SELECT * FROM samples ORDER BY id LIMIT 1000")
	mcptest.AtMost(t, len(large.Text), 40_000)
	equal(t, large.Table().Metadata.Truncated, true)
	equal(t, strings.Count(large.Table().CSV, "\n"), 1+large.Table().Metadata.RowCount)
	contains(t, large.Table().Metadata.Notice, "40000 bytes")
}

func TestTwentyCompactRowsTakeAtMost1600Bytes(t *testing.T) {
	url := mcptest.Serve(t, mcptest.Postgres(t, samplesTable), compact)
	wire := mcptest.Modern(t, url, mcp.MethodToolsCall,
		`"name":"read-query","arguments":`+mcptest.SQL("SELECT * FROM samples ORDER BY id LIMIT 20"))
	contains(t, wire, "row-20.")
	if len(wire) > 1600 {
		t.Errorf("%d bytes: %s", len(wire), wire)
	}
}

func TestCompactWritesAreNotEchoed(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, samplesTable), compact)
	plain := c.Write("UPDATE samples SET phase = 9 WHERE id = 1")
	equal(t, plain.Table().AffectedRows, 1)
	returning := c.Write("UPDATE samples SET phase = 9 WHERE id = 2 RETURNING id, phase")
	equal(t, returning.Table().CSV, "id,phase\n2,9\n")
	equal(t, returning.Table().Metadata.RowCount, 1)
	previewed := c.Write("UPDATE samples SET phase = 9 WHERE id = 3", `"dry_run":true`)
	for _, answer := range []mcptest.Answer{plain, returning, previewed} {
		sentOnce(t, answer)
		lacks(t, answer.Text, "SET phase", `"query"`)
	}
}

func TestCompactToolsHaveNoStructuredCopy(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, samplesTable), compact)
	list, err := c.ListTools(t.Context(), mcp.ListToolsRequest{})
	must(t, err)
	encoded, err := json.Marshal(list)
	must(t, err)
	lacks(t, string(encoded), "outputSchema")

	chart := c.Call("plot-query", mcptest.SQL("SELECT ts, volts FROM samples"))
	_, hasImage := mcp.AsImageContent(chart.Content[len(chart.Content)-1])
	equal(t, hasImage, true)
	for _, answer := range []mcptest.Answer{chart, c.Call("describe-schema", `{"table":"samples"}`), c.Call("query-history", `{}`)} {
		sentOnce(t, answer)
		must(t, json.Unmarshal([]byte(answer.Text), new(json.RawMessage)))
	}
}

func TestACompactAnswerIsCutAsJSON(t *testing.T) {
	c := mcptest.Start(t, "", compact, func(o *mcpserver.Options) { o.MaxResultBytes = result.MinBytes })
	answer := c.Call("search-guides", `{"query":"time-series table"}`)
	sentOnce(t, answer)
	mcptest.AtMost(t, len(answer.Text), result.MinBytes)
	must(t, json.Unmarshal([]byte(answer.Text), new(json.RawMessage)))
}
