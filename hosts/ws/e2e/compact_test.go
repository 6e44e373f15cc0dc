//go:build e2e

package e2e

import (
	"testing"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

func TestACompactServerHasTablesChartsHistoryAndUndo(t *testing.T) {
	uri := mcptest.Postgres(t, threeNotes)
	p := open(t, mcptest.Serve(t, uri, func(o *mcpserver.Options) {
		o.Compact, o.RowFormat, o.UndoDir = true, result.CSV, t.TempDir()
	}))
	p.waitFor("#tree summary", "notes")
	p.typeSQL("SELECT id, NULL AS nothing, id * 1.50 AS kw FROM notes ORDER BY id")
	p.click("#run-read")
	p.waitFor("#sql .view tbody", "4.50")
	mcptest.Equal(t, p.texts("#sql .view tr:first-child td"), "1|NULL|1.50")
	p.click("#sql [data-view=Chart]")
	p.waitForLine("#sql", 1)
	p.waitFor("#calls code", "AS nothing")

	p.typeSQL("DELETE FROM notes WHERE id = 3 RETURNING body")
	p.click("#run-write")
	p.waitFor("#confirm-preview", "It would affect 1 row")
	p.approveWrite()
	p.waitFor("#sql .view", "It affected 1 row", "Returned rows", "bodytextc")
	p.click("#sql .undo")
	p.approveWrite()
	p.waitFor("#sql .view", "It restored 1 row")
	mcptest.Equal(t, mcptest.Exec(t, uri, countNotes), "3")

	p.showsReadably("read-query", []string{`sql=SELECT '=1' AS formula, NULL AS nothing`}, "1 row")
	mcptest.Equal(t, p.texts("#tools .view td"), "=1|NULL")
	p.submitTool("write-query", `sql=INSERT INTO notes VALUES (4, E'a,"b"\nc'), (5, ''), (6, NULL) RETURNING body`)
	p.approveWrite()
	p.waitFor("#tools .view", "Returned rows")
	mcptest.Equal(t, p.texts("#tools .view td"), "a,\"b\"\nc||NULL")
}
