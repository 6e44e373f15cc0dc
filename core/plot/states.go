package plot

import (
	"bytes"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltype"
)

// maxHeldRows is one for each of true, false and NULL in each group. A BOOL must repeat in more.
const maxHeldRows = 3 * MaxSeries

var (
	// stateColumn is the type in which a BOOL is drawn and summarized.
	stateColumn = result.Column{OID: sqltype.Parse("int2").OID}
	stateDigits = map[string][]byte{"false": []byte("0"), "true": []byte("1")}
)

// valueColumn is the type in which a column's values are read.
func (b *Builder) valueColumn(column int) result.Column {
	if isBool(b.columns[column]) {
		return stateColumn
	}
	return b.columns[column]
}

// stateWire is a BOOL as 0 or 1, or nil for NULL.
func stateWire(column result.Column, wire []byte) []byte {
	if wire == nil {
		return nil
	}
	var text [len("false")]byte
	return stateDigits[string(result.AppendText(text[:0], column, wire))]
}

// reconsiderX keeps the rows while a BOOL may be their label. Once it repeats it is their value, and they are drawn anew.
func (b *Builder) reconsiderX(row [][]byte) error {
	drawn := make([][]byte, len(row))
	for _, column := range append([]int{b.roles.x, b.roles.group}, b.roles.values...) {
		if column != none {
			drawn[column] = bytes.Clone(row[column])
		}
	}
	b.held = append(b.held, drawn)
	if !b.repeats() && len(b.held) <= maxHeldRows {
		return nil
	}
	held, request := b.held, b.request
	b.request.X = b.roles.names[b.roles.otherX]
	b.Begin(b.columns)
	b.request = request
	for _, row := range held {
		b.Add(row)
	}
	return b.err
}
