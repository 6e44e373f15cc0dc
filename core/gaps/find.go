package gaps

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/scope"
	"kwdb-mcp-server/core/timetext"
)

// maxListed is the length of each list in a report, where the budget allows it.
const maxListed = 100

// Reader runs a query and streams its result into a sink.
type Reader func(sql string, sink result.Sink) error

// deviceRows collects a result whose first columns are a device.
type deviceRows struct {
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
func (r *deviceRows) Begin(columns []result.Column) { r.columns, r.rows, r.bytes = columns, nil, 0 }

// Add takes a row, and says whether more are wanted.
func (r *deviceRows) Add(wire [][]byte) bool {
	n := len(r.devices)
	added := row{device: scope.Device(r.devices, r.columns, wire)}
	for i := n; i < len(wire); i++ {
		added.values = append(added.values, string(result.AppendText(nil, r.columns[i], wire[i])))
	}
	r.rows = append(r.rows, added)
	r.bytes += len(added.device)
	return r.maxBytes == 0 || r.bytes <= r.maxBytes
}

// Find has the database scan the table, and reports the worst findings that fit the budget. zone is the connection's.
func Find(table *schema.Table, interval string, r scope.Request, zone *time.Location, read Reader, budget result.Budget) (_ *Report, err error) {
	s := scan{limit: min(cmp.Or(budget.Rows, maxListed), maxListed)}
	if s.interval, err = parseInterval(interval); err != nil {
		return nil, fmt.Errorf("interval: %w", err)
	}
	if s.Scope, err = scope.New(table, r); err != nil {
		return nil, err
	}
	if s.Window, err = s.OpenWindow(defaultSpan(s.interval), read); err != nil {
		return nil, err
	}
	s.clocks = clocksOf(s.Time, zone)
	report := &Report{
		Table: s.Table.SQLName(), TimeColumn: s.Time.Name, DeviceColumns: s.Devices,
		Interval: timetext.FormatSpan(s.interval), Tolerance: timetext.FormatSpan(s.tolerance()),
		Since: s.From.Text, Until: s.To.Text, Zone: s.Zone, Stopped: []Stopped{}, Gaps: []Gap{},
	}
	rows := deviceRows{devices: s.Devices, maxBytes: budget.Bytes}
	if err := read(s.latestSQL(), &rows); err != nil {
		return nil, err
	}
	if err := s.addStopped(report, rows.rows); err != nil {
		return nil, err
	}
	if s.Table.Type == schema.TimeSeries {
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
	s.addNotices(report)
	return report, report.fit(budget)
}

func (s scan) readGaps(read Reader, rows *deviceRows) error {
	if s.Table.Type == schema.TimeSeries {
		if err := read(s.sessionGapsSQL(), rows); !refusesSessionWindow(err) {
			return err
		}
	}
	return read(s.gapsSQL(), rows)
}

// refusesSessionWindow holds on version 2.2 for a width in milliseconds.
func refusesSessionWindow(err error) bool {
	return err != nil && strings.Contains(err.Error(), "session_window")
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
		last, err := scope.ParseInstant(r.values[0])
		if err != nil {
			return err
		}
		silence := s.clocks.between(last.Time, s.To.Time)
		report.Stopped = append(report.Stopped, Stopped{r.device, last.Text, timetext.FormatSpan(silence), silence.Seconds(), int64(silence / s.interval)})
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
		start, end, err := scope.ParseEnds(r.values)
		if err != nil {
			return err
		}
		report.Gaps = append(report.Gaps, s.gap(r.device, start, end))
	}
	return nil
}

func (s scan) gap(device json.RawMessage, start, end scope.Instant) Gap {
	length := s.clocks.between(start.Time, end.Time)
	missed := int64(length.Round(s.interval)/s.interval) - 1
	return Gap{device, start.Text, end.Text, timetext.FormatSpan(length), length.Seconds(), missed}
}
