package wasm

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"kwdb-mcp-server/core/advice"
	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/core/metrics/metricstest"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/wasm/dispatch"
	"kwdb-mcp-server/testdata"
)

type dice struct{ *rand.Rand }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// splice joins the start of one text to the end of another, at times with something awkward between.
func (d dice) splice(a, b string) string {
	head, tail := strings.Fields(a), strings.Fields(b)
	between := pick(d, "", "", "", "", "", "", ";", "'", "/*", "(", "电表", "\x00", "$a$", "\u2028")
	return strings.Join(slices.Concat(head[:d.IntN(len(head)+1)], []string{between}, tail[d.IntN(len(tail)+1):]), " ")
}

// generate runs seeded requests. A third must succeed with results that differ, and each of wanted must be in one.
func generate(t *testing.T, count int, wanted []string, next func(dice) dispatch.Request) {
	t.Parallel()
	d, results := dice{rand.New(rand.NewPCG(1, 2))}, map[string]bool{}
	for range count {
		if got := conform[json.RawMessage](t, next(d)); got.Error == "" {
			results[string(got.Result)] = true
			wanted = slices.DeleteFunc(wanted, func(part string) bool { return strings.Contains(string(got.Result), part) })
		}
	}
	if len(results) < count/3 || len(wanted) > 0 {
		t.Errorf("%d requests gave %d different results, and none with %q", count, len(results), wanted)
	}
}

func TestGeneratedSQL(t *testing.T) {
	cases := testdata.Cases[verdictCase](t, "sqltext/verdicts.jsonl")
	generate(t, 300, []string{`"kind":"read"`, `"kind":"write"`, `"kind":"refused"`}, func(d dice) dispatch.Request {
		return dispatch.Request{Classify: &dispatch.Classify{Engine: pick(d, "KWDB", "PostgreSQL"),
			SQL: d.splice(pick(d, cases...).SQL, pick(d, cases...).SQL), DefaultLimit: pick(d, 0, 1, 20, 1<<40)}}
	})
}

func TestGeneratedResults(t *testing.T) {
	cases := testdata.Cases[valueCase](t, "result/values.jsonl")
	generate(t, 60, []string{`"csv":`, `"rows":[[`, `"rows":[{`, `"truncated":true`, `"truncated":false`}, func(d dice) dispatch.Request {
		sample := pick(d, cases...)
		shape := dispatch.ShapeResult{Format: pick(d, result.Objects, result.Arrays, result.CSV), MaxRows: d.IntN(8), MaxBytes: pick(d, 0, 2000),
			Query: "TABLE t", Columns: []result.Column{sample.Column, {Name: "n", OID: 700, Binary: true}, {Name: "n", OID: 701}, {Name: "=电", OID: 25}}}
		for range d.IntN(8) {
			wire := sample.wire(t)
			shape.Rows = append(shape.Rows, [][]byte{
				wire[:pick(d, len(wire), d.IntN(len(wire)+1))],
				binary.BigEndian.AppendUint32(nil, d.Uint32()),
				strconv.AppendFloat(nil, math.Float64frombits(d.Uint64()), 'g', -1, 64),
				[]byte(strings.Repeat(pick(d, "a", "电", `"`, "\xff", "=1\n"), pick(d, 0, 1, 5, 300))),
			})
		}
		return dispatch.Request{ShapeResult: &shape}
	})
}

func TestGeneratedMetricsPlans(t *testing.T) {
	generate(t, 100, []string{`"notices":`, `"derivative":2`}, func(d dice) dispatch.Request {
		ask := metrics.Ask{NowMS: metricstest.NowMS + d.Int64N(1e9), Rate: d.IntN(2) == 0, SummaryOnly: d.IntN(4) == 0,
			Last: fmt.Sprint(d.IntN(100), pick(d, "s", "m", "h", ".5h", "d")), MaxBytes: d.IntN(1 << 16), MaxPoints: d.IntN(1000)}
		ask.SampleMS = pick(d, 0, d.Int64N(1e6))
		for range 1 + d.IntN(3) {
			ask.Names = append(ask.Names, pick(d, metrics.Catalog()...).Name)
		}
		return dispatch.Request{PlanMetrics: &ask}
	})
}

func TestGeneratedHealthPlans(t *testing.T) {
	generate(t, 10, []string{`"day":`, `"window_tail":`, `"probes":[{`}, func(d dice) dispatch.Request {
		sources := metrics.Series{Query: metrics.Query{Sources: []string{strconv.Itoa(d.IntN(9))}}}
		reply := pick(d, nil, []metrics.Series{sources, sources})
		return dispatch.Request{PlanHealth: &dispatch.PlanHealth{Engine: pick(d, "KWDB", "PostgreSQL"), NowMS: metricstest.NowMS,
			Last: fmt.Sprint(1+d.IntN(90), pick(d, "m", "h", "d")), Sources: reply, SourcesTail: reply}}
	})
}

func TestGeneratedHealth(t *testing.T) {
	plan, err := metrics.NewHealthPlan("1m", metricstest.NowMS)
	if err != nil {
		t.Fatal(err)
	}
	generate(t, 10, []string{`"status":"warning"`, `"status":"critical"`}, func(d dice) dispatch.Request {
		evidence := metricstest.HealthCase{}.Evidence(plan, "1")
		evidence.Day[0].Points = nil
		for i := range evidence.Window {
			for ms := plan.Window.StartMS; ms <= plan.Window.EndMS; ms += plan.Window.SampleMS {
				evidence.Window[i].Points = append(evidence.Window[i].Points, metrics.Point{Nanos: ms * 1e6, Value: d.Float64() * pick(d, 1, 1e3, 1e10)})
			}
		}
		return dispatch.Request{JudgeHealth: &dispatch.JudgeHealth{Last: "1m", NowMS: metricstest.NowMS, Evidence: evidence}}
	})
}

func TestGeneratedHints(t *testing.T) {
	cases := testdata.Cases[hintCase](t, "advice/hints.jsonl")
	generate(t, 45, nil, func(d dice) dispatch.Request {
		c := pick(d, cases...)
		c.SQL = d.splice(c.SQL, c.SQL)
		return c.request()
	})
}

func TestGeneratedPlanReviews(t *testing.T) {
	readings := advice.PlanTable{Name: "r", TimeSeries: true, PrimaryKey: []string{"id"},
		Columns: []advice.PlanColumn{{Name: "ts", Type: "TIMESTAMPTZ"}, {Name: "v", Type: "FLOAT8"}, {Name: "id", Type: "INT4", Tag: true}}}
	generate(t, 150, []string{`"rule":`, `"findings":[]`}, func(d dice) dispatch.Request {
		in := advice.PlanInput{Tables: []advice.PlanTable{readings}, SQL: "SELECT " + pick(d, "*", "avg(v)", "DISTINCT ON (id) v") + " FROM r " +
			pick(d, "", ", r b", "WHERE date(ts) = '2026-01-15'", "WHERE ts > '2026-01-15' AND id = 1", "WHERE v > 1") +
			pick(d, "", "", " ORDER BY id, ts DESC", fmt.Sprint(" OFFSET ", d.IntN(1e6)))}
		in.Plan = [][]string{{"ts scan", "", ""}, {"", "ts-table", "r"}, {"", "access mode", pick(d, "metaTable", "tagIndex", "onlyTag")}}
		if d.IntN(2) == 0 {
			in.Engine, in.Plan = "PostgreSQL", [][]string{{fmt.Sprintf("Seq Scan on r  (cost=0.00..%.2f rows=%d width=8)", d.Float64()*1e5, d.IntN(1e7))}}
		}
		return dispatch.Request{ReviewPlan: &in}
	})
}

// TestClassifyFromManyCallers covers raw text, with bytes that JSON cannot carry.
func TestClassifyFromManyCallers(t *testing.T) {
	cases := testdata.Cases[verdictCase](t, "sqltext/verdicts.jsonl")
	runner := coreRunner(t)
	var callers sync.WaitGroup
	for seed := range uint64(8) {
		callers.Go(func() {
			d := dice{rand.New(rand.NewPCG(seed, 0))}
			for range 25 {
				sql, dialect := pick(d, cases...).SQL+pick(d, "", "", "", " -- \xff", "\x00"), pick(d, dialects...)
				got, err := runner.Classify(t.Context(), sql, dialect, 7)
				if want := sqltext.NewReport(sql, dialect, 7); err != nil || got != want {
					t.Errorf("%q: got %+v, %v; want %+v", sql, got, err, want)
				}
			}
		})
	}
	callers.Wait()
}
