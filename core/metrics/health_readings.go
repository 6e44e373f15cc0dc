package metrics

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/timetext"
)

const (
	maxDetailBytes = 300
	// staleAfter, beyond two samples, allows for the node's delay in storing a reading.
	staleAfter = time.Minute
)

// Reading is a check's value on one node or store, or one job or statement.
type Reading struct {
	ID     string `json:"id,omitempty"`
	Status Status `json:"status"`
	Value  string `json:"value,omitempty"`
	Detail string `json:"detail,omitempty"`
	number float64
}

func (r rule) reading(id string, value float64) Reading {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return Reading{ID: id, Status: Unknown, Detail: "no usable value"}
	}
	return Reading{ID: id, Status: r.status(value), Value: r.format(value), number: value}
}

func (r rule) status(value float64) Status {
	passed := func(limit *float64) bool { return limit != nil && r.worse(value, *limit) }
	switch {
	case passed(r.critical):
		return Critical
	case passed(r.warning):
		return Warning
	}
	return OK
}

func (r rule) worse(a, b float64) bool {
	if r.lowIsWorse {
		return a < b
	}
	return a > b
}

func (r rule) rowReadings(rows [][]string) []Reading {
	return lists.Map(rows, func(row []string) Reading {
		value, err := strconv.ParseFloat(row[valueColumn], 64)
		if err != nil {
			value = math.NaN()
		}
		reading := r.reading(row[idColumn], value)
		reading.Detail = cmp.Or(result.Cut(sqltext.MaskSecrets(row[detailColumn]), maxDetailBytes), reading.Detail)
		return reading
	})
}

// track is a rule's values on one node or store.
type track struct {
	id     string
	points []Point
}

// end is the time of the last point, or 0.
func (t track) end() int64 { return lists.At(t.points, len(t.points)-1).Nanos }

// takeTracks takes the rule's series off the front of a reply, which is in the order of HealthPlan.Queries.
func (r rule) takeTracks(sources []Series, reply *[]Series) []track {
	var tracks []track
	for _, id := range r.sources(sources) {
		tracks = append(tracks, track{id, r.combined((*reply)[:len(r.metrics)])})
		*reply = (*reply)[len(r.metrics):]
	}
	return tracks
}

// combined has a point for each time at which all the series have one.
func (r rule) combined(series []Series) []Point {
	var points []Point
	for _, first := range series[0].Points {
		var values []float64
		sum := 0.0
		for _, s := range series {
			if at, found := pointAt(s.Points, first.Nanos); found {
				values, sum = append(values, s.Points[at].Value), sum+s.Points[at].Value
			}
		}
		if len(values) < len(series) {
			continue
		}
		if r.combine != nil {
			sum = r.combine(values)
		}
		// A store that has just started reports a capacity of 0.
		if !math.IsNaN(sum) && !math.IsInf(sum, 0) {
			points = append(points, Point{first.Nanos, sum})
		}
	}
	return points
}

func (r rule) seriesReading(id string, points []Point, p HealthPlan) Reading {
	if len(points) == 0 {
		return Reading{ID: id, Status: Unknown, Detail: "no data in the window"}
	}
	w, earlier, latest := p.Window, []Point(nil), points[len(points)-1]
	if first := slices.IndexFunc(points, p.inTail); first >= 0 {
		w, earlier, points = p.Tail, points[:first], points[first:]
	}
	sample := w.sample()
	var reading Reading
	switch r.scope {
	case latestSample:
		reading = r.reading(id, latest.Value)
	case meanSample:
		longer := points // a mean must not mix samples of two lengths
		if time.Duration(len(earlier))*p.Window.sample() > time.Duration(len(points))*sample {
			longer = earlier
		}
		reading = r.reading(id, float64(Summarize(longer).Mean))
		reading.Detail = "mean; the peak was " + r.format(float64(Summarize(slices.Concat(earlier, points)).Max))
	case restartCount:
		reading = r.reading(id, restarts(points, sample))
		reading.Detail = "up " + timetext.FormatSpan((time.Duration(latest.Value) * time.Second).Truncate(time.Minute))
	case worstSample:
		reading = r.worstReading(id, latest.Value, r.highestHeld(earlier, p.Window.sample()), r.highestHeld(points, sample))
	}
	if p.isStale(latest) && reading.Status == OK {
		return Reading{ID: id, Status: Unknown, Detail: "no data since " + formatMS(latest.Nanos/nanosPerMS)}
	}
	return reading
}

// isStale reports that a series should have gone on after this point.
func (p HealthPlan) isStale(last Point) bool {
	w := p.Window
	if p.inTail(last) {
		w = p.Tail
	}
	return time.Duration(w.EndMS*nanosPerMS-last.Nanos) > 2*w.sample()+staleAfter
}

// highestHeld is the highest level that held for long enough, or through a series that is shorter.
func (r rule) highestHeld(points []Point, sample time.Duration) Point {
	run := max(min(int(roundUp(r.hold, sample)/sample), len(points)), 1)
	worst := Point{Value: math.Inf(-1)}
	for i := range len(points) - run + 1 {
		if level := slices.MinFunc(points[i:i+run], func(a, b Point) int { return cmp.Compare(a.Value, b.Value) }); level.Value >= worst.Value {
			worst = Point{points[i].Nanos, level.Value}
		}
	}
	return worst
}

// worstReading makes a fault that has passed at most a warning.
func (r rule) worstReading(id string, latest float64, earlier, worst Point) Reading {
	if earlier.Value > worst.Value {
		worst = earlier
	}
	reading := r.reading(id, worst.Value)
	if reading.Status != OK {
		reading.Status = max(min(reading.Status, r.status(latest)), Warning)
		reading.Detail = "at " + formatMS(worst.Nanos/nanosPerMS) + "; the latest is " + r.format(latest)
	}
	return reading
}

// restarts counts the samples whose least uptime has not grown by the time that passed. Several
// restarts in one sample count once.
func restarts(points []Point, sample time.Duration) float64 {
	count := 0.0
	for i := 1; i < len(points); i++ {
		gap := time.Duration(points[i].Nanos-points[i-1].Nanos) - sample
		if points[i].Value <= points[i-1].Value+gap.Seconds() {
			count++
		}
	}
	return count
}
