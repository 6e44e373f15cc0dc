package anomaly

import (
	"cmp"
	"slices"
	"time"

	"kwdb-mcp-server/core/internal/detect"
	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/timetext"
)

// mergeFleet makes one finding of each event that the fleet shares.
func (s *search) mergeFleet() []finding {
	shared, own := mergeOnsets(lists.Filter(s.findings, func(f finding) bool { return !f.isShared() }), len(s.judged))
	return append(joinPhases(mergeShared(append(shared, lists.Filter(s.findings, finding.isShared)...))), own...)
}

// joinPhases makes one finding of the fleet's long ones that follow each other, such as a heat wave and its end.
func joinPhases(shared []finding) (joined []finding) {
	const near, muchWorse = 3 * timetext.Day, 2
	slices.SortStableFunc(shared, func(a, b finding) int { return a.start.Compare(b.start) })
	for _, f := range shared {
		at := slices.IndexFunc(joined, func(earlier finding) bool {
			return earlier.isMovement() && f.isMovement() && earlier.sharesColumn(f) && f.start.Sub(earlier.end) < near && f.score < muchWorse*earlier.score
		})
		if at < 0 {
			joined = append(joined, f)
			continue
		}
		event := &joined[at]
		if isWayBack := (f.value > f.expected) != (event.value > event.expected); isWayBack {
			f.end, f.isOngoing = f.start.Add(-f.step), false
		}
		if f.end.After(event.end) {
			event.end, event.isOngoing = f.end, f.isOngoing
		}
		event.sharers = sharersOf([]finding{*event, f})
	}
	return joined
}

func (f finding) isMovement() bool {
	return f.kind == detect.LevelShift || f.kind == detect.Drift || f.kind == detect.Pattern
}

// mergeShared makes one finding of the fleet's findings that tell of the same event.
func mergeShared(findings []finding) []finding {
	slices.SortStableFunc(findings, func(a, b finding) int { return cmp.Compare(b.score, a.score) })
	var events [][]finding
	for _, f := range findings {
		at := slices.IndexFunc(events, func(event []finding) bool { return f.sharesColumn(event[0]) && isSameFault(event[0], f) })
		if at < 0 {
			at, events = len(events), append(events, nil)
		}
		events[at] = append(events[at], f)
	}
	return lists.Map(events, func(members []finding) finding {
		typical := typicalOf(members)
		typical.sharers = sharersOf(members)
		return typical
	})
}

func sharersOf(members []finding) (places []int) {
	for _, f := range members {
		places = append(append(places, f.place), f.sharers...)
	}
	slices.Sort(places)
	return slices.Clone(slices.Compact(places))
}

// mergeOnsets gives the fleet the findings that begin together on over half of the devices. That covers
// what is no movement, such as stuck values, and devices too large to be held side by side.
func mergeOnsets(findings []finding, devices int) (shared, own []finding) {
	for {
		members, others := largestOnset(findings)
		if len(members) < detect.MinFleet {
			return shared, findings
		}
		typical := typicalOf(members)
		others = append(others, lists.Filter(members, func(f finding) bool { return !f.isLike(typical) })...)
		typical.sharers = sharersOf(lists.Filter(members, func(f finding) bool { return f.isLike(typical) }))
		if len(typical.sharers) < detect.MinFleet || 2*len(typical.sharers) <= devices {
			return shared, findings
		}
		shared, findings = append(shared, typical), others
	}
}

// onset is the time within which a finding may really have begun. That of a slow one is known less well.
func (f finding) onset() (from, to time.Time) {
	uncertainty := max(2*f.step, min(f.end.Sub(f.start)/8, timetext.Day/2))
	if f.kind == detect.Drift {
		uncertainty = max(uncertainty, timetext.Day)
	} else if f.occurrences > 0 {
		uncertainty = 2 * f.step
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
	beginsThen := func(f finding) bool { from, to := f.onset(); return !from.After(moment) && !to.Before(moment) }
	return lists.Filter(findings, beginsThen), slices.DeleteFunc(slices.Clone(findings), beginsThen)
}

// isLike keeps apart a device's own fault that began at the same time, in other columns or for much longer.
func (f finding) isLike(typical finding) bool {
	const muchLonger, leastLength = 4, 6 * time.Hour
	return f.sharesColumn(typical) && f.end.Sub(f.start) <= muchLonger*max(typical.end.Sub(typical.start), typical.step, leastLength)
}

func (f finding) sharesColumn(other finding) bool {
	showsIn := func(column int) bool { return column == other.column || slices.Contains(other.others, column) }
	return showsIn(f.column) || slices.ContainsFunc(f.others, showsIn)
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
