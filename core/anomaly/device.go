package anomaly

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"kwdb-mcp-server/core/internal/detect"
	"kwdb-mcp-server/core/internal/lists"
)

// maxMagnitude keeps squares finite. A larger value is left out, as NULL is.
const maxMagnitude = 1e100

// device is the rows of one device.
type device struct {
	name json.RawMessage
	// key is its values as the database sent them, with nil for NULL.
	key [][]byte
	// times are Unix milliseconds, and nanos what each has beyond that.
	times   []int64
	nanos   []int32
	columns []column
}

// column has NaN where there is no value. lows and highs are set if the rows are aggregates.
type column struct{ values, lows, highs []float64 }

func (d *device) addTime(t time.Time) {
	d.times, d.nanos = append(d.times, t.UnixMilli()), append(d.nanos, int32(t.Nanosecond()%1e6))
}

func (d *device) timeOf(row int) time.Time {
	return time.UnixMilli(d.times[row]).Add(time.Duration(d.nanos[row]))
}

// reset keeps the room for the next device.
func (d *device) reset() {
	d.times, d.nanos = d.times[:0], d.nanos[:0]
	for i, c := range d.columns {
		d.columns[i] = column{c.values[:0], c.lows[:0], c.highs[:0]}
	}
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
		d.columns[i].values = pick(c.values, order)
	}
}

func pick[T any](values []T, rows []int) []T {
	if len(values) == 0 {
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
	isAggregated := len(c.lows) > 0
	usable := func(row int) bool {
		return isUsable(c.values[row]) && (!isAggregated || isUsable(c.lows[row]) && isUsable(c.highs[row]))
	}
	isWhole := true
	for row := 0; row < len(c.values) && isWhole; row++ {
		isWhole = usable(row)
	}
	if isWhole { // the usual case needs no copy
		return series{Series: detect.Series{Times: d.times, Values: c.values, Lows: c.lows, Highs: c.highs}}
	}
	rows := make([]int, 0, len(c.values))
	for row := range c.values {
		if usable(row) {
			rows = append(rows, row)
		}
	}
	return series{detect.Series{Times: pick(d.times, rows), Values: pick(c.values, rows), Lows: pick(c.lows, rows), Highs: pick(c.highs, rows)}, rows}
}

// columnResult is what came of judging one column.
type columnResult struct {
	series    series
	judgement detect.Judgement
	err       error
}

// judgeColumns judges the columns side by side, as that takes longer than reading them.
func (d *device) judgeColumns(options detect.Options) []columnResult {
	results := make([]columnResult, len(d.columns))
	var judging sync.WaitGroup
	for index := range results {
		judging.Go(func() {
			r := &results[index]
			defer func() {
				if cause := recover(); cause != nil { // on this goroutine, it would stop the whole program
					r.err = fmt.Errorf("internal error: %v", cause)
				}
			}()
			r.series = d.series(index)
			r.judgement, r.err = detect.Judge(r.series.Series, options)
		})
	}
	judging.Wait()
	return results
}
