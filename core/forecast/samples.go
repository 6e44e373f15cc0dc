package forecast

import (
	"errors"
	"math"
	"slices"
	"time"

	"kwdb-mcp-server/core/readings"
	"kwdb-mcp-server/core/summary"
)

// samples are the readings of one column of one device that have a value.
type samples struct {
	times []int64
	// counts are the values, or the least of each bucket where the database aggregated: a counter's first reading in it.
	values, counts []float64
	// spacing is the usual time between the latest of them.
	spacing time.Duration
}

func samplesOf(series *readings.Series, index int) samples {
	times, column, _ := series.Columns[index].Usable(series.Times)
	s := samples{times: times, values: column.Values, counts: column.Lows}
	if s.counts == nil {
		s.counts = s.values
	}
	const latest = 100
	var between []float64
	for i := max(len(s.times)-latest, 1); i < len(s.times); i++ {
		if s.times[i] > s.times[i-1] {
			between = append(between, float64(s.times[i]-s.times[i-1]))
		}
	}
	if len(between) > 0 {
		s.spacing = time.Duration(median(between))
	}
	return s
}

var errMixedDevices = errors.New("it has several rows for each time; give device_columns that tell the devices apart")

func (s samples) last() time.Time { return time.Unix(0, s.times[len(s.times)-1]) }

// hasStopped reports that by the end, the readings had been missing for over a day and over three steps.
func (s samples) hasStopped(end time.Time, step time.Duration) bool {
	return len(s.times) == 0 || end.Sub(s.last()) > max(day, 3*step, 3*s.spacing)
}

// movement counts the readings that are above and below the one before. It passes over those
// that are not above zero, which in a counter are dropouts.
func (s samples) movement() (rises, falls int) {
	before := math.NaN()
	for _, count := range s.counts {
		if count <= 0 {
			continue
		}
		if count > before {
			rises++
		} else if count < before {
			falls++
		}
		before = count
	}
	return rises, falls
}

// isCounter reports that the readings only grow, but for rare falls.
func (s samples) isCounter() bool {
	const risesPerFall = 15
	rises, falls := s.movement()
	return rises >= max(len(s.counts)/20, leastValues-1) && rises >= risesPerFall*falls
}

// track gives the steps before the grid's anchor: the mean of the readings in each, or a counter's increase.
func (s samples) track(g grid, isCounter bool) track {
	t := emptyTrack(max(g.stepOf(time.Unix(0, s.times[0])), -maxHistorySteps), 0)
	if isCounter {
		s.fillWithIncreases(t, g)
	} else {
		s.fillWithMeans(t, g)
	}
	return t.trimmed()
}

// fillWithMeans leaves out a first or last step that the readings cover only in part.
func (s samples) fillWithMeans(t track, g grid) {
	slack := max(2*s.spacing, g.step/10).Nanoseconds()
	begins := g.edge(t.first).UnixNano()
	from, _ := slices.BinarySearch(s.times, begins)
	for i := range t.values {
		ends, to := g.edge(t.first+i+1).UnixNano(), from
		for to < len(s.times) && s.times[to] < ends {
			to++
		}
		if to > from && s.times[0]-begins < slack && ends-s.times[len(s.times)-1] < slack {
			t.values[i] = mean(s.values[from:to])
		}
		begins, from = ends, to
	}
}

// fillWithIncreases gives each increase as if its step were of the usual length. What was counted
// during a gap has no time of day, so a step that begins or ends in a long one stays unknown.
func (s samples) fillWithIncreases(t track, g grid) {
	times, totals := summary.RunningTotal(s.times, s.counts)
	longGap, next := max(5*s.spacing/2, g.step).Nanoseconds(), 0
	totalAt := func(edge int64) float64 {
		for next < len(times) && times[next] < edge {
			next++
		}
		switch {
		case next < len(times) && times[next] == edge:
			return totals[next]
		case next == 0 || next == len(times) || times[next]-times[next-1] > longGap:
			return math.NaN()
		}
		return totals[next-1] + (totals[next]-totals[next-1])*float64(edge-times[next-1])/float64(times[next]-times[next-1])
	}
	before := totalAt(g.edge(t.first).UnixNano())
	for i := range t.values {
		after := totalAt(g.edge(t.first + i + 1).UnixNano())
		t.values[i], before = max(after-before, 0)/g.stretch(t.first+i), after
	}
}
