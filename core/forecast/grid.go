package forecast

import (
	"time"

	"kwdb-mcp-server/core/timetext"
)

const (
	day  = timetext.Day
	week = 7 * day
)

// grid cuts time into steps. Step 0 begins at the anchor, and the steps before it count down from -1.
// Steps of over an hour follow the zone's clock, so a day can have 23 or 25 hours. Weeks begin on Monday.
type grid struct {
	step   time.Duration
	anchor time.Time
}

// gridAt is the grid whose step 0 holds a time, in that time's zone. The step divides a day, or is a week.
func gridAt(at time.Time, step time.Duration) grid {
	// Go's zero time is the start of a Monday.
	begins := timetext.OnTheClock(at).Truncate(step)
	if step > time.Hour {
		anchor, _ := timetext.WhenShown(begins, at.Location())
		return grid{step, anchor}
	}
	return grid{step, at.Add(begins.Sub(timetext.OnTheClock(at)))}
}

// edge is the time at which a step begins.
func (g grid) edge(step int) time.Time {
	if g.step > time.Hour {
		begins, _ := timetext.WhenShown(timetext.OnTheClock(g.anchor).Truncate(g.step).Add(time.Duration(step)*g.step), g.anchor.Location())
		return begins
	}
	return g.anchor.Add(time.Duration(step) * g.step)
}

// stepOf is the step that holds a time.
func (g grid) stepOf(t time.Time) int {
	step := int(t.Sub(g.anchor) / g.step)
	for g.edge(step).After(t) {
		step--
	}
	for !g.edge(step + 1).After(t) {
		step++
	}
	return step
}

// stretch is how much longer a step is than most, as when the clocks go back.
func (g grid) stretch(step int) float64 {
	return float64(g.edge(step+1).Sub(g.edge(step))) / float64(g.step)
}

// onClock is the number that a step would have if the steps were counted by the zone's clock.
func (g grid) onClock(step int) int {
	if g.step > time.Hour {
		return step
	}
	_, then := g.edge(step).Zone()
	_, atAnchor := g.anchor.Zone()
	return step + int((time.Duration(then-atAnchor)*time.Second).Round(g.step)/g.step)
}

func (g grid) cycles() cycles {
	if g.step == week {
		return cycles{day: 1}
	}
	return cycles{day: int(day / g.step), week: int(week / g.step)}
}
