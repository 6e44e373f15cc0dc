package result

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/sqltype"
)

const (
	maxNameBytes = 256
	// The room that each kept column must leave for a value.
	typicalCellBytes = 12
	// A row is left out rather than have cells shorter than this cut, so numbers and times stay whole.
	minCutCellBytes = 48
)

// envelopeReserve is the room kept from the rows for the envelope's keys, the echoed SQL and the notice.
func envelopeReserve(budget int) int { return min(900+budget/16, 8192) }

type stopReason uint8

const (
	notStopped stopReason = iota
	stoppedByRows
	stoppedByBytes
)

// Table encodes rows as they are read, and keeps the first ones that fit its budget.
type Table struct {
	format Format
	budget Budget
	codecs []codec
	// before[i] precedes cell i of a row, and rowEnd follows the last.
	before []string
	rowEnd string

	oids    []uint32
	names   []byte // the inside of the "columns" array
	types   []byte // the inside of the "column_types" array
	body    []byte // the inside of the "rows" array or the "csv" string
	maxBody int
	scratch []byte

	rows           int
	stopped        stopReason
	omittedColumns int
	cutText        bool
	guarded        bool // a CSV cell got an apostrophe
}

// newTable starts a result. If the columns alone would fill the budget, the last ones are left out.
func newTable(cols []Column, f Format, b Budget) *Table {
	if b.Rows <= 0 {
		b.Rows = math.MaxInt
	}
	if b.Bytes <= 0 {
		b.Bytes = math.MaxInt32
	}
	t := &Table{format: f, budget: b}
	cols = slices.Clone(cols)
	for i, c := range cols {
		cols[i].Name = Cut(c.Name, maxNameBytes)
		t.cutText = t.cutText || cols[i].Name != c.Name && strings.HasSuffix(cols[i].Name, cutMark)
	}
	room := b.Bytes - envelopeReserve(b.Bytes)
	names := t.layOutColumns(cols, room)
	switch f {
	case CSV:
		t.rowEnd = `\n`
		t.scratch, t.guarded = AppendCSVHeader(nil, names)
		t.body = appendEscaped(nil, t.scratch)
	case Arrays:
		t.rowEnd = "]"
	default:
		t.rowEnd = "}"
	}
	t.maxBody = room - len(`"columns":[],"column_types":[]`) - len(t.names) - len(t.types)
	return t
}

// layOutColumns takes the columns that leave room for a row, and returns their names.
func (t *Table) layOutColumns(cols []Column, room int) []string {
	names := UniqueNames(cols)
	for i, c := range cols {
		separator := ","
		if i == 0 {
			separator = ""
		}
		name, typeName := AppendString(nil, names[i]), AppendString(nil, TypeName(c.OID))
		before, headerCell := separator, 0
		switch t.format {
		case CSV:
			line, _ := AppendCSVHeader(nil, names[i:i+1])
			headerCell = len(appendEscaped(nil, line))
		case Arrays:
		default:
			before += string(name) + ":"
		}
		inHead := len(name) + len(typeName) + 2*len(separator) + headerCell
		inRow := len(before) + typicalCellBytes
		if room -= inHead + inRow; room < 0 {
			t.omittedColumns = len(cols) - i
			break
		}
		t.names, t.oids = append(append(t.names, separator...), name...), append(t.oids, c.OID)
		t.codecs, t.before = append(t.codecs, c.codec()), append(t.before, before)
	}
	t.NameTypes(nil)
	return names[:len(t.codecs)]
}

// UnknownTypes lists the OIDs of the columns whose types a user has defined.
func (t *Table) UnknownTypes() (oids []uint32) {
	for _, oid := range t.oids {
		if sqltype.ByOID(oid).Name == "" {
			oids = lists.AppendNew(oids, oid)
		}
	}
	return oids
}

// NameTypes gives the names of UnknownTypes, by OID. They may take the envelope a little past its budget.
func (t *Table) NameTypes(userDefined map[uint32]string) {
	names := lists.Map(t.oids, func(oid uint32) []byte { return AppendString(nil, cmp.Or(userDefined[oid], TypeName(oid))) })
	t.types = bytes.Join(names, []byte(","))
}

// RowCount returns the number of rows kept.
func (t *Table) RowCount() int { return t.rows }

// Filled is the share of the budget that the rows have used.
func (t *Table) Filled() float64 {
	return max(float64(t.rows)/float64(t.budget.Rows), float64(len(t.body))/float64(max(t.maxBody, 1)))
}

// Add encodes a row, and reports whether it was kept. Once one is left out, so is every later one.
// Only the first row has its long values cut to fit. Add keeps no reference to row.
func (t *Table) Add(row [][]byte) bool {
	if t.stopped != notStopped {
		return false
	}
	if t.rows == t.budget.Rows {
		t.stopped = stoppedByRows
		return false
	}
	kept := t.addRow(row, noCellCap) || t.rows == 0 && t.addCutRow(row)
	if !kept {
		t.stopped = stoppedByBytes
		return false
	}
	t.rows++
	return true
}

const noCellCap = math.MaxInt

// addRow appends a row with no cell over cellCap bytes, or leaves the rows as they were if it does not fit.
func (t *Table) addRow(row [][]byte, cellCap int) bool {
	body, guarded := t.appendRowStart(t.body), false
	for i, c := range t.codecs {
		body = append(body, t.before[i]...)
		wire, start := lists.At(row, i), len(body)
		var cellGuarded bool
		body, cellGuarded = t.appendCell(body, c, wire, min(cellCap, t.maxBody))
		guarded = guarded || cellGuarded
		if len(body)-start > cellCap {
			asString := codec{family: sqltype.Notation}
			if c.family.IsFreeText() {
				asString.family = sqltype.Text
			}
			body = appendCut(body[:start], string(c.appendTextPast(nil, wire, cellCap)), cellCap, func(dst []byte, s string) []byte {
				dst, cellGuarded := t.appendCell(dst, asString, []byte(s), cellCap)
				guarded = guarded || cellGuarded
				return dst
			})
		}
		if len(body) > t.maxBody {
			return false
		}
	}
	if body = append(body, t.rowEnd...); len(body) > t.maxBody {
		return false
	}
	t.body, t.guarded = body, t.guarded || guarded
	return true
}

func (t *Table) appendRowStart(dst []byte) []byte {
	if t.format == CSV {
		return dst
	}
	if t.rows > 0 {
		dst = append(dst, ',')
	}
	if t.format == Arrays {
		return append(dst, '[')
	}
	return append(dst, '{')
}

// appendCell appends a cell whole or, if it is over limit, some start of it that is over limit too.
func (t *Table) appendCell(dst []byte, c codec, wire []byte, limit int) (out []byte, guarded bool) {
	if c.mayBeLarge(wire) {
		return t.appendLargeCell(dst, c, wire, limit)
	}
	if t.format != CSV {
		return c.appendJSON(dst, wire), false
	}
	t.scratch, guarded = c.appendCSV(t.scratch[:0], wire)
	return appendEscaped(dst, t.scratch), guarded
}

func (t *Table) appendLargeCell(dst []byte, c codec, wire []byte, limit int) (out []byte, guarded bool) {
	if t.format != CSV {
		return appendPast(dst, limit, appendAsIs, func(s *Stream) { s.json(c, wire) }), false
	}
	out = appendPast(dst, limit, appendEscaped[[]byte], func(s *Stream) { guarded = s.csv(c, wire) })
	return out, guarded
}

// addCutRow keeps a row's short cells whole, and shares the room that they leave among the long ones.
func (t *Table) addCutRow(row [][]byte) bool {
	room := t.maxBody - len(t.appendRowStart(t.body)) - len(t.rowEnd)
	sizes := make([]int, len(t.codecs))
	var encoded []byte
	for i, c := range t.codecs {
		room -= len(t.before[i])
		encoded, _ = t.appendCell(encoded[:0], c, lists.At(row, i), t.maxBody)
		sizes[i] = len(encoded)
	}
	slices.Sort(sizes)
	for i, size := range sizes {
		if share := room / (len(sizes) - i); size > share {
			kept := share >= minCutCellBytes && t.addRow(row, share)
			t.cutText = t.cutText || kept
			return kept
		}
		room -= size
	}
	return false
}

func (t *Table) truncated() bool {
	return t.stopped != notStopped || t.cutText || t.omittedColumns > 0
}

// AppendMembers appends the columns and rows as members of an object.
func (t *Table) AppendMembers(dst []byte) []byte { return t.appendMembers(dst, true) }

func (t *Table) appendMembers(dst []byte, withNames bool) []byte {
	if withNames {
		dst = append(append(append(dst, `"columns":[`...), t.names...), "],"...)
	}
	dst = append(append(append(dst, `"column_types":[`...), t.types...), ']')
	if t.format == CSV {
		return append(append(append(dst, `,"csv":"`...), t.body...), '"')
	}
	return append(append(append(dst, `,"rows":[`...), t.body...), ']')
}
