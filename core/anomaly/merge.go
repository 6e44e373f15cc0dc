package anomaly

import (
	"cmp"
	"slices"
	"time"

	"kwdb-mcp-server/core/internal/detect"
)

// mergeColumns makes one finding of a device's fault that shows in several columns. The one that is
// kept tells the most: a reset or a stuck value before a mere deviation, and a reading before a counter of it.
func mergeColumns(findings []finding) (merged []finding) {
	rank := func(f finding) int {
		switch {
		case f.kind == detect.CounterReset:
			return 0
		case f.kind == detect.Stuck && !f.isCounter:
			return 1
		case f.kind == detect.Stuck:
			return 2
		case !f.isCounter:
			return 3
		}
		return 4
	}
	slices.SortStableFunc(findings, func(a, b finding) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(b.score, a.score)) })
	for _, f := range findings {
		at := slices.IndexFunc(merged, func(kept finding) bool { return kept.column != f.column && isSameFault(kept, f) })
		if at < 0 {
			merged = append(merged, f)
			continue
		}
		kept := &merged[at]
		if kept.score = max(kept.score, f.score); !slices.Contains(kept.others, f.column) {
			kept.others = append(kept.others, f.column)
		}
	}
	return merged
}

// isSameFault wants two brief findings to touch, and two long ones to share half of the shorter. A brief
// one belongs to a long one at its edges, or if it is the weaker.
func isSameFault(a, b finding) bool {
	slack := 2 * max(a.step, b.step)
	shared := earlier(a.end, b.end).Sub(later(a.start, b.start)) + slack
	switch {
	case shared < 0:
		return false
	case a.isBrief() && b.isBrief():
		return true
	case !a.isBrief() && !b.isBrief():
		return 2*shared >= min(a.end.Sub(a.start), b.end.Sub(b.start))
	case a.isBrief():
		a, b = b, a
	}
	atAnEdge := b.start.Sub(a.start).Abs() <= slack || b.end.Sub(a.end).Abs() <= slack
	return atAnEdge || b.kind != detect.CounterReset && b.score < a.score
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// minFleet is the fewest devices that can share an event.
const minFleet = 3

// mergeFleet makes one finding of those that begin together on over half of the devices.
func mergeFleet(findings []finding, devices int) []finding {
	var shared []finding
	for {
		members, others := largestOnset(findings)
		if len(members) < minFleet {
			return append(shared, findings...)
		}
		typical, names := typicalOf(members), map[string]bool{}
		for _, f := range members {
			if f.isLike(typical) {
				names[string(f.device)] = true
			} else {
				others = append(others, f)
			}
		}
		if len(names) < minFleet || 2*len(names) <= devices {
			return append(shared, findings...)
		}
		typical.devices = len(names)
		shared, findings = append(shared, typical), others
	}
}

// onset is the time within which a finding may really have begun. That of a slow one is known less well.
func (f finding) onset() (from, to time.Time) {
	const day = 24 * time.Hour
	doubt := max(2*f.step, min(f.end.Sub(f.start)/8, day/2))
	if f.kind == detect.Drift {
		doubt = max(doubt, day)
	}
	return f.start.Add(-doubt), f.start.Add(doubt)
}

// largestOnset parts the findings by the moment that the most onsets hold.
func largestOnset(findings []finding) (members, others []finding) {
	var opens, closes []time.Time
	for _, f := range findings {
		from, to := f.onset()
		opens, closes = append(opens, from), append(closes, to)
	}
	slices.SortFunc(opens, time.Time.Compare)
	slices.SortFunc(closes, time.Time.Compare)
	var moment time.Time
	most, closed := 0, 0
	for i, open := range opens {
		for closes[closed].Before(open) {
			closed++
		}
		if held := i + 1 - closed; held > most {
			most, moment = held, open
		}
	}
	for _, f := range findings {
		if from, to := f.onset(); !from.After(moment) && !to.Before(moment) {
			members = append(members, f)
		} else {
			others = append(others, f)
		}
	}
	return members, others
}

// isLike keeps apart a device's own fault that began at the same time, in other columns or for much longer.
func (f finding) isLike(typical finding) bool {
	sharesColumn := slices.ContainsFunc(append([]int{f.column}, f.others...), func(column int) bool {
		return column == typical.column || slices.Contains(typical.others, column)
	})
	const muchLonger, leastLength = 4, 6 * time.Hour
	return sharesColumn && f.end.Sub(f.start) <= muchLonger*max(typical.end.Sub(typical.start), typical.step, leastLength)
}

// typicalOf is a middling member of the commonest kind and column, with the score of the worst.
func typicalOf(members []finding) finding {
	type sort struct {
		kind   detect.Kind
		column int
	}
	counts, commonest := map[sort]int{}, sort{}
	for _, f := range members {
		own := sort{f.kind, f.column}
		if counts[own]++; counts[own] > counts[commonest] {
			commonest = own
		}
	}
	alike := slices.DeleteFunc(slices.Clone(members), func(f finding) bool { return sort{f.kind, f.column} != commonest })
	slices.SortStableFunc(alike, func(a, b finding) int { return cmp.Compare(a.score, b.score) })
	typical := alike[len(alike)/2]
	typical.score = alike[len(alike)-1].score
	return typical
}
