package database

import (
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"kwdb-mcp-server/core/result"
)

// exactFormats asks for binary where KWDB's text is lossy, and for text elsewhere, since its binary
// timestamps are lossy too. It is nil if all is text.
func exactFormats(fields []pgconn.FieldDescription) []int16 {
	var formats []int16
	for i, field := range fields {
		if result.NeedsBinary(field.DataTypeOID) {
			if formats == nil {
				formats = make([]int16, len(fields))
			}
			formats[i] = pgproto3.BinaryFormat
		}
	}
	return formats
}

func columnsOf(fields []pgconn.FieldDescription) []result.Column {
	columns := make([]result.Column, len(fields))
	for i, field := range fields {
		columns[i] = result.Column{Name: field.Name, OID: field.DataTypeOID, Binary: field.Format == pgproto3.BinaryFormat}
	}
	return columns
}
