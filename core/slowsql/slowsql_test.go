package slowsql_test

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/slowsql"
	"kwdb-mcp-server/core/sqltext"
)

func parse(t *testing.T, query, database string) slowsql.Statement {
	t.Helper()
	statements, err := slowsql.Parse([][]string{{query, database, "root app", "false", "4", "1", "0.0054039525", "0.004", "0.0002", "0", "0.02161581"}})
	if err != nil {
		t.Fatal(err)
	}
	return statements[0]
}

func TestEveryRequestIsARead(t *testing.T) {
	for ending, request := range map[string]slowsql.Request{
		"service_lat DESC, key, database LIMIT 10": {},
		"runs DESC, key, database LIMIT 100":       {SortBy: "count", Limit: 100},
		"total_time DESC, key, database LIMIT 101": {SortBy: "total_time", Limit: math.MaxInt},
	} {
		sql, _, err := request.SQL(100)
		if err != nil || !strings.HasSuffix(sql, ending) {
			t.Errorf("%+v gave %q, %v", request, sql, err)
		}
		if _, err := sqltext.Checked(sql, sqltext.KWDB); err != nil {
			t.Error(err)
		}
	}
	for _, wrong := range []slowsql.Request{{Limit: -1}, {MinLatencyMS: -1}, {MinLatencyMS: math.Inf(1)}, {SortBy: "key"}} {
		if _, _, err := wrong.SQL(100); err == nil {
			t.Errorf("%+v was accepted", wrong)
		}
	}
}

func TestParse(t *testing.T) {
	got := parse(t, "SELECT _", "grid")
	want := slowsql.Statement{ID: got.ID, Fingerprint: "f199bf82c8b327b0", Query: "SELECT _", Database: "grid", User: "app, root",
		Count: 4, FailedCount: 1, ServiceMS: 5.403953, RunMS: 4, PlanMS: 0.2, TotalMS: 21.61581}
	if got != want {
		t.Errorf("got %+v", got)
	}
	if elsewhere := parse(t, "SELECT _", "billing"); elsewhere.Fingerprint != got.Fingerprint || elsewhere.ID == got.ID {
		t.Errorf("in another database it is %+v", elsewhere)
	}
	if secret := parse(t, "ALTER USER u PASSWORD 'hunter2'", ""); secret != parse(t, "ALTER USER u PASSWORD '***'", "") {
		t.Errorf("the password left a trace: %+v", secret)
	}
}

func TestEnvelopeStaysInItsBudget(t *testing.T) {
	short, long := parse(t, "SELECT _", "grid"), parse(t, "SELECT "+strings.Repeat(`"电表", `, 2000), "grid")
	for _, c := range []struct {
		statements []slowsql.Statement
		budget     result.Budget
		count      int
		notice     string
	}{
		{nil, result.Budget{Rows: 5, Bytes: 256}, 0, ""},
		{slices.Repeat([]slowsql.Statement{short}, 5), result.Budget{Rows: 5, Bytes: 9000}, 5, ""},
		{slices.Repeat([]slowsql.Statement{short}, 6), result.Budget{Rows: 5, Bytes: 9000}, 5, "--max-rows"},
		{slices.Repeat([]slowsql.Statement{long}, 5), result.Budget{Rows: 5, Bytes: 9000}, 2, "--max-result-bytes. A long query was cut"},
		{[]slowsql.Statement{short}, result.Budget{Rows: 5, Bytes: 256}, 0, "--max-result-bytes"},
	} {
		var entries []slowsql.Entry
		for _, statement := range c.statements {
			entries = append(entries, slowsql.Entry{Statement: statement})
		}
		encoded, err := slowsql.Coverage{Read: []int{1}}.Envelope(entries, c.budget)
		var got struct {
			Data      []slowsql.Statement
			Truncated bool
			Notice    string
		}
		if err != nil || json.Unmarshal(encoded, &got) != nil || len(encoded) > c.budget.Bytes || got.Data == nil ||
			len(got.Data) != c.count || got.Truncated != (c.notice != "") || !strings.Contains(got.Notice, c.notice) {
			t.Errorf("%+v gave %d bytes, %d statements, %q, %v", c.budget, len(encoded), len(got.Data), got.Notice, err)
		}
	}
}
