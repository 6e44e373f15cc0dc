//go:build kwdb

package properties_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/internal/backup"
)

var oddNames = []string{"plain", "Caps", "a-b", "a b", "it's", `q"q`, "a;b", "a/b", "50%", "a.b", "a,b", "电表", "select", "*"}

// backupType is a column's type, with literals that also serve as its defaults.
type backupType struct {
	name   string
	values []string
}

var oddTexts = []string{"''", "'NULL'", "'a;b'", `e'A,"b"\n\\N'`, "' 电'", "'it''s'", `e'\r\n'`}

var sharedBackupTypes = []backupType{
	{"INT2", []string{"-32768", "7"}}, {"INT8", []string{"9007199254740993", "-1"}}, {"BOOL", []string{"true", "false"}},
	{"FLOAT4", []string{"1.1e-7", "3.4e38"}}, {"FLOAT8", []string{"0.1", "-1e-300"}}, {"VARCHAR(20)", oddTexts}, {"NVARCHAR(20)", oddTexts},
	{"CHAR(4)", []string{"'ab'", "'NULL'"}}, {"VARBYTES", []string{`b'\x00\xff'`, `b'",'`}},
	{"TIMESTAMP", []string{"'2026-01-01 08:00:00.123'"}}, {"TIMESTAMP(6)", []string{"'1999-12-31 23:59:59.999999'"}},
	{"TIMESTAMPTZ(6)", []string{"'2026-03-01 00:00:00.000001+05:30'", "'1988-06-01 00:00:00+00'"}},
}

var relationalBackupTypes = append([]backupType{
	{"DECIMAL", []string{"1.50", "1e30"}}, {"JSONB", []string{`'{"a": "b,\"c"}'`, "'null'"}}, {"INT8[]", []string{"ARRAY[1, NULL]"}},
	{"STRING[]", []string{`ARRAY['a"b', 'NULL']`}}, {"INTERVAL", []string{"'1 mon -2 days 3.5s'"}}, {"DATE", []string{"'0001-01-01'"}},
	{"TIMESTAMPTZ", []string{"'1890-01-01 00:00:00+00'"}}, {"TIMETZ", []string{"'1:2:3+8'"}}, {"INET", []string{"'192.0.2.1/24'"}},
	{"UUID", []string{"'2ee31b17-56d7-48a7-ad8f-f6adffaf60aa'"}}, {"BIT(3)", []string{"B'101'"}}, {"STRING", oddTexts},
}, sharedBackupTypes...)

// oddDatabase is the SQL that fills a made-up database.
type oddDatabase struct {
	*rand.Rand
	isTimeSeries bool
	statements   []string
	names        int
	// loose is a table that nothing else depends on.
	loose string
}

func (d *oddDatabase) add(format string, arguments ...string) {
	for _, argument := range arguments {
		format = strings.Replace(format, "§", argument, 1)
	}
	d.statements = append(d.statements, format)
}

func (d *oddDatabase) newName() string {
	d.names++
	return sqltext.QuoteName(fmt.Sprint(d.oddName(), d.names))
}

// oddName minds that the time-series engine takes only ASCII.
func (d *oddDatabase) oddName() string {
	if name := oneOf(d.Rand, oddNames...); !d.isTimeSeries || name != "电表" {
		return name
	}
	return "meter"
}

// columns gives the definitions and names of a few columns, and a maker of their values.
func (d *oddDatabase) columns(types []backupType, most int) (definitions, names string, row func() string) {
	var chosen []backupType
	for range 1 + d.IntN(most) {
		name, valueType := d.newName(), oneOf(d.Rand, types...)
		chosen, names, definitions = append(chosen, valueType), names+", "+name, definitions+", "+name+" "+valueType.name
		if d.IntN(3) == 0 {
			definitions += " DEFAULT " + oneOf(d.Rand, valueType.values...)
		}
	}
	return definitions[2:], names[2:], func() string {
		var values []string
		for _, valueType := range chosen {
			values = append(values, oneOf(d.Rand, append([]string{"NULL"}, valueType.values...)...))
		}
		return strings.Join(values, ", ")
	}
}

func (d *oddDatabase) addTimeSeries() {
	table, site, digits := d.newName(), d.newName(), oneOf(d.Rand, 3, 6, 9)
	definitions, names, row := d.columns(sharedBackupTypes, 6)
	d.add("CREATE TABLE § (ts TIMESTAMPTZ(§) NOT NULL, §) TAGS (device VARCHAR(20) NOT NULL, § INT) PRIMARY TAGS (device) §",
		table, fmt.Sprint(digits), definitions, site, oneOf(d.Rand, "", "RETENTIONS 30000d"))
	d.add(oneOf(d.Rand, "CREATE INDEX "+d.newName()+" ON § (§)", "COMMENT ON COLUMN §.§ IS 'a;''b'"), table, site)
	for i := range d.IntN(6) {
		d.add("INSERT INTO § (ts, §, device, §) VALUES ('2026-03-01 00:00:0§.§+00', §, §, 1)",
			table, names, site, fmt.Sprint(i), "123456789"[:digits], row(), oneOf(d.Rand, oddTexts[1:]...))
	}
	d.loose = "public." + table
}

// addRelational makes a table with a key, and something that hangs on it.
func (d *oddDatabase) addRelational(schema string) {
	table, sequence, other := schema+"."+d.newName(), schema+"."+d.newName(), schema+"."+d.newName()
	definitions, names, row := d.columns(relationalBackupTypes, 6)
	d.add("CREATE SEQUENCE § INCREMENT §", sequence, oneOf(d.Rand, "1", "5", "-2"))
	d.add("CREATE TABLE § (id INT8 PRIMARY KEY DEFAULT §, §, §)", table, oneOf(d.Rand, "unique_rowid()", "nextval("+sqltext.QuoteString(sequence)+")"), definitions,
		oneOf(d.Rand, "half INT8 AS (id // 2) STORED", "CHECK (id <> 0)", "INDEX "+d.newName()+" (id DESC)", "INDEX (id) USING HASH WITH BUCKET_COUNT = 3"))
	for range d.IntN(5) {
		d.add("INSERT INTO § (§) VALUES (§)", table, names, row())
	}
	switch kind := d.IntN(4); kind {
	case 0, 1:
		d.add("CREATE TABLE § (id INT8 PRIMARY KEY §", other, []string{"REFERENCES " + table + " ON DELETE CASCADE)", ") INTERLEAVE IN PARENT " + table + " (id)"}[kind])
		d.add("INSERT INTO § SELECT id FROM §", other, table)
	default:
		d.add("CREATE § § AS SELECT id FROM §", []string{"VIEW", "MATERIALIZED VIEW"}[kind-2], other, table)
	}
}

func newOddDatabase(random *rand.Rand, isTimeSeries bool) *oddDatabase {
	d := &oddDatabase{Rand: random, isTimeSeries: isTimeSeries}
	if isTimeSeries {
		for range 3 {
			d.addTimeSeries()
		}
		return d
	}
	schema := d.newName()
	d.add("SET experimental_enable_hash_sharded_indexes = on; CREATE SCHEMA §", schema)
	d.addRelational("public")
	d.addRelational(schema)
	d.loose = schema + "." + d.newName()
	definitions, _, row := d.columns(relationalBackupTypes, 2)
	d.add("CREATE TABLE § (§)", d.loose, definitions)
	d.add("INSERT INTO § VALUES (§), (§), (§)", d.loose, row(), row(), row())
	return d
}

// survey reads a database's definitions and rows past the server, with nothing in them that tells its name.
func survey(db session, name string) (lines []string) {
	const own = " NOT IN ('pg_catalog', 'information_schema', 'kwdb_internal')"
	db.run("USE " + sqltext.QuoteName(name))
	for _, sql := range []string{
		// A sequence's name comes back in full, and an array with its type once more.
		`SELECT table_schema, table_name, column_name, ordinal_position, kwdb_sql_type, is_nullable, generation_expression,
CASE WHEN column_default LIKE 'nextval%' THEN 'nextval' ELSE regexp_replace(column_default, ':::\w+\[\]', '', 'g') END
FROM information_schema.columns WHERE is_hidden = 'NO' AND table_schema` + own,
		"SELECT table_schema, table_name, table_type FROM information_schema.tables WHERE table_schema" + own,
		"SELECT relname, conname, condef, convalidated FROM pg_constraint JOIN pg_class c ON c.oid = conrelid",
		"SELECT tablename, indexname, replace(split_part(indexdef, ' USING ', 2), quote_ident(current_database()) || '.', '') FROM pg_indexes",
		"SELECT description FROM pg_description WHERE objsubid > 0 AND objoid IN (SELECT oid FROM pg_class)",
		"SELECT sequence_name, start_value, increment FROM information_schema.sequences",
		"SELECT descriptor_name, dependson_type FROM kwdb_internal.backward_dependencies",
		"SELECT descriptor_name, substring(create_statement, 'retentions \\w+') FROM kwdb_internal.create_statements WHERE schema_name" + own,
	} {
		lines = append(lines, db.run(sql)...)
	}
	for _, object := range db.texts("SELECT schema_name, descriptor_name, descriptor_type FROM kwdb_internal.create_statements WHERE state = 'PUBLIC' AND schema_name" + own) {
		columns := map[bool]string{true: "last_value", false: "*"}[object[2] == "sequence"]
		results, err := db.conn.Exec(db.t.Context(), "SELECT "+columns+" FROM "+sqltext.QuotePath(name, object[0], object[1])).ReadAll()
		mcptest.Must(db.t, err)
		for _, row := range results[0].Rows {
			line := fmt.Sprintf("%q", object)
			for _, value := range row {
				line += fmt.Sprintf(" %q %t", value, value == nil)
			}
			lines = append(lines, line)
		}
	}
	slices.Sort(lines)
	return lines
}

// Whatever a database holds, its backup is verified, and gives the same database back: beside it, table by table, and
// after it is dropped. The restores come from another server, in another time zone.
func TestKWDBLiveBackupsRestore(t *testing.T) {
	const databases = 6
	root := kwdbtest.LiveURL(t)
	for n := range uint64(databases) {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			random := rand.New(rand.NewPCG(*seed, n))
			d := newOddDatabase(random, n%2 == 0)
			name, copyName := fmt.Sprint("mcp_", d.oddName(), n), fmt.Sprint("mcp_copy_", d.oddName(), n)
			drop := func(name string) {
				mcptest.Exec(t, root, "DROP DATABASE IF EXISTS "+sqltext.QuoteName(name)+" CASCADE")
			}
			t.Cleanup(func() { drop(name); drop(copyName) })
			// Without these two settings KWDB rounds floats.
			db := connect(t, mcptest.WithParameter(t, mcptest.WithParameter(t, root, "vectorize", "off"), "extra_float_digits", "3"))
			db.run("CREATE " + map[bool]string{true: "TS "}[d.isTimeSeries] + "DATABASE " + sqltext.QuoteName(name))
			for _, sql := range append([]string{"USE " + sqltext.QuoteName(name)}, d.statements...) {
				db.run(sql)
			}
			want := survey(db, name)
			made := mcptest.Data[backup.Report](mcptest.Start(t, root).Call("backup-database", fmt.Sprintf(`{"database":%q}`, name)))
			if !made.Verified {
				t.Fatalf("%+v\n%s", made, strings.Join(d.statements, ";\n"))
			}
			later := mcptest.Start(t, mcptest.WithParameter(t, root, "timezone", "Asia/Shanghai"))
			restore := func(into string, tables ...string) {
				t.Helper()
				list, err := json.Marshal(tables)
				mcptest.Must(t, err)
				report := mcptest.Data[backup.RestoreReport](later.Call("restore-backup", fmt.Sprintf(`{"location":%q,"into":%q,"tables":%s}`, made.Location, into, list)))
				if got := survey(db, report.Database); !*report.Verified || !slices.Equal(got, want) {
					t.Fatalf("%+v\nlost: %s\ngained: %s\n%s", report, linesNotIn(want, got), linesNotIn(got, want), strings.Join(d.statements, ";\n"))
				}
			}
			db.run("DROP TABLE " + d.loose)
			restore("", d.loose)
			restore(copyName)
			drop(name)
			mcptest.Equal(t, linesNotIn(want, survey(db, copyName)), "")
			restore("")
		})
	}
}

func linesNotIn(lines, others []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) }), "\n")
}
