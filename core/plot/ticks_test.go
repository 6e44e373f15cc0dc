package plot

import (
	"fmt"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"kwdb-mcp-server/core/metrics"
)

func labels(ticks []Tick) string {
	var texts []string
	for _, tick := range ticks {
		texts = append(texts, strings.TrimSpace(tick.Label+" "+tick.Detail))
	}
	return strings.Join(texts, "|")
}

func TestNumberTicksAreRound(t *testing.T) {
	for values, want := range map[Range]string{
		{0, 0.3}:          "0|0.1|0.2|0.3",
		{-150000, 220000}: "-200,000|-100,000|0|100,000|200,000|300,000",
		{50, 50}:          "44|46|48|50|52|54|56",
		{0, 0}:            "0|0.2|0.4|0.6|0.8|1.0",
		{1e-9, 3e-9}:      "1e-09|1.5e-09|2e-09|2.5e-09|3e-09",
	} {
		if got := labels(NumberTicks(values, 5)); got != want {
			t.Errorf("%v: got %s, want %s", values, got, want)
		}
	}
}

func TestTimeTicksFollowTheZonesClock(t *testing.T) {
	for _, c := range []struct{ zone, from, length, want string }{
		{"Asia/Shanghai", "2026-05-01T10:10:00Z", "20h", "00:00 2 May|06:00|12:00"},
		{"Asia/Kolkata", "2026-05-01T00:00:00Z", "4h", "06:00 1 May|07:00|08:00|09:00"},
		{"Europe/Berlin", "2026-10-24T23:00:00Z", "3h", "01:00 25 Oct|02:00|02:00|03:00"},
		{"Europe/Berlin", "2026-03-27T12:00:00Z", "96h", "28 Mar 2026|29 Mar|30 Mar|31 Mar"},
		{"UTC", "2025-09-15T00:00:00Z", "8000h", "Oct 2025|Jan 2026|Apr|Jul"},
		{"UTC", "2026-05-01T00:00:00Z", "300ms", "00:00:00.000 1 May|00:00:00.100|00:00:00.200|00:00:00.300"},
	} {
		zone, _ := time.LoadLocation(c.zone)
		from, _ := time.Parse(time.RFC3339, c.from)
		length, _ := time.ParseDuration(c.length)
		shown := Range{float64(from.Unix()), float64(from.Unix()) + length.Seconds()}
		if got := labels(Axis{Scale: Times, Zone: zone}.Ticks(shown, 4)); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestMetricsGetReadableUnitsAndKeepTheirGaps(t *testing.T) {
	rss := func(node string, points ...metrics.Point) metrics.Series {
		return metrics.Series{Query: metrics.Query{Name: "cr.node.sys.rss", Sources: []string{node}}, Points: points}
	}
	reply := []metrics.Series{
		rss("1", metrics.Point{Nanos: 10e9, Value: 1 << 20}, metrics.Point{Nanos: 20e9, Value: 3 << 20}, metrics.Point{Nanos: 40e9, Value: 1 << 19}),
		rss("2"),
		{Query: metrics.Query{Name: "cr.node.exec.latency-p99"}, Points: []metrics.Point{{Nanos: 10e9, Value: 2e6}}},
	}
	report := metrics.Plan{Window: metrics.Window{EndMS: 60000, SampleMS: 10000}}.Report(reply)
	chart, err := OfMetrics(report, reply, time.UTC)
	const want = "{0 60} [{MiB [{sys.rss, node 1 [[{10 1} {20 3}] [{40 0.5}]] false [{ 1 MiB} { 3 MiB} { 0.5 MiB}]} {sys.rss, node 2 [] false []}]} " +
		"{milliseconds [{exec.latency-p99 [[{10 2}]] false [{ 2 milliseconds}]}]}]"
	var panels []string
	for _, panel := range chart.Panels {
		panels = append(panels, fmt.Sprintf("{%s %v}", panel.Name, panel.Series))
	}
	if got := fmt.Sprint(chart.X.Range, panels); got != want {
		t.Errorf("got %s, %v", got, err)
	}
}
