package gaps

import (
	"cmp"
	"encoding/json"
	"math"
	"strings"

	"kwdb-mcp-server/core/result"
)

// ResultType is the type of a report's envelope.
const ResultType = "gap_report"

// Report is what a scan found. The counts are whole even where the lists are cut.
type Report struct {
	Table         string    `json:"table"`
	TimeColumn    string    `json:"time_column"`
	DeviceColumns []string  `json:"device_columns"`
	Interval      string    `json:"interval"`
	Tolerance     string    `json:"gap_over"`
	Since         string    `json:"since"`
	Until         string    `json:"until"`
	Zone          string    `json:"time_zone"`
	DeviceCount   int       `json:"device_count"`
	StoppedCount  int       `json:"stopped_count"`
	GapCount      int       `json:"gap_count"`
	Stopped       []Stopped `json:"stopped"`
	Gaps          []Gap     `json:"gaps"`
	Truncated     bool      `json:"truncated"`
	Notice        string    `json:"notice,omitempty"`
}

// Stopped is a device that is overdue at the window's end.
type Stopped struct {
	Device      json.RawMessage `json:"device"`
	LastReading string          `json:"last_reading"`
	SilentFor   string          `json:"silent_for"`
	Seconds     float64         `json:"seconds"`
	Missed      int64           `json:"missed_readings"`
}

// Gap is a silence between two readings, which are its start and its end.
type Gap struct {
	Device   json.RawMessage `json:"device"`
	Start    string          `json:"start"`
	End      string          `json:"end"`
	Duration string          `json:"duration"`
	Seconds  float64         `json:"seconds"`
	Missed   int64           `json:"missed_readings"`
}

func (r *Report) note(sentence string) { r.Notice = strings.TrimSpace(r.Notice + " " + sentence) }

// addNotices adds what a reader could otherwise get wrong.
func (s scan) addNotices(r *Report) {
	s.Explain(r.note, defaultSpan(s.interval))
	if len(s.Devices) == 0 {
		r.note("All rows count as one device.")
	}
	switch {
	case r.DeviceCount == 0:
		r.note("Nothing was checked: no reading matches up to the window's end. Look at where and until.")
	case r.StoppedCount > 0 && !s.EndsNow:
		r.note("Stopped means silent at until; a device may have reported since.")
	case r.StoppedCount == r.DeviceCount:
		r.note("Every device has stopped. If the data is historical, set until to its end.")
	}
}

// fit cuts the lists to the budget. They take turns, so that neither crowds the other out.
func (r *Report) fit(budget result.Budget) error {
	giveUpOne := func(int) bool {
		switch stopped, gaps := len(r.Stopped), len(r.Gaps); {
		case stopped > gaps:
			r.Stopped = r.Stopped[:stopped-1]
		case gaps > 0:
			r.Gaps = r.Gaps[:gaps-1]
		default:
			return false
		}
		return true
	}
	for budget.Rows > 0 && len(r.Stopped)+len(r.Gaps) > budget.Rows {
		giveUpOne(0)
	}
	_, err := result.Shrink(cmp.Or(budget.Bytes, math.MaxInt), r.envelope, giveUpOne)
	return err
}

func (r *Report) envelope() ([]byte, error) {
	if !r.Truncated && (len(r.Stopped) < r.StoppedCount || len(r.Gaps) < r.GapCount) {
		r.Truncated = true
		r.note("Only the worst are listed; narrow since, until or where for the rest, and check that interval is right.")
	}
	return result.Envelope(ResultType, r)
}
