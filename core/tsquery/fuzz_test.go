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

// FuzzDecide holds that a read stays a read, and that none of its tables is left within the engine's reach: each is
// alone in its statement, or directly behind a fence, or under a window that only the engine has.
func FuzzDecide(f *testing.F) {
	for _, c := range testdata.Cases[struct{ SQL string }](f, "tsquery/decisions.jsonl") {
		f.Add(c.SQL)
	}
	db := everyTableIsTimeSeries(f)
	f.Fuzz(func(t *testing.T, sql string) {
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
				t.Fatalf("%s is not behind a fence in %s", block.Range, decision.SQL)
			}
		}
	})
}
