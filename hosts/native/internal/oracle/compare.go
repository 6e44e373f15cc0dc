package oracle

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

const (
	// sumTolerance allows for the order of a sum, and for twa() on KWDB 2.2, which weighs by seconds as floats.
	sumTolerance = 1e-7
	// digitTolerance allows for the last digit of a float, and for a decimal's digits beyond it.
	digitTolerance = 1e-15
)

// answer is what the server, or KWDB alone, gave.
type answer struct {
	// sent is the SQL that KWDB got.
	sent           string
	columns, types []string
	rows           [][]cell
	isTruncated    bool
}

// expectedRange is the rows of the truth that an answer should hold, and whether rowCap cuts it short.
func expectedRange(s statement, want truth, rowCap int) (first, count int, isTruncated bool) {
	first = min(s.offset, len(want.rows))
	count = len(want.rows) - first
	if s.limit != noLimit {
		return first, min(count, s.limit), false
	}
	return first, min(count, rowCap), count > rowCap
}

// fault says what is wrong with an answer, or is "". A query with no LIMIT is cut at rowCap rows.
func fault(s statement, got answer, want truth, rowCap int) string {
	first, count, isTruncated := expectedRange(s, want, rowCap)
	if len(got.rows) != count {
		return fmt.Sprintf("%d rows, not %d", len(got.rows), count)
	}
	if got.isTruncated != isTruncated {
		return fmt.Sprintf("truncated is %t", got.isTruncated)
	}
	if count == 0 {
		return ""
	}
	width := len(want.columns) - s.sortKeys
	if len(got.types) != width {
		return fmt.Sprintf("%d columns, not %d", len(got.types), width)
	}
	if s.hasStar {
		var missing string
		if got, missing = got.inOrderOf(want.columns[:width]); missing != "" {
			return "there is no column " + missing
		}
	}
	readers := newReaders(s, got, want)
	shown, keys := readers[:width], readers[width:]
	// Rows that tie may come in any order, and LIMIT may keep any of them. With no ORDER BY, all rows tie.
	for start := 0; start < first+count; {
		end, key := start+1, keys.read(want.rows[start][width:])
		for end < len(want.rows) && keys.isSame(keys.read(want.rows[end][width:]), key) {
			end++
		}
		if from, to := max(start, first)-first, min(end, first+count)-first; from < to {
			if stray := shown.firstStray(got.rows[from:to], want.rows[start:end]); stray >= 0 {
				return fmt.Sprintf("row %d is wrong or out of place: %v", from+stray+1, got.rows[from+stray])
			}
		}
		start = end
	}
	return ""
}

// inOrderOf rearranges an answer's columns by their names, or names one that it lacks.
func (a answer) inOrderOf(columns []pgconn.FieldDescription) (arranged answer, missing string) {
	names, order := slices.Clone(a.columns), []int{}
	for _, column := range columns {
		at := slices.Index(names, column.Name)
		if at < 0 {
			at = slices.IndexFunc(names, func(name string) bool { return isRepeatOf(column.Name, name) })
		}
		if at < 0 {
			return a, column.Name
		}
		names[at], order = "", append(order, at)
	}
	arranged.types = mapped(order, func(at int) string { return a.types[at] })
	arranged.rows = mapped(a.rows, func(cells []cell) []cell { return mapped(order, func(at int) cell { return cells[at] }) })
	return arranged, ""
}

// isRepeatOf recognises the name that the server gives a second column of one name: id, id_2.
func isRepeatOf(name, repeat string) bool {
	suffix, hasName := strings.CutPrefix(repeat, name+"_")
	_, err := strconv.Atoi(suffix)
	return hasName && err == nil
}

// readers read a row's first cells.
type readers []reader

func newReaders(s statement, got answer, want truth) readers {
	all := make(readers, len(want.columns))
	for i, column := range want.columns {
		oid := column.DataTypeOID
		all[i] = reader{oid: oid, isFloat4: oid == pgtype.Float4OID || i < len(got.types) && got.types[i] == "float4", tolerance: digitTolerance}
		if s.isApproximate {
			all[i].tolerance = sumTolerance
		}
	}
	return all
}

func (rs readers) read(cells []cell) []value {
	values := make([]value, len(rs))
	for i, r := range rs {
		values[i] = r.read(cells[i])
	}
	return values
}

func (rs readers) isSame(got, want []value) bool {
	for i, r := range rs {
		if !r.isSame(got[i], want[i]) {
			return false
		}
	}
	return true
}

// firstStray is the first row that no candidate is left to match, or -1.
func (rs readers) firstStray(rows, candidates [][]cell) int {
	exactPart := func(values []value) string {
		return strings.Join(mapped(values, func(v value) string { return v.exact }), "\x00")
	}
	unmatched := map[string][][]value{}
	for _, cells := range candidates {
		values := rs.read(cells)
		key := exactPart(values)
		unmatched[key] = append(unmatched[key], values)
	}
	for i, cells := range rows {
		values := rs.read(cells)
		key := exactPart(values)
		match := slices.IndexFunc(unmatched[key], func(candidate []value) bool { return rs.isSame(values, candidate) })
		if match < 0 {
			return i
		}
		unmatched[key] = slices.Delete(unmatched[key], match, match+1)
	}
	return -1
}

// namesFault says how an answer's columns differ from those of the unchanged query, or is "".
func namesFault(got, want []string) string {
	isSame := len(got) == len(want)
	for i := 0; isSame && i < len(want); i++ {
		isSame = got[i] == want[i] || slices.Contains(want[:i], want[i]) && isRepeatOf(want[i], got[i])
	}
	if isSame {
		return ""
	}
	return fmt.Sprintf("the columns are %v, not %v", got, want)
}
