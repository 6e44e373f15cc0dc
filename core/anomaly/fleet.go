package anomaly

import (
	"cmp"
	"slices"
	"time"

	"kwdb-mcp-server/core/internal/detect"
	"kwdb-mcp-server/core/internal/lists"
)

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
	uncertainty := max(2*f.step, min(f.end.Sub(f.start)/8, day/2))
	if f.kind == detect.Drift {
		uncertainty = max(uncertainty, day)
	}
	return f.start.Add(-uncertainty), f.start.Add(uncertainty)
}

// largestOnset finds the moment that lies in the most onsets, and gives the findings that begin there and the rest.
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
	type kindAndColumn struct {
		kind   detect.Kind
		column int
	}
	counts, commonest := map[kindAndColumn]int{}, kindAndColumn{}
	for _, f := range members {
		own := kindAndColumn{f.kind, f.column}
		counts[own]++
		if counts[own] > counts[commonest] {
			commonest = own
		}
	}
	alike := lists.Filter(members, func(f finding) bool { return kindAndColumn{f.kind, f.column} == commonest })
	slices.SortStableFunc(alike, func(a, b finding) int { return cmp.Compare(a.score, b.score) })
	typical := alike[len(alike)/2]
	typical.score = alike[len(alike)-1].score
	return typical
}
