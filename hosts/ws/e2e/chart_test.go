//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"kwdb-mcp-server/hosts/internal/testkit/admintest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

// inkOf counts the pixels of a panel's first line, between two shares of its plot's width.
func inkOf(panel string, from, to float64) string {
	return fmt.Sprintf(`((chart, from, to) => {
		const canvas = chart?.querySelector("canvas"), area = chart?.querySelector(".u-over");
		if (!area?.offsetWidth) return -1;
		const color = chart.querySelectorAll(".u-marker")[1].style.borderColor.match(/\d+/g);
		const { data } = canvas.getContext("2d").getImageData(area.offsetLeft + from * area.offsetWidth, 0, (to - from) * area.offsetWidth, canvas.height);
		return data.filter((_, i) => i %% 4 === 0 && data[i + 3] > 0 && color.every((part, j) => Math.abs(data[i + j] - part) < 8)).length;
	})(document.querySelector(%q), %v, %v)`, panel+" time-chart", from, to)
}

func (p *page) chartOf(sql string, fragments ...string) {
	p.t.Helper()
	p.typeSQL(strings.Join(strings.Fields(sql), " ")) // a tab would leave the editor
	p.click("#run-read")
	p.waitFor("#sql .view", fragments...)
	p.click("#sql [data-view=Chart]")
	p.until(inkOf("#sql", 0, 1) + " > 0")
}

func TestValuesBetweenNullsArePoints(t *testing.T) {
	p := open(t, mcptest.Serve(t, mcptest.Demo(t)))
	p.chartOf(`SELECT timestamptz '2026-05-01 00:00Z' + n * interval '1h' AS ts, CASE WHEN n % 2 = 1 THEN n END AS kw
		FROM generate_series(0, 98) n LIMIT 100`, "99 rows")
	p.until(inkOf("#sql", 0.4, 0.6) + " > 50")
	p.hover("#sql", ".u-legend", "2026-05-03T01:00:00Z", "49")
}

func TestAChartAlongANumber(t *testing.T) {
	p := open(t, mcptest.Serve(t, mcptest.Demo(t)))
	p.chartOf(`SELECT extract(hour from timestamp '2026-05-01' + n * interval '1h') AS hour, n * 1.50 AS kw FROM generate_series(0, 10) n`, "11 rows")
	p.hover("#sql", ".u-legend", "Hour5", "7.50")
}

func TestEitherDateMayBeTheAxis(t *testing.T) {
	p := open(t, mcptest.Serve(t, mcptest.Demo(t)))
	p.chartOf(`SELECT date '2026-05-01' + n AS ordered, date '2026-08-01' + n AS shipped, n FROM generate_series(0, 4) n`, "5 rows")
	p.waitFor("#sql .chart-period", "1 May 2026")
	run(p, "choosing the axis", chromedp.Evaluate[bool](
		`Object.assign(document.querySelector("#sql [name=x]"), {value: "shipped"}).dispatchEvent(new Event("change"))`))
	p.waitFor("#sql .chart-period", "1 Aug 2026")
}

func TestAMetricKeepsItsWindowAndItsGaps(t *testing.T) {
	node := admintest.Start(t, admintest.Options{Value: func(_, _ string, nanos int64) (float64, bool) {
		age := time.Since(time.Unix(0, nanos))
		return 12.5e6, age > 50*time.Minute || age > 10*time.Minute && age < 20*time.Minute
	}})
	p := open(t, mcptest.Serve(t, "", func(o *mcpserver.Options) { o.AdminURL = node.URL }))
	p.click("#tab-metrics")
	p.until(inkOf("#metrics", 0, 0.1) + " > 20 && " + inkOf("#metrics", 0.7, 0.8) + " > 20")
	p.until(inkOf("#metrics", 0.25, 0.6) + " === 0 && " + inkOf("#metrics", 0.9, 1) + " === 0")
	p.waitFor("#metrics figure", "milliseconds", "latency")
	p.waitFor("#metrics figure", "percent", "cpu")
}

// zoomIn drags across the second fifth of a panel's first chart, and waits for that part.
func (p *page) zoomIn(panel string) {
	p.t.Helper()
	hasBegun := fmt.Sprintf("Boolean(%s || %s)", firstVisible(panel+" .chart-status", []string{"Loading"}), firstVisible(panel+" .chart-reset", nil))
	for misses := 0; misses < maxMisses && !evaluate[bool](p, hasBegun); misses++ {
		p.pointAt(panel + " .u-over")
		box := evaluate[[4]float64](p, fmt.Sprintf(`(box => [box.x, box.y, box.width, box.height])(document.querySelector(%q).getBoundingClientRect())`, panel+" .u-over"))
		from, to, y := box[0]+box[2]*0.2, box[0]+box[2]*0.4, box[1]+box[3]/2
		run(p, "moving", chromedp.MouseEvent(chromedp.MouseMoved, from, y))
		run(p, "pressing", chromedp.MouseEvent(chromedp.MousePressed, from, y, chromedp.ButtonLeft))
		run(p, "dragging", chromedp.MouseEvent(chromedp.MouseMoved, to, y, chromedp.ButtonLeft))
		run(p, "releasing", chromedp.MouseEvent(chromedp.MouseReleased, to, y, chromedp.ButtonLeft))
	}
	p.waitFor(panel + " .chart-reset")
}

func TestTwoTagsSplitAChartAndItsValuesAreAtThePointer(t *testing.T) {
	// No two devices share a time, so only the key can tell that feeder and slot are no values.
	p := open(t, mcptest.Serve(t, mcptest.Postgres(t, `CREATE TABLE power (ts timestamptz, feeder int, slot int, kw int, PRIMARY KEY (ts, feeder, slot));
		INSERT INTO power SELECT timestamptz '2026-05-01 00:00Z' + n * interval '1h' + (2 * f + s) * interval '1s', f, s, 100 * f + 10 * s + n
		FROM generate_series(0, 4) n, generate_series(1, 2) f, generate_series(1, 2) s`)))
	p.setField("#statement", "SELECT ts,\nfeeder,\nslot,\nkw\nFROM power\nORDER BY ts")
	p.click("#run-read")
	p.click("#sql [data-view=Chart]")
	p.waitForLine("#sql", 4)
	mcptest.Equal(t, p.texts("#sql .u-label"), "UTC|feeder 1, slot 1|feeder 1, slot 2|feeder 2, slot 1|feeder 2, slot 2")
	p.hover("#sql", ".chart-tip", "feeder 1, slot 1112", "feeder 2, slot 2222")
	p.until(`(box => box.top >= 0 && box.bottom <= innerHeight)(document.querySelector("#sql .chart-tip").getBoundingClientRect())`)
	p.checkLayout("two-tags")

	p.click("#sql .split > button")
	p.click("#sql .menu [value=slot]")
	p.waitFor("#sql .chart-title", "Feeder and kw over time, by slot")
	p.click("#sql .menu [value=feeder]")
	p.waitFor("#sql .chart-title", "by feeder and slot")
	p.checkLayout("split-menu")
}

func TestAZoomedMetricHasFinerSamples(t *testing.T) {
	node := admintest.Start(t, admintest.Options{})
	// The catalog, the drawing, its chart and the zoom are more than this allows at once.
	p := open(t, mcptest.Serve(t, "", func(o *mcpserver.Options) { o.AdminURL, o.RateLimit = node.URL, 1 }))
	evaluate[string](p, `document.querySelector("#metrics [name=last]").value = "6h"`)
	p.click("#tab-metrics")
	p.waitForLine("#metrics", 1)
	p.waitFor("#metric-picker")
	coarse, asked := slices.Max(node.Samples()), len(node.Samples())
	p.zoomIn("#metrics")
	mcptest.Above(t, coarse, node.Samples()[asked])
}
