package backup

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/timetext"
)

// rowSum stands for a set of rows, in any order.
type rowSum struct {
	rows int64
	sum  uint64
}

func (t rowSum) plus(other rowSum) rowSum { return rowSum{t.rows + other.rows, t.sum + other.sum} }

func (t rowSum) checksum() string { return fmt.Sprintf("%016x", t.sum) }

// digest tallies a table in parts, so that a write to one part leaves the others comparable.
type digest map[uint16]rowSum

func (d digest) total() (total rowSum) {
	for _, part := range d {
		total = total.plus(part)
	}
	return total
}

// lacksRowsOf reports whether d has lost or changed rows in a part that was the same before and after the export.
// More rows than that prove nothing: they may have come and gone.
func (d digest) lacksRowsOf(before, after digest) bool {
	for key, part := range before {
		if isUntouched := after[key] == part; isUntouched && d[key] != part && d[key].rows <= part.rows {
			return true
		}
	}
	return false
}

// digester is a result.Sink. It works on the values as they arrive, since a checksum in SQL would go by
// KWDB's text for them, which rounds a FLOAT4.
type digester struct {
	digest digest
	// byHour groups rows by the time in their first column, where new readings leave old hours alone.
	byHour bool
	// order lists the columns by name: a time-series column that was added later moves when its table is made anew.
	order []int
	// isInstant marks the columns whose text depends on the connection's time zone.
	isInstant []bool
	buffer    []byte
}

func (d *digester) Begin(columns []result.Column) {
	d.digest, d.order, d.isInstant = digest{}, nil, nil
	for i, column := range columns {
		d.order, d.isInstant = append(d.order, i), append(d.isInstant, result.TypeName(column.OID) == "timestamptz")
	}
	slices.SortFunc(d.order, func(a, b int) int { return strings.Compare(columns[a].Name, columns[b].Name) })
}

func (d *digester) Add(row [][]byte) bool {
	d.buffer = d.buffer[:0]
	for _, i := range d.order {
		value := row[i]
		if d.isInstant[i] {
			value = inUTC(value)
		}
		length := int64(len(value))
		if value == nil {
			length = -1
		}
		d.buffer = append(binary.AppendVarint(d.buffer, length), value...)
	}
	hash := sha256.Sum256(d.buffer)
	part := hash
	if d.byHour {
		part = sha256.Sum256(row[0][:min(len(row[0]), len("2006-01-02 15"))])
	}
	const partsMask = 1<<12 - 1
	key := binary.BigEndian.Uint16(part[8:]) & partsMask
	d.digest[key] = d.digest[key].plus(rowSum{1, binary.BigEndian.Uint64(hash[:])})
	return true
}

// inUTC writes an instant as a connection in UTC gets it, so that a checksum holds in any zone.
func inUTC(wire []byte) []byte {
	if bytes.HasSuffix(wire, []byte("+00:00")) {
		return wire
	}
	instant, ok := timetext.ParseISO(string(wire), time.UTC)
	if !ok {
		return wire
	}
	return instant.UTC().AppendFormat(nil, "2006-01-02 15:04:05.999999999-07:00")
}

func (c *cluster) digestOf(ctx context.Context, path string, isTimeSeries bool) (digest, error) {
	sink := digester{byHour: isTimeSeries}
	if err := c.tenant.Scan(ctx, "SELECT * FROM "+path, nil, &sink); err != nil {
		return nil, err
	}
	if ctx.Err() != nil { // a scan that was stopped may have ended as if it were whole
		return nil, context.Cause(ctx)
	}
	if len(sink.digest) > 0 {
		return sink.digest, nil
	}
	count, err := c.countOf(ctx, path) // a second way of asking, since two scans that gave nothing would match each other
	if err == nil && count != 0 {
		err = fmt.Errorf("a scan of %s gave no rows, but its count is %d; try again", path, count)
	}
	return sink.digest, err
}

func (c *cluster) countOf(ctx context.Context, path string) (int64, error) {
	count, err := c.tenant.Query(ctx, "SELECT count(*) FROM "+path)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(count.Value(), 10, 64)
}
