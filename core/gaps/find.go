package gaps

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/metrics"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
)

// mostListed is the length of each list in a report, where the budget allows it.
const mostListed = 100

// maxDeviceBytes bounds each value that names a device. It is over the longest primary tag, so no two
// devices of a time-series table come to look alike.
const maxDeviceBytes = 1000

// Reader runs a query and streams its result into rows.
type Reader func(sql string, rows *Rows) error

// Rows collects a result whose first columns are a device.
type Rows struct {
	devices []string
	columns []result.Column
	rows    []row
	// Reading stops once the devices' names alone are over maxBytes.
	bytes, maxBytes int
}

type row struct {
	device json.RawMessage
	values []string
}

// Begin starts a result, in place of any earlier one.
func (r *Rows) Begin(columns []result.Column) { r.columns, r.rows, r.bytes = columns, nil, 0 }

// Add takes a row, and says whether more are wanted.
func (r *Rows) Add(wire [][]byte) bool {
	n := len(r.devices)
	added := row{device: r.device(wire)}
	for i := n; i < len(wire); i++ {
		added.values = append(added.values, string(result.AppendText(nil, r.columns[i], wire[i])))
	}
	r.rows = append(r.rows, added)
	r.bytes += len(added.device)
	return r.maxBytes == 0 || r.bytes <= r.maxBytes
}

func (r *Rows) device(wire [][]byte) json.RawMessage {
	object := []byte{'{'}
	for i, name := range r.devices {
		if i > 0 {
			object = append(object, ',')
		}
		object = result.AppendCutValue(append(result.AppendString(object, name), ':'), r.columns[i], wire[i], maxDeviceBytes)
	}
	return append(object, '}')
}

// Find has the database scan the table, and reports the worst findings that fit the budget.
func (p *Plan) Find(read Reader, budget result.Budget) (*Report, error) {
	s := scan{Plan: p, limit: min(cmp.Or(budget.Rows, mostListed), mostListed)}
	report, err := s.openWindow(read)
	if err != nil {
		return nil, err
	}
	rows := Rows{devices: p.devices, maxBytes: budget.Bytes}
	if err := read(s.latestSQL(), &rows); err != nil {
		return nil, err
	}
	if err := s.addStopped(report, rows.rows); err != nil {
		return nil, err
	}
	if p.table.Type == schema.TimeSeries {
		if report.Gaps, err = s.gapsAcrossStart(read, report.DeviceCount); err != nil {
			return nil, err
		}
		report.GapCount = len(report.Gaps)
	}
	if err := s.readGaps(read, &rows); err != nil {
		return nil, err
	}
	if err := s.addGaps(report, rows.rows); err != nil {
		return nil, err
	}
	slices.SortStableFunc(report.Gaps, func(a, b Gap) int { return cmp.Compare(b.Seconds, a.Seconds) })
	report.Gaps = report.Gaps[:min(len(report.Gaps), s.limit)]
	s.explain(report)
	return report, report.fit(budget)
}

func (s scan) readGaps(read Reader, rows *Rows) error {
	if s.table.Type == schema.TimeSeries {
		// KWDB refuses SESSION_WINDOW after a condition that its time-series engine cannot evaluate, and
		// version 2.2 refuses a width in milliseconds.
		err := read(s.sessionGapsSQL(), rows)
		if refused := err != nil && (strings.Contains(err.Error(), "group window") || strings.Contains(err.Error(), "session_window")); !refused {
			return err
		}
	}
	return read(s.gapsSQL(), rows)
}

// openWindow fixes the window by the database's clock and zone, and starts the report.
func (s *scan) openWindow(read Reader) (*Report, error) {
	var window Rows
	err := read(s.windowSQL(), &window)
	if err != nil {
		return nil, err
	}
	if len(window.rows) != 1 {
		return nil, errors.New("the database did not give the time")
	}
	values := window.rows[0].values
	if s.from, s.to, err = parseEnds(values); err != nil {
		return nil, err
	}
	future := values[2] == "true"
	if !s.from.Before(s.to.Time) {
		if future || s.until == (moment{}) {
			return nil, fmt.Errorf("since (%s) must be in the past, and now is %s", s.from.text, s.to.text)
		}
		return nil, fmt.Errorf("since (%s) must be before until (%s); a date alone is the start of that day", s.from.text, s.to.text)
	}
	report := &Report{
		Table: s.table.SQLName(), TimeColumn: s.time.Name, DeviceColumns: s.devices,
		Interval: metrics.FormatSpan(s.interval), Tolerance: metrics.FormatSpan(s.tolerance()),
		Since: s.from.text, Until: s.to.text, Zone: values[3], Stopped: []Stopped{}, Gaps: []Gap{},
	}
	if future {
		report.note("until is in the future, so the window ends now.")
		s.until = moment{}
	}
	return report, nil
}

func parseEnds(values []string) (start, end instant, err error) {
	if start, err = parseInstant(values[0]); err == nil {
		end, err = parseInstant(values[1])
	}
	return start, end, err
}

func (s scan) addStopped(report *Report, rows []row) (err error) {
	if len(rows) == 0 {
		return nil
	}
	if report.StoppedCount, err = strconv.Atoi(rows[0].values[1]); err != nil {
		return err
	}
	if report.DeviceCount, err = strconv.Atoi(rows[0].values[2]); err != nil {
		return err
	}
	for _, r := range rows[:min(len(rows), report.StoppedCount)] {
		last, err := parseInstant(r.values[0])
		if err != nil {
			return err
		}
		silence := s.to.Sub(last.Time)
		report.Stopped = append(report.Stopped, Stopped{r.device, last.text, metrics.FormatSpan(silence), silence.Seconds(), int64(silence / s.interval)})
	}
	return nil
}

func (s scan) addGaps(report *Report, rows []row) error {
	if len(rows) == 0 {
		return nil
	}
	count, err := strconv.Atoi(rows[0].values[2])
	if err != nil {
		return err
	}
	report.GapCount += count
	for _, r := range rows {
		start, end, err := parseEnds(r.values)
		if err != nil {
			return err
		}
		report.Gaps = append(report.Gaps, s.gap(r.device, start, end))
	}
	return nil
}

func (s scan) gap(device json.RawMessage, start, end instant) Gap {
	length := end.Sub(start.Time)
	missed := int64(length.Round(s.interval)/s.interval) - 1
	return Gap{device, start.text, end.text, metrics.FormatSpan(length), length.Seconds(), missed}
}
