// Package anomaly finds the devices that behave oddly. It reads the arguments, writes the SQL, has each
// series judged, makes one entry of each fault, and writes the report.
package anomaly

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"kwdb-mcp-server/core/internal/detect"
)

const (
	defaultLimit, maxLimit = 20, 100
	maxColumns             = 50
	// maxFindings bounds memory at about 30 MB.
	maxFindings = 100_000
	// fleetSize is the number of devices from which a burst that is merely a record is not listed.
	fleetSize = 5
)

// Request is the arguments as typed.
type Request struct {
	Since, Until, Where, TimeColumn string
	// DeviceColumns is nil if it was left out, and empty for rows that are one series.
	Columns, DeviceColumns []string
	// Sensitivity is "low", "normal", "high" or "".
	Sensitivity string
	Limit       int
	Chart       bool
}

var strictnessOf = map[string]float64{"": 1, "low": 1.5, "normal": 1, "high": 0.75}

func (r Request) check() error {
	if _, known := strictnessOf[r.Sensitivity]; !known {
		return errors.New("sensitivity must be low, normal or high")
	}
	if r.Limit < 0 {
		return errors.New("limit must be 1 or more")
	}
	return nil
}

var errTooManyColumns = fmt.Errorf("there are over %d numeric columns; name those to judge in columns", maxColumns)

// search judges devices one by one, and keeps only what it finds.
type search struct {
	request Request
	columns []string
	options detect.Options
	// zoned is false for times that have no zone, which are then held as UTC.
	zoned bool
	// from is the window's start in Unix milliseconds. Earlier readings only teach what is normal.
	from int64

	report   Report
	findings []finding
	// judgedDevices have at least one series that could be judged.
	judgedDevices int
	counters      map[string]bool
	err           error
}

func newSearch(r Request, columns []string, zone *time.Location, zoned bool, devices int) *search {
	if !zoned {
		zone = time.UTC
	}
	options := detect.Options{Zone: zone, Strictness: strictnessOf[r.Sensitivity], AmongMany: devices >= fleetSize && r.Sensitivity != "high"}
	return &search{request: r, columns: columns, options: options, zoned: zoned, from: math.MinInt64, counters: map[string]bool{}}
}

// finding is one fault of one device, or of the fleet.
type finding struct {
	device json.RawMessage
	key    [][]byte
	kind   detect.Kind
	// column is where it shows best, and others are where else it does.
	column         int
	others         []int
	start, end, at time.Time
	// step is the time between the device's readings.
	step                   time.Duration
	value, expected, score float64
	isCounter              bool
	// isOngoing says that it goes on to the last reading.
	isOngoing bool
	// devices is how many share it, if it is the fleet's.
	devices int
}

func (f finding) isBrief() bool {
	return f.kind == detect.Spike || f.kind == detect.Dip || f.kind == detect.CounterReset
}

func (s *search) judge(d *device) {
	if len(d.times) == 0 || d.times[len(d.times)-1] <= s.from { // silent devices are for find-gaps
		return
	}
	s.report.DeviceCount++
	s.report.RowCount += len(d.times)
	var found []finding
	mixed, judgedBefore := d.mixesDevices(), s.report.SeriesCount
	for index, v := range d.judgeColumns(s.options) {
		name, times := s.columns[index], v.series.Times
		switch {
		case mixed:
			s.report.addNotJudged(d.name, name, "many of its rows share their time; give device_columns that tell the devices apart")
		case len(times) == 0 || times[len(times)-1] <= s.from:
			s.report.addNotJudged(d.name, name, "it has no value in the window")
		case v.err != nil:
			s.report.addNotJudged(d.name, name, v.err.Error())
		default:
			s.report.SeriesCount++
			s.counters[name] = s.counters[name] || v.judgement.IsCounter
			found = append(found, s.findingsOf(d, index, v.series, v.judgement)...)
		}
	}
	if s.report.SeriesCount > judgedBefore {
		s.judgedDevices++
	}
	s.findings = append(s.findings, mergeColumns(found)...)
	if len(s.findings) > maxFindings {
		s.err = fmt.Errorf("there are over %d anomalies; narrow the window, where or columns", maxFindings)
	}
}

func (s *search) findingsOf(d *device, column int, series series, judgement detect.Judgement) (found []finding) {
	timeOf := func(point int) time.Time { return d.timeOf(series.row(point)) }
	for _, e := range judgement.Events {
		// A level that was reached before the window is the normal one by now. A fault that goes on is not.
		isLasting := e.Kind == detect.Stuck || e.Kind == detect.Drift || e.Kind == detect.Pattern
		if series.Times[e.At] <= s.from && (!isLasting || series.Times[e.End] <= s.from) {
			continue
		}
		found = append(found, finding{
			device: d.name, key: d.key, kind: e.Kind, column: column, start: timeOf(e.Start), end: timeOf(e.End), at: timeOf(e.At),
			step: judgement.Step, value: e.Value, expected: e.Expected, score: e.Score, isCounter: judgement.IsCounter,
			isOngoing: e.End == len(series.Times)-1,
		})
	}
	return found
}

// worst merges what the fleet shares, counts everything, and gives the findings to list.
func (s *search) worst() []finding {
	anomalous := map[string]bool{}
	findings := mergeFleet(s.findings, s.judgedDevices)
	s.report.AnomalyCount, s.report.Kinds = len(findings), map[detect.Kind]int{}
	for _, f := range findings {
		s.report.Kinds[f.kind]++
		if f.devices == 0 {
			anomalous[string(f.device)] = true
		}
	}
	s.report.AnomalousDevices = len(anomalous)
	slices.SortStableFunc(findings, func(a, b finding) int { return cmp.Or(cmp.Compare(b.score, a.score), a.at.Compare(b.at)) })
	return findings[:min(len(findings), cmp.Or(s.request.Limit, defaultLimit), maxLimit)]
}
