package backup

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/result"
)

// rowSum stands for a set of rows, in any order.
type rowSum struct {
	rows int64
	sum  uint64
}

func (t rowSum) plus(other rowSum) rowSum { return rowSum{t.rows + other.rows, t.sum + other.sum} }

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
	order  []int
	buffer []byte
}

func (d *digester) Begin(columns []result.Column) {
	d.digest, d.order = digest{}, nil
	for i := range columns {
		d.order = append(d.order, i)
	}
	slices.SortFunc(d.order, func(a, b int) int { return strings.Compare(columns[a].Name, columns[b].Name) })
}

func (d *digester) Add(row [][]byte) bool {
	d.buffer = d.buffer[:0]
	for _, i := range d.order {
		length := int64(len(row[i]))
		if row[i] == nil {
			length = -1
		}
		d.buffer = append(binary.AppendVarint(d.buffer, length), row[i]...)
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

func (j *job) digestOf(ctx context.Context, path string) (digest, error) {
	sink := digester{byHour: j.source.timeSeries}
	if err := j.tenant.Scan(ctx, "SELECT * FROM "+path, nil, &sink); err != nil {
		return nil, err
	}
	if ctx.Err() != nil { // a scan that was stopped may have ended as if it were whole
		return nil, context.Cause(ctx)
	}
	if len(sink.digest) == 0 {
		return sink.digest, j.confirmEmpty(ctx, path)
	}
	return sink.digest, nil
}

// confirmEmpty asks in a second way, since two scans that gave nothing would match each other.
func (j *job) confirmEmpty(ctx context.Context, path string) error {
	count, err := j.tenant.Query(ctx, "SELECT count(*) FROM "+path)
	if err == nil && count.Value() != "0" {
		return fmt.Errorf("a scan of %s gave no rows, but its count is %q; back up again", path, count.Value())
	}
	return err
}
