package mcpserver_test

import (
	"strings"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestKWDBAnInsertAfterAddColumnKeepsEachValueInItsPlace(t *testing.T) {
	const tags = " TAGS (dev INT4 NOT NULL) PRIMARY TAGS (dev)"
	c := mcptest.Start(t, mcptest.KWDB(t, "mcp_order",
		"CREATE TABLE a (ts TIMESTAMPTZ NOT NULL, v INT4)"+tags, "ALTER TABLE a ADD COLUMN w INT4",
		"CREATE TABLE b (ts TIMESTAMPTZ NOT NULL, v INT4, w INT4)"+tags, "CREATE TABLE narrow (ts TIMESTAMPTZ NOT NULL, v INT4)"+tags,
		"INSERT INTO a (ts, v, w, dev) VALUES ('2026-08-01', 1, 10, 7)"))
	const refuse, oneReplaced = `"on_conflict":"refuse"`, "1 overwritten, 0 discarded, lost []"
	stored := func(table string) string { return c.Rows("SELECT v, w, dev FROM " + table + " ORDER BY dev") }

	described := c.Call("describe-schema", `{"table":"a"}`).OK().Text
	mcptest.AtMost(t, strings.Index(described, `"w"`), strings.Index(described, `"dev"`)-1)
	equal(t, strings.Join(c.Read("SELECT * FROM a").Table().Columns, " "), "ts v w dev")

	c.Write("INSERT INTO a VALUES ('2026-08-01', 2, 20, 7)", refuse).Fails("overwrite 1 existing reading")
	c.Write("INSERT INTO a VALUES ('2026-09-01', 2, 20, 7), ('2026-08-01', 2, 20, 7) LIMIT 1", refuse).Fails("cannot be counted")
	insert(t, c, "INSERT INTO a VALUES ($1, $2, $3, $4)", oneReplaced, `"params":["2026-08-01",2,20,7]`)
	equal(t, stored("a"), "[[2,20,7]]")
	insert(t, c, "INSERT INTO a SELECT ts, v + 1, dev, w FROM a", oneReplaced)
	insert(t, c, "INSERT INTO b SELECT * FROM a", nothingLost)
	equal(t, stored("b"), "[[3,20,7]]")

	for _, sql := range []string{"INSERT INTO a SELECT * FROM a", "INSERT INTO a TABLE b", "EXPLAIN ANALYZE INSERT INTO a SELECT ts, v, w, dev FROM b"} {
		c.Write(sql).Fails("would change places: w would be stored as dev", "INSERT INTO a (ts, v, w, dev) SELECT")
	}
	c.Write("INSERT INTO a SELECT ts, v, w + 1, 8 FROM b").Fails("may change places")
	c.Write("ALTER TABLE narrow ADD COLUMN w INT4; INSERT INTO narrow SELECT * FROM b").Fails("may change places")
	insert(t, c, "INSERT INTO a (ts, v, w, dev) SELECT * FROM b", oneReplaced)
	insert(t, c, "INSERT INTO a SELECT ts, v, 8 FROM b", nothingLost)
	equal(t, stored("a"), "[[3,20,7],[3,null,8]]")
}
