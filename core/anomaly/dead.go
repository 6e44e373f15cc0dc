package anomaly

import (
	"cmp"
	"fmt"
	"slices"

	"kwdb-mcp-server/core/internal/detect"
)

const (
	// deadScore is above most others, as such a device is of no use at all.
	deadScore = 5
	// Once the still series of a column outnumber the lively by settingLead, it is taken for a setting, and no more are kept.
	settingLead = 1000
)

// liveliness is how a column moves across the whole fleet. Dead devices are often neighbours, so a cohort cannot tell.
type liveliness struct {
	series, still, lively int
	// sizes has those of the first lively series.
	sizes []float64
	// dead has a finding for each still series, in case the others turn out to be lively.
	dead []finding
}

func (l *liveliness) add(d *device, column, place int, o outcome) {
	const enoughSizes = 500
	j, last := o.judgement, len(o.series.Times)-1
	switch l.series++; {
	case j.IsStill:
		if l.still++; l.still > l.lively+settingLead {
			return
		}
		end := d.timeOf(o.series.row(last))
		l.dead = append(l.dead, finding{
			device: d.Device, place: place, kind: detect.Dead, column: column, start: d.timeOf(o.series.row(j.StillFrom)), end: end, at: end,
			step: j.Step, value: o.series.Values[last], score: deadScore, isOngoing: true,
		})
	case j.IsLively:
		if l.lively++; len(l.sizes) < enoughSizes {
			l.sizes = append(l.sizes, j.Size)
		}
	}
}

// withDead adds the series that hold one value, in the columns in which at least half keep changing.
func (s *search) withDead(findings []finding) []finding {
	type placeAndColumn struct{ place, column int }
	isDead := map[placeAndColumn]bool{}
	var dead []finding
	for column, l := range s.liveliness {
		if 2*l.lively < l.series {
			l.dead = nil
		}
		slices.Sort(l.sizes)
		for _, f := range l.dead {
			f.expected = l.sizes[len(l.sizes)/2]
			dead, isDead[placeAndColumn{f.place, column}] = append(dead, f), true
		}
		if unlisted := l.still - len(l.dead); unlisted > 0 {
			s.report.Note(fmt.Sprintf("%s holds one value on %d of %d devices, which is not listed as a fault.", s.columns[column], unlisted, l.series))
		}
	}
	// The step to its last value is the same fault.
	findings = slices.DeleteFunc(findings, func(f finding) bool {
		return !f.isShared() && !f.isImpossible && isDead[placeAndColumn{f.place, f.column}]
	})
	slices.SortStableFunc(dead, func(a, b finding) int { return cmp.Compare(a.place, b.place) })
	for from, i := 0, 1; i <= len(dead); i++ {
		if i == len(dead) || dead[i].place != dead[from].place {
			findings, from = append(findings, mergeColumns(dead[from:i])...), i
		}
	}
	return findings
}
