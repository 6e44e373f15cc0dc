package slowsql_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/slowsql"
)

func row(query, database, app, user string, count int, seconds float64) string {
	return fmt.Sprintf(`{"key":{"keyData":{"query":%q,"database":%q,"app":%q,"user":%q}},
		"stats":{"count":"%d","failedCount":"1","serviceLat":{"mean":%g,"squaredDiffs":"NaN"}}}`, query, database, app, user, count, seconds)
}

func reply(t *testing.T, rows ...string) []slowsql.Statement {
	t.Helper()
	statements, err := slowsql.ParseReply([]byte(`{"lastReset":"2026-01-01T00:00:00Z","statements":[` + strings.Join(rows, ",") + `]}`))
	if err != nil {
		t.Fatal(err)
	}
	return statements
}

func TestRankMergesNodesBeforeItChooses(t *testing.T) {
	const both = "SELECT a, b FROM t"
	byNode := map[int][]slowsql.Statement{
		1: reply(t, row(both, "grid", "psql", "root", 2, 1), row(both, "grid", "etl", "app", 1, 1), row("SELECT _", "billing", "", "app", 90, 0.001)),
		2: reply(t, row(both, "grid", "psql", "root", 1, 5), row("TABLE jobs", "", "$ internal-x", "root", 1, 3), row("never run", "", "", "", 0, 9)),
	}
	for want, request := range map[string]slowsql.Request{
		"TABLE jobs@2 " + both + "@2 SELECT _@1 ": {},
		"SELECT _@1 " + both + "@2 ":              {SortBy: "count", Limit: 2},
		"TABLE jobs@2 ":                           {MinLatencyMS: 2001},
		both + "@2 SELECT _@1 ":                   {ExcludeInternal: true},
		"SELECT _@1 ":                             {Database: "billing"},
		both + "@2 ":                              {Search: "select a,b\n from T;"},
		"":                                        {Search: "%"},
	} {
		got := ""
		for _, entry := range request.Rank(byNode) {
			got += fmt.Sprintf("%s@%d ", entry.Query, entry.Node)
		}
		if got != want {
			t.Errorf("%+v gave %q", request, got)
		}
	}
	merged := slowsql.Request{Database: "grid"}.Rank(byNode)[0]
	if got := fmt.Sprintf("%v %v %v %v %s %v", merged.Count, merged.FailedCount, merged.ServiceMS, merged.TotalMS, merged.User, merged.ByNode); got != "4 3 2000 8000 app, root [{2 1 5000} {1 3 1000}]" {
		t.Error(got)
	}
	if merged.ID != parse(t, both, "grid").ID {
		t.Error("the admin API and SQL give a statement different ids")
	}
}

func TestSearchCannotFindAPassword(t *testing.T) {
	byNode := map[int][]slowsql.Statement{1: reply(t, row("ALTER USER u PASSWORD 'hunter2'", "", "", "root", 1, 1))}
	if found := (slowsql.Request{Search: "hunter"}).Rank(byNode); len(found) > 0 {
		t.Errorf("found %+v", found)
	}
}

func TestCoverageFitsWhateverItsReasons(t *testing.T) {
	coverage := slowsql.Coverage{Read: []int{1}, Missed: map[int]string{3: strings.Repeat(`"`, 9000), 2: "it is dead"}}
	encoded, err := coverage.Envelope(nil, result.Budget{Rows: 5, Bytes: result.MinBytes})
	if err != nil || !json.Valid(encoded) || len(encoded) > result.MinBytes || !strings.Contains(string(encoded), `"nodes":[1],"missed_nodes":[2,3],"notice":"Covers 1 of 3 nodes`) {
		t.Errorf("got %s, %v", encoded, err)
	}
}
