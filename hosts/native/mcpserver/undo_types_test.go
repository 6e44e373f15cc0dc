package mcpserver_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// seededValues makes literals at random, with the awkward ones of each type among them.
type seededValues struct{ *rand.Rand }

// typedValues is a column's type, and a maker of literals for it.
type typedValues struct {
	name    string
	literal func() string
}

func (v seededValues) oneOf(literals ...string) func() string {
	return func() string { return literals[v.IntN(len(literals))] }
}

func (v seededValues) integer(bits int) func() string {
	return func() string { return fmt.Sprint(int64(v.Uint64()) >> (64 - bits)) }
}

func (v seededValues) float4() string {
	return v.oneOf("1.1e-7", "3.4028234e38", "0", fmt.Sprint(float32(v.NormFloat64()*math.Pow10(v.IntN(60)-30))))()
}

func (v seededValues) float8() string {
	return v.oneOf("228.4", "1.7976931348623157e308", fmt.Sprint(v.NormFloat64()*math.Pow10(v.IntN(400)-200)))()
}

func (v seededValues) text() string {
	piece := v.oneOf("", " ", "'", `"`, `\`, "\n", "\t", "NULL", `\N`, `\x41`, "电表", "😀", ",", "{", "007", "$1", ";--")
	return sqltext.QuoteString(piece() + piece() + piece())
}

func (v seededValues) hex() string {
	return fmt.Sprintf("%016x", v.Uint64())[:2*v.IntN(9)] + v.oneOf("", "00", "5c", "27")()
}

// moment is within 250 years from the start of a year, to the nanosecond.
func (v seededValues) moment(fromYear int) func() string {
	return func() string {
		at := time.Date(fromYear, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(v.Int64N(int64(250 * 365 * 24 * time.Hour))))
		return at.Format("'2006-01-02 15:04:05.999999999+00:00'")
	}
}

// relationalTypes are those of both engines.
func (v seededValues) relationalTypes() []typedValues {
	return []typedValues{
		{"INT2", v.integer(16)}, {"INT4", v.integer(32)}, {"INT8", v.integer(64)}, {"BOOL", v.oneOf("true", "false")},
		{"FLOAT4", v.float4}, {"FLOAT8", v.float8}, {"FLOAT4", v.oneOf("'NaN'", "'Infinity'", "'-Infinity'")}, {"FLOAT8", v.oneOf("'NaN'", "'-Infinity'")},
		{"DECIMAL", v.oneOf("1.50", "1e30", "'NaN'", "-0.000000000000000000000000000001", "12345678901234567890.123456789")},
		{"TEXT", v.text}, {"VARCHAR(40)", v.text}, {"CHAR(40)", v.text}, {"BYTEA", func() string { return `'\x` + v.hex() + "'" }},
		{"TIMESTAMP", v.moment(1800)}, {"TIMESTAMPTZ", v.moment(1800)}, {"DATE", v.oneOf("'2026-03-08'", "'0001-01-01'", "'infinity'")},
		{"TIME", v.oneOf("'23:59:59.999999'", "'00:00'")}, {"TIMETZ", v.oneOf("'08:15:00.5+05:30'", "'01:00-08'")},
		{"INTERVAL", v.oneOf("'1 year 2 mons -3 days 04:05:06.000007'", "'-1 day'", "'0'", "'-1 mon 1 second'")},
		{"UUID", v.oneOf("'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'")}, {"INET", v.oneOf("'192.0.2.1/24'", "'2001:db8::1'")},
		{"JSONB", v.oneOf(`'null'`, `'{"a": [1.10, "\"\\ \n"], "电": 12345678901234567890}'`)},
		{"BIT(4)", v.oneOf("B'0101'")}, {"VARBIT", v.oneOf("B''", "B'001'")},
		{"INT8[]", v.oneOf("'{}'", "'{1,NULL,-9223372036854775807}'")},
		{"FLOAT4[]", func() string { return "'{" + v.float4() + ",NULL}'::FLOAT4[]" }}, {"FLOAT8[]", func() string { return "'{" + v.float8() + "}'::FLOAT8[]" }},
		{"TEXT[]", func() string { return "ARRAY[" + v.text() + ", NULL, 'NULL', '']" }},
		{"BYTEA[]", func() string { return `ARRAY['\x` + v.hex() + "'::BYTEA]" }},
		{"TIMESTAMPTZ[]", func() string { return "ARRAY[" + v.moment(1800)() + "::TIMESTAMPTZ]" }},
	}
}

func columnList(prefix string, types []typedValues) (names, definitions string) {
	for i, column := range types {
		names, definitions = names+fmt.Sprintf(", %s%d", prefix, i), definitions+fmt.Sprintf(", %s%d %s", prefix, i, column.name)
	}
	return names, definitions
}

// row has a comma before each value. One in six is NULL.
func (v seededValues) row(types []typedValues) (values string) {
	for _, column := range types {
		if v.IntN(6) == 0 {
			values += ", NULL"
		} else {
			values += ", " + column.literal()
		}
	}
	return values
}

const seededRows = 40

func seededList(row func(n int) string) string {
	var rows []string
	for n := range seededRows {
		rows = append(rows, "("+row(n)+")")
	}
	return strings.Join(rows, ", ")
}

// checkRelationalTypes writes in a zone whose old offsets have seconds, and looks in UTC.
func checkRelationalTypes(t *testing.T, uri string, v seededValues, types []typedValues) {
	names, definitions := columnList("c", types)
	rows := func() string { return seededList(func(n int) string { return fmt.Sprint(n, ", 'k'''", v.row(types)) }) }
	mcptest.Exec(t, uri, "DROP TABLE IF EXISTS typed", "CREATE TABLE typed (id INT, part TEXT"+definitions+", PRIMARY KEY (part, id))", "INSERT INTO typed VALUES "+rows())
	c := mcptest.Start(t, mcptest.WithParameter(t, uri, "timezone", "Asia/Shanghai"), savingTo(t.TempDir()))
	snapshot := rowsOf(mcptest.Start(t, mcptest.WithParameter(t, uri, "timezone", "UTC")), "SELECT * FROM typed ORDER BY id")
	writeAndUndo(t, c, snapshot, "DELETE FROM typed", seededRows)
	writeAndUndo(t, c, snapshot, "TRUNCATE typed", seededRows)
	writeAndUndo(t, c, snapshot, fmt.Sprintf("INSERT INTO typed VALUES %s ON CONFLICT (part, id) DO UPDATE SET (%s) = (%s)",
		rows(), names[2:], strings.ReplaceAll(names, ", ", ", excluded.")[2:]), seededRows)
}

func TestEveryTypeSurvivesUndo(t *testing.T) {
	uri := mcptest.Postgres(t, "CREATE TYPE mood AS ENUM ('ok', 'not ok')")
	for seed := range uint64(3) {
		v := seededValues{rand.New(rand.NewPCG(seed, 0))}
		checkRelationalTypes(t, uri, v, append(v.relationalTypes(), typedValues{"mood", v.oneOf("'not ok'")}, typedValues{"JSON", v.oneOf(`'{"a":  1, "a": 2}'`)},
			typedValues{"POINT", v.oneOf("'(0.1,1e-300)'")}, typedValues{"INT4[]", v.oneOf("'[0:1][1:1]={{1},{2}}'")},
			typedValues{"TSTZRANGE", v.oneOf("'[1890-01-01 00:00+00,)'", "'empty'")}, typedValues{"TIMESTAMPTZ", v.oneOf("'infinity'", "'0044-03-15 12:00+00 BC'")}))
	}
}
