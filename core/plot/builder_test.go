package plot

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"kwdb-mcp-server/core/result"
)

var oids = map[string]uint32{"bool": 16, "int": 20, "text": 25, "float": 701, "date": 1082, "timestamp": 1114, "timestamptz": 1184, "numeric": 1700,
	"numeric[]": 1231}

// build takes columns as "name type,…" and rows as "a|b", in which NULL is null.
func build(request Request, columns string, rows ...string) (Chart, Summary, error) {
	var described []result.Column
	for column := range strings.SplitSeq(columns, ",") {
		name, kind, _ := strings.Cut(column, " ")
		described = append(described, result.Column{Name: name, OID: oids[kind]})
	}
	b := NewBuilder(request)
	for range 2 { // as in a retried read
		b.Begin(described)
		for _, row := range rows {
			var wire [][]byte
			for cell := range strings.SplitSeq(row, "|") {
				if wire = append(wire, []byte(cell)); cell == "NULL" {
					wire[len(wire)-1] = nil
				}
			}
			b.Add(wire)
		}
	}
	return b.Finish(nil)
}

func numbered(count int, format string) (rows []string) {
	for i := range count {
		rows = append(rows, fmt.Sprintf(format, i))
	}
	return rows
}

func TestColumnsFindTheirRoles(t *testing.T) {
	const ts = "2026-05-01 08:00:00+08"
	for _, c := range []struct{ seriesBy, columns, row, want string }{
		{"", "meter text,ts timestamptz,power_kw float", "a|" + ts + "|1", "line of 1: Power (kW) over time, by meter"},
		{`r."UNIT"`, "ts timestamptz,unit int,a float,b float", ts + "|1|2|3", "line of 2: a and b over time, by unit"},
		{"", "day date,low float,high float,alarm bool", "2026-05-01|2|3|t", "line of 2: Low, high and alarm over time"},
		{"", "ts timestamptz,pump text,running bool", ts + "|a|t", "line of 1: Running over time, by pump"},
		{"running", "ts timestamptz,running bool,load float", ts + "|t|1", "line of 1: Load over time, by running"},
		{"", "ts timestamptz,open bool,locked bool", ts + "|t|f", "line of 2: Open and locked over time"},
		{"", "alarm bool,count int", "t|7", "bar of 1: Count by alarm"},
		{"", "count int,alarm bool", "7|t", "bar of 1: Count by alarm"},
		{"", "pump text,running bool", "a|t", "bar of 1: Running by pump"},
		{"", "running bool", "t", "line of 1: Running by row"},
		{"", "day date,low float,high float", "2026-05-01|2|3000", "line of 2: Low and high over time"},
		{"", "day date,a_kw float,b_kwh float", "2026-05-01|2|3", "line of 2: a (kW) and b (kWh) over time"},
		{"", "count int,district text", "1|a", "bar of 1: Count by district"},
		{"district", "district text,count int", "a|1", "bar of 1: Count by district"},
		{"", "hour int,district text,mean numeric", "1|a|2.5", "line of 1: Mean by hour and district"},
		{"", "kW float", "1", "line of 1: kW by row"},
	} {
		chart, _, err := build(Request{SeriesBy: c.seriesBy}, c.columns, c.row)
		if got := fmt.Sprintf("%s of %d: %s", chart.Kind, len(chart.Panels), chart.Title); got != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.columns, got, err, c.want)
		}
	}
}

func TestWhatCannotBeDrawnSaysWhatToChange(t *testing.T) {
	for _, c := range []struct {
		request       Request
		columns, want string
		rows          []string
	}{
		{Request{}, "a text,b date", "no numeric column to draw among a (text), b (date)", []string{"x|2026-05-01"}},
		{Request{SeriesBy: "c"}, "a text,b int", `no column "c"`, nil},
		{Request{}, "a text,b int", "no rows", nil},
		{Request{}, "a text,b float", "every value is NULL", []string{"x|NULL", "y|NaN", "z|-Infinity"}},
		{Request{}, "a date,b int", `"a", the x axis, is NULL`, []string{"NULL|1", "infinity|2"}},
		{Request{}, "a text,b int", "GROUP BY", []string{"x|1", "y|1", "x|2"}},
		{Request{}, "a text,b int", "too many labels", numbered(maxBarLabels+1, "%d|1")},
		{Request{Kind: Line}, "a text,b int", "too many labels", numbered(maxLineLabels+1, "%d|1")},
		{Request{SeriesBy: "a"}, "x int,a int,b int", `"a" has over 12 values`, numbered(MaxSeries+1, "1|%d|1")},
		{Request{}, strings.Repeat("a int,", 13) + "a int", "select at most 12", nil},
		{Request{}, "a text,b int", "substring()", []string{strings.Repeat("x", 501) + "|1"}},
	} {
		if _, _, err := build(c.request, c.columns, c.rows...); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestSummaryIsExactAndCountsWhatIsLeftOut(t *testing.T) {
	_, summary, err := build(Request{}, "ts timestamp,n numeric", "2026-05-01 00:00:01|-0.10", "2026-05-01 00:00:02|NaN",
		"2026-05-01 00:00:03.5|4.00000000000000000001", "NULL|9")
	encoded, _ := result.Marshal(summary.Series)
	const want = `[{"name":"n","column":"n","count":2,"missing":1,"min":"-0.10","min_at":"2026-05-01T00:00:01",` +
		`"max":"4.00000000000000000001","max_at":"2026-05-01T00:00:03.5","mean":1.95}]`
	if string(encoded) != want || !strings.Contains(summary.Notice, "out of range: 1.") {
		t.Errorf("got %s, %q, %v", encoded, summary.Notice, err)
	}
}

// runStarts gives the second at which each run begins.
func runStarts(seconds []float64) (starts []float64) {
	var d downsampler
	for _, x := range seconds {
		d.add(Point{x, 1})
	}
	for _, run := range d.runs(true) {
		starts = append(starts, run[0].X)
	}
	return starts
}

func every(step, from, to float64) (seconds []float64) {
	for x := from; x < to; x += step {
		seconds = append(seconds, x)
	}
	return seconds
}

func TestLinesBreakAtGapsAndNowhereElse(t *testing.T) {
	var months []float64
	for m := range 30 {
		months = append(months, float64(time.Date(1970, time.Month(1+m), 1, 0, 0, 0, 0, time.UTC).Unix()))
	}
	for name, c := range map[string]struct{ seconds, want []float64 }{
		"one row missing":   {[]float64{0, 60, 120, 240, 300}, []float64{0, 240}},
		"two gaps in a row": {[]float64{0, 1, 2, 3, 50, 100, 101, 102, 103}, []float64{0, 50, 100}},
		"two rows":          {[]float64{0, 1000}, []float64{0}},
		"dense":             {slices.Concat(every(1, 0, 5e5), every(1, 501000, 1e6)), []float64{0, 501000}},
		"a far straggler":   {append(every(1, 0, 100), 1e9), []float64{0, 1e9}},
		"a slower interval": {slices.Concat(every(1, 0, 600), every(60, 600, 3000)), []float64{0}},
		"months":            {months, []float64{0}},
		"random events":     {[]float64{0, 3, 4, 12, 14, 21, 22, 31, 34, 900, 902, 909, 910, 915}, []float64{0, 900}},
	} {
		if got := runStarts(c.seconds); !slices.Equal(got, c.want) {
			t.Errorf("%s: runs start at %v, want %v", name, got, c.want)
		}
	}
	chart, _, _ := build(Request{}, "x int,y int", "3|3", "1|1", "2|NULL", "4|4")
	if got := fmt.Sprint(chart.Panels[0].Series[0].Runs); got != "[[{1 1}] [{3 3} {4 4}]]" {
		t.Errorf("a NULL gave %s", got)
	}
}

func TestEverySpikeIsKeptInAnyOrder(t *testing.T) {
	const rows, apart = 300_000, 1009
	points := make([]Point, rows)
	for i := range points {
		if points[i] = (Point{1.7e9 + float64(i)/10, float64(i % 7)}); i%apart == 0 {
			points[i].Y = float64(100 - i/apart%2*200)
		}
	}
	var want [][]Point
	for _, reorder := range []func([]Point){func([]Point) {}, slices.Reverse[[]Point], func(p []Point) {
		rand.New(rand.NewPCG(1, 2)).Shuffle(len(p), reflect.Swapper(p))
	}} {
		reorder(points)
		var d downsampler
		for _, p := range points {
			d.add(p)
		}
		runs := d.runs(true)
		if want == nil {
			want = runs
		}
		spikes := slices.DeleteFunc(slices.Clone(runs[0]), func(p Point) bool { return p.Y != 100 && p.Y != -100 })
		if len(spikes) != rows/apart+1 || len(runs[0]) > 4*bucketCount || !reflect.DeepEqual(runs, want) {
			t.Errorf("%d spikes among %d points, in %d runs", len(spikes), len(runs[0]), len(runs))
		}
	}
}

func TestAnyNumbersKeepTheirExtremesWithinTheAxis(t *testing.T) {
	number := rapid.Float64Range(-maxMagnitude, maxMagnitude)
	rapid.Check(t, func(t *rapid.T) {
		var rows []string
		want := emptyRange
		for _, y := range rapid.SliceOfN(number, 1, 30).Draw(t, "y") {
			rows, want = append(rows, fmt.Sprint(number.Draw(t, "x"), "|", y)), want.With(y)
		}
		chart, _, err := build(Request{}, "x float,y float", rows...)
		if err != nil || chart.Panels[0].Values() != want {
			t.Fatalf("got %v, %v; want %v", chart.Panels, err, want)
		}
		ticks := NumberTicks(want, 8)
		axis := Range{ticks[0].At, ticks[len(ticks)-1].At}
		if len(ticks) > 11 || !(axis.Share(want.Low) > -1e-3 && axis.Share(want.High) < 1+1e-3) {
			t.Fatalf("%v on %v", want, ticks)
		}
	})
}

func TestAMillionRowsAreTheLimit(t *testing.T) {
	b := NewBuilder(Request{})
	b.Begin([]result.Column{{Name: "n", OID: oids["int"]}})
	taken := 0
	for taken <= maxRows && b.Add([][]byte{strconv.AppendInt(nil, int64(taken), 10)}) {
		taken++
	}
	if _, _, err := b.Finish(nil); taken != 1_000_000 || err == nil || !strings.Contains(err.Error(), "time_bucket") {
		t.Errorf("took %d rows: %v", taken, err)
	}
}
