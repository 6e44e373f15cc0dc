package mcpserver_test

import (
	"fmt"
	"strings"
	"testing"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/internal/backup"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

// scratchOf counts the scratch databases of one backup, whose names end as its folder's does.
func scratchOf(report backup.Report) string {
	random := report.Location[strings.LastIndex(report.Location, "-")+1:]
	return "SELECT count(*) FROM [SHOW DATABASES] WHERE database_name LIKE 'kwdb_mcp_verify_" + random + "%'"
}

func backedUp(c *mcptest.Client, database string, more ...string) backup.Report {
	return mcptest.Data[backup.Report](c.Call("backup-database", fmt.Sprintf(`{"database":%q%s}`, database, strings.Join(more, ""))))
}

func statusesOf(tables []backup.TableResult) string {
	var statuses []string
	for _, table := range tables {
		statuses = append(statuses, table.Table+":"+string(table.Status))
	}
	return strings.Join(statuses, " ")
}

// provesAndRestores drops the database and restores it twice: by the report's statements, if it has them, and then
// by restore-backup on a new server. It expects the same rows as before.
func provesAndRestores(t *testing.T, uri, database, wantStatuses string) (*mcptest.Client, backup.Report) {
	t.Helper()
	c := mcptest.Start(t, uri, mcptest.Unguarded)
	report := backedUp(c, database)
	if !report.Verified || statusesOf(report.Tables) != wantStatuses {
		t.Fatalf("%s\n%+v", statusesOf(report.Tables), report)
	}
	drop := "DROP DATABASE " + sqltext.QuoteName(database) + " CASCADE"
	if mcptest.Exec(t, uri, drop); report.Restore != nil {
		for _, statement := range report.Restore {
			c.Write(statement).OK()
		}
		again := backedUp(c, database, `,"verify":false`)
		for i, table := range report.Tables {
			equal(t, again.Tables[i].Checksum, table.Checksum)
		}
		mcptest.Differs(t, again.Location, report.Location)
		mcptest.Exec(t, uri, drop)
	}
	c = mcptest.Start(t, uri)
	equal(t, statusesOf(restoredWhole(t, c, report.Location).Tables), wantStatuses)
	equal(t, c.Rows(scratchOf(report)), "[[0]]")
	return c, report
}

// ownDatabases frees the names now and at the end.
func ownDatabases(t *testing.T, uri string, names ...string) {
	t.Helper()
	drop := func() {
		for _, name := range names {
			mcptest.Exec(t, uri, "DROP DATABASE IF EXISTS "+sqltext.QuoteName(name)+" CASCADE")
		}
	}
	drop()
	t.Cleanup(drop)
}

const everyTimeSeriesType = `CREATE TABLE readings (ts timestamptz NOT NULL, at timestamp, a int2, b int4, c int8, d float4, e float8, f bool,
	g char(4), h nchar(4), i varchar(40), j nvarchar(40), k varbytes(9), l geometry) TAGS (device varchar(9) NOT NULL, gain float4) PRIMARY TAGS (device)
	RETENTIONS 20000d`

const everyTimeSeriesValue = `INSERT INTO readings VALUES ('2026-03-01 00:00:00.123', '2026-01-01 08:00:00', -1, 2, 9007199254740993, 1.1e-7, 0.1, true,
	'ab', '电', e'a,"b"\n\\N', '', b'\x00\xff', 'POINT(1 2)', 'd1', 1.5e-9),
	('2026-03-02', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'd2', NULL)`

func deviceTable(name, timeType string) string {
	return "CREATE TABLE " + name + " (ts " + timeType + " NOT NULL, v int) TAGS (device int NOT NULL) PRIMARY TAGS (device)"
}

func TestKWDBBackupOfTimeSeriesRestores(t *testing.T) {
	uri := mcptest.KWDB(t, "saved", everyTimeSeriesType, everyTimeSeriesValue, deviceTable("idle", "timestamptz"),
		deviceTable(`"Pump A"`, "timestamptz"), `INSERT INTO "Pump A" VALUES ('2026-03-01', 1, 1)`)
	c, report := provesAndRestores(t, uri, "saved_ts", `public.readings:match public.idle:match public."Pump A":match`)
	equal(t, report.Format, "kwdb-mcp-backup/2")
	equal(t, *report.Tables[0].RestoredRows, 2)
	contains(t, c.Rows("SHOW CREATE readings"), "20000d")
}

func TestKWDBBackupOfOddTimeSeriesRestores(t *testing.T) {
	uri := mcptest.KWDB(t, "saved_odd")
	ownDatabases(t, uri, "saved-odd")
	mcptest.Exec(t, uri, `CREATE TS DATABASE "saved-odd" RETENTIONS 30000d`, `USE "saved-odd"`, deviceTable(`".."`, "timestamptz"),
		`CREATE TABLE "a/b#%" (ts timestamptz NOT NULL, v varchar(9) DEFAULT 'a;b') TAGS (device int NOT NULL, site int) PRIMARY TAGS (device)`,
		`CREATE INDEX "My Ix" ON "a/b#%" (site)`, `ALTER TABLE "a/b#%" ADD COLUMN late int`,
		`INSERT INTO "a/b#%" (ts, v, late, device, site) VALUES ('2026-03-01', 'NULL', 7, 1, 2)`)
	c, _ := provesAndRestores(t, uri, "saved-odd", `public."..":match public."a/b#%":match`)
	c.Write(`INSERT INTO "saved-odd"."a/b#%" (ts, device) VALUES ('2026-03-02', 1)`).OK()
	equal(t, c.Rows(`SELECT v, late, site FROM "saved-odd"."a/b#%" ORDER BY ts`), `[["NULL",7,2],["a;b",null,2]]`)
	contains(t, c.Rows(`SHOW INDEXES FROM "saved-odd"."a/b#%"`), "My Ix")
	contains(t, c.Rows(`SHOW CREATE DATABASE "saved-odd"`), fmt.Sprint(30000*24*3600, "s"))
}

var shop = []string{
	`CREATE TABLE items (id serial PRIMARY KEY, a string, b float4, c jsonb, d int[], e string[], f decimal, g bytes, h interval, i uuid,
		j time, k timetz, l date, m inet, n bit(3), o timestamptz DEFAULT now(), p string COLLATE de, q bool, r nchar(3), s varbytes)`,
	`INSERT INTO items VALUES (1, e'电,"\n', 1.1e-7, '{"a":1}', ARRAY[1, NULL], ARRAY['a"b'], 1.50, b'\x00', '1h', '2ee31b17-56d7-48a7-ad8f-f6adffaf60aa',
		'1:2:3', '1:2:3+8', '2026-01-01', '192.0.2.1', B'101', '2026-01-01 00:00:00.123456', 'x' COLLATE de, true, '电', b'\x01')`,
	`INSERT INTO items (id, a, o) VALUES (2, '', NULL)`,
	`CREATE TABLE "Order lines" (item int8 REFERENCES items (id))`, `INSERT INTO "Order lines" VALUES (1), (1)`,
	`CREATE SCHEMA old`, `CREATE TABLE old.items (id int8 REFERENCES public.items (id))`, `INSERT INTO old.items VALUES (2)`,
	`CREATE TABLE idle (a int)`, `CREATE VIEW ids AS SELECT id FROM items`, `CREATE SEQUENCE tickets`, `SELECT setval('tickets', 41)`,
}

const shopStatuses = `public.items:match public."Order lines":match old.items:match public.idle:match`

func TestKWDBBackupOfRelationalTablesRestores(t *testing.T) {
	uri := mcptest.KWDB(t, "shop", append([]string{"USE shop_rel"}, shop...)...)
	c, report := provesAndRestores(t, uri, "shop_rel", shopStatuses)
	contains(t, strings.Join(report.NotIncluded, ";"), "grants", "foreign keys")
	equal(t, c.Rows("SELECT id FROM shop_rel.ids ORDER BY id"), "[[1],[2]]")
	c.Write(`INSERT INTO shop_rel."Order lines" VALUES (9)`).Fails("foreign key")
	c.Write(`INSERT INTO shop_rel.old.items VALUES (9)`).Fails("foreign key")
	equal(t, mcptest.Exec(t, uri, "SELECT nextval('shop_rel.tickets')"), "42")
}

func TestKWDBBackupRestoresComputedColumnsAndSequences(t *testing.T) {
	uri := mcptest.KWDB(t, "till", append(append([]string{"USE till_rel"}, shop...),
		`CREATE TABLE "a/b" (id int8 PRIMARY KEY DEFAULT nextval('tickets'), note string, size int8 AS (length(note)) STORED)`,
		`INSERT INTO "a/b" (note) VALUES ('abc')`)...)
	provesAndRestores(t, uri, "till_rel", shopStatuses+` public."a/b":match`)
	equal(t, mcptest.Exec(t, uri, "USE till_rel", `INSERT INTO "a/b" (note) VALUES ('z') RETURNING id + size`), "44")
}

func TestKWDBBackupOfOddDefinitionsRestores(t *testing.T) {
	uri := mcptest.KWDB(t, "odd")
	ownDatabases(t, uri, "odd-one")
	mcptest.Exec(t, uri, `CREATE DATABASE "odd-one"`, `USE "odd-one"`, `CREATE SCHEMA "my-schema"`, `CREATE SEQUENCE unused START 5`,
		`CREATE TABLE "my-schema".above (id int PRIMARY KEY, n int CHECK (n > 0), INDEX "My Ix" (n))`, `INSERT INTO "my-schema".above VALUES (1, 1)`,
		`CREATE TABLE below (id int PRIMARY KEY, twice int AS (id * 2) STORED) INTERLEAVE IN PARENT "my-schema".above (id)`, `INSERT INTO below VALUES (1)`,
		`SET experimental_enable_hash_sharded_indexes = on`,
		`CREATE TABLE sharded (a int PRIMARY KEY, b int, INDEX by_b (b) USING HASH WITH BUCKET_COUNT = 4)`, `INSERT INTO sharded VALUES (1, 2)`,
		`CREATE TABLE lone (a string)`, `INSERT INTO lone VALUES (NULL), (''), ('NULL')`, `COMMENT ON TABLE lone IS 'one column'`,
		`CREATE MATERIALIZED VIEW kept AS SELECT id FROM below`, `CREATE INDEX by_id ON kept (id)`)
	c, _ := provesAndRestores(t, uri, "odd-one", `"my-schema".above:match public.below:match public.sharded:match public.lone:match`)
	equal(t, c.Rows(`SELECT a FROM "odd-one".lone ORDER BY a`), `[[null],[""],["NULL"]]`)
	equal(t, c.Rows(`SELECT a FROM "odd-one".sharded@by_b WHERE b = 2`), "[[1]]")
	equal(t, c.Rows(`SELECT id FROM "odd-one".kept@by_id`), "[[1]]")
	contains(t, c.Rows(`SHOW CREATE "odd-one".below`), "INTERLEAVE")
	contains(t, c.Rows(`SHOW CREATE "odd-one".lone`), "one column")
	equal(t, c.Rows(`SELECT validated FROM [SHOW CONSTRAINTS FROM "odd-one"."my-schema".above] WHERE constraint_type = 'CHECK'`), "[[true]]")
	equal(t, mcptest.Exec(t, uri, `SELECT nextval('"odd-one".unused')`), "5")
}

func TestKWDBBackupKeepsTimesFinerThanAMillisecond(t *testing.T) {
	uri := mcptest.KWDB(t, "fine", strings.NewReplacer("ts timestamptz", "ts timestamptz(6)", "at timestamp", "at timestamp(9)").Replace(everyTimeSeriesType),
		strings.Replace(everyTimeSeriesValue, "08:00:00", "08:00:00.000000001", 1), deviceTable("idle", "timestamptz(9)"), deviceTable("nanos", "timestamptz(9)"),
		"INSERT INTO nanos VALUES ('2026-03-01 00:00:00.123456789', 1, 1), ('2026-03-01 00:00:00.123456788', 2, 1)")
	const statuses = "public.readings:match public.idle:match public.nanos:match"
	c, report := provesAndRestores(t, uri, "fine_ts", statuses)
	equal(t, len(report.Restore), 0)
	contains(t, c.Rows("SELECT ts FROM nanos"), "00:00:00.123456789", "00:00:00.123456788")

	ownDatabases(t, uri, "fine_east")
	east := mcptest.Start(t, mcptest.WithParameter(t, uri, "timezone", "Asia/Shanghai"))
	equal(t, statusesOf(restoredWhole(t, east, report.Location, `,"into":"fine_east"`).Tables), statuses)
}

func TestKWDBBackupNamesScratchThatWasLeft(t *testing.T) {
	uri := mcptest.KWDB(t, "littered", deviceTable("pumps", "timestamptz"))
	ownDatabases(t, uri, "kwdb_mcp_verify_0badf00d")
	mcptest.Exec(t, uri, "CREATE DATABASE kwdb_mcp_verify_0badf00d")
	c := mcptest.Start(t, uri)
	contains(t, backedUp(c, "littered_ts").Notice, "was killed: ", "kwdb_mcp_verify_0badf00d")
	contains(t, c.Rows("SHOW DATABASES"), "kwdb_mcp_verify_0badf00d")
}

func TestKWDBBackupTakesArgumentsAsTyped(t *testing.T) {
	uri := mcptest.KWDB(t, "typed", deviceTable("pumps", "timestamptz"), "INSERT INTO pumps VALUES ('2026-03-01', 1, 1)")
	c := mcptest.Start(t, uri)
	report := backedUp(c, ` "Typed_TS" `, `,"to":"周一/it's here/","verify":null`)
	contains(t, report.Location, "/周一/it's here/typed_ts-")
	equal(t, report.Verified, true)
	report = backedUp(c, "typed_ts", `,"verify":false`)
	equal(t, fmt.Sprint(report.Verified, " ", statusesOf(report.Tables)), "false public.pumps:not_checked")
	for arguments, want := range map[string]string{
		`{"database":"typed_t"}`:                      "did you mean typed_ts",
		`{"database":"typed_rel"}`:                    "no tables",
		`{"database":"typed_ts","to":"a/../../b"}`:    "must not hold",
		`{"database":"typed_ts","to":"/var/backups"}`: "must be a folder",
	} {
		c.Call("backup-database", arguments).Fails(want)
	}
	c.Call("backup-database", `{"database":"typed_ts","to":"nodelocal://99/up"}`).Fails("is no backup")
	reader := mcptest.Start(t, mcptest.KWDBUser(t, uri, "typed_reader", "SELECT ON TABLE pumps"))
	reader.Call("backup-database", `{"database":"typed_ts"}`).Fails("admin role")
}

func TestBackupIsNotForPostgreSQLOrReaders(t *testing.T) {
	mcptest.Start(t, mcptest.Demo(t)).Call("backup-database", `{"database":"postgres"}`).Fails("needs KWDB")
	mcptest.Start(t, mcptest.Demo(t)).Call("restore-backup", `{"location":"backups/x"}`).Fails("needs KWDB")
	lacks(t, toolNames(t, mcptest.Start(t, "", func(o *mcpserver.Options) { o.ReadOnly = true })), "backup-database", "restore-backup")
}
