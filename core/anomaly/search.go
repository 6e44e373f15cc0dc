// Package anomaly finds the devices that behave oddly. It reads the arguments, has each series judged
// against its past and its peers, makes one entry of each fault, and writes the report.
package anomaly

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"time"

	"kwdb-mcp-server/core/internal/detect"
	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/readings"
	"kwdb-mcp-server/core/scope"
)

const (
	defaultLimit, maxLimit = 20, 100
	// maxFindings bounds memory at about 30 MB.
	maxFindings = 100_000
	// fleetSize is the number of devices from which a burst that is merely a record is not listed.
	fleetSize = 5
)

// Request is the arguments as typed.
type Request struct {
	scope.Request
	Columns []string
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

// Use is what a search does with numeric columns.
var Use = scope.Use{Argument: "columns", Verb: "judge", MaxColumns: 50}

// search judges devices a cohort at a time, and keeps only what it finds.
type search struct {
	request Request
	columns []string
	options detect.Options
	// zoned is false for times that have no zone, which are then written without one.
	zoned bool
	// from is the window's start in Unix milliseconds. Earlier readings only teach what is normal.
	from int64
	// isSparse says that each device is meant to write only some of the columns.
	isSparse bool

	report   Report
	findings []finding
	// judged names the devices that have at least one series that could be judged.
	judged   []json.RawMessage
	counters map[string]bool
	// liveliness has one for each column.
	liveliness []liveliness
	// waiting are the devices that are not yet judged, and waitingValues counts their values.
	waiting       []*device
	waitingValues int
}

func newSearch(r Request, columns []string, zone *time.Location, zoned bool, devices int) *search {
	options := detect.Options{Zone: zone, Strictness: strictnessOf[r.Sensitivity], AmongMany: devices >= fleetSize && r.Sensitivity != "high"}
	return &search{request: r, columns: columns, options: options, zoned: zoned, from: math.MinInt64, counters: map[string]bool{}, liveliness: make([]liveliness, len(columns))}
}

// finding is one fault of one device, or of the fleet.
type finding struct {
	device *readings.Device
	// place is that of the device in search.judged.
	place int
	kind  detect.Kind
	// column is where it shows best, and others are where else it does.
	column         int
	others         []int
	start, end, at time.Time
	// step is the time between the device's readings.
	step                   time.Duration
	value, expected, score float64
	isCounter, isQuiet     bool
	// isOngoing says that it goes on to the last reading.
	isOngoing bool
	// occurrences is set for impossible values that came more than once, from start to end.
	occurrences  int
	isImpossible bool
	// sharers is set if it is the fleet's. It has the places in search.judged of the devices that share it.
	sharers []int
}

func (f finding) isShared() bool { return f.sharers != nil }

// isFall reports a counter's fall, whose values are readings and not increases.
func (f finding) isFall() bool { return f.kind == detect.CounterReset || f.kind == detect.Dropout }

func (f finding) isBrief() bool {
	return f.kind == detect.Spike || f.kind == detect.Dip || f.isFall()
}

func (s *search) findingsOf(d *device, column int, series series, judgement *detect.Judgement, places []int) (found []finding) {
	timeOf := func(point int) time.Time { return d.timeOf(series.row(point)) }
	for _, e := range judgement.Events {
		// A level that was reached before the window is the normal one by now. A fault that goes on is not.
		isLasting := e.Kind == detect.Stuck || e.Kind == detect.Drift || e.Kind == detect.Pattern || e.Kind == detect.Dropout || e.Impossible
		if series.Times[e.At] <= s.from && (!isLasting || series.Times[e.End] <= s.from) {
			continue
		}
		found = append(found, finding{
			device: d.Device, kind: e.Kind, column: column, start: timeOf(e.Start), end: timeOf(e.End), at: timeOf(e.At),
			step: judgement.Step, value: e.Value, expected: e.Expected, score: e.Score, isCounter: judgement.IsCounter && !e.Impossible,
			isOngoing: e.End == len(series.Times)-1, isImpossible: e.Impossible, isQuiet: e.IsQuiet, sharers: lists.Pick(places, e.SharedBy),
		})
	}
	return mergeImpossible(found)
}

// worst merges what the fleet shares, counts everything, and gives the findings to list.
func (s *search) worst() []finding {
	s.judgeCohort(len(s.waiting))
	anomalous := map[*readings.Device]bool{}
	findings := s.withDead(s.mergeFleet())
	s.report.AnomalyCount, s.report.Kinds = len(findings), map[detect.Kind]int{}
	for _, f := range findings {
		s.report.Kinds[f.kind]++
		if !f.isShared() {
			anomalous[f.device] = true
		}
	}
	s.report.AnomalousDevices = len(anomalous)
	slices.SortStableFunc(findings, func(a, b finding) int { return cmp.Or(cmp.Compare(b.score, a.score), a.at.Compare(b.at)) })
	return findings[:min(len(findings), cmp.Or(s.request.Limit, defaultLimit), maxLimit)]
}
