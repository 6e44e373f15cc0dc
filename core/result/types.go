// Package result turns values from the PostgreSQL wire protocol into exact JSON or CSV, and builds
// the envelopes that tools return, within a budget of rows and bytes.
package result

import (
	"strconv"

	"kwdb-mcp-server/core/sqltype"
)

// Column describes one column of a result.
type Column struct {
	Name string
	OID  uint32
	// Binary says that the values come in binary format. See NeedsBinary.
	Binary bool
}

// Type is the zero Type if it is not known.
func (c Column) Type() sqltype.Type { return sqltype.ByOID(c.OID) }

// NeedsBinary reports whether KWDB must be asked for the type in binary format:
// it prints a FLOAT4 with six decimals, so 1.1e-7 would arrive as 0.
func NeedsBinary(oid uint32) bool { return sqltype.ByOID(oid).IsFloat4() }

// TypeName returns a type's short name, such as "int8" or "text[]", or "oid:N" if it is unknown.
func TypeName(oid uint32) string {
	if name := sqltype.ByOID(oid).Name; name != "" {
		return name
	}
	return "oid:" + strconv.FormatUint(uint64(oid), 10)
}

// codec says how to encode a column's values.
type codec struct {
	family    sqltype.Family // the elements' family, for an array
	delimiter byte           // between array elements; 0 for a scalar
	binary    bool
	// zoneless marks an array of timestamps that have no zone.
	zoneless bool
}

func (c Column) codec() codec {
	t := c.Type()
	if t.Family != sqltype.Array {
		return codec{family: t.Family, binary: c.Binary}
	}
	array := codec{family: t.Element, delimiter: ',', binary: c.Binary, zoneless: t.Element == sqltype.Timestamp && !t.Zoned}
	if t.Name == "box[]" {
		array.delimiter = ';'
	}
	return array
}
