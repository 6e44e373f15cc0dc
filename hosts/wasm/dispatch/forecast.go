package dispatch

import (
	"time"

	"kwdb-mcp-server/core/forecast"
	"kwdb-mcp-server/core/readings"
	"kwdb-mcp-server/core/result"
)

// Forecast asks for the forecast tool's report on rows from the wire.
type Forecast struct {
	Columns []result.Column `json:"columns"`
	// Rows are as in ShapeResult.
	Rows          [][][]byte `json:"rows"`
	Horizon       string     `json:"horizon"`
	Every         string     `json:"every,omitempty"`
	Level         float64    `json:"level,omitempty"`
	DeviceColumns []string   `json:"device_columns,omitzero"`
	// By is empty, and not nil, for the sum of all devices.
	By []string `json:"by,omitzero"`
	// UTCOffset is as in FindAnomalies.
	UTCOffset int `json:"utc_offset,omitempty"`
}

func (f *Forecast) run() ([]byte, error) {
	plan, err := forecast.NewPlan(forecast.Request{Horizon: f.Horizon, Every: f.Every, Level: f.Level})
	if err != nil {
		return nil, err
	}
	query := forecast.NewQuery(readings.Choice{DeviceColumns: f.DeviceColumns, By: f.By})
	if err := fill(query, f.Columns, f.Rows); err != nil {
		return nil, err
	}
	return encoded(query.Report(plan, time.FixedZone("", f.UTCOffset), func() error { return nil }))
}
