package detect

import (
	"cmp"
	"slices"
)

// combine makes one event of each fault. A reset or a stuck value explains whatever else is seen in
// it. A change of level explains the excursions at its edges, and the long ones within it.
func combine(certain, changes, excursions []Event, block int) []Event {
	near := block / 4
	within := func(at int, e Event) bool { return at >= e.Start-near && at <= e.End+near }
	excursions = joinLong(excursions, block)
	changes = slices.DeleteFunc(changes, func(change Event) bool {
		return slices.ContainsFunc(certain, func(e Event) bool {
			return e.Kind == Stuck && (within(change.At, e) || change.Start >= e.Start-block && change.Start <= e.End+block/2)
		}) || slices.ContainsFunc(excursions, func(e Event) bool {
			return e.Kind == Pattern && within(change.Start, e) && e.End-e.Start > block && e.Score > change.Score/2
		})
	})
	excursions = slices.DeleteFunc(excursions, func(e Event) bool {
		return slices.ContainsFunc(certain, func(c Event) bool { return within(e.At, c) }) ||
			slices.ContainsFunc(changes, func(change Event) bool {
				if isBrief(e) {
					return within(change.Start, e) && e.Score < 2*change.Score
				}
				return within(change.Start, e) || within(change.End, e) || within(e.At, change) && e.Score < 2*change.Score
			})
	})
	events := slices.Concat(certain, changes, excursions)
	strongest := 0.0
	for _, e := range events {
		strongest = max(strongest, e.Score)
	}
	// A grave fault also bends what is learnt of the series, so what barely passes beside it is not believed.
	const minorScore, minorShare = 1.5, 4
	events = slices.DeleteFunc(events, func(e Event) bool { return e.Score < minorScore && e.Score*minorShare < strongest })
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(a.Start, b.Start) })
	return events
}

func isBrief(e Event) bool { return e.Kind == Spike || e.Kind == Dip }

// joinLong makes one pattern of the excursions that a changed shape gives day after day. A weekend,
// on which the old shape and the new may be alike, does not part them.
func joinLong(excursions []Event, block int) (joined []Event) {
	for _, e := range excursions {
		if len(joined) == 0 {
			joined = append(joined, e)
			continue
		}
		last := &joined[len(joined)-1]
		gap, spansDays := e.Start-last.End, max(last.End-last.Start, e.End-e.Start) > block
		bothLong, eitherIsPattern := !isBrief(*last) && !isBrief(e), last.Kind == Pattern || e.Kind == Pattern
		reach := 0
		switch {
		case isBrief(*last) && last.Score > 2*e.Score, isBrief(e) && e.Score > 2*last.Score: // a fault of its own
		case eitherIsPattern && spansDays:
			reach = 5 * block / 2
		case bothLong:
			reach = block
		case eitherIsPattern:
			reach = block / 4
		}
		if gap < reach {
			start, end, kind := min(last.Start, e.Start), max(last.End, e.End), Pattern
			if !eitherIsPattern && (last.Value > last.Expected) == (e.Value > e.Expected) {
				kind = LevelShift
			}
			if e.Score > last.Score {
				*last = e
			}
			last.Start, last.End, last.Kind = start, end, kind
		} else {
			joined = append(joined, e)
		}
	}
	return joined
}
