package slowsql

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Entry is a statement over all the nodes that ran it.
type Entry struct {
	Statement
	// Node is the one on which it was slowest.
	Node int `json:"node_id,omitzero"`
	// ByNode is left out when only one node ran it.
	ByNode []NodeRuns `json:"by_node,omitempty"`
}

// NodeRuns is the runs of a statement that clients sent to one node.
type NodeRuns struct {
	Node      int     `json:"node_id"`
	Count     int64   `json:"count"`
	ServiceMS float64 `json:"service_latency_ms"`
}

var sortKeys = map[string]func(Entry) float64{
	"service_lat": func(e Entry) float64 { return e.ServiceMS },
	"run_lat":     func(e Entry) float64 { return e.RunMS },
	"plan_lat":    func(e Entry) float64 { return e.PlanMS },
	"count":       func(e Entry) float64 { return float64(e.Count) },
	"total_time":  func(e Entry) float64 { return e.TotalMS },
}

// Rank merges the nodes' statements, and then filters, sorts and limits them. r must have passed Check.
func (r Request) Rank(byNode map[int][]Statement) []Entry {
	parts, runs := map[string][]Statement{}, map[string][]NodeRuns{}
	search := searchable(r.Search)
	for _, node := range slices.Sorted(maps.Keys(byNode)) {
		for _, s := range byNode[node] {
			isExcluded := r.ExcludeInternal && s.Internal || r.Database != "" && s.Database != r.Database
			if !isExcluded && strings.Contains(searchable(s.Query), search) {
				parts[s.ID] = append(parts[s.ID], s)
				runs[s.ID] = append(runs[s.ID], NodeRuns{node, s.Count, s.ServiceMS})
			}
		}
	}
	var entries []Entry
	for id, nodes := range runs {
		slices.SortStableFunc(nodes, func(a, b NodeRuns) int { return cmp.Compare(b.ServiceMS, a.ServiceMS) })
		entry := Entry{Statement: merge(parts[id]), Node: nodes[0].Node}
		if len(nodes) > 1 {
			entry.ByNode = nodes
		}
		if entry.ServiceMS >= r.MinLatencyMS {
			entries = append(entries, entry)
		}
	}
	key := sortKeys[r.order()]
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(key(b), key(a)), cmp.Compare(a.Query, b.Query), cmp.Compare(a.Database, b.Database), cmp.Compare(a.ID, b.ID))
	})
	return entries[:min(len(entries), cmp.Or(r.Limit, defaultLimit))]
}

// searchable drops case, spacing and a final semicolon, since KWDB keeps a statement in a layout of its own.
func searchable(text string) string {
	return strings.TrimSuffix(strings.ToLower(strings.Join(strings.Fields(text), "")), ";")
}

// merge adds up the parts of one statement. Each mean is weighted by its runs.
func merge(parts []Statement) Statement {
	whole := parts[0]
	whole.Count, whole.FailedCount = 0, 0
	var service, run, plan, parse, total float64
	var users []string
	for _, p := range parts {
		whole.Count, whole.FailedCount = whole.Count+p.Count, whole.FailedCount+p.FailedCount
		runs := float64(p.Count)
		service, run, plan, parse = service+runs*p.ServiceMS, run+runs*p.RunMS, plan+runs*p.PlanMS, parse+runs*p.ParseMS
		total += p.TotalMS
		users = append(users, strings.FieldsFunc(p.User, func(r rune) bool { return strings.ContainsRune(userSeparator, r) })...)
	}
	mean := func(sumMS float64) float64 { return milliseconds(sumMS / 1000 / float64(whole.Count)) }
	whole.ServiceMS, whole.RunMS, whole.PlanMS, whole.ParseMS = mean(service), mean(run), mean(plan), mean(parse)
	whole.TotalMS, whole.User = milliseconds(total/1000), joinUsers(users)
	return whole
}
