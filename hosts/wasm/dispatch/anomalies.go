package dispatch

import (
	"time"

	"kwdb-mcp-server/core/anomaly"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/scope"
)

// FindAnomalies asks for find-anomalies' report on rows from the wire.
type FindAnomalies struct {
	Columns []result.Column `json:"columns"`
	// Rows are as in ShapeResult.
	Rows          [][][]byte `json:"rows"`
	DeviceColumns []string   `json:"device_columns,omitzero"`
	Sensitivity   string     `json:"sensitivity,omitempty"`
	Limit         int        `json:"limit,omitempty"`
	// UTCOffset is the seconds by which the zone in which days begin is east of UTC.
	UTCOffset int `json:"utc_offset,omitempty"`
}

func (f *FindAnomalies) run() ([]byte, error) {
	query, err := anomaly.NewQuery(anomaly.Request{Request: scope.Request{DeviceColumns: f.DeviceColumns}, Sensitivity: f.Sensitivity, Limit: f.Limit})
	if err != nil {
		return nil, err
	}
	if err := fill(query, f.Columns, f.Rows); err != nil {
		return nil, err
	}
	return encoded(query.Report(time.FixedZone("", f.UTCOffset)))
}
