// Package summary says how much was used in each calendar period: the increase of a counter, the integral of
// a rate, or the time in each state.
package summary

import (
	"errors"
	"fmt"
	"time"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/sqltype"
	"kwdb-mcp-server/core/timetext"
)

// Measure is what is summed.
type Measure string

// The measures.
const (
	Increase    Measure = "increase"
	Integral    Measure = "integral"
	TimeInState Measure = "time_in_state"
)

// DefaultSpan is the window's length if since is left out.
const DefaultSpan = 30 * timetext.Day

// Check says why a column cannot be measured so.
func (m Measure) Check(column schema.Column) error {
	family, name := column.Family(), sqltext.QuoteName(column.Name)
	holdsStates := family == sqltype.Boolean || family == sqltype.Integer || family == sqltype.Text || family == sqltype.Other // such as an enum
	switch {
	case m == TimeInState && !holdsStates:
		return fmt.Errorf("time_in_state takes a boolean, integer or text column, and %s is %s", name, column.Type)
	case m != TimeInState && !family.IsNumber():
		return fmt.Errorf("%s takes a numeric column, and %s is %s; time_in_state takes booleans and text", m, name, column.Type)
	}
	return nil
}

// Plan is a measure over the periods of a window, which is half open.
type Plan struct {
	measure    Measure
	zone       *time.Location
	start, end int64
	// bounds are the start of each period and the end of the last. The first and the last can lie outside the window.
	bounds []int64
}

// NewPlan cuts the window by the calendar of start's zone.
func NewPlan(measure Measure, every string, start, end time.Time) (*Plan, error) {
	if measure != Increase && measure != Integral && measure != TimeInState {
		return nil, errors.New("measure must be increase, integral or time_in_state")
	}
	if !start.Before(end) {
		return nil, errors.New("since must be before until")
	}
	bounds, err := periodBounds(every, start, end)
	return &Plan{measure, start.Location(), start.UnixNano(), end.UnixNano(), bounds}, err
}

// Margin is how far beyond each end of the window readings should be given. They tell a dropout there from a reset.
func (p *Plan) Margin() time.Duration {
	window := time.Duration(p.end - p.start)
	return min(max(window/8, 3*time.Hour), window, timetext.Day)
}

func (p *Plan) cutsAPeriod() bool { return p.bounds[0] < p.start || p.bounds[len(p.bounds)-1] > p.end }

func (p *Plan) timeOf(at int64) time.Time { return time.Unix(0, at).In(p.zone) }
