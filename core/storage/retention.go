package storage

import (
	"time"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/timetext"
)

const (
	// expiryLagDays is KWDB's default partition interval. Space comes back when a whole partition has expired.
	expiryLagDays = 10
	// nearlyAll is the share of the data that must have a retention, for that to end the growth.
	nearlyAll = 0.9
)

// retentionEffect is what retentions will do to the growth.
type retentionEffect struct {
	// untilReached is how long it is until every table with a retention has reached it.
	untilReached time.Duration
	// perDay is how fast, on one node, the tables that have not reached it have grown since their oldest rows.
	perDay float64
	// coversNearlyAll says that nearly all of the cluster's data is known to have a retention.
	coversNearlyAll bool
}

// explains reports whether the growth is that of tables which will reach their retention.
func (r retentionEffect) explains(t trend) bool {
	return r.coversNearlyAll && r.perDay >= t.perDay/changeOfPace
}

func (e Evidence) retentionEffect() retentionEffect {
	var retention retentionEffect
	var withRetention, all int64
	isComplete := e.WholeCluster
	for _, t := range e.Tables {
		isComplete = isComplete && t.Measured
		all += t.likelyBytes()
		oldestKept, expires := (&schema.Table{Retention: t.Retention}).OldestKept(e.Now)
		oldest, isDated := timetext.ParseISO(t.Oldest, time.UTC)
		if !expires || !isDated {
			continue
		}
		withRetention += t.Bytes
		// Rows leave as they expire, so a table at its retention has an oldest row just inside it.
		if left := oldest.Sub(oldestKept); left > min(day, e.Now.Sub(oldestKept)/10) {
			retention.untilReached = max(retention.untilReached, left)
			retention.perDay += float64(t.largestNode) / inDays(max(e.Now.Sub(oldest), time.Hour))
		}
	}
	retention.coversNearlyAll = isComplete && all > 0 && float64(withRetention) >= nearlyAll*float64(all)
	return retention
}
