package anomaly

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/detect"
	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/plot"
	"kwdb-mcp-server/core/readings"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/scope"
	"kwdb-mcp-server/core/timetext"
)

// ResultType is the type of a report's envelope.
const ResultType = "anomaly_report"

const (
	maxListedSkips, maxListedSharers = 10, 5
	maxNameBytes                     = 200
	// The significant digits of an expected value, of a counter's increase, and of a number in a summary.
	expectedDigits, increaseDigits, sentenceDigits = 5, 8, 4
)

// Report is what a search found. The counts are whole even where the lists are cut.
type Report struct {
	Table         string   `json:"table,omitempty"`
	TimeColumn    string   `json:"time_column"`
	DeviceColumns []string `json:"device_columns"`
	Columns       []string `json:"columns"`
	// Counters are the columns that were judged by their increase, on some device.
	Counters []string `json:"counters,omitempty"`
	Since    string   `json:"since,omitempty"`
	Until    string   `json:"until,omitempty"`
	Zone     string   `json:"time_zone,omitempty"`

	RowCount         int                 `json:"row_count"`
	DeviceCount      int                 `json:"device_count"`
	SeriesCount      int                 `json:"series_count"`
	AnomalyCount     int                 `json:"anomaly_count"`
	AnomalousDevices int                 `json:"anomalous_device_count"`
	Kinds            map[detect.Kind]int `json:"kind_counts"`
	Anomalies        []Anomaly           `json:"anomalies"`
	NotJudgedCount   int                 `json:"not_judged_count"`
	NotJudged        []readings.Omission `json:"not_judged,omitempty"`
	// NullSeries have had only NULL since some time, while their rows kept coming.
	NullSeriesCount int          `json:"null_series_count,omitempty"`
	NullSeries      []NullSeries `json:"null_series,omitempty"`
	readings.Progress
	Truncated bool   `json:"truncated"`
	Notice    string `json:"notice,omitempty"`

	// Chart is set if one was asked for and there is an anomaly to draw.
	Chart *plot.Chart `json:"-"`
}

// Anomaly is one fault. That of the fleet has no Device, and the values of a typical one of its Devices.
type Anomaly struct {
	Device  json.RawMessage `json:"device"`
	Fleet   bool            `json:"fleet,omitempty"`
	Devices int             `json:"device_count,omitempty"`
	// FirstDevices names some of them, if they are no more than three quarters of the fleet.
	FirstDevices []json.RawMessage `json:"first_devices,omitempty"`
	Column       string            `json:"column"`
	AlsoIn       []string          `json:"also_in,omitempty"`
	Kind         detect.Kind       `json:"kind"`
	Start        string            `json:"start"`
	End          string            `json:"end"`
	At           string            `json:"at"`
	// Occurrences counts the times that an impossible value came, if it was more than once.
	Occurrences int     `json:"occurrences,omitempty"`
	Value       float64 `json:"value"`
	Expected    float64 `json:"expected"`
	Score       float64 `json:"score"`
	Summary     string  `json:"summary"`
}

// NullSeries is a column of a device that has stopped giving values.
type NullSeries struct {
	Device json.RawMessage `json:"device"`
	Column string          `json:"column"`
	Since  string          `json:"since"`
}

// Note adds a sentence to the notice.
func (r *Report) Note(sentence string) { r.Notice = strings.TrimSpace(r.Notice + " " + sentence) }

func (s *search) finish(listed []finding) *Report {
	r := &s.report
	r.Columns, r.Anomalies = s.columns, lists.Map(listed, s.anomalyOf)
	if s.zoned {
		r.Zone = s.options.Zone.String()
	}
	r.Counters = lists.Filter(s.columns, func(name string) bool { return s.counters[name] })
	r.Truncated = len(listed) < r.AnomalyCount
	if r.Truncated {
		r.Note(fmt.Sprintf("Only the worst %d are listed; limit goes up to %d, and where or columns narrows the search.", len(listed), maxLimit))
	}
	if r.NullSeriesCount > 0 {
		r.Note(fmt.Sprintf("Rows keep coming with only NULL in %d series; see null_series.", r.NullSeriesCount))
	}
	if r.NotJudgedCount > 0 {
		r.Note(fmt.Sprintf("%d of %d series could not be judged, so they are not known to be sound.", r.NotJudgedCount, r.NotJudgedCount+r.SeriesCount))
	}
	return r
}

func (s *search) format(t time.Time) string { return scope.Format(t, s.options.Zone, s.zoned) }

func (s *search) anomalyOf(f finding) Anomaly {
	a := Anomaly{
		Device: f.device.Name, Column: s.columns[f.column], Kind: f.kind, Start: s.format(f.start), End: s.format(f.end), At: s.format(f.at),
		Value: f.value, Expected: result.RoundToDigits(f.expected, expectedDigits), Score: result.RoundToDecimals(f.score, 1), Occurrences: f.occurrences,
	}
	if f.isFall() {
		a.Expected = f.expected // a reading
	} else if f.isCounter {
		a.Value = result.RoundToDigits(f.value, increaseDigits) // a difference, whose last digits are the subtraction's
	}
	a.AlsoIn = lists.Pick(s.columns, f.others)
	a.Summary = s.sentence(f)
	if f.isShared() {
		a.Device, a.Fleet, a.Devices = nil, true, len(f.sharers)
		if 4*a.Devices <= 3*len(s.judged) {
			a.FirstDevices = lists.Pick(s.judged, lists.First(f.sharers, maxListedSharers))
		}
		a.Summary = fmt.Sprintf("Shared by %d of the fleet's %d devices. On a typical one, %s", a.Devices, len(s.judged), a.Summary)
	}
	return a
}

func shortNumber(v float64) string {
	if size := math.Abs(v); size >= 1e15 || size < 1e-6 && size > 0 {
		return strconv.FormatFloat(v, 'g', sentenceDigits, 64)
	}
	return strconv.FormatFloat(result.RoundToDigits(v, sentenceDigits), 'f', -1, 64)
}

func (s *search) sentence(f finding) string {
	subject := result.Cut(s.columns[f.column], maxNameBytes)
	if f.kind == detect.CounterReset && f.isOngoing {
		return fmt.Sprintf("%s fell from %s to %s and has not moved since, so it was reset or has dropped out.", subject, shortNumber(f.expected), shortNumber(f.value))
	}
	if f.kind == detect.CounterReset {
		return fmt.Sprintf("%s fell from %s to %s and counts on from there, so a total across that moment is too low.", subject, shortNumber(f.expected), shortNumber(f.value))
	}
	if f.occurrences > 0 {
		return fmt.Sprintf("%s had an impossible value %d times, such as %s where about %s is usual.", subject, f.occurrences, shortNumber(f.value), shortNumber(f.expected))
	}
	if f.isCounter && !f.isFall() {
		subject = "the increase of " + subject + " in " + timetext.FormatSpan(f.step)
	}
	length := " for " + timetext.FormatSpan(f.end.Sub(f.start)+f.step)
	if f.isOngoing && !f.isBrief() {
		length += ", up to its last reading"
	}
	seen := fmt.Sprintf("%s where about %s is usual.", shortNumber(f.value), shortNumber(f.expected))
	direction := "up"
	if f.value < f.expected {
		direction = "down"
	}
	switch f.kind {
	case detect.Spike:
		return subject + " jumped" + length + ", to " + seen
	case detect.Dip:
		return subject + " dropped" + length + ", to " + seen
	case detect.Dropout:
		return fmt.Sprintf("%s read %s%s, and then went on from %s, where it was. That is no reset.", subject, shortNumber(f.value), length, shortNumber(f.expected))
	case detect.Dead:
		return fmt.Sprintf("%s has read %s throughout, while on other devices it varies around %s.", subject, shortNumber(f.value), shortNumber(f.expected))
	case detect.Stuck:
		return subject + " stood still" + length + ", at " + seen
	case detect.LevelShift:
		return subject + " moved " + direction + " and stayed there" + length + ": " + seen
	case detect.Drift:
		return subject + " crept " + direction + length + ", to " + seen
	}
	if f.isQuiet {
		return subject + " kept to its usual values" + length + ", but with unusual noise."
	}
	return subject + " left its usual daily shape or noise" + length + "; at worst it was " + seen
}
