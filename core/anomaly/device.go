package anomaly

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"time"

	"kwdb-mcp-server/core/internal/detect"
	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/readings"
)

// maxMagnitude keeps squares finite. A larger value is left out, as NULL is.
const maxMagnitude = 1e100

// device is the rows of one device.
type device struct {
	name json.RawMessage
	// source is the device as the table's reader knows it, or nil for the rows of a query.
	source *readings.Device
	// times are Unix milliseconds, and nanos what each has beyond that.
	times []int64
	nanos []int32
	// columns have NaN where there is no value.
	columns []readings.Column
}

func deviceOf(s *readings.Series) *device {
	d := &device{name: s.Name, source: s.Device, times: s.Times, nanos: make([]int32, len(s.Times)), columns: s.Columns}
	for i, nanos := range s.Times {
		at := time.Unix(0, nanos)
		d.times[i], d.nanos[i] = at.UnixMilli(), int32(at.Nanosecond()%1e6)
	}
	return d
}

func (d *device) addTime(t time.Time) {
	d.times, d.nanos = append(d.times, t.UnixMilli()), append(d.nanos, int32(t.Nanosecond()%1e6))
}

func (d *device) timeOf(row int) time.Time {
	return time.UnixMilli(d.times[row]).Add(time.Duration(d.nanos[row]))
}

func (d *device) sortByTime() {
	if slices.IsSorted(d.times) {
		return
	}
	order := make([]int, len(d.times))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(d.times[a], d.times[b]) })
	d.times, d.nanos = pick(d.times, order), pick(d.nanos, order)
	for i, c := range d.columns {
		d.columns[i].Values = pick(c.Values, order)
	}
}

func pick[T any](values []T, rows []int) []T {
	if len(values) == 0 || len(rows) == 0 {
		return nil
	}
	return lists.Map(rows, func(row int) T { return values[row] })
}

// mixesDevices reports that over a quarter of the rows repeat a time, as those of several devices do.
func (d *device) mixesDevices() bool {
	shared := 0
	for i := 1; i < len(d.times); i++ {
		if d.times[i] == d.times[i-1] && d.nanos[i] == d.nanos[i-1] {
			shared++
		}
	}
	return shared > len(d.times)/4
}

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

func isUsable(v float64) bool { return math.Abs(v) <= maxMagnitude }

func (d *device) series(index int) series {
	c := d.columns[index]
	isAggregated := len(c.Lows) > 0
	usable := func(row int) bool {
		return isUsable(c.Values[row]) && (!isAggregated || isUsable(c.Lows[row]) && isUsable(c.Highs[row]))
	}
	isWhole := true
	for row := 0; row < len(c.Values) && isWhole; row++ {
		isWhole = usable(row)
	}
	if isWhole { // the usual case needs no copy
		return series{Series: detect.Series{Times: d.times, Values: c.Values, Lows: c.Lows, Highs: c.Highs}}
	}
	rows := make([]int, 0, len(c.Values))
	for row := range c.Values {
		if usable(row) {
			rows = append(rows, row)
		}
	}
	return series{detect.Series{Times: pick(d.times, rows), Values: pick(c.Values, rows), Lows: pick(c.Lows, rows), Highs: pick(c.Highs, rows)}, rows}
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
