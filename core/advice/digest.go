package advice

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltype"
)

// RowDigest stands for a result of any size in constant memory. Values count as a caller sees them,
// so column names and the width of an integer do not.
type RowDigest struct {
	// Cancelled stops the work on a value that stands for gigabytes. Its error is kept in Err.
	Cancelled func() error
	Err       error

	columns []result.Column
	types   []sqltype.Type
	count   int64
	// exact and rounded are sums of row hashes, which order does not change and a repeated row does.
	exact, rounded hashSum
	sequence       [sha256.Size]byte

	exactRow, roundedRow []byte
}

type hashSum [sha256.Size / 8]uint64

func (s *hashSum) add(hash [sha256.Size]byte) {
	for i := range s {
		s[i] += binary.LittleEndian.Uint64(hash[8*i:])
	}
}

// roundedDigits is few enough to hide the order in which a sum of floats was taken.
const roundedDigits = 9

// Begin starts a result, in place of any earlier one.
func (d *RowDigest) Begin(columns []result.Column) {
	*d = RowDigest{Cancelled: d.Cancelled, columns: columns, types: lists.Map(columns, result.Column.Type)}
}

// Add takes a row in wire format.
func (d *RowDigest) Add(row [][]byte) bool {
	exact, rounded := d.exactRow[:0], d.roundedRow[:0]
	for i, wire := range row {
		start := len(exact)
		exact = d.appendCanonical(exact, i, wire)
		value, roundedStart := exact[start:], len(rounded)
		if wire != nil && d.types[i].Family == sqltype.Float {
			number, _ := strconv.ParseFloat(string(value), 64)
			rounded = strconv.AppendFloat(rounded, number, 'g', roundedDigits, 64)
		} else {
			rounded = append(rounded, value...)
		}
		exact, rounded = endValue(exact, start, wire == nil), endValue(rounded, roundedStart, wire == nil)
	}
	if d.Err != nil {
		return false
	}
	hash := sha256.Sum256(exact)
	d.exact.add(hash)
	var chain [2 * sha256.Size]byte
	copy(chain[:sha256.Size], d.sequence[:])
	copy(chain[sha256.Size:], hash[:])
	d.sequence = sha256.Sum256(chain[:])
	if !bytes.Equal(exact, rounded) {
		hash = sha256.Sum256(rounded)
	}
	d.rounded.add(hash)
	d.exactRow, d.roundedRow = exact, rounded
	d.count++
	return true
}

// appendCanonical spells equal values of a column alike.
func (d *RowDigest) appendCanonical(row []byte, column int, wire []byte) []byte {
	// A number stays as it is, however long, since 1.50 must still equal 1.5.
	if family := d.types[column].Family; family == sqltype.Array || len(wire) > maxComparedBytes && family != sqltype.Decimal {
		return d.appendTextOrHash(row, d.columns[column], wire)
	}
	start := len(row)
	row = result.AppendText(row, d.columns[column], wire)
	switch text, t := row[start:], d.types[column]; {
	case t.Family == sqltype.Decimal: // 1.50 is 1.5
		if bytes.IndexByte(text, '.') >= 0 && bytes.IndexByte(text, 'E') < 0 {
			return bytes.TrimSuffix(bytes.TrimRight(row, "0"), []byte("."))
		}
	case t.Family == sqltype.Timestamp && t.Zoned: // KWDB's two engines print one instant with different offsets
		if at, err := time.Parse(time.RFC3339Nano, string(text)); err == nil {
			return at.UTC().AppendFormat(row[:start], time.RFC3339Nano)
		}
	}
	return row
}

// maxComparedBytes is the longest value that is compared by its text rather than by its hash.
const maxComparedBytes = 4 << 10

// appendTextOrHash never holds a long value whole.
func (d *RowDigest) appendTextOrHash(row []byte, column result.Column, wire []byte) []byte {
	if text, cut := result.CutText(column, wire, maxComparedBytes); !cut {
		return append(row, text...)
	}
	hash := sha256.New()
	stream := result.Stream{Drain: func(piece []byte) bool {
		hash.Write(piece)
		d.Err = d.Cancelled()
		return d.Err == nil
	}}
	stream.Text(column, wire)
	stream.Flush()
	// The NUL keeps a column that holds hashes as text from matching one that holds what was hashed.
	return fmt.Appendf(row, "\x00sha256 %x", hash.Sum(nil))
}

// endValue appends the value's length, which keeps it apart from its neighbours, and NULL from "".
func endValue(row []byte, start int, null bool) []byte {
	length := uint32(len(row) - start)
	if null {
		length = ^uint32(0)
	}
	return binary.LittleEndian.AppendUint32(row, length)
}

// Count is the number of rows so far.
func (d *RowDigest) Count() int64 { return d.count }

// RowMatch is how two results compare. SameRows does not depend on their order.
type RowMatch struct {
	SameRows, SameOrder bool
	Notice              string
}

// Match compares two whole results.
func (d *RowDigest) Match(other *RowDigest) RowMatch {
	switch {
	case len(d.columns) != len(other.columns):
		return RowMatch{Notice: fmt.Sprintf("The results have %d and %d columns.", len(d.columns), len(other.columns))}
	case d.count == 0 && other.count == 0:
		return RowMatch{true, true, "Both results are empty, which proves little. Compare them where there is data."}
	case d.exact == other.exact:
		return RowMatch{SameRows: true, SameOrder: d.sequence == other.sequence}
	case d.rounded == other.rounded:
		return RowMatch{Notice: fmt.Sprintf("The rows agree once floats are rounded to %d digits, as when a sum is taken in another order.", roundedDigits)}
	}
	return RowMatch{Notice: "The rows differ. Besides a change of meaning, new writes, now() or a LIMIT without a unique order can cause that."}
}
