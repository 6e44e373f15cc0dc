package properties_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

// secret is in lower case, so that the grammar leaves it as it is.
const secret = "s3cr3tvalue"

// writes gives every row that it writes a value which no row had, so that a snapshot shows each one.
var writes = layout.with(grammar{
	"statement": {"<write><end>", "<write><end>", "<write>; <write><end>", "<write>; <write>; <write>", "BEGIN; <write>; <write>; COMMIT"},
	"write":     {"<change>", "<change>", "<change>", "<hiding>"},
	"change": {
		"DELETE FROM <table> WHERE <filter>", "UPDATE <table> SET v = v + 1000 WHERE <filter>", "UPDATE <table> SET v = v + 1000, note = <text> WHERE <filter>",
		"INSERT INTO <table> VALUES (<fresh>, 0, <text>)", "INSERT INTO log SELECT id + 100, v, note FROM t WHERE <filter>",
		"WITH k AS (SELECT id FROM log) DELETE FROM t WHERE id IN (SELECT id FROM k)", "DELETE FROM log WHERE id IN (SELECT id FROM shown)",
	},
	"hiding": {
		"WITH d AS (<change> RETURNING id) SELECT count(*) FROM d", "WITH d AS (<change> RETURNING id) INSERT INTO log VALUES (<fresh>, 0, <text>)",
		"WITH k AS (SELECT 1), d AS (<change> RETURNING id) DELETE FROM log WHERE id = 1", "EXPLAIN ANALYZE <change>",
	},
	"table":  {"t", "log", `public."t"`},
	"filter": {"id = <small>", "id > <small>", "id < <small>", "note = <text>", "note <> <text> AND id > <small>"},
	"small":  {"1", "2", "3", "5"},
	"fresh":  {"21", "22", "23", "24", "25", "26", "27", "28"},
	"text": {
		"'a'", "'reset_password'", "'password'", "'my␣pwd␣is'", "'identified␣by'", "'it''s␣a␣passphrase'", "'http://files/a'", "'token='",
		"'postgres://u:" + secret + "@h/db'", "'https://files/a?token=" + secret + "'",
	},
})

const (
	writtenTables = `CREATE TABLE t (id INT PRIMARY KEY, v INT, note TEXT); CREATE TABLE log (id INT PRIMARY KEY, v INT, note TEXT);
		CREATE VIEW shown AS SELECT id FROM t`
	refillTables = `DELETE FROM t; DELETE FROM log; INSERT INTO log VALUES (1, 1, 'a'), (2, 2, 'password'), (4, 4, 'a');
		INSERT INTO t SELECT n, n, (ARRAY['a', 'reset_password'])[1 + n % 2] FROM generate_series(1, 6) n`
	// A snapshot's rows are a key, and then the values.
	tablesSnapshot = "SELECT 't ' || id::TEXT, v, note FROM t; SELECT 'log ' || id::TEXT, v, note FROM log"
)

func TestAWriteDoesWhatItSaid(t *testing.T) {
	uri := mcptest.Postgres(t, writtenTables)
	onPostgres := writes.with(grammar{"hiding": {
		"MERGE INTO t USING log ON t.id = log.id WHEN MATCHED THEN DELETE", "MERGE INTO log USING t ON t.id = log.id WHEN MATCHED THEN UPDATE SET v = log.v + 1000",
		"DO $$BEGIN DELETE FROM t WHERE id > <small>; END$$",
	}})
	tally := writeTrial{connect(t, uri), uri, tablesSnapshot, refillTables}.check(onPostgres, 300)
	atLeast(t, 60, tally.counted, "counts held against a snapshot")
	atLeast(t, 40, tally.uncounted, "writes with no count")
	atLeast(t, 20, tally.masked, "statements with a secret")
}

// writeTrial runs generated writes through the server, and watches the database past it.
type writeTrial struct {
	session
	uri, snapshot, refill string
}

type writeTally struct{ counted, uncounted, masked, lostReadings, freshReadings int }

// seriesKey begins the snapshot keys of time-series readings.
const seriesKey = "series "

func (w writeTrial) check(g grammar, count int) (tally writeTally) {
	t, person := w.t, &mcptest.Person{}
	person.Accepts.Store(true)
	client := mcptest.Connect(t, mcptest.Serve(t, w.uri), mcptest.ClientOptions{Elicit: person})
	for sql := range g.statements(count) {
		w.run(w.refill)
		before := w.rowsByKey()
		previewed := client.Write(sql, `"dry_run":true`)
		if compare(before, w.rowsByKey()).total() > 0 {
			t.Fatalf("%q: the dry run changed data", sql)
		}
		written := client.Write(sql)
		asked, change := person.Asked() != "", compare(before, w.rowsByKey())
		if change.lostReadings() > 0 {
			if tally.lostReadings++; !asked {
				t.Errorf("%q took %d readings unasked", sql, change.lostReadings())
			}
		}
		w.checkMasking(client, sql, &tally)
		if written.IsError {
			continue
		}
		promise, report := mcptest.Data[preview.Report](previewed), mcptest.Data[preview.Report](written)
		w.checkCounts(sql, promise, change, &tally)
		w.checkCounts(sql, report, change, &tally)
		if promise.AffectedRows != nil && (report.AffectedRows == nil || *report.AffectedRows != *promise.AffectedRows) {
			t.Errorf("%q: the preview counted %d, and the write gave %s", sql, *promise.AffectedRows, written.Text)
		}
		if report.OverwrittenRows != nil && change.lostReadings() == 0 && !isScript(sql) {
			if tally.freshReadings++; asked {
				t.Errorf("%q overwrote nothing, and asked", sql)
			}
		}
	}
	return tally
}

func isScript(sql string) bool {
	tokens, _ := sqltext.Tokenize(sql, sqltext.KWDB)
	return len(slices.DeleteFunc(tokens.Range(0, tokens.Len()).Split(func(i int) bool { return tokens.Symbol(i) == ';' }), sqltext.Range.Empty)) > 1
}

// checkCounts allows a script to count a row twice, as two statements may change it or one undo another.
func (w writeTrial) checkCounts(sql string, report preview.Report, change difference, tally *writeTally) {
	agrees := func(said, seen int64) bool { return said == seen || isScript(sql) && said > seen }
	if report.OverwrittenRows != nil && !agrees(*report.OverwrittenRows, change.replacedReadings) {
		w.t.Errorf("%q: overwritten_rows is %d, and %d readings were replaced", sql, *report.OverwrittenRows, change.replacedReadings)
	}
	if report.AffectedRows == nil {
		tally.uncounted++
		return
	}
	var repeats int64
	for _, warning := range report.Warnings {
		if number, rest, _ := strings.Cut(warning, " "); strings.HasPrefix(rest, "row repeats") || strings.HasPrefix(rest, "rows repeat") {
			repeats, _ = strconv.ParseInt(number, 10, 64)
		}
	}
	if tally.counted++; !agrees(*report.AffectedRows-repeats, change.total()) {
		w.t.Errorf("%q: affected_rows is %d with %d repeats, and the snapshot differs in %d", sql, *report.AffectedRows, repeats, change.total())
	}
}

func (w writeTrial) checkMasking(client *mcptest.Client, sql string, tally *writeTally) {
	logged := mcptest.Data[mcpserver.HistoryPage](client.Call("query-history", `{"limit":1}`)).Calls[0]
	if want := strings.ReplaceAll(sql, secret, "***"); logged.Statement != want || strings.Contains(logged.Error, secret) {
		w.t.Errorf("logged as %q (%s)\n     want %q", logged.Statement, logged.Error, want)
	}
	if strings.Contains(sql, secret) {
		tally.masked++
	}
}

func (w writeTrial) rowsByKey() map[string]string {
	rows := map[string]string{}
	for _, row := range w.run(w.snapshot) {
		key, values, _ := strings.Cut(strings.TrimPrefix(row, `["`), `"`)
		rows[key] = values
	}
	return rows
}

// difference counts the rows in which two snapshots differ.
type difference struct{ added, otherRows, removedReadings, replacedReadings int64 }

func (d difference) lostReadings() int64 { return d.removedReadings + d.replacedReadings }
func (d difference) total() int64        { return d.added + d.otherRows + d.lostReadings() }

func compare(before, after map[string]string) (d difference) {
	for key, old := range before {
		switch now, stays := after[key]; {
		case stays && now == old:
		case !strings.HasPrefix(key, seriesKey):
			d.otherRows++
		case stays:
			d.replacedReadings++
		default:
			d.removedReadings++
		}
	}
	for key := range after {
		if _, existed := before[key]; !existed {
			d.added++
		}
	}
	return d
}
