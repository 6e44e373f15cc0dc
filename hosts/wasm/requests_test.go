package wasm

import (
	"strings"
	"testing"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/wasm/dispatch"
)

func TestBadRequestsNameTheirFault(t *testing.T) {
	for request, want := range map[string]string{
		``:                                                "it is empty",
		`{"classify":`:                                    "unexpected EOF",
		`{}`:                                              "exactly one of",
		`{"classify":{},"hint":{}}`:                       "exactly one of",
		`{"classify":{}} {}`:                              "text follows",
		`{"classify":{"query":"SELECT 1"}}`:               `unknown field "query"`,
		`{"classify":{"engine":"mysql"}}`:                 "KWDB or PostgreSQL",
		"{\"classify\":{\"sql\":\"\xff\"}}":               "not valid UTF-8",
		"{\"hint\":{}}\x00SELECT 1":                       "only classify",
		"{\"classify\":{\"sql\":\"a\"}}\x00b":             "only classify",
		`{"shape_result":{"format":"xml"}}`:               "unknown format",
		`{"shape_result":{"max_bytes":10}}`:               "at least 2000",
		`{"shape_result":{"rows":[[null]]}}`:              "row 1 has 1 values for 0 columns",
		`{"plan_health":{"sources":[{}]}}`:                "the two series",
		`{"plan_health":{"last":"1d","sources":[{},{}]}}`: "sources_tail must hold",
		`{"judge_health":{}}`:                             "the two series",
		`{"judge_health":{"sources":[{"query":{"sources":["1"]}},{}]}}`:                 "a series for each query",
		`{"judge_health":{"metrics_failure":"x","answers":{"nodes":{"rows":[["1"]]}}}}`: "an id, a value and a detail",
	} {
		if got := decode[dispatch.Response[struct{}]](t, sameBytes(t, []byte(request))); !strings.Contains(got.Error, want) {
			t.Errorf("%q: got %q, want %q", request, got.Error, want)
		}
	}
}

func TestPastedRequest(t *testing.T) {
	got := sameBytes(t, []byte("\uFEFF{\r\n  \"classify\": {\"sql\": \"SELECT 1\", \"default_limit\": 20}\r\n}\r\n"))
	if want := `{"result":{"kind":"read","reason":"it only reads","query":"SELECT 1 LIMIT 20"}}`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestSQLAtTheCoreLimits(t *testing.T) {
	for _, c := range []struct{ sql, reason string }{
		{strings.Repeat("WITH a AS (", sqltext.MaxDepth) + "SELECT 1" + strings.Repeat(") SELECT 1", sqltext.MaxDepth), "only reads"},
		{filled(sqltext.MaxBytes, "SELECT '", "x", "'"), "only reads"},
		{filled(sqltext.MaxBytes+1, "SELECT '", "x", "'"), "over 4 MiB"},
	} {
		got, err := coreRunner(t).Classify(t.Context(), c.sql, sqltext.KWDB, 20)
		if err != nil || got != sqltext.NewReport(c.sql, sqltext.KWDB, 20) || !strings.Contains(got.Reason, c.reason) {
			t.Errorf("%.20s: got %q, %v", c.sql, got.Reason, err)
		}
	}
}
