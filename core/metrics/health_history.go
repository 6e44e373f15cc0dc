package metrics

import "slices"

// history is the metrics of the nodes that still run, and of their stores.
type history struct {
	plan    HealthPlan
	cluster *cluster
	tracks  map[string][]track // by rule
	// goneAt is when the metrics of each node that is gone ended.
	goneAt []int64
	// latest is when the newest track ends. Those of the nodes that run reach it.
	latest int64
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
		for _, t := range h.tracks[r.name] {
			h.latest = max(h.latest, t.end())
			if slices.Contains(r.metrics, latencyMetric) && c.isGone(t.id) { // every version has that metric
				h.goneAt = append(h.goneAt, t.end())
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
	answers := slices.ContainsFunc(h.cluster.answering, func(vars Vars) bool { return slices.Contains(vars.stores(), store.id) })
	return !answers && slices.Contains(h.goneAt, store.end()) && store.end() < h.latest
}
