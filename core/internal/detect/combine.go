package detect

import "slices"

// combine makes one event of each fault. A certain one, such as a stuck value, explains whatever else is seen in
// it. A change of level explains the excursions at its edges, and the long ones within it.
func combine(certain, changes, excursions []Event, block int) []Event {
	isNear := func(at int, e Event) bool { return at >= e.Start-block/joinParts && at <= e.End+block/joinParts }
	excursions = joinLong(excursions, block)
	changes = slices.DeleteFunc(changes, func(change Event) bool {
		isStuckThere := func(e Event) bool {
			beginsAround := change.Start >= e.Start-block && change.Start <= e.End+block/2
			return e.Kind == Stuck && (isNear(change.At, e) || beginsAround)
		}
		isLongPatternThere := func(e Event) bool {
			return e.Kind == Pattern && isNear(change.Start, e) && e.End-e.Start > block && e.Score > change.Score/2
		}
		return slices.ContainsFunc(certain, isStuckThere) || slices.ContainsFunc(excursions, isLongPatternThere)
	})
	excursions = slices.DeleteFunc(excursions, func(e Event) bool {
		hidesIt := func(fault Event) bool {
			if fault.Impossible { // it was taken out, and hides nothing near it
				return e.At >= fault.Start && e.At <= fault.End
			}
			return isNear(e.At, fault)
		}
		explainsIt := func(change Event) bool {
			isComparable := e.Score < 2*change.Score
			if isBrief(e) {
				return isNear(change.Start, e) && isComparable
			}
			return isNear(change.Start, e) || isNear(change.End, e) || isNear(e.At, change) && isComparable
		}
		return slices.ContainsFunc(certain, hidesIt) || slices.ContainsFunc(changes, explainsIt)
	})
	events := slices.Concat(certain, changes, excursions)
	strongest := 0.0
	for _, e := range events {
		if !e.Impossible {
			strongest = max(strongest, e.Score)
		}
	}
	// A grave fault also bends what is learnt of the series, so what barely passes beside it is not believed.
	const minorScore, minorShare = 1.5, 4
	return slices.DeleteFunc(events, func(e Event) bool { return !e.Impossible && e.Score < minorScore && e.Score*minorShare < strongest })
}

func isBrief(e Event) bool { return e.Kind == Spike || e.Kind == Dip }

// joinLong makes one pattern of the excursions that a changed shape gives day after day. A weekend,
// on which the old shape and the new may be alike, does not part them.
func joinLong(excursions []Event, block int) (joined []Event) {
	for _, e := range excursions {
		// What has grown long reaches further back.
		for last := len(joined) - 1; last >= 0 && e.Start-joined[last].End < joiningDistance(joined[last], e, block); last-- {
			e, joined = joinTwo(joined[last], e), joined[:last]
		}
		joined = append(joined, e)
	}
	return joined
}

// joiningDistance is the number of points between two excursions under which they are one.
func joiningDistance(a, b Event, block int) int {
	spansDays := max(a.End-a.Start, b.End-b.Start) > block
	eitherIsPattern := a.Kind == Pattern || b.Kind == Pattern
	switch {
	case isBrief(a) && a.Score > 2*b.Score, isBrief(b) && b.Score > 2*a.Score: // a fault of its own
		return 0
	case eitherIsPattern && spansDays:
		return 5 * block / 2 // a weekend and a little more
	case !isBrief(a) && !isBrief(b):
		return block
	case eitherIsPattern:
		return block / joinParts
	}
	return 0
}

// joinTwo spans both, and has the worst moment of the stronger.
func joinTwo(a, b Event) Event {
	joined := a
	if b.Score > a.Score {
		joined = b
	}
	joined.Start, joined.End, joined.Kind, joined.IsQuiet = min(a.Start, b.Start), max(a.End, b.End), Pattern, a.IsQuiet && b.IsQuiet
	goSameWay := (a.Value > a.Expected) == (b.Value > b.Expected)
	if a.Kind != Pattern && b.Kind != Pattern && goSameWay {
		joined.Kind = LevelShift
	}
	return joined
}
