package mcpserver_test

import (
	"fmt"
	"strings"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestAnIgnoredKeyIsNamed(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, samplesTable))

	gaps := c.Call("find-gaps", `{"table":"samples","time_column":"ts","device_columns":[],"interval":"1m","start":"2026-01-01","until":"2026-01-02"}`)
	contains(t, mcptest.Data[struct{ Notice string }](gaps).Notice, `Ignored: "start".`, "since")
	contains(t, string(gaps.RawStructuredContent), "Ignored")

	read := c.Read("SELECT id FROM samples", `"limit":500`).Table()
	contains(t, read.Metadata.Notice, `Ignored: "limit".`, "More rows exist")
	equal(t, read.Metadata.RowCount, 20)

	written := c.Write("UPDATE samples SET phase = 1 WHERE id = 1", `"reason":"a test"`).Table()
	contains(t, written.Metadata.Notice, `Ignored: "reason".`)

	c.Call("read-query", `{"query":"SELECT 1"}`).Fails(`"sql" is required`, `Ignored: "query".`)
	lacks(t, c.Read("SELECT 1", `"limit":null`).OK().Text, "Ignored")
}

func TestTheNoticeOfIgnoredKeysIsShortAndChangesNoValue(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, "SELECT 1"))
	var keys []string
	for i := range 300 {
		keys = append(keys, fmt.Sprintf(`"%03d%s":1`, i, strings.Repeat("电", 300)))
	}
	const sql = `SELECT 1e300::float8 AS notice, '<"\>' AS data, ARRAY[[1.10]] AS metadata`
	table := c.Read(sql, keys...).Table()
	contains(t, table.Metadata.Notice, "295 more")
	mcptest.AtMost(t, len(table.Metadata.Notice), 400)
	equal(t, string(table.Rows), string(c.Read(sql).Table().Rows))
}
