package metrics_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/testdata"
)

// exchange is one request to a real node's admin API, and its answer.
type exchange struct {
	Case, Body string
	Request    metrics.Request
}

func (e exchange) queries() (queries []metrics.Query) {
	for _, q := range e.Request.Queries {
		queries = append(queries, metrics.Query(q))
	}
	return queries
}

func recorded(t testing.TB) map[string]exchange {
	byCase := map[string]exchange{}
	for _, e := range testdata.Cases[exchange](t, "admin/recorded.jsonl") {
		byCase[e.Case] = e
	}
	return byCase
}

func TestCatalogAsksAsARealNodeWasAsked(t *testing.T) {
	e := recorded(t)["all 32 metrics"]
	_, queries := metrics.CurrentQueries(0)
	window := metrics.Window{StartMS: e.Request.StartNanos / 1e6, EndMS: e.Request.EndNanos / 1e6, SampleMS: e.Request.SampleNanos / 1e6}
	for i := range queries { // that node was alone, so any aggregator gives the same
		queries[i].SourceAggregator = e.Request.Queries[i].SourceAggregator
	}
	got := metrics.NewRequest(window, queries)
	if got.Queries = got.Queries[:len(queries)]; !reflect.DeepEqual(got, e.Request) {
		t.Errorf("got  %+v\nwant %+v", got, e.Request)
	}
	reply, err := metrics.ParseReply([]byte(e.Body), queries)
	if err != nil {
		t.Fatal(err)
	}
	for _, listed := range metrics.NewListing(reply).Metrics {
		if listed.Value == nil || listed.Unit == "" || listed.Description == "" {
			t.Errorf("incomplete: %+v", listed)
		}
	}
}

func TestRecordedReplies(t *testing.T) {
	cases := recorded(t)
	parse := func(name string) ([]metrics.Series, error) {
		return metrics.ParseReply([]byte(cases[name].Body), cases[name].queries())
	}
	if series, err := parse("one metric"); err != nil || series[0].Points[1] != (metrics.Point{Nanos: 1798220100000000000, Value: 533}) {
		t.Errorf("got %+v, %v", series, err)
	}
	if series, err := parse("window with no data"); err != nil || len(series[0].Points) != 0 {
		t.Errorf("got %+v, %v", series, err)
	}
	for name, want := range map[string]string{
		"commercial path, no credentials": "wrong username or password",
		"sample under 10 s":               "sampleDuration",
	} {
		_, err := parse(name)
		if refusal, ok := errors.AsType[*metrics.Refusal](err); !ok || !strings.Contains(refusal.Text, want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, err := parse("stale cookie"); !errors.Is(err, metrics.ErrNotAReply) {
		t.Errorf("got %v", err)
	}
}

func FuzzParseReply(f *testing.F) {
	for _, e := range recorded(f) {
		f.Add([]byte(e.Body))
	}
	f.Add([]byte(`{"results":[{"query":{"name":"cr.node.sql.query.count","sources":["10","2"]},"datapoints":[
		{"timestampNanos":"1798220100000000000","value":1e308},{"timestampNanos":1798220110000000000,"value":"NaN"},{}]}]}`))
	plan, err := metrics.NewPlan(metrics.Ask{Names: []string{"sql.query.count"}, NowMS: 1798220389000, MaxBytes: 1 << 18, MaxPoints: 1000})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		reply, err := metrics.ParseReply(body, plan.Queries)
		if _, refused := errors.AsType[*metrics.Refusal](err); refused || errors.Is(err, metrics.ErrNotAReply) {
			if text := err.Error(); len(text) > 600 || !utf8.ValidString(text) {
				t.Fatalf("the error is %q", text)
			}
			return
		}
		if err != nil || !json.Valid(body) || len(reply) != 1 || reply[0].Query.Name != plan.Queries[0].Name {
			t.Fatalf("got %+v, %v", reply, err)
		}
		if _, err := json.Marshal(plan.Report(reply)); err != nil {
			t.Fatal(err)
		}
		// Written out again, behind a series that nobody asked for, the reply reads the same.
		query, _ := json.Marshal(reply[0].Query)
		points, _ := json.Marshal(reply[0].Points)
		again, err := metrics.ParseReply(fmt.Appendf(nil,
			`{"results":[{"query":{"name":"other"},"datapoints":[{"value":1}]},{"query":%s,"datapoints":%s}]}`, query, points), plan.Queries)
		if err != nil || fmt.Sprint(again) != fmt.Sprint(reply) {
			t.Fatalf("%v came back as %v, %v", reply, again, err)
		}
	})
}
