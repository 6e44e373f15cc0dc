package mcpserver_test

import (
	"encoding/base64"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/plot"
	"kwdb-mcp-server/hosts/internal/testkit/admintest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func pictureOf(t *testing.T, answer mcptest.Answer) image.Image {
	t.Helper()
	if len(answer.OK().Content) != 2 || answer.StructuredContent == nil {
		t.Fatalf("want the envelope, then the image; got %d contents", len(answer.Content))
	}
	content := answer.Content[1].(mcp.ImageContent)
	equal(t, content.MIMEType, "image/png")
	picture, err := png.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(content.Data)))
	must(t, err)
	return picture
}

// firstSeries is the box around the blue pixels within an area, below the legend.
func firstSeries(picture image.Image, area image.Rectangle) (found image.Rectangle) {
	const belowLegend = 110
	for y := max(area.Min.Y, belowLegend); y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			if r, _, b, _ := picture.At(x, y).RGBA(); b > r+0x5000 {
				found = found.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return found
}

// checkSpike wants one thin peak, at a share of the line's width, and nothing else above its foot.
func checkSpike(t *testing.T, picture image.Image, share float64) {
	t.Helper()
	line := firstSeries(picture, picture.Bounds())
	peak := firstSeries(picture, image.Rect(line.Min.X, line.Min.Y, line.Max.X, line.Max.Y-line.Dy()/10))
	if off := peak.Min.X - line.Min.X - int(share*float64(line.Dx())); line.Dy() < 400 || peak.Dx() > 4 || off < -3 || off > 3 {
		t.Errorf("the line fills %v, and its peak %v", line, peak)
	}
}

func TestPlotShowsASpikeAndAGapAmongShuffledRows(t *testing.T) {
	c := mcptest.Start(t, mcptest.WithParameter(t, mcptest.Demo(t), "timezone", "Asia/Shanghai"))
	answer := c.Call("plot-query", mcptest.SQL(`SELECT to_timestamp(1777593600 + n) AS ts, CASE n WHEN 25000 THEN 950 ELSE n % 10 END AS load_kw
		FROM generate_series(0, 100000) n WHERE n NOT BETWEEN 49000 AND 51000 ORDER BY md5(n::text)`))
	contains(t, answer.Text, `"type":"plot_result"`, `"title":"Load (kW) over time"`, `"time_zone":"Asia/Shanghai"`, `"row_count":98000`,
		`"min":0,`, `"max":950,"max_at":"2026-05-01T14:56:40+08:00"`)
	picture := pictureOf(t, answer)
	checkSpike(t, picture, 0.25)
	line := firstSeries(picture, picture.Bounds())
	middle := (line.Min.X + line.Max.X) / 2
	equal(t, firstSeries(picture, image.Rect(middle-6, 0, middle+6, line.Max.Y)).Empty(), true)
	equal(t, firstSeries(picture, image.Rect(middle-16, 0, middle, line.Max.Y)).Empty(), false)
}

func TestPlotDrawsABoolInSteps(t *testing.T) {
	c := mcptest.Start(t, mcptest.Demo(t))
	answer := c.Call("plot-query", mcptest.SQL("SELECT to_timestamp(1777593600 + 3600 * n) AS ts, n IN (1, 4) AS running FROM generate_series(0, 4) n"))
	contains(t, answer.Text, `"min":0,`, `"max":1,`, `"mean":0.4`)
	picture := pictureOf(t, answer)
	line := firstSeries(picture, picture.Bounds())
	for hour, wantY := range []int{line.Max.Y, line.Min.Y, line.Max.Y, line.Max.Y} {
		hourWidth := line.Dx() / 4
		level := firstSeries(picture, image.Rect(line.Min.X+hour*hourWidth+10, 0, line.Min.X+(hour+1)*hourWidth-10, line.Max.Y))
		if off := level.Min.Y - wantY; line.Dy() < 300 || level.Dy() > 4 || off < -4 || off > 4 {
			t.Errorf("hour %d is drawn in %v, of %v", hour, level, line)
		}
	}
}

func TestPlotNamesAZoneThatHasNoName(t *testing.T) {
	c := mcptest.Start(t, mcptest.WithParameter(t, mcptest.Demo(t), "timezone", "UTC+3")) // east of Greenwich, as people mean it
	equal(t, mcptest.Data[plot.Summary](c.Call("plot-query", mcptest.SQL("SELECT now(), 1"))).TimeZone, "UTC+03:00")
	equal(t, mcptest.Data[plot.Summary](c.Call("plot-query", mcptest.SQL("SELECT localtimestamp, 1"))).TimeZone, "")
}

func TestPlotExplainsKeysAndRefusals(t *testing.T) {
	c := mcptest.Start(t, mcptest.Postgres(t, threeMeters))
	answer := c.Call("plot-query", mcptest.SQL("SELECT name, id FROM meters", `"title":"𐀀𐀁"`))
	pictureOf(t, answer)
	contains(t, answer.Text, `"kind":"bar"`, `"max":3,"max_at":"c-3","mean":2`, `"keys":[{"key":"[1]","text":"𐀀𐀁"}]`, "--chart-font")
	c.Call("plot-query", mcptest.SQL("DELETE FROM meters RETURNING name, id")).Fails("refused")
	c.Call("plot-query", mcptest.SQL("SELECT name FROM meters")).Fails("no numeric column")
	c.Call("plot-query", mcptest.SQL("SELECT now(), generate_series(1, 1e12) AS id, 1", `"series_by":"id"`)).Fails("too many series")
	equal(t, c.Rows("SELECT * FROM meters ORDER BY id"), threeMetersRows)
}

func TestMetricsChartNeedsNoDatabase(t *testing.T) {
	c := mcptest.Start(t, "", adminAt(admintest.Start(t, admintest.Options{}).URL))
	answer := c.Call("query-metrics", `{"metric_names":["sys.rss"],"last":"1h","detail":"summary","chart":true}`)
	lacks(t, answer.Text, "datapoints")
	picture := pictureOf(t, answer)
	mcptest.Above(t, firstSeries(picture, picture.Bounds()).Dx(), 1000)
	equal(t, len(c.Call("query-metrics", oneMetric).OK().Content), 1)
}

func TestKWDBPlotAndExportReadItsOwnTypes(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_plot",
		"CREATE TABLE r (ts TIMESTAMPTZ NOT NULL, leak FLOAT4) TAGS (site NCHAR(8) NOT NULL) PRIMARY TAGS (site)",
		"INSERT INTO r VALUES ('2026-05-01 00:00:00+00', 1.1e-7, 'a'), ('2026-05-01 00:01:00.5+00', 2.5, 'a'), ('2026-05-01 00:00:00+00', NULL, 'b')")
	c := mcptest.Start(t, mcptest.WithParameter(t, uri, "timezone", "Asia/Shanghai"), exportingTo(t.TempDir()))
	const all = "SELECT * FROM r ORDER BY site, ts"
	contains(t, c.Call("plot-query", mcptest.SQL(all)).OK().Text, `"time_zone":"Asia/Shanghai","series_by":"site"`,
		`"min":`+storedTinyFloat(t)+",", `"max":2.5,"max_at":"2026-05-01T08:01:00.5+08:00"`, `"count":0,"missing":1,"min":null`)
	for _, x := range []string{"ts::DATE", "ts::TIMESTAMP"} {
		lacks(t, c.Call("plot-query", mcptest.SQL("SELECT "+x+", count(*) FROM r GROUP BY 1 ORDER BY 1")).OK().Text, "notice")
	}
	_, text := exported(t, c, all)
	equal(t, text, "ts,leak,site\n2026-05-01T08:00:00+08:00,"+storedTinyFloat(t)+",a\n2026-05-01T08:01:00.5+08:00,2.5,a\n2026-05-01T08:00:00+08:00,,b\n")
}
