package dispatch

import (
	"errors"
	"math"
	"slices"
	"time"

	"kwdb-mcp-server/core/readings"
	"kwdb-mcp-server/core/summary"
)

// SummarizeSeries asks for summarize-series' rows for one device.
type SummarizeSeries struct {
	Measure summary.Measure `json:"measure"`
	Every   string          `json:"every,omitempty"`
	// Since also gives, by its offset, the zone in which periods begin.
	Since time.Time   `json:"since"`
	Until time.Time   `json:"until"`
	Times []time.Time `json:"times"`
	// There is a value for each time, or for time_in_state a state. A nil is NULL.
	Values []*float64 `json:"values,omitempty"`
	States []*string  `json:"states,omitempty"`
}

// Summary is the answer to SummarizeSeries.
type Summary struct {
	Rows []summary.Row `json:"rows"`
	summary.Events
}

func (s *SummarizeSeries) run() ([]byte, error) {
	column := s.column()
	if len(column.Values) != len(s.Times) || !slices.IsSortedFunc(s.Times, time.Time.Compare) {
		return nil, errors.New("times must be in order, each with one of values, or for time_in_state one of states")
	}
	if slices.ContainsFunc(append([]time.Time{s.Since, s.Until}, s.Times...), func(at time.Time) bool { return at.Year() < 1902 || at.Year() > 2190 }) {
		return nil, errors.New("since, until and times must be from 1902 to 2190")
	}
	_, offset := s.Since.Zone()
	plan, err := summary.NewPlan(s.Measure, s.Every, s.Since.In(time.FixedZone("", offset)), s.Until)
	if err != nil {
		return nil, err
	}
	series := &readings.Series{Columns: []readings.Column{column}}
	for _, at := range s.Times {
		series.Times = append(series.Times, at.UnixNano())
	}
	device := plan.NewDevice()
	device.Add(series)
	return encoded(Summary{slices.Collect(device.Rows()), device.Events}, nil)
}

func (s *SummarizeSeries) column() (column readings.Column) {
	if s.Measure == summary.TimeInState {
		for _, state := range s.States {
			value := math.NaN()
			if state != nil {
				value, column.Labels = float64(len(column.Labels)), append(column.Labels, *state)
			}
			column.Values = append(column.Values, value)
		}
		return column
	}
	for _, given := range s.Values {
		value := math.NaN()
		if given != nil {
			value = *given
		}
		column.Values = append(column.Values, value)
	}
	return column
}
