package storage_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/core/storage"
	"kwdb-mcp-server/testdata"
)

const (
	gib = 1 << 30
	day = float64(24 * time.Hour)
)

var now = time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)

type forecastCase struct {
	Name string
	// GiB is the corners of the store's size, each a day and a size.
	GiB           [][2]float64
	Swing         float64 `json:"swing_gib"`
	Others        float64 `json:"others_gib_a_day"`
	Free          float64 `json:"free_gib"`
	SilentMinutes int     `json:"silent_minutes"`
	Restarts      bool
	Partial       bool
	Tables        []struct {
		GiB       float64
		Retention string
		Age       float64 `json:"age_days"`
	}

	Growth *float64 `json:"growth_gib"`
	Days   *float64
	Says   string
}

func (c forecastCase) store() storage.Store {
	s := storage.Store{Node: 2, ID: 2, Capacity: 1000 * gib, Free: int64(c.Free * gib), Updated: now.Add(-time.Duration(c.SilentMinutes) * time.Minute)}
	if len(c.GiB) == 0 {
		return s
	}
	last := c.GiB[len(c.GiB)-1]
	samples := max(int(last[0]*12), 60)
	for i, corner := 0, 0; i <= samples; i++ {
		at := last[0] * float64(i) / float64(samples)
		for corner < len(c.GiB)-2 && at > c.GiB[corner+1][0] {
			corner++
		}
		from, to := c.GiB[corner], c.GiB[corner+1]
		size := from[1] + (to[1]-from[1])*(at-from[0])/(to[0]-from[0]) + c.Swing*math.Cos(2*math.Pi*at)
		nanos := now.UnixNano() - int64((last[0]-at)*day)
		s.FreeHistory = append(s.FreeHistory, metrics.Point{Nanos: nanos, Value: (c.Free + last[1] - size + c.Others*(last[0]-at)) * gib})
		if c.Restarts && i%20 == 1 {
			size = 0
		}
		s.UsedHistory = append(s.UsedHistory, metrics.Point{Nanos: nanos, Value: size * gib})
	}
	return s
}

func isNear(got, want *float64) bool {
	if got == nil || want == nil {
		return got == want
	}
	return math.Abs(*got-*want) <= 0.02*math.Abs(*want)
}

func TestForecasts(t *testing.T) {
	for _, c := range testdata.Cases[forecastCase](t, "admin/storage.jsonl") {
		e := storage.Evidence{Now: now, WholeCluster: !c.Partial, Stores: []storage.Store{c.store()}}
		for _, given := range c.Tables {
			table := &storage.Table{TimeSeries: true, Retention: given.Retention, LookedAt: true, Oldest: now.Add(-time.Duration(given.Age * day)).Format(time.RFC3339)}
			table.AddNode(2, int64(given.GiB*gib), 2)
			e.Tables = append(e.Tables, table)
		}
		got := storage.Judge(e).Stores[0]
		var growth *float64
		if got.GrowthPerDay != nil {
			growth = new(float64(*got.GrowthPerDay) / gib)
		}
		if !isNear(growth, c.Growth) || !isNear(got.DaysUntilFull, c.Days) || !strings.Contains(got.Outlook, c.Says) {
			t.Errorf("%s: got %s", c.Name, asJSON(t, got))
		}
	}
}
