package plot

import (
	"strings"
	"testing"
)

func TestExtremesAreExactBeyondFloats(t *testing.T) {
	huge := "1" + strings.Repeat("0", 400)
	for _, c := range []struct {
		kind, low, between, high string
		wantLow, wantHigh        string
		hasMean                  bool
	}{
		{"int", "9007199254740995", "9007199254740996", "9007199254740997", `"9007199254740995"`, `"9007199254740997"`, true},
		{"numeric", "-0.10000000000000000002", "-0.100000000000000000010", "-0.1", `"-0.10000000000000000002"`, `"-0.1"`, true},
		{"float", "1e301", "1.7e308", "1.7976931348623157e308", "1e+301", "1.7976931348623157e+308", true},
		{"float", "-1.7e308", "0", "1.7e308", "-1.7e+308", "1.7e+308", true},
		{"numeric", "5", "9E+399", "1E+400", `"5"`, `"` + huge + `"`, false},
	} {
		chart, summary, err := build(Request{}, "x int,y "+c.kind, "1|"+c.between, "2|"+c.high, "3|"+c.low, "4|"+c.high)
		if err != nil {
			t.Fatal(err)
		}
		s, drawn := summary.Series[0], chart.Panels[0].Values()
		if string(s.Min) != c.wantLow || string(s.MinAt) != "3" || string(s.Max) != c.wantHigh || string(s.MaxAt) != "2" ||
			s.Count != 4 || s.Missing != 0 || (s.Mean != nil) != c.hasMean || !isDrawable(drawn.Low) || !isDrawable(drawn.High) {
			t.Errorf("%s: min %s at %s, max %s at %s, %d counted, drawn over %v", c.high, s.Min, s.MinAt, s.Max, s.MaxAt, s.Count, drawn)
		}
	}
}

func TestHugeValuesAreDrawnInMultiples(t *testing.T) {
	chart, summary, err := build(Request{}, "x int,y float", "1|1e308", "2|1.5e308")
	if err != nil || chart.Panels[0].Name != "× 1e+300" || *summary.Series[0].Mean != 1.25e308 {
		t.Errorf("%+v, %+v, %v", chart, summary, err)
	}
}

func TestLongNamesAreCutAndStayApart(t *testing.T) {
	long := strings.Repeat("n", 300_000)
	chart, summary, err := build(Request{SeriesBy: long + "g"}, long+"x int,"+long+"g text,"+long+"y float", "1|a|2")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{summary.X, summary.SeriesBy, summary.Series[0].Column, chart.X.Name, chart.Panels[0].Name} {
		if len(name) > maxNameBytes+len("_2") || !strings.Contains(name, "…[cut]") {
			t.Errorf("a name of %d bytes", len(name))
		}
	}
	if summary.X == summary.SeriesBy || summary.Series[0].Name != "a" {
		t.Errorf("%+v", summary)
	}
}

func TestALabelThatGrowsIsCut(t *testing.T) {
	chart, _, err := build(Request{}, "label numeric[],y int", "{1E+2000,1E+2000}|1")
	if err != nil || len(chart.X.Labels[0]) > maxLabelBytes || !strings.HasSuffix(chart.X.Labels[0], "0…[cut]") {
		t.Errorf("%q, %v", chart.X.Labels, err)
	}
}
