package mcpserver_test

import (
	"fmt"
	"strings"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/internal/backup"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

const scratchDatabases = "SELECT count(*) FROM [SHOW DATABASES] WHERE database_name LIKE 'kwdb_mcp_verify%'"

func backedUp(c *mcptest.Client, database string, more ...string) backup.Report {
	return mcptest.Data[backup.Report](c.Call("backup-database", fmt.Sprintf(`{"database":%q%s}`, database, strings.Join(more, ""))))
}

func statusesOf(report backup.Report) string {
	var statuses []string
	for _, table := range report.Tables {
		statuses = append(statuses, table.Table+":"+string(table.Status))
	}
	return strings.Join(statuses, " ")
}

// provesAndRestores drops the database, restores it as the report says, and expects the same rows as before.
func provesAndRestores(t *testing.T, uri, database, wantStatuses string) (*mcptest.Client, backup.Report) {
	t.Helper()
	c := mcptest.Start(t, uri)
	report := backedUp(c, database)
	if !report.Verified || statusesOf(report) != wantStatuses {
		t.Fatalf("%s\n%+v", statusesOf(report), report)
	}
	equal(t, c.Rows(scratchDatabases), "[[0]]")
	mcptest.Exec(t, uri, "DROP DATABASE "+database+" CASCADE")
	for _, statement := range report.Restore {
		c.Write(statement).OK()
	}
	again := backedUp(c, database)
	checksums := map[string]string{}
	for _, table := range again.Tables {
		checksums[table.Table] = table.Checksum
	}
	for _, table := range report.Tables {
		equal(t, checksums[table.Table], table.Checksum)
	}
	mcptest.Differs(t, again.Location, report.Location)
	return c, report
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
	equal(t, strings.Join(report.Restore, ";"), "IMPORT DATABASE CSV DATA ('"+report.Location+"')")
	equal(t, *report.Tables[0].RestoredRows, 2)
	contains(t, c.Rows("SHOW CREATE readings"), "20000d")
}

func TestKWDBBackupOfOddlyNamedTimeSeriesRestores(t *testing.T) {
	uri := mcptest.KWDB(t, "saved_odd", deviceTable("idle", "timestamptz"), deviceTable(`"a/b#%"`, "timestamptz"), `INSERT INTO "a/b#%" VALUES ('2026-03-01', 1, 1)`)
	provesAndRestores(t, uri, "saved_odd_ts", `public.idle:match public."a/b#%":match`)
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
	contains(t, report.Restore[0], "IMPORT DATABASE")
	contains(t, strings.Join(report.NotIncluded, ";"), "grants", "foreign keys")
	equal(t, c.Rows("SELECT id FROM shop_rel.ids ORDER BY id"), "[[1],[2]]")
	c.Write(`INSERT INTO shop_rel."Order lines" VALUES (9)`).Fails("foreign key")
	c.Write(`INSERT INTO shop_rel.old.items VALUES (9)`).Fails("foreign key")
	equal(t, mcptest.Exec(t, uri, "SELECT nextval('shop_rel.tickets')"), "42")
}

func TestKWDBBackupRestoresWhatImportDatabaseCannot(t *testing.T) {
	uri := mcptest.KWDB(t, "till", append(append([]string{"USE till_rel"}, shop...),
		`CREATE TABLE "a/b" (id int8 PRIMARY KEY DEFAULT nextval('tickets'), note string, size int8 AS (length(note)) STORED)`,
		`INSERT INTO "a/b" (note) VALUES ('abc')`)...)
	provesAndRestores(t, uri, "till_rel", shopStatuses+` public."a/b":match`)
	equal(t, mcptest.Exec(t, uri, "USE till_rel", `INSERT INTO "a/b" (note) VALUES ('z') RETURNING id + size`), "44")
}

func TestKWDBBackupNamesTheTimesThatImportSpoils(t *testing.T) {
	c := mcptest.Start(t, mcptest.KWDB(t, "fine", deviceTable("coarse", "timestamptz"), deviceTable("nanos", "timestamptz(9)"),
		"INSERT INTO nanos VALUES ('2026-03-01 00:00:00.123456789', 1, 1)"))
	report := backedUp(c, "fine_ts")
	equal(t, report.Verified, false)
	equal(t, statusesOf(report), "public.nanos:broken public.coarse:match")
	contains(t, report.Tables[0].Note, "1970")
	equal(t, c.Rows(scratchDatabases), "[[0]]")
}

func TestKWDBBackupTakesArgumentsAsTyped(t *testing.T) {
	uri := mcptest.KWDB(t, "typed", deviceTable("pumps", "timestamptz"), "INSERT INTO pumps VALUES ('2026-03-01', 1, 1)")
	c := mcptest.Start(t, uri)
	report := backedUp(c, ` "Typed_TS" `, `,"to":"周一/it's here/","verify":null`)
	contains(t, report.Location, "/周一/it's here/typed_ts-")
	equal(t, report.Verified, true)
	report = backedUp(c, "typed_ts", `,"verify":false`)
	equal(t, fmt.Sprint(report.Verified, " ", statusesOf(report)), "false public.pumps:not_checked")
	for arguments, want := range map[string]string{
		`{"database":"typed_t"}`:                           "did you mean typed_ts",
		`{"database":"typed_rel"}`:                         "no tables",
		`{"database":"typed_ts","to":"a/../../b"}`:         "must not hold",
		`{"database":"typed_ts","to":"/var/backups"}`:      "must be a folder",
		`{"database":"typed_ts","to":"nodelocal://99/up"}`: "is no backup",
	} {
		c.Call("backup-database", arguments).Fails(want)
	}
	reader := mcptest.Start(t, mcptest.KWDBUser(t, uri, "typed_reader", "SELECT ON TABLE pumps"))
	reader.Call("backup-database", `{"database":"typed_ts"}`).Fails("admin role")
}

func TestBackupIsNotForPostgreSQLOrReaders(t *testing.T) {
	mcptest.Start(t, mcptest.Demo(t)).Call("backup-database", `{"database":"postgres"}`).Fails("needs KWDB")
	lacks(t, toolNames(t, mcptest.Start(t, "", func(o *mcpserver.Options) { o.ReadOnly = true })), "backup-database")
}
