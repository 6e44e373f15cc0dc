package anomaly

import (
	"slices"

	"kwdb-mcp-server/core/internal/detect"
	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/readings"
)

const (
	// A cohort is the devices that are held together, and are each other's peers. These bound its memory at about 20 MB.
	cohortDevices, cohortValues = 32, 300_000
	// heldBack devices are left for the next cohort, so that the last one is never too small to compare.
	heldBack = 4
)

// add takes a device, unless it returns readings.ErrFull.
func (s *search) add(one *readings.Series) error {
	held := len(s.findings)
	for _, l := range s.liveliness {
		held += len(l.dead)
	}
	if held > maxFindings {
		return readings.ErrFull
	}
	d := deviceOf(one)
	if len(d.millis) == 0 || d.millis[len(d.millis)-1] <= s.from {
		return nil
	}
	s.waiting, s.waitingValues = append(s.waiting, d), s.waitingValues+len(d.millis)*len(d.Columns)
	switch n := len(s.waiting); {
	case n == cohortDevices+heldBack, s.waitingValues > cohortValues && n >= 2*heldBack:
		s.judgeCohort(n - heldBack)
	case s.waitingValues > 2*cohortValues:
		s.judgeCohort(n)
	}
	return nil
}

// outcome is what came of judging one column of one device. Without a judgement, it has the reason.
type outcome struct {
	series    series
	judgement *detect.Judgement
	reason    string
}

// judgeCohort judges the first of the waiting devices.
func (s *search) judgeCohort(size int) {
	cohort, width := s.waiting[:size], len(s.columns)
	s.waiting = slices.Clone(s.waiting[size:])
	outcomes := make([]outcome, size*width)
	for column := range width { // one at a time, as what is learnt of a series is several times its size
		peers := make([]*detect.Judgement, size)
		lists.InParallel(size, func(n int) {
			outcomes[n*width+column] = s.judgeColumn(cohort[n], column)
			peers[n] = outcomes[n*width+column].judgement
		})
		detect.CompareWithPeers(peers)
	}
	places := make([]int, size)
	for n, d := range cohort {
		places[n] = len(s.judged)
		if slices.ContainsFunc(outcomes[n*width:][:width], func(o outcome) bool { return o.judgement != nil }) {
			s.judged = append(s.judged, d.Name)
		}
	}
	var shared []finding
	for n, d := range cohort {
		s.waitingValues -= len(d.millis) * width
		for _, f := range s.record(d, places[n], outcomes[n*width:][:width], places) {
			if f.place = places[n]; f.isShared() {
				shared = append(shared, f)
			} else {
				s.findings = append(s.findings, f)
			}
		}
	}
	s.findings = append(s.findings, mergeShared(shared)...)
}

func (s *search) judgeColumn(d *device, column int) (o outcome) {
	o.series = d.series(column)
	switch times := o.series.Times; {
	case readings.MixesDevices(d.Times):
		o.reason = "many of its rows share their time; give device_columns that tell the devices apart"
	case len(times) == 0 || times[len(times)-1] <= s.from:
		o.reason = "it has no value in the window"
	default:
		judgement, err := detect.Judge(o.series.Series, s.options)
		if err != nil {
			o.reason = err.Error()
			break
		}
		judgement.Judged, judgement.Expected, judgement.Margin = nil, nil, nil // only a chart needs them
		o.judgement = &judgement
	}
	return o
}

// record counts a device and its series in the report, and gives its faults.
func (s *search) record(d *device, place int, outcomes []outcome, places []int) (found []finding) {
	s.report.DeviceCount++
	s.report.RowCount += len(d.millis)
	for column, o := range outcomes {
		if s.isSparse && len(o.series.Times) == 0 {
			continue
		}
		name := s.columns[column]
		if row, isNull := o.series.nullFrom(len(d.millis)); isNull {
			s.report.NullSeriesCount++
			s.report.NullSeries = lists.First(append(s.report.NullSeries, NullSeries{d.Name, name, s.format(d.timeOf(row))}), maxListedSkips)
		}
		if o.judgement == nil {
			s.report.NotJudgedCount++
			s.report.NotJudged = lists.First(append(s.report.NotJudged, readings.Omission{Device: d.Name, Column: name, Reason: o.reason}), maxListedSkips)
			continue
		}
		s.report.SeriesCount++
		s.liveliness[column].add(d, column, place, o)
		s.counters[name] = s.counters[name] || o.judgement.IsCounter
		found = append(found, s.findingsOf(d, column, o.series, o.judgement, places)...)
	}
	return mergeColumns(found)
}
