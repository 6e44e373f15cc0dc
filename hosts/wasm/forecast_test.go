package wasm

import (
	"encoding/json"
	"math"
	"slices"
	"testing"
	"time"

	"kwdb-mcp-server/core/forecast"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/timetext"
	"kwdb-mcp-server/hosts/wasm/dispatch"
)

// forecastCase is a value for each step from Monday 2026-03-02, and the true values that follow. With none, there must be no forecast.
type forecastCase struct {
	Name, Step string
	Values     []*json.Number
	Want       []float64
	Within     float64
}

func checkForecast(t *testing.T, c forecastCase) {
	const timestamptz, float8 = 1184, 701
	step, err := timetext.ParseSpan(c.Step)
	if err != nil {
		t.Fatal(err)
	}
	request := &dispatch.Forecast{Columns: []result.Column{{Name: "ts", OID: timestamptz}, {Name: "v", OID: float8}},
		Horizon: timetext.FormatSpan(time.Duration(max(len(c.Want), 1)) * step)}
	for i, value := range c.Values {
		row := [][]byte{time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC).Add(time.Duration(i)*step).AppendFormat(nil, "2006-01-02 15:04:05+00"), nil}
		if value != nil {
			row[1] = []byte(*value)
		}
		request.Rows = append(request.Rows, row)
	}
	got := conform[forecast.Report](t, dispatch.Request{Forecast: request})
	var values []float64
	for _, f := range got.Result.Forecasts {
		values = append(values, f.Values...)
	}
	if got.Error != "" || !slices.EqualFunc(values, c.Want, func(a, b float64) bool { return math.Abs(a-b) <= c.Within }) {
		t.Errorf("%s: got %v %s, want %v", c.Name, values, got.Error, c.Want)
	}
}
