package series

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/readings"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

const (
	// A batch is 2 MiB of times and values, or 8 MiB where each may cost a scan of the table. One is read while
	// the one before is worked on.
	keyedBatchCells, scannedBatchCells = 1 << 18, 1 << 20
	// firstBatchCells is small, so that even a slow database gives something in time.
	firstBatchCells = 1 << 16
	// batchDevices keeps the list in a batch's SQL short.
	batchDevices = 2000
)

// isKeyed reports that the database can look a batch's devices up.
func (s *Source) isKeyed() bool {
	return len(s.Devices) > 0 && len(s.Table.PrimaryKey) > 0 && s.Devices[0] == s.Table.PrimaryKey[0]
}

// cellsPerRow counts a row's time and values.
func (f *Fleet) cellsPerRow() int {
	if f.Bucket > 0 {
		return 1 + 3*len(f.request.Columns)
	}
	return 1 + len(f.request.Columns)
}

// rowsOf is about how many rows a device gives.
func (f *Fleet) rowsOf(d *readings.Device) int {
	if f.Bucket > 0 {
		return min(d.Rows, f.request.MaxPoints+2)
	}
	return d.Rows
}

// batchEnd ends the batch that begins at listed[start], has up to so many cells and ends by the index stop. KWDB cannot
// look up a list of tuples, so a batch is what equal leading columns and a list for the next one can select.
func (f *Fleet) batchEnd(start, stop, cells int) int {
	devices, end := f.listed, start
	for ; end < stop && end-start < batchDevices; end++ {
		if cells -= f.rowsOf(devices[end]) * f.cellsPerRow(); cells < 0 {
			break
		}
	}
	for end > start+1 {
		listed := sharedColumns(devices[start], devices[end-1])
		splitsGroup := func(at int) bool {
			return at > 0 && at < len(devices) && sharedColumns(devices[at-1], devices[at]) > listed
		}
		if !splitsGroup(start) && !splitsGroup(end) {
			return end
		}
		end--
	}
	return start + 1
}

// sharedColumns counts the leading device columns in which two devices agree.
func sharedColumns(a, b *readings.Device) (n int) {
	for n < len(a.Key) && isSame(a.Key[n], b.Key[n]) {
		n++
	}
	return n
}

func isSame(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

// Filter is the conditions, the caller's among them, that select the rows of one device or of a batch.
func (f *Fleet) Filter(devices ...*readings.Device) (string, error) {
	if len(devices) == len(f.listed) {
		return f.Condition, nil
	}
	filtered := f.Devices[:min(len(f.Devices), sharedColumns(devices[0], devices[len(devices)-1])+1)]
	var conditions []string
	for i := range filtered {
		condition, err := f.oneOf(i, devices)
		if err != nil {
			return "", err
		}
		conditions = append(conditions, condition)
	}
	if f.Condition != "" && !f.replacesCondition(filtered) {
		conditions = append(conditions, f.Condition)
	}
	return strings.Join(conditions, " AND "), nil
}

// oneOf tests a device column for the values that the devices have in it.
func (f *Fleet) oneOf(position int, devices []*readings.Device) (string, error) {
	column, _ := f.Table.Column(f.Devices[position])
	literal := f.Table.LiteralFor(column)
	name, hasNull := sqltext.QuoteName(column.Name), false
	var values []string
	for _, d := range devices {
		if d.Key[position] == nil {
			hasNull = true
			continue
		}
		value, err := literal(nil, d.Key[position])
		if err != nil {
			return "", err
		}
		values = append(values, string(value))
	}
	slices.Sort(values)
	switch values = slices.Compact(values); {
	case len(values) == 0:
		return name + " IS NULL", nil
	case hasNull:
		return fmt.Sprintf("(%[1]s IS NULL OR %[1]s IN (%s))", name, commas(values)), nil
	case len(values) == 1:
		return name + " = " + values[0], nil
	}
	return name + " IN (" + commas(values) + ")", nil
}

// replacesCondition reports that the caller's condition only picks devices, which the list has done, and
// by a tag that the batch tests too. Two tests of one tag would leave KWDB's fast path.
func (f *Fleet) replacesCondition(filtered []string) bool {
	return f.testsOnlyTags() && slices.ContainsFunc(f.ConditionColumns(), func(c schema.Column) bool { return slices.Contains(filtered, c.Name) })
}
