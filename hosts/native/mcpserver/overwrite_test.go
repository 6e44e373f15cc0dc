package mcpserver_test

import (
	"fmt"
	"strings"
	"testing"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

const (
	voltsTable = "CREATE TABLE r (ts TIMESTAMPTZ NOT NULL, volts FLOAT8, hz FLOAT8) TAGS (dev INT NOT NULL, site VARCHAR(8)) PRIMARY TAGS (dev)"
	voltsRows  = `INSERT INTO r (ts, volts, dev, site) VALUES ('2026-08-01 00:00:00', 230, 1, 'north'), ('2026-08-01 01:00:00', 231, 1, 'north'),
		('2026-08-01 00:00:00', 229, 2, 'south')`
)

// inserted is what the result of a time-series INSERT, or its preview, tells.
type inserted struct {
	Overwritten *int64   `json:"overwritten_rows"`
	Discarded   int64    `json:"discarded_rows"`
	LostColumns []string `json:"lost_columns"`
	Warnings    []string
}

func (i inserted) counts() string {
	return fmt.Sprint(shown(i.Overwritten), " overwritten, ", i.Discarded, " discarded, lost ", i.LostColumns)
}

// insert runs a write after its preview, checks that both tell the same, and gives the result's warnings.
func insert(t *testing.T, c *mcptest.Client, sql, wantCounts string, more ...string) string {
	t.Helper()
	previewed := mcptest.Data[inserted](c.Write(sql, append(more, `"dry_run":true`)...))
	written := mcptest.Data[inserted](c.Write(sql, more...))
	if previewed.counts() != wantCounts || written.counts() != wantCounts {
		t.Errorf("%s\npreview %s %q\n  write %s\n   want %s", sql, previewed.counts(), previewed.Warnings, written.counts(), wantCounts)
	}
	return strings.Join(written.Warnings, " ")
}

const nothingLost = "0 overwritten, 0 discarded, lost []"

func withPerson(t *testing.T, uri string) (*mcptest.Client, *mcptest.Person) {
	person := &mcptest.Person{}
	return mcptest.Connect(t, mcptest.Serve(t, uri), mcptest.ClientOptions{Elicit: person}), person
}

func TestKWDBAnInsertThatOverwritesAsks(t *testing.T) {
	c, person := withPerson(t, mcptest.KWDB(t, "mcp_overwrite", voltsTable, voltsRows))
	const fill, one = "INSERT INTO r (ts, dev, hz) SELECT ts, dev, 50 FROM r", "INSERT INTO r (ts, dev, hz) VALUES ('2026-08-01 00:00:00', 2, 50)"
	c.Write(fill).Fails("declined")
	contains(t, person.Asked(), "overwrite 3 existing readings", "values of volts", "/mcp_overwrite_ts?")
	c.Write("ALTER TABLE r ADD COLUMN amps FLOAT8; INSERT INTO r (ts, dev, amps) SELECT ts, dev, 1 FROM r").Fails("declined")
	contains(t, person.Asked(), "overwrite 3 existing readings", "values of volts")
	c.Write(one, `"on_conflict":"refuse"`).Fails("on_conflict", "overwrite 1 existing reading")
	equal(t, person.Asked()+c.Rows("SELECT count(volts) FROM r"), "[[3]]")

	equal(t, insert(t, c, "INSERT INTO r VALUES ('2026-08-01 02:00:00', 1, 1, 1, 'north'), ('2020-01-01', 1, 1, 3, NULL)", nothingLost, `"on_conflict":"refuse"`), "")
	equal(t, insert(t, c, "INSERT INTO r (ts, dev, hz) SELECT ts, 9, random() FROM r WHERE dev = 1", nothingLost), "")
	equal(t, person.Asked(), "")

	person.Accepts.Store(true)
	contains(t, insert(t, c, one, "1 overwritten, 0 discarded, lost [volts]", `"expect_rows":1`), "overwrote 1 existing reading", "lost their values of volts")
	insert(t, c, "INSERT INTO r VALUES ($1, $2, 50, $3, NULL)", "1 overwritten, 0 discarded, lost [volts]", `"params":["2026-08-01T09:00+08:00",null,1]`)
	insert(t, c, "INSERT INTO r VALUES ('2026/8/1', 1, 50, 1, e'north'), ('2020-01-01', 2, 2, 3, NULL)", "2 overwritten, 0 discarded, lost []")
	contains(t, person.Asked(), "overwrite 2")
}

func TestKWDBAnInsertThatCannotBeCountedAsks(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_uncounted", voltsTable, voltsRows)
	c, person := withPerson(t, uri)
	for _, sql := range []string{
		"INSERT INTO r (ts, dev) SELECT ts, (random() * 2)::INT FROM r",
		"EXPLAIN ANALYZE INSERT INTO r (ts, dev) VALUES ('2026-08-01', 1)",
		"SET timezone = 'Asia/Shanghai'; INSERT INTO r (ts, dev) VALUES ('2026-08-01 08:00:00', 1)",
		"IMPORT INTO r CSV DATA ('nodelocal://1/absent')",
	} {
		contains(t, c.Write(sql, `"dry_run":true`).OK().Text, `"overwritten_rows":null`, "cannot be counted")
		c.Write(sql, `"on_conflict":"refuse"`).Fails("on_conflict")
		c.Write(sql).Fails("declined")
		contains(t, person.Asked(), "cannot be counted")
	}
	blind := mcptest.Start(t, mcptest.KWDBUser(t, uri, "mcp_inserter", "INSERT ON TABLE r"))
	contains(t, blind.Write("INSERT INTO r (ts, dev) VALUES ('2026-08-01', 1)").OK().Text, `"overwritten_rows":null`, "SELECT privilege")
}

func TestKWDBRowsThatAreNotStoredAsGivenAreNamed(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_notstored", "ALTER TS DATABASE mcp_notstored_ts SET RETENTIONS = 7300d", voltsTable, voltsRows)
	c, person := withPerson(t, mcptest.WithParameter(t, uri, "timezone", "Asia/Kolkata"))
	contains(t, c.Call("describe-schema", `{"table":"r"}`).OK().Text, `"7300d"`)
	for _, rows := range []string{
		"('2026-09-01 00:00:00', 1), ('2026-09-01T00:00:00', 1)", "('2026-09-02 05:30:00', 1), (1788307200000, 1)", "(now(), 7), (now(), 7)",
	} {
		contains(t, insert(t, c, "INSERT INTO r (ts, dev) VALUES "+rows, nothingLost), "1 row repeats")
	}
	counts, stored := "0 overwritten, 1 discarded, lost []", "[[6]]"
	if !has(t, release.RetentionOnWrite) {
		counts, stored = nothingLost, "[[7]]"
	}
	contains(t, insert(t, c, "INSERT INTO r (ts, dev) VALUES ('1990-01-01', 1)", counts), "retention, 7300d")
	equal(t, c.Rows("SELECT count(*) FROM r"), stored)

	warning := insert(t, c, "INSERT INTO r (ts, dev, site) VALUES ('2026-10-01', 1, 'o''hare'), ('2026-10-01', 2, 'south')", nothingLost)
	equal(t, c.Rows("SELECT DISTINCT site FROM r WHERE dev = 1"), `[["north"]]`)
	contains(t, warning, "1 row gives", "tag site")
	_, update, _ := strings.Cut(warning, "To change a tag: ")
	c.Write(update).OK()
	equal(t, c.Rows("SELECT DISTINCT site FROM r WHERE dev = 1"), `[["o'hare"]]`)
	equal(t, person.Asked(), "")
}

func TestKWDBAScriptsInsertsMeetEachOther(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_meeting")
	c, person := withPerson(t, kwdbtest.WithDatabase(uri, "mcp_meeting_rel"))
	const at = "INSERT INTO r (ts, dev, %s) VALUES ('2026-08-0%d', 1, 1);"
	insert(t, c, "USE mcp_meeting_ts; "+voltsTable+";"+fmt.Sprintf(at, "volts", 1)+fmt.Sprintf(at, "volts", 2), nothingLost)
	insert(t, c, "USE mcp_meeting_ts;"+fmt.Sprintf(at, "volts", 3)+strings.Replace(fmt.Sprintf(at, "volts", 4), " r ", " mcp_meeting_ts.public.r ", 1), nothingLost)
	equal(t, person.Asked(), "")
	person.Accepts.Store(true)
	insert(t, c, "USE mcp_meeting_ts;"+fmt.Sprintf(at, "volts", 5)+strings.Replace(fmt.Sprintf(at, "hz", 5), " r ", " mcp_meeting_ts.r ", 1),
		"1 overwritten, 0 discarded, lost [volts]")
	c.Write("USE mcp_meeting_ts;"+fmt.Sprintf(at, "hz", 1)+"INSERT INTO absent VALUES (1)").Fails("statement 3 of 3", "overwrote 1 existing reading")
}

func TestKWDBTheDedupRuleDecidesWhatIsLost(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_dedup", voltsTable, voltsRows)
	c := mcptest.Start(t, uri, confirming(mcpserver.ConfirmRequired))
	// After a RESET, KWDB would show the default and go on under the old rule.
	t.Cleanup(func() { mcptest.Exec(t, uri, "SET CLUSTER SETTING ts.dedup.rule = 'override'") })
	const sql = "INSERT INTO r (ts, dev, hz) VALUES ('2026-08-01 00:00:00', 1, 50)"
	c.Write(sql).Fails("--confirm required", "volts")
	mcptest.Exec(t, uri, "SET CLUSTER SETTING ts.dedup.rule = 'merge'")
	equal(t, mcptest.Data[inserted](c.Write(sql, `"dry_run":true`)).counts(), "1 overwritten, 0 discarded, lost []")
	mcptest.Exec(t, uri, "SET CLUSTER SETTING ts.dedup.rule = 'discard'")
	contains(t, insert(t, c, sql, "0 overwritten, 1 discarded, lost []"), "discarded")
	equal(t, c.Rows("SELECT volts, hz FROM r WHERE dev = 1 AND ts = '2026-08-01'"), "[[230,null]]")
}

func TestKWDBWritesThatItWouldLetThroughAreRefused(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_letthrough", voltsTable, voltsRows, "ALTER TABLE r ADD COLUMN phase INT DEFAULT 1")
	const create = "CREATE FUNCTION mcp_one(a INT) RETURNS INT LANGUAGE LUA BEGIN 'function mcp_one(a) return 1 end' END"
	admin, reader := mcptest.Start(t, uri), mcptest.Start(t, mcptest.KWDBUser(t, uri, "mcp_lua", "SELECT ON TABLE r"))
	reader.Write(create).Fails("admin role")
	admin.Write(create).OK()
	for _, sql := range []string{"DROP FUNCTION mcp_one", "SELECT 1; drop/**/function mcp_one", "EXPLAIN ANALYZE DROP FUNCTION mcp_one"} {
		reader.Write(sql).Fails("admin role")
	}
	admin.Write("DROP FUNCTION mcp_one").OK()
	admin.Write("INSERT INTO r (ts, dev) SELECT ts, 5 FROM r").Fails("stops the KWDB node", "phase")
	admin.Write("SET search_path = public; INSERT INTO r (ts, dev) SELECT ts, 5 FROM r").Fails("stops the KWDB node", "could not be looked up")
}

func TestKWDBAPreviewNamesWhatReachesOtherTables(t *testing.T) {
	uri := kwdbtest.WithDatabase(mcptest.KWDB(t, "mcp_reach"), "mcp_reach_rel")
	mcptest.Exec(t, uri, "CREATE TABLE parent (id INT PRIMARY KEY)", "CREATE TABLE child (id INT REFERENCES parent ON DELETE CASCADE)")
	followers := "the foreign key of child"
	if has(t, release.Routines) {
		mcptest.Exec(t, uri, "CREATE TRIGGER tidy AFTER DELETE ON parent FOR EACH ROW BEGIN DELETE FROM child; END")
		followers += ", the trigger tidy"
	}
	c := mcptest.Start(t, uri)
	contains(t, c.Write("DELETE FROM parent WHERE id = 1", `"dry_run":true`).OK().Text, followers)
	c.Write("UPDATE parent SET nope = 1 WHERE id = 1", `"dry_run":true`).Fails("42703")
}
