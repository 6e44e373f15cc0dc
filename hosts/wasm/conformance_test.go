package wasm

import (
	"encoding/hex"
	"encoding/json"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"kwdb-mcp-server/core/advice"
	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/core/metrics/metricstest"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/wasm/dispatch"
	"kwdb-mcp-server/testdata"
)

// Each check also holds the common answer to what the case expects, so two equal errors do not pass.
var caseFiles = map[string]func(*testing.T, string){
	"sqltext/verdicts.jsonl":  eachCase(checkVerdict),
	"result/values.jsonl":     eachCase(checkValue),
	"metrics/plans.jsonl":     eachCase(checkMetricsPlan),
	"metrics/health.jsonl":    eachCase(checkHealth),
	"summary/series.jsonl":    eachCase(checkSummary),
	"advice/hints.jsonl":      eachCase(checkHint),
	"advice/plans.jsonl":      eachCase(checkPlanReview),
	"tsquery/decisions.jsonl": eachCase(checkDecision),
	"anomaly/series.jsonl":    eachCase(checkSeries),
	"forecast/series.jsonl":   eachCase(checkForecast),
}

func eachCase[T any](check func(*testing.T, T)) func(*testing.T, string) {
	return func(t *testing.T, name string) {
		for _, c := range testdata.Cases[T](t, name) {
			check(t, c)
		}
	}
}

// TestCoreCases takes every file in each folder of testdata that is named after a core package.
func TestCoreCases(t *testing.T) {
	names, err := fs.Glob(os.DirFS("../../testdata"), "*/*")
	names = slices.DeleteFunc(names, func(name string) bool {
		folder, _, _ := strings.Cut(name, "/")
		_, err := os.Stat("../../core/" + folder)
		return err != nil
	})
	if err != nil || len(names) == 0 {
		t.Fatalf("no case files: %v", err)
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if caseFiles[name] == nil {
				t.Fatal("these cases do not run under WebAssembly; add the file to caseFiles")
			}
			caseFiles[name](t, name)
		})
	}
}

var dialects = []sqltext.Dialect{sqltext.KWDB, sqltext.PostgreSQL}

type verdictCase struct{ SQL, Dialect, Kind, Query, Reason string }

func checkVerdict(t *testing.T, c verdictCase) {
	for _, dialect := range dialects {
		engine := dialect.String()
		if c.Dialect != "" && !strings.EqualFold(c.Dialect, engine) {
			continue
		}
		got := conform[sqltext.Report](t, dispatch.Request{Classify: &dispatch.Classify{Engine: engine, SQL: c.SQL, DefaultLimit: 20}})
		if r := got.Result; r.Kind != c.Kind || !strings.Contains(r.Reason, c.Reason) || c.Kind == "read" && r.Query != c.Query {
			t.Errorf("%s: got %+v, want %+v", engine, got, c)
		}
	}
}

type valueCase struct {
	result.Column
	Wire, Hex *string
	Want      string
}

func (c valueCase) wire(t *testing.T) []byte {
	if c.Wire != nil {
		return []byte(*c.Wire)
	}
	if c.Hex == nil {
		return nil
	}
	wire, err := hex.DecodeString(*c.Hex)
	if err != nil {
		t.Fatal(err)
	}
	return wire
}

func checkValue(t *testing.T, c valueCase) {
	got := conform[struct {
		Data struct{ Rows json.RawMessage }
	}](t, dispatch.Request{ShapeResult: &dispatch.ShapeResult{Columns: []result.Column{c.Column}, Rows: [][][]byte{{c.wire(t)}}, Format: result.Arrays}})
	if rows := string(got.Result.Data.Rows); rows != "[["+c.Want+"]]" {
		t.Errorf("OID %d: got %s %s, want %s", c.OID, rows, got.Error, c.Want)
	}
}

type metricsPlanCase struct {
	Name, Error string
	Ask         metrics.Ask
	SpanMS      int64 `json:"span_ms"`
	SampleMS    int64 `json:"sample_ms"`
}

func checkMetricsPlan(t *testing.T, c metricsPlanCase) {
	got := conform[dispatch.MetricsPlan](t, dispatch.Request{PlanMetrics: &c.Ask})
	request := got.Result.Request
	if !strings.Contains(got.Error, c.Error) || c.Error == "" && (request.EndNanos-request.StartNanos != c.SpanMS*1e6 || got.Result.Window.SampleMS != c.SampleMS) {
		t.Errorf("%s: got %+v", c.Name, got)
	}
}

type judged struct {
	Checks []struct{ Name, Status, Value string }
}

func checkHealth(t *testing.T, c metricstest.HealthCase) {
	plan, err := metrics.NewHealthPlan("", metricstest.NowMS)
	if err != nil {
		t.Fatal(err)
	}
	evidence := c.Evidence(plan, "1")
	if c.Check != "restarts" {
		evidence.Day[0].Points = nil // a day of uptime, which only that check reads, is most of the bytes
	}
	got := conform[judged](t, dispatch.Request{JudgeHealth: &dispatch.JudgeHealth{NowMS: metricstest.NowMS, Evidence: evidence}})
	for _, check := range got.Result.Checks {
		if check.Name == c.Check && check.Status == c.Status && (c.Value == "" || check.Value == c.Value) {
			return
		}
	}
	t.Errorf("%s, %s: got %+v", c.Check, c.Name, got)
}

type hintCase struct{ Dialect, SQL, Code, Message, Hint string }

func (c hintCase) request() dispatch.Request {
	return dispatch.Request{Hint: &dispatch.Hint{Engine: c.Dialect, SQL: c.SQL, Code: c.Code, Message: c.Message}}
}

func checkHint(t *testing.T, c hintCase) {
	if got := conform[string](t, c.request()); got.Error != "" || !strings.Contains(got.Result, c.Hint) || c.Hint == "" && got.Result != "" {
		t.Errorf("%s: got %+v, want %q", c.SQL, got, c.Hint)
	}
}

type planReviewCase struct {
	Name  string
	Input advice.PlanInput
	Rules []string
}

func checkPlanReview(t *testing.T, c planReviewCase) {
	got := conform[advice.PlanReport](t, dispatch.Request{ReviewPlan: &c.Input})
	var rules []string
	for _, finding := range got.Result.Findings {
		rules = append(rules, finding.Rule)
	}
	set := func(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
	if got.Error != "" || !slices.Equal(set(rules), set(c.Rules)) {
		t.Errorf("%s: got %q %s, want %q", c.Name, rules, got.Error, c.Rules)
	}
}
