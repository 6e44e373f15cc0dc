// Package overlap finds what new rows would do to the readings in a time-series table. KWDB reports
// every row as inserted, also one that replaces a reading or is not stored, so the rows are compared
// with the table beforehand: add them to a Batch, answer its two queries, and read its Findings.
package overlap

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/schema"
)

// maxRows is the most rows that a Batch takes. It holds 16 bytes for each.
const maxRows = 5_000_000

// Batch is the rows that one or more statements would insert into one table, in order.
type Batch struct {
	table      *schema.Table
	timeColumn column
	clock      clock
	now        time.Time
	// valueColumns, primaryTags and ordinaryTags are the table's columns after the time.
	valueColumns, primaryTags, ordinaryTags []column

	devices map[string]*device
	inserts []*Insert
	rows    int
	// nullPatterns are the distinct ways in which rows leave value columns NULL.
	nullPatterns     []nullPattern
	nullPatternIndex map[nullPattern]uint16
	// emptied are the value columns that StoredQueries read.
	emptied []int
}

// nullPattern has a byte for each value column: 1 if the row leaves it NULL.
type nullPattern string

func (p nullPattern) isNull(column int) bool { return p[column] == 1 }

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
	nulls  uint16 // an index of nullPatterns
	// collides says that the table has a reading at this time.
	collides bool
}

// NewBatch starts an empty batch. A time without a zone is read in zone, and now decides what is past the retention.
func NewBatch(table *schema.Table, zone *time.Location, now time.Time) *Batch {
	b := &Batch{table: table, clock: newClock(table.TimePrecision(), zone), now: now, devices: map[string]*device{}, nullPatternIndex: map[nullPattern]uint16{}}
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
			b.ordinaryTags = append(b.ordinaryTags, c)
		}
	}
	return b
}

// Insert takes the rows of one statement.
type Insert struct {
	batch *Batch
	index int32
	// Where each of the table's columns stands in a row, or -1.
	time                              int
	values, primaryTags, ordinaryTags []int
	// lost marks the value columns that its rows empty in stored readings.
	lost []bool
	// rowsBefore and nullPatternsBefore are the batch's counts at its start.
	rowsBefore, nullPatternsBefore int
	scratch                        []byte
}

// Insert starts the next statement, whose rows have these columns.
func (b *Batch) Insert(columns []string) (*Insert, error) {
	positions := func(wanted []column) []int {
		return lists.Map(wanted, func(c column) int { return slices.Index(columns, c.Name) })
	}
	in := &Insert{batch: b, index: int32(len(b.inserts)), time: slices.Index(columns, b.timeColumn.Name),
		values: positions(b.valueColumns), primaryTags: positions(b.primaryTags), ordinaryTags: positions(b.ordinaryTags),
		lost: make([]bool, len(b.valueColumns)), rowsBefore: b.rows, nullPatternsBefore: len(b.nullPatterns)}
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
	for _, nulls := range b.nullPatterns[in.nullPatternsBefore:] {
		delete(b.nullPatternIndex, nulls)
	}
	b.inserts, b.rows, b.nullPatterns = b.inserts[:in.index], in.rowsBefore, b.nullPatterns[:in.nullPatternsBefore]
}

var (
	errNoKey               = errors.New("not every row gives its timestamp and primary tags")
	errTooManyRows         = fmt.Errorf("there are over %d rows; insert them in parts", maxRows)
	errTooManyNullPatterns = errors.New("the rows have too many patterns of NULLs; insert them in parts")
)

// Add takes one row as wire text, in which nil is NULL.
func (in *Insert) Add(values [][]byte) error {
	b := in.batch
	if b.rows++; b.rows > maxRows {
		return errTooManyRows
	}
	text := lists.At(values, in.time)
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
	nulls, err := in.nullPatternOf(values)
	d.rows = append(d.rows, row{time: at, insert: in.index, nulls: nulls})
	in.noteTags(d, values)
	return err
}

func (in *Insert) deviceOf(values [][]byte) (*device, error) {
	b, key := in.batch, make([]string, 0, 4)
	for i, position := range in.primaryTags {
		v := b.primaryTags[i].canonical(lists.At(values, position))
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

func (in *Insert) nullPatternOf(values [][]byte) (uint16, error) {
	b, nulls := in.batch, in.scratch[:0]
	for _, position := range in.values {
		if lists.At(values, position) == nil {
			nulls = append(nulls, 1)
		} else {
			nulls = append(nulls, 0)
		}
	}
	in.scratch = nulls
	index, known := b.nullPatternIndex[nullPattern(nulls)]
	if !known {
		if len(b.nullPatterns) > math.MaxUint16 {
			return 0, errTooManyNullPatterns
		}
		index = uint16(len(b.nullPatterns))
		b.nullPatterns = append(b.nullPatterns, nullPattern(nulls))
		b.nullPatternIndex[nullPattern(nulls)] = index
	}
	return index, nil
}
