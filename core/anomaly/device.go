package anomaly

import (
	"time"

	"kwdb-mcp-server/core/internal/detect"
	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/readings"
)

// device is the rows of one device.
type device struct {
	*readings.Series
	// millis are its times in Unix milliseconds.
	millis []int64
}

func deviceOf(s *readings.Series) *device {
	return &device{s, lists.Map(s.Times, func(nanos int64) int64 { return time.Unix(0, nanos).UnixMilli() })}
}

func (d *device) timeOf(row int) time.Time { return time.Unix(0, d.Times[row]) }

// series is one column without its NULLs, and the row that each point comes from.
type series struct {
	detect.Series
	// rows is nil if every row has a value.
	rows []int
}

func (s series) row(point int) int {
	if s.rows == nil {
		return point
	}
	return s.rows[point]
}

func (d *device) series(index int) series {
	times, c, rows := d.Columns[index].Usable(d.millis)
	return series{detect.Series{Times: times, Values: c.Values, Lows: c.Lows, Highs: c.Highs}, rows}
}

// nullFrom gives the row from which a column that had values has had none, if that is unlike its earlier pauses.
func (s series) nullFrom(rows int) (row int, found bool) {
	const minRows, maxEarlierPauses = 8, 2
	if len(s.rows) == 0 {
		return 0, false
	}
	row = s.rows[len(s.rows)-1] + 1
	pauses := 0
	for i := 1; i < len(s.rows); i++ {
		if 2*(s.rows[i]-s.rows[i-1]) > rows-row {
			pauses++
		}
	}
	return row, rows-row >= minRows && pauses <= maxEarlierPauses
}
