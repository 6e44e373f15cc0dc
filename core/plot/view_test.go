package plot

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

var viewStart = time.Date(2026, 5, 1, 0, 0, 0, 0, time.UTC)

func secondOf(n int) float64 { return float64(viewStart.Unix()) + float64(n) }

func readingsAt(seconds []int, value func(second int) string) Table {
	table := Table{Columns: []string{"ts", "kw"}, Types: []string{"timestamptz", "numeric"}}
	for _, n := range seconds {
		at := viewStart.Add(time.Duration(n) * time.Second).Format(`"` + time.RFC3339 + `"`)
		table.Rows = append(table.Rows, []json.RawMessage{[]byte(at), []byte(value(n))})
	}
	return table
}

func secondsFrom(first, end int) (seconds []int) {
	for n := first; n < end; n++ {
		seconds = append(seconds, n)
	}
	return seconds
}

func viewOf(t *testing.T, table Table, request Request) View {
	t.Helper()
	request.ForView = true
	builder, err := BuilderOfTable(table, request, table.SeriesColumns(request.X, nil)...)
	if err != nil {
		t.Fatal(err)
	}
	chart, _, err := builder.Finish(time.UTC)
	if err == nil && request.Window != nil {
		chart, err = chart.Within(*request.Window)
	}
	if err != nil {
		t.Fatal(err)
	}
	return chart.View()
}

func hovers(view View) string {
	var runs []string
	for _, run := range view.Panels[0].Series[0].Runs {
		var points []string
		for _, point := range run {
			points = append(points, point.At+"="+point.Value)
		}
		runs = append(runs, strings.Join(points, " "))
	}
	return strings.Join(runs, " | ")
}

func TestAViewOfManyRowsKeepsSpikesGapsAndEachRowsDigits(t *testing.T) {
	digits := func(n int) string {
		if n == 12345 {
			return "9007199254740993.10"
		}
		return fmt.Sprintf("%d.50", n%977)
	}
	table := readingsAt(slices.Concat(secondsFrom(0, 50_000), secondsFrom(60_000, 100_000)), digits)
	for _, window := range []*Range{nil, {secondOf(12_000), secondOf(70_000)}} {
		view := viewOf(t, table, Request{Window: window})
		runs := view.Panels[0].Series[0].Runs
		if len(runs) != 2 || countPoints(runs) > maxViewSeriesPoints || view.Notice == "" {
			t.Errorf("%d runs of %d points, and the notice %q", len(runs), countPoints(runs), view.Notice)
		}
		for _, point := range slices.Concat(runs...) {
			if want := digits(int(point.X - secondOf(0))); point.Value != want {
				t.Fatalf("%s at %s, not %s", point.Value, point.At, want)
			}
		}
		if !strings.Contains(hovers(view), "2026-05-01T03:25:45Z=9007199254740993.10") {
			t.Error("the spike is lost")
		}
	}
	zoomed := viewOf(t, table, Request{Window: &Range{secondOf(100), secondOf(200)}})
	if count := countPoints(zoomed.Panels[0].Series[0].Runs); count != 121 {
		t.Errorf("%d points, not every row in and near the window", count)
	}
}

func TestAZoomOntoAGapStillBreaks(t *testing.T) {
	table := readingsAt([]int{0, 100, 200, 300, 400, 800, 900, 1000, 1100}, func(int) string { return "7" })
	got := hovers(viewOf(t, table, Request{Window: &Range{secondOf(400), secondOf(800)}}))
	if got != "2026-05-01T00:06:40Z=7 | 2026-05-01T00:13:20Z=7" {
		t.Error(got)
	}
	if inside := viewOf(t, table, Request{Window: &Range{secondOf(500), secondOf(600)}}); hovers(inside) != "" || len(inside.X.Ticks) == 0 {
		t.Errorf("inside the gap: %+v", inside)
	}
}

func TestTheChosenColumnIsX(t *testing.T) {
	var table Table
	if err := json.Unmarshal([]byte(`{"columns":["ordered","shipped","n"],"column_types":["date","date","int8"],"rows":[
		["2026-05-01","2026-06-01","9007199254740993"],["2026-05-02","2026-06-02",null],["2026-05-03","2026-06-03",3]]}`), &table); err != nil {
		t.Fatal(err)
	}
	if got := hovers(viewOf(t, table, Request{X: "shipped"})); got != "2026-06-01=9007199254740993 | 2026-06-03=3" {
		t.Error(got)
	}
}

func TestTheColumnThatTellsRowsApartNamesTheSeries(t *testing.T) {
	var table Table
	if err := json.Unmarshal([]byte(`{"columns":["day","kw","site","meter"],"column_types":["date","float8","text","int4"],"rows":[
		["2026-05-01",1.5,"north",7],["2026-05-01",2.5,"north",8],["2026-05-02",3.5,"north",7]]}`), &table); err != nil {
		t.Fatal(err)
	}
	view := viewOf(t, table, Request{})
	if got := view.Panels[0].Series[0].Name + ": " + hovers(view); got != "meter 7: 2026-05-01=1.5 2026-05-02=3.5" {
		t.Error(got)
	}
}

func TestAMetricsAnswerHasItsWholeWindowAndReadableUnits(t *testing.T) {
	chart, err := OfMetricsAnswer([]byte(`{"window":{"start_ms":60000,"end_ms":3600000,"sample_ms":60000},"results":[
		{"query":{"name":"cr.node.sql.service.latency-p99"},"unit":"nanoseconds","datapoints":[
		{"timestampNanos":"120000000000","value":12500000},{"timestampNanos":"180000000000","value":"NaN"},
		{"timestampNanos":"600000000000","value":3000000}]}]}`), time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	view := chart.View()
	if got := hovers(view); view.X.Low != 60 || view.X.High != 3600 || got != "1970-01-01T00:02:00Z=12.5 milliseconds | 1970-01-01T00:10:00Z=3 milliseconds" {
		t.Errorf("%s, from %v to %v", got, view.X.Low, view.X.High)
	}
}

func TestABandedPanelIsDownsampledAnewForAZoom(t *testing.T) {
	var points []Point
	for n := range 100_000 {
		points = append(points, Point{float64(n), float64(n % 7)})
	}
	chart := Chart{Kind: Line, X: Axis{Scale: Times, Range: Range{0, 1e5}}, Panels: []Panel{BandedPanel("a", "kw", points, nil, Range{5, 6})}}
	zoomed, err := chart.Within(Range{1000, 1100})
	if err != nil {
		t.Fatal(err)
	}
	if count := countPoints(zoomed.View().Panels[0].Series[0].Runs); count != 121 {
		t.Errorf("%d points", count)
	}
}
