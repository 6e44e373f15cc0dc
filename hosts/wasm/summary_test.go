package wasm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/wasm/dispatch"
)

// summaryCase counts time in minutes. By default the readings are hourly, and the window ends at the last.
type summaryCase struct {
	dispatch.SummarizeSeries
	Name  string
	Since int `json:"since"`
	Until int `json:"until"`
	// Minutes are the times of the readings.
	Minutes []int
	// Want is each row's state, value and coverage, and Events the kind of each event.
	Want, Events string
}

func checkSummary(t *testing.T, c summaryCase) {
	at := func(minute int) time.Time { return time.Date(2026, 3, 2, 0, minute, 0, 0, time.UTC) }
	for hour := len(c.Minutes); hour < len(c.Values)+len(c.States); hour++ {
		c.Minutes = append(c.Minutes, 60*hour)
	}
	request := c.SummarizeSeries
	request.Since, request.Until = at(c.Since), at(cmp.Or(c.Until, c.Minutes[len(c.Minutes)-1]))
	for _, minute := range c.Minutes {
		request.Times = append(request.Times, at(minute))
	}
	got := conform[dispatch.Summary](t, dispatch.Request{SummarizeSeries: &request})
	var rows, events []string
	for _, row := range got.Result.Rows {
		value, _ := json.Marshal(row.Value) // it was just read from JSON
		rows = append(rows, strings.TrimSpace(fmt.Sprintf("%s %s %v", row.State, value, row.Coverage)))
	}
	for _, event := range got.Result.First {
		events = append(events, string(event.Kind))
	}
	if strings.Join(rows, "; ") != c.Want || strings.Join(events, " ") != c.Events {
		t.Errorf("%s: got %q %v %s, want %q [%s]", c.Name, rows, events, got.Error, c.Want, c.Events)
	}
}
