package mcpserver_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

type previewed struct {
	preview.Report
	Rows json.RawMessage
}

func dryRun(c *mcptest.Client, sql string, more ...string) previewed {
	return mcptest.Data[previewed](c.Write(sql, append(more, `"dry_run":true`)...))
}

func shown(count *int64) string {
	if count == nil {
		return "unknown"
	}
	return fmt.Sprint(*count)
}

// checkPreview holds a preview against the write itself, and checks that it left contents alone.
func checkPreview(t *testing.T, c *mcptest.Client, contents, sql, params string, want int64) previewed {
	t.Helper()
	before := c.Rows(contents)
	p := dryRun(c, sql, `"params":[`+params+`]`)
	equal(t, c.Rows(contents), before)
	if real := c.Write(sql, `"params":[`+params+`]`).Table().AffectedRows; shown(p.AffectedRows) != fmt.Sprint(want) || real != want {
		t.Errorf("%s: the preview counted %s and the write %d, want %d: %v", sql, shown(p.AffectedRows), real, want, p.Warnings)
	}
	return p
}

func TestPreviewsMatchTheWrite(t *testing.T) {
	uri := mcptest.Postgres(t, threeMeters+`; CREATE TABLE "Bills" (meter INT8); INSERT INTO "Bills" VALUES (1), (1), (2)`)
	c := mcptest.Start(t, uri)
	for _, write := range []struct {
		sql, params string
		want        int64
	}{
		{"DELETE FROM meters", "", 3},
		{"delete from public.meters m where m.id > $1 returning *; -- done", "1", 2},
		{`DELETE FROM meters USING "Bills" b WHERE b.meter = id`, "", 2},
		{"WITH old AS (SELECT 3 AS id) DELETE FROM ONLY meters WHERE id IN (SELECT id FROM old)", "", 1},
		{"UPDATE meters SET name = $1 WHERE id = $3 OR id = $2 OR id = $3", `"x",1,2`, 2},
		{`UPDATE meters AS m SET name = name IS DISTINCT FROM 'a' FROM "Bills" WHERE meter = m.id`, "", 2},
		{"UPDATE meters SET name = 'where' WHERE id < 0", "", 0},
		{"INSERT INTO meters (id, name) VALUES (4, 'a, (b)'), ($1, DEFAULT)", "5", 2},
		{"INSERT INTO meters (SELECT id + 10, name FROM meters)", "", 3},
		{"INSERT INTO meters SELECT id, name FROM meters ORDER BY id LIMIT 2 ON CONFLICT (id) DO UPDATE SET name = 'z'", "", 2},
		{`INSERT INTO "Bills" DEFAULT VALUES`, "", 1},
		{`BEGIN; DELETE FROM "Bills" WHERE meter IS NULL; DELETE FROM meters WHERE id > 1; INSERT INTO meters VALUES (7); COMMIT`, "", 4},
	} {
		checkPreview(t, c, "SELECT * FROM meters ORDER BY id", write.sql, write.params, write.want)
		mcptest.Exec(t, uri, "DROP TABLE meters", threeMeters)
	}
}

func TestPreviewsSayWhatIsLostAndWhatIsUnknown(t *testing.T) {
	uri := mcptest.Postgres(t, threeMeters+"; CREATE SEQUENCE s; CREATE SCHEMA old; CREATE TABLE old.a AS SELECT 1; UPDATE meters SET name = NULL WHERE id = 3")
	proxy := mcptest.NewProxy(t, mcptest.Address(t, uri))
	c := mcptest.Start(t, mcptest.Through(t, uri, proxy))
	for sql, want := range map[string][]string{
		"DELETE FROM meters WHERE id = 2":                                         {`"affected_rows":1`, `"rows":[{"id":2,"name":"b-2"}]`, `"warnings":[]`},
		"UPDATE meters SET id = id + 5":                                           {`"affected_rows":3`, "no WHERE"},
		"TRUNCATE TABLE meters, old.a":                                            {`"affected_rows":4`, `{"name":"old.a","rows":1}`, "not reversible"},
		"DROP SCHEMA old CASCADE":                                                 {`"would_lose":[{"name":"old.a","rows":1}]`, "CASCADE"},
		"ALTER TABLE meters DROP name":                                            {`{"name":"meters.name","rows":2}`},
		"DROP TABLE IF EXISTS absent":                                             {`"affected_rows":null`, "no table"},
		"DROP TABLE meters, public.meters":                                        {`"affected_rows":3`},
		"DELETE meters WHERE id = 1":                                              {`"affected_rows":null`, "needs FROM"},
		"INSERT INTO meters VALUES (1) ON CONFLICT (id) DO UPDATE SET name = 'x'": {`"affected_rows":1`, "would overwrite"},
		"CREATE TABLE made (a INT)":                                               {`"affected_rows":null`, "cannot be counted"},
		"DELETE FROM meters WHERE id = nextval('s')":                              {`"affected_rows":null`, "nextval"},
		"DELETE FROM meters WHERE random() < 0.5":                                 {`"affected_rows":null`},
		"INSERT INTO meters VALUES (1) ON CONFLICT DO NOTHING":                    {`"affected_rows":null`, "ON CONFLICT"},
		"WITH d AS (DELETE FROM meters RETURNING id) TABLE d":                     {`"affected_rows":null`, "no WHERE"},
		"INSERT INTO meters VALUES (9); DELETE FROM meters":                       {`"affected_rows":null`, "earlier statement", `"affected_rows":1`},
		"SET search_path = old; DELETE FROM meters WHERE id = 1":                  {`"affected_rows":null`, "earlier statement"},
	} {
		contains(t, c.Write(sql, `"dry_run":"true"`).OK().Text, want...)
	}
	c.Write("DELETE FROM meter", `"dry_run":true`).Fails("42P01", "meters")
	c.Write("INSERT INTO meter VALUES (1)", `"dry_run":true`).Fails("42P01")
	for key, meant := range map[string]string{"dryRun": "dry_run", "preview": "dry_run", "expected_row_count": "expect_rows"} {
		c.Write("DELETE FROM meters", `"`+key+`":1`).Fails(meant, "Nothing was run")
	}
	for _, word := range []string{"DELETE FROM", "UPDATE meters", "INSERT INTO", "TRUNCATE ", "DROP ", "CREATE TABLE", "nextval('s')"} {
		equal(t, proxy.Count(word), 0)
	}
}

func TestAPreviewStaysWithinTheBudget(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, threeMeters+"; UPDATE meters SET name = repeat('电', 9000)"), func(o *mcpserver.Options) { o.MaxResultBytes = 2000 })
	for sql, count := range map[string]string{"DELETE FROM meters": "3", strings.Repeat("INSERT INTO meters VALUES (9);", 3000): "3000"} {
		text := c.Write(sql, `"dry_run":true`).OK().Text
		contains(t, text, `"affected_rows":`+count)
		mcptest.AtMost(t, len(text), 2000)
	}
}

func TestExpectRows(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, threeMeters))
	c.Write("DELETE FROM meters WHERE id > 1", `"expect_rows":1`).Fails("expect_rows is 1", "2 rows", "Nothing was run")
	c.Write("DELETE FROM meters WHERE id > 1", `"expect_rows":0`).Fails("expect_rows is 0")
	c.Write("DELETE FROM meters WHERE random() < 2", `"expect_rows":3`).Fails("cannot be checked")
	equal(t, c.Rows("SELECT * FROM meters"), threeMetersRows)
	equal(t, c.Write("DELETE FROM meters WHERE id > 1", `"expect_rows":"2"`).Table().AffectedRows, 2)
}

func TestAClientThatFillsEveryArgumentCanWrite(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, threeMeters))
	const blanks, create = `"params":[],"on_conflict":"","dry_run":false,"database":""`, "CREATE TABLE made (a INT)"
	c.Write(create, blanks, `"expect_rows":0`).Fails("cannot be checked", "send -1")
	c.Write("DELETE FROM meters", blanks, `"expect_rows":0`).Fails("expect_rows is 0", "send -1")
	c.Write("DELETE FROM meters", blanks, `"expect_rows":-2`).Fails("-1 for no check", "Nothing was run")
	contains(t, c.Write(create, `"dry_run":true,"expect_rows":0`).OK().Text, "would be refused", "send -1")
	equal(t, strings.Contains(c.Write(create, `"dry_run":true,"expect_rows":-1`).OK().Text, "would be refused"), false)

	c.Write(create, blanks, `"expect_rows":-1`).OK()
	written := c.Write("INSERT INTO made VALUES (1); INSERT INTO made VALUES (2)", blanks, `"expect_rows":"-1"`).Table()
	equal(t, written.Metadata.Notice, "")
	equal(t, c.Rows("SELECT count(*), (SELECT count(*) FROM meters) FROM made"), "[[2,3]]")
}

func TestNoRowCheckStillAsksFirst(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, threeMeters), confirming(mcpserver.ConfirmRequired))
	c.Write("DROP TABLE meters", `"expect_rows":-1`).Fails("--confirm required")
}

func TestKWDBPreviewsMatchTheWriteAndLeaveEveryRow(t *testing.T) {
	c := mcptest.Start(t, mcptest.KWDB(t, "mcp_preview",
		`CREATE TABLE power (ts TIMESTAMPTZ NOT NULL, kw FLOAT8) TAGS (site VARCHAR(8) NOT NULL, unit INT NOT NULL, floor INT) PRIMARY TAGS (site, unit)`,
		`INSERT INTO power VALUES ('2026-05-01 00:00:00', 1, 'a', 1, 1), ('2026-05-01 01:00:00', 2, 'a', 1, 1), ('2026-05-01 02:00:00', 3, 'a', 1, 1),
			('2026-05-01 00:00:00', 4, 'b', 2, 2), ('2026-05-01 01:00:00', 5, 'b', 2, 2), ('2026-05-01 00:00:00', 6, 'c', 3, 2)`,
		`CREATE TABLE mcp_preview_rel.bills (id INT PRIMARY KEY, total INT)`, `INSERT INTO mcp_preview_rel.bills VALUES (1, 1), (2, 2), (3, 3)`))
	const power, bills = "SELECT * FROM power ORDER BY site, ts", "SELECT * FROM mcp_preview_rel.bills ORDER BY id"
	unknownTable := dryRun(c, "SET search_path = public; INSERT INTO power VALUES ('2026-05-02 00:00:00', 1, 'a', 1, 1)")
	equal(t, shown(unknownTable.Statements[1].AffectedRows), "unknown")
	overwrites := func(sql, params string, rows int64) string {
		stored := func() (n int64) {
			_, err := fmt.Sscanf(c.Rows("SELECT count(*) FROM power"), "[[%d]]", &n)
			must(t, err)
			return n
		}
		before := stored()
		p := checkPreview(t, c, power, sql, params, rows)
		return fmt.Sprint(shown(p.OverwrittenRows), " of ", rows-(stored()-before))
	}
	equal(t, overwrites(`INSERT INTO power VALUES ('2026-05-01 08:00:00+08:00', 7, 'a', 1, 1), ('2026-05-01 03:00:00', 8, 'a', 1, 1),
		('2026-05-01 02:00:00', 9, 'b', 2, 2), (1777597200000, 9, 'b', 2, 2)`, "", 4), "2 of 2")
	equal(t, overwrites("INSERT INTO power (unit, site, kw, ts) VALUES ($1, $2, 1, $3)", `3,"c","2026-05-01T00:00:00Z"`, 1), "1 of 1")
	equal(t, overwrites("INSERT INTO power VALUES ('2026-05-01 00:00:00.0004', 1, 'c', 3, 2), ('2026-05-01', 1, 'd', 4, 2)", "", 2), "1 of 1")

	c.Write("CREATE TABLE fine (ts TIMESTAMPTZ(9) NOT NULL, kw FLOAT8) TAGS (unit INT NOT NULL) PRIMARY TAGS (unit); INSERT INTO fine VALUES (1777597200000000001, 1, 1)").OK()
	equal(t, shown(dryRun(c, "INSERT INTO fine VALUES (1777597200000000001, 2, 1), (1777597200000000002, 2, 1)").OverwrittenRows), "1")

	equal(t, checkPreview(t, c, power, "UPDATE power SET floor = 9 WHERE site = 'a' AND unit = 1", "", 1).Counts, "devices")
	checkPreview(t, c, power, "UPDATE power SET floor = 9 WHERE site = 'z' AND unit = 1", "", 0)
	deleted := checkPreview(t, c, power, "DELETE FROM power WHERE site = $1 AND unit = 1 AND ts < '2026-05-01 02:00:00'", `"a"`, 2)
	contains(t, strings.Join(deleted.Warnings, " ")+string(deleted.Rows), "not reversible", `"kw":7`)
	checkPreview(t, c, power, "DELETE FROM mcp_preview_ts.power WHERE site = 'b' AND unit = 2", "", 3)
	checkPreview(t, c, power, "DELETE FROM power WHERE site = 'd' AND unit = 4 AND ts >= '2026-05-01'", "", 1)
	checkPreview(t, c, power, "UPDATE power SET floor = 9 WHERE site = 'd' AND unit = 4", "", 1) // a device with no readings left
	checkPreview(t, c, bills, "UPSERT INTO mcp_preview_rel.bills VALUES (3, 0), (4, 0)", "", 2)
	checkPreview(t, c, bills, "DELETE FROM mcp_preview_rel.bills WHERE total < 2 ORDER BY id LIMIT 2", "", 2)
	for sql, refused := range map[string]bool{
		"DELETE FROM power WHERE kw = 1": true, "DELETE FROM power WHERE ts < now()": true, "DELETE FROM power WHERE unit > 7": true,
		"DELETE FROM power WHERE unit = 7 OR unit = 8": true, "UPDATE power SET floor = 1 WHERE unit = 1": true, "TRUNCATE power": true,
		"UPDATE power SET kw = 1 WHERE site = 'a' AND unit = 1": true,
		"DELETE FROM power WHERE ts IN ('2020-01-01')":          false, "DELETE FROM power WHERE unit = 7": false,
	} {
		if sql == "DELETE FROM power WHERE unit = 7" && !has(t, release.PartialTagDelete) {
			continue
		}
		previewed := c.Write(sql, `"dry_run":true`).OK().Text
		warned := strings.Contains(previewed, "would be refused") || strings.Contains(previewed, "likely to refuse")
		if failed := c.Write(sql).IsError; warned != refused || failed != refused {
			t.Errorf("%s: warned %t, failed %t", sql, warned, failed)
		}
	}
	equal(t, shown(dryRun(c, "DELETE FROM power WHERE ts >= $1", `"params":["2026-05-01 00:00:00.0004"]`).AffectedRows), "unknown")
	contains(t, c.Write("ALTER TABLE fine SET RETENTIONS = 1d", `"dry_run":true`).OK().Text, `{"name":"fine older than 1 d","rows":1}`, "not reversible")
	c.Write("ALTER TABLE fine SET RETENTIONS = 1d").OK()
	contains(t, c.Write("INSERT INTO fine VALUES ('2020-01-01', 1, 1)", `"dry_run":true`).OK().Text, "older than the table's retention")
	contains(t, c.Write("DROP DATABASE mcp_preview_ts CASCADE", `"dry_run":true`).OK().Text, `{"name":"power","rows":3}`)
	contains(t, c.Write("TRUNCATE mcp_preview_rel.bills", `"dry_run":true`).OK().Text, `"affected_rows":2`)
	contains(t, c.Write("EXPLAIN ANALYZE DELETE FROM power", `"dry_run":true`).OK().Text, `"affected_rows":null`)
	checkPreview(t, c, power, "DELETE FROM power", "", 3)
}
