package metrics

import "slices"

// history is the metrics of the nodes that still run, and of their stores.
type history struct {
	plan    HealthPlan
	cluster *cluster
	tracks  map[string][]track // by rule
	// goneAt is when the metrics of each node that is gone ended.
	goneAt []int64
}

func (p HealthPlan) newHistory(e Evidence, c *cluster) history {
	h := history{plan: p, cluster: c, tracks: map[string][]track{}}
	if e.MetricsFailure != "" {
		return h
	}
	for _, r := range healthRules() {
		switch {
		case r.metrics == nil:
		case r.scope == restartCount:
			h.tracks[r.name] = r.takeTracks(e.Sources, &e.Day)
		default:
			h.tracks[r.name] = r.takeTracks(e.Sources, &e.Window)
		}
		if slices.Contains(r.metrics, latencyMetric) { // every version has it
			for _, t := range h.tracks[r.name] {
				if c.isGone(t.id) {
					h.goneAt = append(h.goneAt, t.end())
				}
			}
		}
	}
	return h
}

func (h history) readings(r rule) (readings []Reading) {
	plan := h.plan
	if r.scope == restartCount {
		plan = HealthPlan{Window: plan.Day}
	}
	for _, t := range h.tracks[r.name] {
		if gone := r.per == "node" && h.cluster.isGone(t.id) || r.per == "store" && h.belongsToGoneNode(t); !gone {
			readings = append(readings, r.seriesReading(t.id, t.points, plan))
		}
	}
	return readings
}

// belongsToGoneNode reports a store of a node that is gone. Their ids may differ, and only an admin can list them;
// but a node saves its own metrics together with its stores', so both end in the same sample.
func (h history) belongsToGoneNode(store track) bool {
	for _, vars := range h.cluster.answering {
		if slices.Contains(vars.stores(), store.id) {
			return false
		}
	}
	return slices.Contains(h.goneAt, store.end()) && h.isBehind(store)
}

// isBehind reports a track that ends before those of the nodes that run.
func (h history) isBehind(t track) bool {
	for _, tracks := range h.tracks {
		if slices.ContainsFunc(tracks, func(other track) bool { return other.end() > t.end() }) {
			return true
		}
	}
	return false
}
