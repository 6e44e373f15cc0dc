package mcpserver_test

import (
	"fmt"
	"strings"
	"testing"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

const readingsTable = `CREATE TABLE readings (ts TIMESTAMPTZ NOT NULL, voltage FLOAT8, energy FLOAT8)
	TAGS (meter_id INT8 NOT NULL, district VARCHAR(32)) PRIMARY TAGS (meter_id)`

// minuteReadings is 40 minutes of meter 1, with none from minute 30 to 34.
func minuteReadings() string {
	var rows []string
	for minute := range 40 {
		if minute < 30 || minute > 34 {
			rows = append(rows, fmt.Sprintf("('2026-01-15 00:%02d:00', %d.4, %d, 1, 'north')", minute, 200+minute, minute))
		}
	}
	return "INSERT INTO readings VALUES " + strings.Join(rows, ", ")
}

func TestKWDBTimeSeriesQueries(t *testing.T) {
	c := mcptest.Start(t, mcptest.KWDB(t, "mcp_queries"))
	c.Write(readingsTable).OK()
	equal(t, c.Write(minuteReadings()).Table().AffectedRows, 35)

	equal(t, c.Rows("SELECT time_bucket(ts, '30m') AS b, count(*), max(voltage) FROM readings GROUP BY b ORDER BY b"),
		`[["2026-01-15T00:00:00Z",30,229.4],["2026-01-15T00:30:00Z",5,239.4]]`)
	if has(t, release.Fill) {
		equal(t, c.Rows("SELECT voltage FROM readings WHERE meter_id = 1 AND ts = '2026-01-15 00:32:00' FILL(PREVIOUS)"), "[[229.4]]")
	}
	const steps = "SELECT ts, diff(energy) OVER (PARTITION BY meter_id ORDER BY ts) AS step FROM readings"
	equal(t, c.Rows("SELECT * FROM ("+steps+") WHERE step > 1"), `[["2026-01-15T00:35:00Z",6]]`)
	equal(t, c.Rows("SELECT * FROM ("+steps+") WHERE step > 1 LIMIT 20"), `[["2026-01-15T00:35:00Z",6]]`)
	equal(t, c.Rows("SELECT energy - lag(energy) OVER (ORDER BY ts) AS step FROM readings ORDER BY step DESC LIMIT 1"), "[[6]]")

	stopped := c.Read(steps).Table().Metadata
	if stopped.RowCount != 20 || !stopped.Truncated || strings.Contains(stopped.Query, "LIMIT") {
		t.Errorf("%+v", stopped)
	}
	equal(t, c.Read("SELECT * FROM readings").Table().Metadata.RowCount, 20)

	c.Write("CREATE TABLE mcp_queries_rel.notes (id INT8 PRIMARY KEY); INSERT INTO mcp_queries_rel.notes VALUES (7)").OK()
	equal(t, c.Rows("SELECT id FROM mcp_queries_rel.notes AS OF SYSTEM TIME '-1us'"), "[[7]]")
	c.Read("SELECT voltag FROM readings").Fails("42703")
	equal(t, c.Rows("SELECT count(*) FROM readings WHERE ts >= $1", `"params":["2026-01-15 00:35:00"]`), "[[5]]")
}

// storedTinyFloat is what a time-series FLOAT4 keeps of 1.1e-7.
func storedTinyFloat(t *testing.T) string {
	if has(t, release.ExactFloat4) {
		return "1.1e-7"
	}
	return "0"
}

func TestKWDBValuesAreExact(t *testing.T) {
	c := mcptest.Start(t, mcptest.KWDB(t, "mcp_exact",
		"CREATE TABLE fine (ts TIMESTAMPTZ(9) NOT NULL, f4 FLOAT4, f8 FLOAT8, raw VARBYTES(4)) TAGS (id INT8 NOT NULL) PRIMARY TAGS (id)"))
	c.Write(`INSERT INTO fine VALUES ('2026-01-15 00:00:00.123456789', 1.1e-7, 228.4, b'\x00\xff', 9223372036854775807)`).OK()
	c.Write("INSERT INTO fine (ts, f4, id) VALUES ($1, $2, $3)", `"params":["2026-01-16T08:00:00.987654321+08:00", 1.1e-7, 2]`).OK()
	tiny := storedTinyFloat(t)
	equal(t, c.Rows("SELECT * FROM fine ORDER BY ts"), `[["2026-01-15T00:00:00.123456789Z",`+tiny+`,228.4,"\\x00ff","9223372036854775807"],`+
		`["2026-01-16T00:00:00.987654321Z",`+tiny+`,null,null,2]]`)
	equal(t, c.Rows("SELECT ARRAY[1.1e-7::FLOAT4, NULL], '-Infinity'::FLOAT8, 1e21::DECIMAL, 0.1::FLOAT8 + 0.2::FLOAT8"),
		`[[[1.1e-7,null],"-Infinity","1000000000000000000000",0.30000000000000004]]`)
	c.Write("CREATE TABLE mcp_exact_rel.r (f FLOAT4)").OK()
	equal(t, string(c.Write("INSERT INTO mcp_exact_rel.r VALUES (1.1e-7) RETURNING f").Table().Rows), `[{"f":1.1e-7}]`)
}

func TestKWDBAReadTakesOneTripUntilItMeetsAFloat4(t *testing.T) {
	direct := mcptest.KWDB(t, "mcp_trips")
	network := mcptest.NewProxy(t, mcptest.Address(t, direct))
	c := mcptest.Start(t, mcptest.Through(t, direct, network))
	const describeStatement = "D\x00\x00\x00\x06S\x00" // of the unnamed statement, on the wire
	equal(t, c.Rows("SELECT 1.1e-7::FLOAT8"), "[[1.1e-7]]")
	c.Read("SELECT 1 / 0").Fails("22012")
	equal(t, c.Rows("SELECT current_setting('transaction_read_only')"), `[["on"]]`)
	equal(t, network.Count(describeStatement), 0)
	mcptest.Eventually(t, "the login that told the engine has closed", func() bool { return network.Connections() == 1 })

	equal(t, c.Rows("SELECT 'first', ARRAY[1.1e-7::FLOAT4]"), `[["first",[1.1e-7]]]`)
	equal(t, c.Rows("SELECT 'second', 1.1e-7::FLOAT4"), `[["second",1.1e-7]]`)
	equal(t, network.Count("'first'"), 2)
	equal(t, network.Count("'second'"), 1)
}

func TestKWDBReadCannotDelete(t *testing.T) {
	c := mcptest.Start(t, mcptest.KWDB(t, "mcp_guard", readingsTable, minuteReadings()))
	for _, sql := range []string{
		"DELETE FROM readings",
		"EXPLAIN ANALYZE DELETE FROM readings",
		"SELECT * FROM [EXPLAIN ANALYZE DELETE FROM readings]",
		"SELECT * FROM [DELETE FROM readings]",
		"WITH d AS (DELETE FROM readings) SELECT 1",
		"WITH a AS (SELECT 1) DELETE FROM readings",
		"SHOW JOBS SELECT 1 FROM [DELETE FROM readings]",
		"SELECT 1; DELETE FROM readings",
		`SELECT b'\''; DELETE FROM readings --'`,
		"EXPLAIN INSERT WITHOUT SCHEMA INTO readings (ts TIMESTAMPTZ COLUMN, extra INT COLUMN, meter_id INT8 TAG) VALUES (now(), 1, 1)",
	} {
		c.Read(sql).Fails("refused")
	}
	equal(t, c.Rows("SELECT count(*) FROM readings -- \r; DELETE FROM readings"), "[[35]]")
	equal(t, c.Rows("SELECT count(*) FROM readings"), "[[35]]")
}

func TestKWDBScripts(t *testing.T) {
	c := mcptest.Start(t, mcptest.KWDB(t, "mcp_scripts", readingsTable, "CREATE TABLE mcp_scripts_rel.r (id INT8 PRIMARY KEY)"))
	c.Write(`BEGIN; INSERT INTO readings (ts, meter_id) VALUES ('2026-01-15', 1);
		INSERT INTO mcp_scripts_rel.r VALUES (1), (1); COMMIT`).Fails("23505", "time-series writes stayed")
	equal(t, c.Rows("SELECT count(*) FROM readings"), "[[1]]")

	if !has(t, release.Routines) {
		c.Write("CALL p()").Fails("needs KWDB 3.0")
		return
	}
	called := c.Write(`USE mcp_scripts_rel;
		CREATE PROCEDURE p() BEGIN INSERT INTO r VALUES (7); SELECT 1; SELECT count(*) FROM r; END;
		CALL p()`).Table()
	equal(t, string(called.Rows), `[{"count":1}]`)
	contains(t, called.Metadata.Notice, "last of 2 results")
	equal(t, c.Rows("SELECT current_database()"), `[["mcp_scripts_ts"]]`)
	lacks(t, c.Write("BACKUP DATABASE mcp_scripts_rel TO 'nodelocal://1/b'").Fails("enterprise").Text, "unknown")
}
