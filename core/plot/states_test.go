package plot

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestABoolIsZeroAndOneInSteps(t *testing.T) {
	// With a number first, the BOOL is the label until it repeats.
	chart, summary, err := build(Request{ForView: true}, "hour int,running bool", "1|t", "2|f", "3|NULL", "4|true", "5|t")
	if err != nil {
		t.Fatal(err)
	}
	series := chart.Panels[0].Series[0]
	if got := fmt.Sprintln(chart.Kind, summary.X, summary.RowCount, series.Steps, series.Runs); got != "line hour 5 true [[{1 1} {2 0}] [{4 1} {5 1}]]\n" {
		t.Errorf("got %s", got)
	}
	encoded, _ := json.Marshal([]any{summary, chart.View()})
	for _, want := range []string{`"count":4,"missing":1,"min":0,"min_at":2,"max":1,"max_at":1,"mean":0.75`, "0 for false", `"steps":true`, `"at":"2","value":"0"`} {
		if !strings.Contains(string(encoded), want) {
			t.Errorf("%s is not in %s", want, encoded)
		}
	}
}

func TestAStateBreaksOnlyWhereSteadyReadingsAreMissing(t *testing.T) {
	var changes, readings []string
	for hour := range 20 {
		changes = append(changes, fmt.Sprintf("2026-05-01 %02d:00:00|t", hour), fmt.Sprintf("2026-05-01 %02d:01:00|f", hour))
		if hour < 8 || hour > 11 {
			readings = append(readings, fmt.Sprintf("2026-05-01 %02d:00:00|t", hour))
		}
	}
	for want, rows := range map[int][]string{1: changes, 2: readings} {
		chart, _, err := build(Request{}, "ts timestamp,running bool", rows...)
		if err != nil {
			t.Fatal(err)
		}
		if runs := chart.Panels[0].Series[0].Runs; len(runs) != want {
			t.Errorf("%d runs, want %d", len(runs), want)
		}
	}
}
