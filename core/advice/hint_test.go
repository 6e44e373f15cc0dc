package advice

import (
	"strings"
	"testing"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/testdata"
)

type hintCase struct {
	Failure
	want string // a part of the hint, or "" for no hint
}

func hintCases(t testing.TB) (cases []hintCase) {
	for _, c := range testdata.Cases[struct{ Dialect, SQL, Code, Message, Hint string }](t, "advice/hints.jsonl") {
		f := Failure{Code: c.Code, Message: c.Message, SQL: c.SQL}
		if c.Dialect == "postgres" {
			f.Dialect = sqltext.PostgreSQL
		}
		cases = append(cases, hintCase{f, c.Hint})
	}
	return cases
}

func TestHintsForRealErrors(t *testing.T) {
	for _, c := range hintCases(t) {
		if got := Hint(c.Failure); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: %s\n%s\ngot %q, want %q", c.Dialect, c.SQL, c.Message, got, c.want)
		}
	}
}

func TestHintLeavesOutLongSQL(t *testing.T) {
	got := Hint(Failure{Code: "42883", Message: "unknown signature: time_bucket(STRING, TIMESTAMPTZ)",
		SQL: "SELECT time_bucket('1h', " + strings.Repeat("long", 100) + ")"})
	if strings.Contains(got, "longlong") || !strings.Contains(got, "timestamp first") {
		t.Error(got)
	}
}

func FuzzHintIsOneShortLine(f *testing.F) {
	for _, c := range hintCases(f) {
		f.Add(c.Code, c.Message, c.SQL, c.Dialect == sqltext.PostgreSQL)
		f.Add(c.Code, c.Message, c.SQL[:len(c.SQL)/2], c.Dialect == sqltext.PostgreSQL)
	}
	f.Fuzz(func(t *testing.T, code, message, sql string, postgres bool) {
		failure := Failure{Code: code, Message: message, SQL: sql}
		if postgres {
			failure.Dialect = sqltext.PostgreSQL
		}
		if hint := Hint(failure); len(hint) > 500 || strings.Contains(hint, "\n") {
			t.Error(hint)
		}
	})
}
