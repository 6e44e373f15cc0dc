package storage

import (
	"math"
	"slices"
	"time"

	"kwdb-mcp-server/core/metrics"
)

const (
	day = 24 * time.Hour

	// leastPoints and leastSpan are the least that can show a trend. Over minutes, a store's logs alone rise steadily.
	leastPoints = 10
	leastSpan   = time.Hour
	// steadyFit is the share of a series' variance that a straight line must explain. One step in the
	// middle of a level series, such as an import, reaches 0.75.
	steadyFit = 0.85
	// levelRange is the share of its size within which a level series stays.
	levelRange = 0.01
	// changeOfPace is how many times faster or slower a recent trend must be, to replace a longer one.
	changeOfPace = 2
)

type shape uint8

const (
	tooShort shape = iota
	level
	growing
	shrinking
	swinging
)

// trend is the straight line through a series of bytes.
type trend struct {
	shape     shape
	perDay    float64
	span      time.Duration
	low, high float64
}

func spanOf(points []metrics.Point) time.Duration {
	if len(points) == 0 {
		return 0
	}
	return time.Duration(points[len(points)-1].Nanos - points[0].Nanos)
}

// splitAtLast parts a series into its last span and what came before.
func splitAtLast(points []metrics.Point, span time.Duration) (before, recent []metrics.Point) {
	at := slices.IndexFunc(points, func(p metrics.Point) bool { return p.Nanos >= points[len(points)-1].Nanos-int64(span) })
	return points[:max(at, 0)], points[max(at, 0):]
}

// fitLine fits by least squares.
func fitLine(points []metrics.Point) trend {
	t := trend{span: spanOf(points), low: math.Inf(1), high: math.Inf(-1)}
	daysOf := func(p metrics.Point) float64 { return float64(p.Nanos-points[0].Nanos) / float64(day) }
	var meanDays, meanBytes float64
	for _, p := range points {
		meanDays += daysOf(p) / float64(len(points))
		meanBytes += p.Value / float64(len(points))
		t.low, t.high = min(t.low, p.Value), max(t.high, p.Value)
	}
	if len(points) < leastPoints || t.span < leastSpan {
		return t
	}
	var daysSquared, bytesSquared, product float64
	for _, p := range points {
		days, bytes := daysOf(p)-meanDays, p.Value-meanBytes
		daysSquared, bytesSquared, product = daysSquared+days*days, bytesSquared+bytes*bytes, product+days*bytes
	}
	t.perDay = product / daysSquared
	isSteady := t.high > t.low && product*product >= steadyFit*daysSquared*bytesSquared
	switch {
	case isSteady && t.perDay > 0:
		t.shape = growing
	case isSteady:
		t.shape = shrinking
	case t.high-t.low <= levelRange*t.high:
		t.shape = level
	default:
		t.shape = swinging
	}
	return t
}

// currentTrend is that of the whole series, unless its last third or its last day shows a change of pace.
func currentTrend(points []metrics.Point) trend {
	current := fitLine(points)
	third := spanOf(points) / 3
	if third < day {
		return withRecentGrowth(current, points, day)
	}
	_, recent := splitAtLast(points, third)
	lately := fitLine(recent)
	hasSlowed := current.shape == growing && lately.shape != tooShort && lately.perDay < current.perDay/changeOfPace
	if hasSlowed || current.shape != growing && lately.shape == level {
		current = lately
	}
	return withRecentGrowth(withRecentGrowth(current, points, third), points, day)
}

// withRecentGrowth is the trend of the last span if that is much faster growth, and otherwise current. The
// growth must have passed every earlier peak: short of that it may be one tooth of a saw.
func withRecentGrowth(current trend, points []metrics.Point, span time.Duration) trend {
	before, recent := splitAtLast(points, span)
	lately := fitLine(recent)
	isFaster := current.shape != growing || lately.perDay > changeOfPace*current.perDay
	if lately.shape == growing && isFaster && lately.high > fitLine(before).high {
		return lately
	}
	return current
}
