//go:build kwdb

package mcpserver_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// randomLiteral makes a value of a type as SQL.
func randomLiteral(random *rand.Rand, typeName string) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	text := func() string {
		return sqltext.QuoteString(pick("", "NULL", "007", "=1+1", "'=1", "-x", "@", " a ", "n/a", `\N`, `\x41`, "1,234") + pick("", "", `"`, "a'b", "电😀", "\n", "\r\n", "\t", ";", "_x0041_"))
	}
	at := time.Unix(random.Int64N(4e9), random.Int64N(1e9)).UTC()
	switch base, size, _ := strings.Cut(strings.TrimSuffix(typeName, ")"), "("); base {
	case "INT2", "INT4", "INT8":
		return fmt.Sprint(int64(random.Uint64()) >> (64 - 8*int(base[3]-'0')))
	case "FLOAT4":
		return strconv.FormatFloat(random.NormFloat64()*math.Pow10(random.IntN(60)-30), 'g', -1, 32)
	case "FLOAT8":
		return pick(fmt.Sprint(random.NormFloat64()*math.Pow10(random.IntN(600)-300)), fmt.Sprint(random.Float64()), "1.234", "0.30000000000000004")
	case "DECIMAL":
		return pick(fmt.Sprintf("%d.%03d", random.Int64(), random.IntN(1000)), "-1.234", "1.500")
	case "BOOL":
		return pick("true", "false")
	case "TIMESTAMP", "TIMESTAMPTZ":
		digits, _ := strconv.Atoi(size)
		return at.Format("'2006-01-02 15:04:05." + strings.Repeat("0", digits) + "'")
	case "DATE":
		return at.Format("'2006-01-02'")
	case "TIME", "TIMETZ":
		return at.Format("'15:04:05.000000'")
	case "VARBYTES", "BYTES", "BLOB":
		return fmt.Sprintf("x'%s'", pick("", "00", "5c78", "ff270a", fmt.Sprintf("%016x", random.Uint64())))
	case "GEOMETRY":
		return pick("'POINT(1.5 -2)'", "'LINESTRING(0 0,1 1)'")
	case "INTERVAL":
		return pick("'-1 day 02:03:04.5'", "'1 year 2 months'", "'0s'")
	case "UUID":
		return fmt.Sprintf("'%016x%016x'", random.Uint64(), random.Uint64())
	case "INET":
		return pick("'192.0.2.1/24'", "'2001:db8::1'")
	case "JSONB":
		return pick(`'{"a": [1, null, "电"]}'`, `'"text"'`, "'null'", "'12345678901234567890'", `'"1"'`)
	case "BIT", "VARBIT":
		return pick("B'001'", "B'110'")
	case "STRING[]":
		return "ARRAY[" + text() + ", NULL, " + text() + "]"
	case "INT8[]", "FLOAT4[]":
		return pick("'{}'", "'{1,NULL,-9007199254740993}'") + "::" + base
	}
	return text()
}

var trailingZeros = regexp.MustCompile(`("c12":"\d+\.\d*[1-9])0+"`)

// sameInExcel compares rows but for a decimal's trailing zeros, which a workbook's numbers lack.
func sameInExcel(got, want string) bool {
	return trailingZeros.ReplaceAllString(got, `$1"`) == trailingZeros.ReplaceAllString(want, `$1"`)
}

func TestKWDBEveryTypeSurvivesExportAndImport(t *testing.T) {
	kwdbtest.LiveURL(t)
	uri := mcptest.KWDB(t, "mcp_trip")
	const shared = "INT2 INT4 INT8 FLOAT4 FLOAT8 BOOL CHAR(40) VARCHAR(40) NCHAR(40) NVARCHAR(40) TIMESTAMP(3) TIMESTAMPTZ(6) "
	im := startImporting(t, mcptest.WithParameter(t, uri, "timezone", "Asia/Shanghai"), mcptest.ClientOptions{})
	var later string
	if mcptest.Release(t, uri).Has(release.LargeObjects) {
		later += " CLOB BLOB"
	}
	if mcptest.Release(t, uri).Has(release.CaselessText) {
		later += " CITEXT"
	}
	for _, engine := range []struct{ table, types, ending string }{
		{"mcp_trip_ts.t", shared + "VARBYTES(20) GEOMETRY TIMESTAMP(9) TIMESTAMPTZ(9)", " TAGS (k INT NOT NULL, site VARCHAR(40)) PRIMARY TAGS (k)"},
		{"mcp_trip_rel.t", shared + "DECIMAL DECIMAL(30,3) STRING BYTES VARBYTES DATE TIME TIMETZ INTERVAL UUID INET JSONB BIT(3) VARBIT STRING[] INT8[] FLOAT4[]" + later, ""},
	} {
		types, columns := strings.Fields(engine.types), "ts TIMESTAMPTZ NOT NULL"
		for i, typeName := range types {
			columns += fmt.Sprintf(", c%d %s", i, typeName)
		}
		if engine.ending == "" {
			columns += ", k INT PRIMARY KEY, site STRING"
		}
		var rows []string
		for seed := range uint64(200) {
			random := rand.New(rand.NewPCG(seed, 1))
			// All in one partition, as each takes much disk on KWDB 2.2.
			row := fmt.Sprintf("'2026-03-08 %02d:%02d:00.%03d'", random.IntN(24), random.IntN(60), random.IntN(1000))
			for _, typeName := range types {
				if random.IntN(6) == 0 {
					row += ", NULL"
				} else {
					row += ", " + randomLiteral(random, typeName)
				}
			}
			rows = append(rows, fmt.Sprintf("(%s, %d, %s)", row, seed, randomLiteral(random, "STRING")))
		}
		create := func(table string) { mcptest.Exec(t, uri, "CREATE TABLE "+table+" ("+columns+")"+engine.ending) }
		export := func(table, format string) string {
			return mcptest.Data[struct{ Path string }](im.Call("export-query", mcptest.SQL("SELECT * FROM "+table+" ORDER BY k", `"format":"`+format+`"`)).OK()).Path
		}
		linesOf := func(table string) []string {
			content, err := os.ReadFile(export(table, "jsonl"))
			mcptest.Must(t, err)
			return strings.Split(string(content), "\n")
		}
		create(engine.table)
		mcptest.Exec(t, uri, "INSERT INTO "+engine.table+" VALUES "+strings.Join(rows, ", "))
		want := linesOf(engine.table)
		for _, format := range []string{"csv", "jsonl", "xlsx"} {
			create(engine.table + format)
			if answer := im.path(export(engine.table, format), engine.table+format); answer.IsError {
				t.Errorf("%s as %s: %s", engine.table, format, answer.Text)
				continue
			}
			got := linesOf(engine.table + format)
			mcptest.Equal(t, len(got), len(rows)+1)
			for seed := range got {
				if got[seed] != want[seed] && (format != "xlsx" || !sameInExcel(got[seed], want[seed])) {
					t.Errorf("%s as %s, seed %d:\n got %s\nwant %s", engine.table, format, seed, got[seed], want[seed])
					break
				}
			}
		}
	}
}

func TestKWDBEveryLayoutLoadsTheSameReadings(t *testing.T) {
	const drop = "DROP DATABASE IF EXISTS mcp_layouts CASCADE"
	uri := kwdbtest.WithDatabase(kwdbtest.LiveURL(t), "mcp_layouts")
	mcptest.Exec(t, uri, drop, "CREATE TS DATABASE mcp_layouts")
	t.Cleanup(func() { mcptest.Exec(t, kwdbtest.LiveURL(t), drop) })
	checkLayouts(t, uri, 2, "CREATE TABLE %s (ts TIMESTAMPTZ NOT NULL, kw FLOAT8) TAGS (dev VARCHAR(16) NOT NULL) PRIMARY TAGS (dev)")
}

// KWDB_KILL and KWDB_RESTART are shell commands that kill the node at KWDB_URL, and start it again.
func TestKWDBKilledInMidImport(t *testing.T) {
	kill, restart := os.Getenv("KWDB_KILL"), os.Getenv("KWDB_RESTART")
	if kill == "" || restart == "" {
		t.Skip("needs KWDB_KILL and KWDB_RESTART")
	}
	const rows = 200_000
	uri := kwdbtest.WithDatabase(kwdbtest.LiveURL(t), "mcp_killed")
	mcptest.Exec(t, uri, "DROP DATABASE IF EXISTS mcp_killed CASCADE", "CREATE TS DATABASE mcp_killed", benchReadings)
	count := func() int { n, _ := strconv.Atoi(mcptest.Exec(t, uri, "SELECT count(*) FROM r")); return n }
	im := startImporting(t, uri, mcptest.ClientOptions{})
	writeReadings(t, im.dir, rows)
	answers := make(chan mcptest.Answer)
	go func() { answers <- im.path("readings.csv", "r") }()
	mcptest.Eventually(t, "rows to arrive", func() bool { return count() > rows/10 })
	mcptest.Must(t, exec.Command("sh", "-c", kill).Run())
	said := (<-answers).Fails(`"skip" completes`).Text
	mcptest.Must(t, exec.Command("sh", "-c", restart).Run())
	var loaded, total, unknown int
	_, _ = fmt.Sscanf(said, "Import failed: %d of the file's %d rows were loaded. Another %d", &loaded, &total, &unknown)
	stored := count()
	if t.Log(said, stored); total != rows || stored < loaded || stored > loaded+unknown {
		t.Errorf("the table has %d rows after: %s", stored, said)
	}
	im.path("readings.csv", "r", `"on_conflict":"skip"`).OK()
	mcptest.Equal(t, count(), rows)
	mcptest.Exec(t, uri, "DROP DATABASE mcp_killed CASCADE")
}

const benchReadings = "CREATE TABLE r (ts TIMESTAMPTZ NOT NULL, volts FLOAT8, amps FLOAT8) TAGS (meter VARCHAR(8) NOT NULL) PRIMARY TAGS (meter)"

// BenchmarkKWDBImport loads a million readings with import-file, and then with IMPORT from KWDB's own export of them.
func BenchmarkKWDBImport(b *testing.B) {
	mcptest.KWDB(b, "mcp_bench")
	uri := kwdbtest.WithDatabase(kwdbtest.LiveURL(b), "mcp_bench_ts")
	im := startImporting(b, uri, mcptest.ClientOptions{})
	writeReadings(b, im.dir, 1_000_000)
	for b.Loop() {
		mcptest.Exec(b, uri, "DROP TABLE IF EXISTS r", benchReadings)
		started := time.Now()
		im.path("readings.csv", "r").OK()
		b.ReportMetric(time.Since(started).Seconds(), "s")
		place := fmt.Sprintf("nodelocal://1/mcp_bench_%d", started.UnixNano())
		mcptest.Exec(b, uri, "EXPORT INTO CSV '"+place+"' FROM TABLE r", "DROP TABLE r", benchReadings)
		started = time.Now()
		mcptest.Exec(b, uri, "IMPORT INTO r CSV DATA ('"+place+"')")
		b.ReportMetric(time.Since(started).Seconds(), "IMPORT-s")
		mcptest.Equal(b, mcptest.Exec(b, uri, "SELECT count(*) FROM r"), "1000000")
	}
	b.ReportMetric(0, "ns/op")
}
