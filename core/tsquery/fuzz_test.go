package tsquery_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/tsquery"
	"kwdb-mcp-server/testdata"
)

// everyTableIsTimeSeries stands for a database in a zone with daylight saving.
func everyTableIsTimeSeries(t testing.TB) tsquery.Database {
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	return tsquery.Database{
		Zone: func() (*time.Location, error) { return zone, nil },
		Table: func(path []string) (*schema.Table, error) {
			return &schema.Table{
				Entry: schema.Entry{Name: path[len(path)-1], Type: schema.TimeSeries}, PrimaryKey: []string{"dev"},
				Columns: []schema.Column{{Name: "ts", Type: "TIMESTAMPTZ(3)"}, {Name: "v", Type: "FLOAT8"}, {Name: "r", Type: "FLOAT4"},
					{Name: "ok", Type: "BOOL"}, {Name: "dev", Type: "INT4", Tag: true}, {Name: "site", Type: "VARCHAR(8)", Tag: true}},
			}, nil
		},
	}
}

func FuzzDecide(f *testing.F) {
	for _, sql := range seedQueries(f) {
		f.Add(sql)
	}
	db := everyTableIsTimeSeries(f)
	f.Fuzz(func(t *testing.T, sql string) { checkDecisions(t, sql, db) })
}

// A rewrite that copies a part of the statement must copy it with the fences that are inside.
func TestASubqueryIsFencedWhereverItStands(t *testing.T) {
	db := everyTableIsTimeSeries(t)
	for _, sql := range seedQueries(t) {
		tokens, _ := sqltext.Tokenize(sql, sqltext.KWDB)
		for i := range tokens.Len() {
			if kind := tokens.Kind(i); kind == sqltext.String || kind == sqltext.Number || slices.Contains([]string{"ts", "v", "r", "dev"}, tokens.Word(i)) {
				start, end := tokens.Span(i)
				checkDecisions(t, sql[:start]+"(SELECT max(ts) FROM t WHERE v > r)"+sql[end:], db)
			}
		}
	}
}

func seedQueries(t testing.TB) []string {
	queries := []string{"SELECT last(v, '2026-03-02'), first(v, ts), last(v + 1, ts + 1h) FROM t WHERE v > r", "SELECT date_trunc('day', (SELECT t.*)) FROM t"}
	for _, c := range testdata.Cases[struct{ SQL string }](t, "tsquery/decisions.jsonl") {
		queries = append(queries, c.SQL)
	}
	return queries
}

// checkDecisions decides once where no bound on time can be asked for, and once where each can.
func checkDecisions(t *testing.T, sql string, db tsquery.Database) {
	checkDecision(t, sql, db)
	db.Times = func(string) ([]string, bool) { return []string{"2026-03-01T00:00:00Z"}, true }
	checkDecision(t, sql, db)
}

// checkDecision holds that a read stays a read, and that none of its tables is left within the engine's reach: each is
// alone in its statement, or directly behind a fence, or under a window that only the engine has.
func checkDecision(t *testing.T, sql string, db tsquery.Database) {
	read, err := sqltext.Checked(sql, sqltext.KWDB)
	if err != nil {
		return
	}
	decision, err := tsquery.Decide(read.Outline(), [][]byte{[]byte("1")}, db)
	if _, isRefused := errors.AsType[tsquery.Refusal](err); isRefused {
		return
	} else if err != nil {
		t.Fatal(err)
	}
	sent, err := read.Rewritten(decision.SQL)
	if err != nil || decision.Method == tsquery.AsWritten && decision.SQL != read.Text() {
		t.Fatalf("%s, %v: %s", decision.Method, err, decision.SQL)
	}
	reading := sent.Outline().Reading()
	for _, block := range reading.Selects {
		namesTable := slices.ContainsFunc(block.Sources, func(s *sqltext.Source) bool { return len(s.Path) == 1 })
		isSession := block.GroupBy.Calls(func(name string) bool { return name == "session_window" })
		isFenced := block.Tokens.Words(block.To+1, "with", "ordinality") || block.Tokens.Words(block.To, "union", "all", "select", "null")
		if namesTable && reading.Doubt == "" && len(reading.Selects) > 1 && !isSession && !isFenced {
			t.Errorf("%s is not behind a fence in %s", block.Range, decision.SQL)
		}
	}
}
