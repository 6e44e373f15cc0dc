package anomaly

import (
	"bytes"
	"errors"
	"slices"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/scope"
)

// deviceStream takes the rows of rowsSQL, and has each device judged as soon as the next begins.
type deviceStream struct {
	scan *tableScan
	// start makes the search. It is nil where the rows are of one device, which is only collected.
	start   func() *search
	search  *search
	columns []result.Column
	current device
	cells   result.CellReader
}

func (s *deviceStream) Begin(columns []result.Column) {
	s.columns, s.current = columns, device{columns: make([]column, len(s.scan.values))}
	if s.start != nil {
		s.search = s.start()
	}
}

func (s *deviceStream) Add(row [][]byte) bool {
	d, keyLength := &s.current, len(s.scan.Devices)
	if key := row[:keyLength]; d.name == nil || !slices.EqualFunc(key, d.key, isSameValue) {
		if s.end() != nil {
			return false
		}
		d.reset()
		d.name, d.key = scope.Device(s.scan.Devices, s.columns, key), lists.Map(key, bytes.Clone)
	}
	at, ok := s.cells.Time(s.columns[keyLength], row[keyLength])
	if !ok {
		return true
	}
	d.addTime(at)
	next := keyLength + 1
	number := func() float64 { next++; return s.cells.Number(s.columns[next-1], row[next-1]) }
	for i := range d.columns {
		c := &d.columns[i]
		if s.scan.bucket > 0 {
			c.lows = append(c.lows, number())
			c.highs = append(c.highs, number())
		}
		c.values = append(c.values, number())
	}
	return true
}

func isSameValue(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

// end judges the device whose rows have all come.
func (s *deviceStream) end() error {
	if s.start == nil {
		return nil
	}
	if s.search == nil {
		return errors.New("the database sent no result")
	}
	if s.search.err == nil {
		s.search.judge(&s.current)
	}
	return s.search.err
}
