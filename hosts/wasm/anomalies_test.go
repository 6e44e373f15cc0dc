package wasm

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/core/anomaly"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/wasm/dispatch"
)

// seriesCase is hourly values from Monday 2026-03-02, and the kind and day of each anomaly. With peers,
// it also wants the device of each: id 0 for Values, and null for the fleet.
type seriesCase struct {
	Name   string
	Values []*json.Number
	Peers  [][]*json.Number
	Want   string
}

func checkSeries(t *testing.T, c seriesCase) {
	const timestamptz, text, float8 = 1184, 25, 701
	request := &dispatch.FindAnomalies{Columns: []result.Column{{Name: "ts", OID: timestamptz}, {Name: "v", OID: float8}, {Name: "id", OID: text}}}
	for id, values := range append([][]*json.Number{c.Values}, c.Peers...) {
		for hour, value := range values {
			row := [][]byte{time.Date(2026, 3, 2, hour, 0, 0, 0, time.UTC).AppendFormat(nil, "2006-01-02 15:04:05+00"), nil, []byte(strconv.Itoa(id))}
			if value != nil {
				row[1] = []byte(*value)
			}
			request.Rows = append(request.Rows, row)
		}
	}
	got := conform[anomaly.Report](t, dispatch.Request{FindAnomalies: request})
	var found []string
	for _, a := range got.Result.Anomalies {
		entry := string(a.Kind) + " " + a.At[:len(time.DateOnly)]
		if c.Peers != nil {
			entry = string(a.Device) + " " + entry
		}
		found = append(found, entry)
	}
	if strings.Join(found, "; ") != c.Want || got.Result.SeriesCount != 1+len(c.Peers) {
		t.Errorf("%s: got %q %s, want %q", c.Name, found, got.Error, c.Want)
	}
}
