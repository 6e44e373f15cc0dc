package storage

import (
	"fmt"
	"math"
	"slices"
	"time"

	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/core/result"
)

const (
	// leastHistory takes in one whole cycle of day and night, but for the sample that is not yet over.
	leastHistory = day - coarseSample
	// shortHistoryReach is how many times its own length a shorter history may look ahead.
	shortHistoryReach = 10
	// staleAfter is six of the reports that a node makes every 10 s.
	staleAfter = time.Minute
	// otherFilesPace is how much faster than the store's growth free space must fall, to blame other files.
	otherFilesPace = 1.5
	farOffDays     = 3650
)

// StoreReport is one store's space, and its outlook.
type StoreReport struct {
	Node          int     `json:"node_id"`
	ID            int     `json:"store_id"`
	CapacityBytes int64   `json:"capacity_bytes"`
	FreeBytes     int64   `json:"free_bytes"`
	FreePercent   float64 `json:"free_percent"`
	// UsedBytes is KWDB's own files. It is left out in a node's first minute, before KWDB has counted them.
	UsedBytes     int64    `json:"used_bytes,omitzero"`
	GrowthPerDay  *int64   `json:"growth_bytes_per_day,omitempty"`
	DaysUntilFull *float64 `json:"days_until_full,omitempty"`
	// Outlook is what DaysUntilFull rests on, or why there is none.
	Outlook string `json:"outlook"`
}

func (s Store) report(now time.Time, retention retentionEffect) StoreReport {
	r := StoreReport{Node: s.Node, ID: s.ID, CapacityBytes: s.Capacity, FreeBytes: s.Free, UsedBytes: s.Used}
	if s.Capacity > 0 {
		r.FreePercent = result.RoundToDecimals(100*float64(s.Free)/float64(s.Capacity), 1)
	}
	switch {
	case s.Down || now.Sub(s.Updated) > staleAfter:
		r.Outlook = fmt.Sprintf("Unknown: node %d is not reporting, and these figures are from %s. Run check-health.", s.Node, s.Updated.UTC().Format(time.RFC3339))
	case s.Capacity > 0 && s.Free == 0:
		r.DaysUntilFull, r.Outlook = new(0.0), "The store is full."
	case s.NoHistory:
		r.Outlook = "Unknown: its history could not be read."
	default:
		r.forecast(s, retention)
	}
	return r
}

func (r *StoreReport) forecast(s Store, retention retentionEffect) {
	// A node reports 0 for a minute after each start.
	history := slices.DeleteFunc(slices.Clone(s.UsedHistory), func(p metrics.Point) bool { return p.Value <= 0 })
	own, disk := currentTrend(history), currentTrend(takenSpace(s))
	switch own.shape {
	case growing, shrinking:
		r.GrowthPerDay = new(int64(math.Round(own.perDay)))
	case level:
		r.GrowthPerDay = new(int64(0))
	case tooShort, swinging:
	}
	isComparable := own.shape != growing || disk.span >= leastHistory
	isDiskFillingFaster := disk.shape == growing && disk.perDay > otherFilesPace*max(own.perDay, 0) && isComparable
	switch {
	case isDiskFillingFaster && r.canForecast(disk):
		r.setDaysUntilFull(disk, fmt.Sprintf("Free space fell by %s a day over the last %s, faster than the store grew: other files are filling its disk.",
			sizeText(disk.perDay), spanText(disk.span)))
	case own.shape == growing && r.canForecast(own):
		r.forecastGrowth(own, retention)
	case own.shape == tooShort || spanOf(history) < leastHistory:
		r.Outlook = fmt.Sprintf("Too little history to tell: %s, and a forecast needs a day.", spanText(spanOf(history)))
	case own.shape == level:
		r.Outlook = "Not filling: its size was level over the last " + spanText(own.span) + "."
	case own.shape == shrinking:
		r.Outlook = "Not filling: it shrank over the last " + spanText(own.span) + "."
	default:
		r.Outlook = fmt.Sprintf("No steady trend: its size swung between %s and %s over the last %s.", sizeText(own.low), sizeText(own.high), spanText(own.span))
		_, lastDay := splitAtLast(history, day)
		if lately := fitLine(lastDay); lately.shape == growing {
			r.Outlook += fmt.Sprintf(" The last day's pace, %s a day, would fill it in %s if nothing were removed.", sizeText(lately.perDay), daysText(r.daysAt(lately)))
		}
	}
}

// takenSpace is the history of all that is not free on the store's disk.
func takenSpace(s Store) []metrics.Point {
	points := slices.Clone(s.FreeHistory)
	for i := range points {
		points[i].Value = float64(s.Capacity) - points[i].Value
	}
	return points
}

func (r *StoreReport) daysAt(t trend) float64 { return float64(r.FreeBytes) / t.perDay }

func (r *StoreReport) canForecast(t trend) bool {
	return t.span >= leastHistory || r.daysAt(t) <= shortHistoryReach*inDays(t.span)
}

func (r *StoreReport) setDaysUntilFull(t trend, outlook string) {
	r.DaysUntilFull, r.Outlook = new(rounded(r.daysAt(t))), outlook
	if r.daysAt(t) > farOffDays {
		r.Outlook += " That is over ten years away."
	}
}

func (r *StoreReport) forecastGrowth(t trend, retention retentionEffect) {
	pace := fmt.Sprintf("It grew by %s a day over the last %s.", sizeText(t.perDay), spanText(t.span))
	switch {
	case retention.untilReached <= 0:
		r.setDaysUntilFull(t, pace)
	case retention.explains(t) && inDays(retention.untilReached)+expiryLagDays < r.daysAt(t):
		r.Outlook = fmt.Sprintf("%s Retention should level it off in about %s, before that pace would fill it in %s.", pace, spanText(retention.untilReached), daysText(r.daysAt(t)))
	default:
		r.setDaysUntilFull(t, pace+" Some tables have not yet reached their retention, which may slow it later.")
	}
}
