// Package overlap finds what new rows would do to the readings in a time-series table. KWDB reports
// every row as inserted, also one that replaces a reading or is not stored, so the rows are compared
// with the table beforehand: add them to a Batch, answer its two queries, and read its Findings.
package overlap

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"kwdb-mcp-server/core/schema"
)

// MaxRows is the most rows that a Batch takes. It holds 16 bytes for each.
const MaxRows = 5_000_000

// Batch is the rows that one or more statements would insert into one table, in order.
type Batch struct {
	table      *schema.Table
	timeColumn column
	clock      clock
	now        time.Time
	// valueColumns, primaryTags and plainTags are the table's columns after the time, by their part.
	valueColumns, primaryTags, plainTags []column

	devices map[string]*device
	inserts []*Insert
	rows    int
	// gaps are the distinct sets of value columns that rows leave without a value, a byte for each column.
	gaps     []string
	gapIndex map[string]uint16
	// emptied are the value columns that StoredQuery reads.
	emptied []int
}

// device is the rows for one combination of primary tags.
type device struct {
	key  []string
	rows []row
	// tagSets are the ordinary tags that its rows give, in order of appearance. stored is what the table has.
	tagSets []tagSet
	stored  []value
}

type row struct {
	time   int64 // in units of the column's precision
	insert int32
	gap    uint16
	// collides says that the table has a reading at this time.
	collides bool
}

// NewBatch starts an empty batch. A time without a zone is read in zone, and now decides what is past the retention.
func NewBatch(table *schema.Table, zone *time.Location, now time.Time) *Batch {
	b := &Batch{table: table, clock: newClock(table.TimePrecision(), zone), now: now, devices: map[string]*device{}, gapIndex: map[string]uint16{}}
	timeName := table.TimeColumn()
	for _, defined := range table.Columns {
		switch c := newColumn(defined); {
		case c.Name == timeName:
			b.timeColumn = c
		case !c.Tag:
			b.valueColumns = append(b.valueColumns, c)
		case table.InKey(defined):
			b.primaryTags = append(b.primaryTags, c)
		default:
			b.plainTags = append(b.plainTags, c)
		}
	}
	return b
}

// Insert takes the rows of one statement.
type Insert struct {
	batch *Batch
	index int32
	// Where each of the table's columns stands in a row, or -1.
	time                           int
	values, primaryTags, plainTags []int
	// lost marks the value columns that its rows empty in stored readings.
	lost []bool
	// rowsBefore and gapsBefore are the batch's counts at its start.
	rowsBefore, gapsBefore int
	scratch                []byte
}

// Insert starts the next statement, whose rows have these columns.
func (b *Batch) Insert(columns []string) (*Insert, error) {
	positions := func(wanted []column) (at []int) {
		for _, c := range wanted {
			at = append(at, slices.Index(columns, c.Name))
		}
		return at
	}
	in := &Insert{batch: b, index: int32(len(b.inserts)), time: slices.Index(columns, b.timeColumn.Name),
		values: positions(b.valueColumns), primaryTags: positions(b.primaryTags), plainTags: positions(b.plainTags),
		lost: make([]bool, len(b.valueColumns)), rowsBefore: b.rows, gapsBefore: len(b.gaps)}
	if in.time < 0 || slices.Contains(in.primaryTags, -1) {
		return nil, errNoKey
	}
	b.inserts = append(b.inserts, in)
	return in, nil
}

// DropLastInsert takes back the latest Insert, with the rows that it was given.
func (b *Batch) DropLastInsert() {
	in := b.inserts[len(b.inserts)-1]
	for key, d := range b.devices {
		d.rows = slices.DeleteFunc(d.rows, func(r row) bool { return r.insert == in.index })
		d.tagSets = slices.DeleteFunc(d.tagSets, func(set tagSet) bool { return set.insert == in })
		if len(d.rows) == 0 {
			delete(b.devices, key)
		}
	}
	for _, gap := range b.gaps[in.gapsBefore:] {
		delete(b.gapIndex, gap)
	}
	b.inserts, b.rows, b.gaps = b.inserts[:in.index], in.rowsBefore, b.gaps[:in.gapsBefore]
}

var (
	errNoKey       = errors.New("not every row gives its timestamp and primary tags")
	errTooManyRows = fmt.Errorf("there are over %d rows; insert them in parts", MaxRows)
	errTooManyGaps = errors.New("the rows have too many patterns of NULLs; insert them in parts")
)

// Add takes one row as wire text, in which nil is NULL.
func (in *Insert) Add(values [][]byte) error {
	b := in.batch
	if b.rows++; b.rows > MaxRows {
		return errTooManyRows
	}
	text := valueAt(values, in.time)
	if text == nil {
		return errNoKey
	}
	at, ok := b.clock.parse(text)
	if string(text) == Now {
		at, ok = nowOf(in.index), true
	}
	if !ok {
		return fmt.Errorf("%.40q is not a time", text)
	}
	d, err := in.deviceOf(values)
	if err != nil {
		return err
	}
	gap, err := in.gapOf(values)
	d.rows = append(d.rows, row{time: at, insert: in.index, gap: gap})
	in.noteTags(d, values)
	return err
}

func valueAt(values [][]byte, position int) []byte {
	if position < 0 || position >= len(values) {
		return nil
	}
	return values[position]
}

func (in *Insert) deviceOf(values [][]byte) (*device, error) {
	b, key := in.batch, make([]string, 0, 4)
	for i, position := range in.primaryTags {
		v := b.primaryTags[i].canonical(valueAt(values, position))
		if v.null {
			return nil, errNoKey
		}
		key = append(key, v.text)
	}
	in.scratch = appendKey(in.scratch[:0], key)
	d := b.devices[string(in.scratch)]
	if d == nil {
		d = &device{key: slices.Clone(key)}
		b.devices[string(in.scratch)] = d
	}
	return d, nil
}

// appendKey joins primary tags with a byte that no text holds.
func appendKey(out []byte, tags []string) []byte {
	for _, tag := range tags {
		out = append(append(out, tag...), 0)
	}
	return out
}

func (in *Insert) gapOf(values [][]byte) (uint16, error) {
	b, gap := in.batch, in.scratch[:0]
	for _, position := range in.values {
		if valueAt(values, position) == nil {
			gap = append(gap, 1)
		} else {
			gap = append(gap, 0)
		}
	}
	in.scratch = gap
	index, known := b.gapIndex[string(gap)]
	if !known {
		if index = uint16(len(b.gaps)); int(index) != len(b.gaps) {
			return 0, errTooManyGaps
		}
		b.gaps = append(b.gaps, string(gap))
		b.gapIndex[string(gap)] = index
	}
	return index, nil
}
