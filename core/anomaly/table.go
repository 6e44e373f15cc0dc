package anomaly

import (
	"fmt"
	"strconv"
	"time"

	"kwdb-mcp-server/core/internal/detect"
	"kwdb-mcp-server/core/readings"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/scope"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/timetext"
)

const (
	// DefaultSpan is the length of the window if since is left out.
	DefaultSpan = 30 * timetext.Day
	// History is how far before the window readings teach what is normal.
	History = 28 * timetext.Day
	// MaxPoints is the most rows of one device that are read as they are.
	MaxPoints = 25_000
)

// Table is a table whose devices and window are chosen, and the means to read them.
type Table struct {
	*scope.Scope
	scope.Window
	// Location is the connection's zone.
	Location *time.Location
	Columns  []string
	// DeviceCount includes those of other calls, so that what is left of a fleet is judged as the rest was.
	DeviceCount int
	// Bucket is the time over which the database aggregates, or 0.
	Bucket time.Duration
	// Read gives each device to visit. If that returns readings.ErrFull, the device and the later ones are left for another call.
	Read    func(visit func(*readings.Series) error) (readings.Progress, error)
	ReadOne func(*readings.Device) (*readings.Series, error)
	// Filter gives the SQL condition that selects a device's rows, which may be "".
	Filter func(...*readings.Device) (string, error)
	Query  func(sql string, sink result.Sink) error
}

// Search judges the devices of the table, holding a few at a time.
func (t Table) Search(r Request) (*Report, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	s := newSearch(r, t.Columns, t.Location, t.From.Zoned, t.DeviceCount)
	s.from = t.From.Moment(t.Location).UnixMilli()
	progress, err := t.Read(s.add)
	if err != nil {
		return nil, err
	}
	listed := s.worst()
	t.describe(&s.report, progress)
	if err := t.readDetails(s, listed); err != nil {
		if progress.DevicesLeft == 0 {
			return nil, err
		}
		// Time has run out, and what was judged is worth more than these.
		s.report.Note("Any chart, and the exact times within aggregated readings, are left out: " + result.Cut(err.Error(), maxNameBytes))
	}
	return s.finish(listed), nil
}

// readDetails goes back to the database for what the listed findings lack.
func (t Table) readDetails(s *search, listed []finding) error {
	for i := range listed {
		if err := t.findExactReading(&listed[i]); err != nil {
			return err
		}
	}
	return s.draw(listed, t.ReadOne)
}

func (t Table) describe(r *Report, progress readings.Progress) {
	r.Table, r.TimeColumn, r.DeviceColumns, r.Since, r.Until = t.Table.SQLName(), t.Time.Name, t.Devices, t.From.Text, t.To.Text
	r.Progress = progress
	r.Note(progress.Notice())
	t.Explain(r.Note, DefaultSpan)
	if r.DeviceCount == 0 {
		r.Note("Nothing was judged: no reading matches in the window. If the data is historical, set since and until to its time.")
	}
	if t.Bucket > 0 {
		r.Note("The readings are dense, so they were judged by the mean, least and greatest of each " + timetext.FormatSpan(t.Bucket) + ".")
	}
}

// findExactReading finds the very reading behind a spike or dip in aggregated rows.
func (t Table) findExactReading(f *finding) error {
	isSpikeOrDip := f.kind == detect.Spike || f.kind == detect.Dip
	if t.Bucket == 0 || f.isCounter || !isSpikeOrDip {
		return nil
	}
	filter, err := t.Filter(f.device)
	if err != nil {
		return err
	}
	var extreme result.Rows
	if err := t.Query(t.extremeSQL(*f, filter), &extreme); err != nil || len(extreme.First()) != 2 {
		return err
	}
	at, err := scope.ParseInstant(extreme.First()[0])
	if err != nil {
		return err
	}
	if f.at = at.Moment(t.Location); f.at.After(f.end) {
		f.end = f.at
	}
	f.value, err = strconv.ParseFloat(extreme.First()[1], 64)
	return err
}

// extremeSQL gives the time and value of the furthest reading in a finding's worst bucket.
func (t Table) extremeSQL(f finding, filter string) string {
	from := scope.Instant{Time: f.at.In(t.Location), Zoned: t.From.Zoned}
	name, order := sqltext.QuoteName(t.Columns[f.column]), ""
	if f.kind == detect.Spike {
		order = " DESC"
	}
	if filter != "" {
		filter = " AND " + filter
	}
	return fmt.Sprintf("SELECT %[1]s, %[2]s FROM %[3]s WHERE %[1]s >= %[4]s AND %[1]s < %[5]s AND %[1]s <= %[6]s%[7]s AND %[2]s IS NOT NULL ORDER BY 2%[8]s, 1 LIMIT 1",
		t.TimeSQL(), name, t.Table.Path(), from.Literal(), from.Moved(t.Bucket).Literal(), t.To.Literal(), filter, order)
}
