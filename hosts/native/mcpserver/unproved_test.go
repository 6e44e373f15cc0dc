package mcpserver_test

import (
	"fmt"
	"strings"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestKWDBADeleteTakesTheRowsOfItsSelectOrNone(t *testing.T) {
	var rows []string
	for i := range 30 {
		rows = append(rows, fmt.Sprintf("('2026-01-%02d', %d, '%c')", 1+i%10, i, 'a'+i/10))
	}
	c := mcptest.Start(t, mcptest.KWDB(t, "mcp_unproved",
		"CREATE TABLE r (ts TIMESTAMPTZ NOT NULL, v INT4) TAGS (dev VARCHAR(4) NOT NULL) PRIMARY TAGS (dev)", "INSERT INTO r VALUES "+strings.Join(rows, ", "),
		"CREATE TABLE mcp_unproved_rel.plain (n INT4)", "INSERT INTO mcp_unproved_rel.plain VALUES (1), (2), (3)"))
	const remove, none = "DELETE FROM r WHERE ", "matches 0 rows"
	const emptySpan = remove + "ts > '2026-01-05' AND ts < '2026-01-02' AND ts > '2026-01-01'"
	c.Write(remove+"ts >= $1 AND ts < $2", `"params":["2026-01-03",null]`, `"expect_rows":0`).Fails(none, "$2 is NULL")
	c.Write(remove+"dev = $1", `"params":["a\u0000"]`).Fails(none)
	for _, sql := range []string{
		emptySpan, "EXPLAIN ANALYZE " + emptySpan, "DELETE FROM mcp_unproved_rel.plain WHERE n = 1; " + emptySpan,
		remove + "ts NOT IN ('2026-01-02', NULL) AND ts > '2026-01-01'",
		remove + "ts = '2026-01-02 00:00:00.0005'",
		"PREPARE p AS " + remove + "ts >= $1 AND ts < $2; EXECUTE p('2026-01-03', NULL)",
		"USE mcp_unproved_rel; PREPARE p AS " + emptySpan + "; USE mcp_unproved_ts; EXECUTE p",
	} {
		c.Write(sql).Fails(none)
	}
	c.Write("SET search_path = public; " + emptySpan).Fails("could not be looked up")
	equal(t, c.Rows("SELECT count(*) FROM r"), "[[30]]")

	const alternatives = remove + "dev = 'a' OR (dev = 'a' AND ts > '2026-01-08') OR dev = 'b' AND ts BETWEEN '2026-01-02' AND '2026-01-04'"
	_, instead, _ := strings.Cut(c.Write(alternatives).Fails("has an OR").Text, "Send this instead:\n")
	previewed := mcptest.Data[struct{ Warnings []string }](c.Write(alternatives, `"dry_run":true`))
	contains(t, previewed.Warnings[0], "would be refused", instead)
	equal(t, c.Write(instead).Table().AffectedRows, 13)
	equal(t, c.Write("PREPARE p AS "+remove+"dev = $1 AND ts < $2; EXECUTE p('c', '2026-01-03')").Table().AffectedRows, 2)
	equal(t, c.Write("DELETE FROM mcp_unproved_rel.plain WHERE n = 1 OR n > 2").Table().AffectedRows, 2)
	equal(t, c.Rows("SELECT count(*) FROM r"), "[[15]]")
}
