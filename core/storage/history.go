package storage

import (
	"strconv"
	"time"

	"kwdb-mcp-server/core/metrics"
)

const (
	// historySpan holds several of the 10-day partitions by which a retention frees space.
	historySpan  = 30 * day
	coarseSample = 2 * time.Hour
	fineSamples  = 120
)

// HistoryWindow is the window to ask for first.
func HistoryWindow(now time.Time) metrics.Window {
	return metrics.Recent(now.UnixMilli(), historySpan, coarseSample)
}

// FinerWindow is the window to ask for next, if the first showed the store to be too young for its samples.
func (s Store) FinerWindow(now time.Time) (metrics.Window, bool) {
	age := coarseSample
	if len(s.UsedHistory) > 0 {
		age = now.Sub(time.Unix(0, s.UsedHistory[0].Nanos))
	}
	// KWDB counts a store's files once a minute.
	return metrics.Recent(now.UnixMilli(), age, max(age/fineSamples, time.Minute)), age < day+2*coarseSample
}

// HistoryQueries ask for UsedHistory and FreeHistory. Each takes the store at its smallest in a sample,
// which leaves out the logs and compactions that come and go.
func (s Store) HistoryQueries() []metrics.Query {
	source := []string{strconv.Itoa(s.ID)}
	return []metrics.Query{
		{Name: "cr.store.capacity.used", Downsampler: metrics.Min, SourceAggregator: metrics.Sum, Sources: source},
		{Name: "cr.store.capacity.available", Downsampler: metrics.Max, SourceAggregator: metrics.Sum, Sources: source},
	}
}
