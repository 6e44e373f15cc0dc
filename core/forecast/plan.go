// Package forecast predicts the next readings of devices, or of their sum. It cleans a history, tries several simple
// methods on its last two weeks, and blends them by how well each did. The band comes from the same errors.
package forecast

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"kwdb-mcp-server/core/scope"
	"kwdb-mcp-server/core/timetext"
)

const (
	// maxSteps bounds a forecast, and comfortableSteps one whose step was not given.
	maxSteps, comfortableSteps = 1000, 200
	// maxHistorySteps is just over two weeks of minutes.
	maxHistorySteps = 21_000
	// MaxPoints is the most readings of one device that a forecast has a use for.
	MaxPoints = 25_000
	// leastValues is the shortest history that is forecast.
	leastValues = 8
	maxHorizon  = 731 * day
)

// Use is what a forecast does with numeric columns.
var Use = scope.Use{Argument: "column", Verb: "forecast", MaxColumns: 20}

// Request is the arguments as typed.
type Request struct {
	Horizon, Every string
	// Level is the percentage of values that the band should hold. It may also be a share, such as 0.8.
	Level float64
	Chart bool
	// MaxBytes bounds the report's JSON. 0 is no bound.
	MaxBytes int
}

// Plan is a request that has been checked.
type Plan struct {
	// every is 0 if each series is to choose its step.
	horizon, every time.Duration
	level          float64
	chart          bool
	maxBytes       int
}

// NewPlan checks a request. Its errors say which argument to change.
func NewPlan(r Request) (p Plan, err error) {
	p = Plan{level: cmp.Or(r.Level, 80), chart: r.Chart, maxBytes: r.MaxBytes}
	if p.level < 1 {
		p.level *= 100
	}
	if !(p.level >= 50 && p.level <= 99) {
		return p, fmt.Errorf("level must be a percentage from 50 to 99, and %g is not", r.Level)
	}
	if p.horizon, err = timetext.ParseSpan(r.Horizon); err != nil {
		return p, fmt.Errorf("horizon: %w", err)
	}
	if p.horizon > maxHorizon {
		return p, fmt.Errorf("horizon must be at most %s", timetext.FormatSpan(maxHorizon))
	}
	if strings.TrimSpace(r.Every) == "" {
		return p, nil
	}
	switch p.every, err = timetext.ParseSpan(r.Every); {
	case err != nil:
		return p, fmt.Errorf("every: %w", err)
	case p.every != week && (p.every%time.Minute != 0 || day%p.every != 0):
		return p, fmt.Errorf("every must be whole minutes that divide a day, such as 15m or 1h, or else 1d or 1w; %s is not", timetext.FormatSpan(p.every))
	case p.steps(p.every) > maxSteps:
		return p, fmt.Errorf("horizon is %d steps of %s, and the most is %d; shorten it, or lengthen every", p.steps(p.every), timetext.FormatSpan(p.every), maxSteps)
	}
	return p, nil
}

// History is how far back the readings of a table are needed.
func (p Plan) History() time.Duration {
	span := max(8*week, 8*p.horizon)
	switch {
	case p.every >= day:
		return max(span, 52*week)
	case p.every > 0:
		return min(span, maxHistorySteps*p.every)
	}
	return span
}

func (p Plan) steps(step time.Duration) int { return int((p.horizon + step - 1) / step) }

// stepFor is the step for readings that lie so far apart: their own, or a longer one if the horizon would have too many.
func (p Plan) stepFor(spacing time.Duration) time.Duration {
	if p.every > 0 {
		return p.every
	}
	for _, minutes := range []time.Duration{1, 2, 3, 5, 10, 15, 20, 30, 60, 120, 180, 240, 360, 480, 720, 1440} {
		step := minutes * time.Minute
		isRound := minutes == 5 || minutes == 15 || step == time.Hour || step == day
		isOwn := 4*step <= 5*spacing || step == time.Minute
		if 10*step >= 9*spacing && (isOwn || isRound) && p.steps(step) <= comfortableSteps {
			return step
		}
	}
	return week
}
