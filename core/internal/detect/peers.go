package detect

import (
	"math"
	"slices"
	"sort"

	"kwdb-mcp-server/core/internal/lists"
)

const (
	// MinFleet is the fewest devices that can share an event.
	MinFleet = 3
	// The peers explain an event if their movement is this share of it.
	explainedShare = 0.5
)

// CompareWithPeers sets the series of one column of several devices against each other. An event that
// the others share gets SharedBy. A series that moves with the others is judged again without that movement.
// A series that could not be judged is nil. Each can be compared only once, as its memory is then let go.
func CompareWithPeers(fleet []*Judgement) {
	// A counter's increase is no peer of a reading, so the two are compared apart.
	for _, counters := range []bool{false, true} {
		var members []*member
		var places []int
		for place, j := range fleet {
			if j != nil && j.IsCounter == counters && !j.IsStill {
				members, places = append(members, &member{Judgement: j, departure: difference(j.learnt.Values, j.learnt.shape)}), append(places, place)
			}
		}
		if len(members) < MinFleet {
			continue
		}
		findCommon(members)
		areClose := median(lists.Map(members, func(m *member) float64 { return m.unexplained })) < 1-explainedShare
		lists.InParallel(len(members), func(n int) {
			members[n].markShared(members, places)
			members[n].judgeAgain(areClose)
		})
	}
	for _, j := range fleet {
		if j != nil {
			j.learnt = nil
		}
	}
}

// span gives the points of the member from one time to another.
func (m *member) span(start, end int64) (from, to int) {
	times := m.learnt.Times
	slack := m.learnt.step / 2
	return sort.Search(len(times), func(i int) bool { return times[i] >= start-slack }), sort.Search(len(times), func(i int) bool { return times[i] > end+slack })
}

// movements has the sums of products of how the member and its peers moved during an event of that member or
// another. Each is measured from where it was in the block before, or just before a sudden event.
func (m *member) movements(e Event, of *member) (own, both, peers float64) {
	from, to := m.span(of.learnt.Times[e.Start], of.learnt.Times[e.End])
	first := max(from-m.learnt.block, 0)
	last := min(max(from, first+m.learnt.blockPart(sixHours)), len(m.departure))
	if e.isSudden && from > 0 {
		first, last = from-1, from
	}
	ownBase, commonBase := median(m.departure[first:last]), median(m.common[first:last])
	for i := from; i < to; i++ {
		d, c := m.departure[i]-ownBase, m.common[i]-commonBase
		own, both, peers = own+float64(d*d), both+float64(d*c), peers+float64(c*c)
	}
	return own, both, peers
}

func (m *member) markShared(members []*member, places []int) {
	for i := range m.Events {
		e := &m.Events[i]
		if e.isCertain() {
			continue
		}
		if own, both, _ := m.movements(*e, m); m.response*both <= explainedShare*own {
			continue
		}
		var sharers []int
		for n, other := range members {
			if _, both, peers := other.movements(*e, m); other == m || both > peers/3 {
				sharers = append(sharers, places[n])
			}
		}
		if len(sharers) >= MinFleet {
			e.SharedBy = sharers
		}
	}
}

// judgeAgain takes the peers' movement out. It adds the events that show only then, and drops the slight ones that no longer do.
func (m *member) judgeAgain(hasClosePeers bool) {
	const worthwhile, slight = 0.8, 2
	if m.unexplained >= worthwhile && !hasClosePeers && !slices.ContainsFunc(m.Events, Event.isShared) {
		return
	}
	j := *m.learnt
	shared := lists.Map(m.common, func(common float64) float64 { return m.response * common })
	j.shape, j.knowsPeers, j.hasClosePeers = slices.Clone(j.shape), true, hasClosePeers
	if hasClosePeers { // what they share also blurred the shape
		j.shape = j.fitShape(difference(j.Values, shared))
	}
	for i := range shared {
		if j.shape[i] += shared[i]; j.isNeverNegative {
			j.shape[i] = max(j.shape[i], 0)
		}
	}
	again := slices.DeleteFunc(j.findDeviations(lists.Filter(m.Events, Event.isCertain)), Event.isCertain)
	m.Events = slices.DeleteFunc(m.Events, func(e Event) bool {
		return !e.isCertain() && !e.isShared() && !e.isSudden && e.Score < slight && !slices.ContainsFunc(again, e.tellsOf)
	})
	m.Events = inOrder(append(m.Events, lists.Filter(again, m.isNews)...))
}

// isNews reports that an event which shows against the peers is a fault of the member, and not yet known.
func (m *member) isNews(e Event) bool {
	// The peers bring their own noise, which makes an event less sure, and a short one most. To be spared what befell the
	// fleet, or to feel it somewhat more, is no fault.
	const leastScore, leastShortScore, beyondFleet = 1.2, 1.5, 1.25
	var excess, fleets float64
	for i := e.Start; i <= e.End; i++ {
		shared := float64(m.response * m.common[i])
		excess, fleets = excess+math.Abs(m.departure[i]-shared), fleets+math.Abs(shared)
	}
	isInFleetEvent := slices.ContainsFunc(m.Events, func(k Event) bool { return k.isShared() && 2*k.pointsWith(e) > e.End-e.Start })
	isAftermath := excess < beyondFleet*fleets && (m.isOrdinary(e) || isInFleetEvent)
	isKnown := slices.ContainsFunc(m.Events, func(k Event) bool { return !k.isShared() && k.tellsOf(e) })
	return !isAftermath && !isKnown && (e.Score >= leastShortScore || e.Score >= leastScore && e.End-e.Start >= m.learnt.block)
}

// isOrdinary reports that the member kept to its shape during an event: only its peers moved.
func (m *member) isOrdinary(e Event) bool {
	own, _, peers := m.movements(e, m)
	return own < peers/4
}
