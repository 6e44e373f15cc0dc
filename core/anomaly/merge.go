package anomaly

import (
	"cmp"
	"slices"

	"kwdb-mcp-server/core/internal/detect"
	"kwdb-mcp-server/core/internal/lists"
)

// mergeImpossible makes one finding of all the impossible values on each side of a series.
func mergeImpossible(findings []finding) (merged []finding) {
	for _, f := range findings {
		at := slices.IndexFunc(merged, func(kept finding) bool { return f.isImpossible && kept.isImpossible && kept.kind == f.kind })
		if at < 0 {
			merged = append(merged, f)
			continue
		}
		first := merged[at]
		if f.score > first.score {
			merged[at] = f
		}
		merged[at].start, merged[at].end, merged[at].occurrences = first.start, f.end, max(first.occurrences, 1)+1
	}
	return merged
}

// mergeColumns makes one finding of a device's fault that shows in several columns. The one that is
// kept tells the most: a reset or a stuck value before a mere deviation, and a reading before a counter of it.
func mergeColumns(findings []finding) (merged []finding) {
	rank := func(f finding) int {
		switch {
		case f.isFall():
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
		at := slices.IndexFunc(merged, func(kept finding) bool {
			// A device's own fault does not vanish into the fleet's, unless it is only the count of it.
			hidesOwnFault := kept.isShared() && !f.isShared() && !f.isCounter
			return kept.column != f.column && !hidesOwnFault && isSameFault(kept, f)
		})
		if at < 0 {
			merged = append(merged, f)
			continue
		}
		kept := &merged[at]
		kept.score = max(kept.score, f.score)
		kept.others = lists.AppendNew(kept.others, f.column)
	}
	return merged
}

// isSameFault wants two brief findings to touch, and two long ones to share half of the shorter. A brief
// one belongs to a long one at its edges, or if it is the weaker.
func isSameFault(a, b finding) bool {
	slack := 2 * max(a.step, b.step)
	// The least of these runs from the later start to the earlier end.
	shared := min(a.end.Sub(a.start), a.end.Sub(b.start), b.end.Sub(a.start), b.end.Sub(b.start)) + slack
	switch {
	case shared < 0:
		return false
	case a.occurrences+b.occurrences > 0: // their spans are mostly sound readings
		return a.start.Sub(b.start).Abs() <= slack
	case a.isBrief() && b.isBrief():
		return true
	case !a.isBrief() && !b.isBrief():
		return 2*shared >= min(a.end.Sub(a.start), b.end.Sub(b.start))
	case a.isBrief():
		a, b = b, a
	}
	atAnEdge := b.start.Sub(a.start).Abs() <= slack || b.end.Sub(a.end).Abs() <= slack
	return atAnEdge || !b.isFall() && b.score < a.score
}
