// Package result turns values from the PostgreSQL wire protocol into exact JSON or CSV, and builds
// the envelopes that tools return, within a budget of rows and bytes.
package result

import "strconv"

// Column describes one column of a result.
type Column struct {
	Name string
	OID  uint32
	// Binary says that the values come in binary format. See NeedsBinary.
	Binary bool
}

const (
	oidFloat4      = 700
	oidFloat4Array = 1021
	oidBoxArray    = 1020
)

// NeedsBinary reports whether KWDB must be asked for the type in binary format:
// it prints a FLOAT4 with six decimals, so 1.1e-7 would arrive as 0.
func NeedsBinary(oid uint32) bool { return oid == oidFloat4 || oid == oidFloat4Array }

// TypeName returns a type's short name, such as "int8" or "text[]", or "oid:N" if it is unknown.
func TypeName(oid uint32) string {
	if t, ok := typesByOID[oid]; ok {
		return t.name
	}
	return "oid:" + strconv.FormatUint(uint64(oid), 10)
}

type kind uint8

const (
	kindText    kind = iota // a string that a user may have written; also every unknown type
	kindLiteral             // a string in the server's own notation
	kindBool
	kindInt
	kindFloat
	kindDecimal
	kindTimestamp
)

// codec says how to encode a column's values.
type codec struct {
	kind      kind // the elements' kind, for an array
	delimiter byte // between array elements; 0 for a scalar
	binary    bool
	// zoneless marks an array of timestamps that have no zone.
	zoneless bool
}

func (c Column) codec() codec {
	found := typesByOID[c.OID].codec
	found.binary = c.Binary
	return found
}

type typeInfo struct {
	name  string
	codec codec
}

var typesByOID = indexTypes()

func indexTypes() map[uint32]typeInfo {
	index := map[uint32]typeInfo{}
	for _, t := range []struct {
		name       string
		oid, array uint32
		kind       kind
	}{
		{"bool", 16, 1000, kindBool},
		{"bytea", 17, 1001, kindLiteral},
		{"char", 18, 1002, kindText},
		{"name", 19, 1003, kindText},
		{"int8", 20, 1016, kindInt},
		{"int2", 21, 1005, kindInt},
		{"int2vector", 22, 1006, kindLiteral},
		{"int4", 23, 1007, kindInt},
		{"regproc", 24, 1008, kindText},
		{"text", 25, 1009, kindText},
		{"oid", 26, 1028, kindInt},
		{"tid", 27, 1010, kindLiteral},
		{"xid", 28, 1011, kindLiteral},
		{"cid", 29, 1012, kindLiteral},
		{"oidvector", 30, 1013, kindLiteral},
		{"json", 114, 199, kindText},
		{"xml", 142, 143, kindText},
		{"point", 600, 1017, kindLiteral},
		{"lseg", 601, 1018, kindLiteral},
		{"path", 602, 1019, kindLiteral},
		{"box", 603, oidBoxArray, kindLiteral},
		{"polygon", 604, 1027, kindLiteral},
		{"line", 628, 629, kindLiteral},
		{"cidr", 650, 651, kindLiteral},
		{"float4", oidFloat4, oidFloat4Array, kindFloat},
		{"float8", 701, 1022, kindFloat},
		{"unknown", 705, 0, kindText},
		{"circle", 718, 719, kindLiteral},
		{"macaddr8", 774, 775, kindLiteral},
		{"money", 790, 791, kindLiteral},
		{"macaddr", 829, 1040, kindLiteral},
		{"inet", 869, 1041, kindLiteral},
		{"aclitem", 1033, 1034, kindText},
		{"bpchar", 1042, 1014, kindText},
		{"varchar", 1043, 1015, kindText},
		{"date", 1082, 1182, kindLiteral},
		{"time", 1083, 1183, kindLiteral},
		{"timestamp", 1114, 1115, kindTimestamp},
		{"timestamptz", 1184, 1185, kindTimestamp},
		{"interval", 1186, 1187, kindLiteral},
		{"timetz", 1266, 1270, kindLiteral},
		{"bit", 1560, 1561, kindLiteral},
		{"varbit", 1562, 1563, kindLiteral},
		{"numeric", 1700, 1231, kindDecimal},
		{"regprocedure", 2202, 2207, kindText},
		{"regclass", 2205, 2210, kindText},
		{"regtype", 2206, 2211, kindText},
		{"record", 2249, 2287, kindLiteral},
		{"void", 2278, 0, kindLiteral},
		{"uuid", 2950, 2951, kindLiteral},
		{"pg_lsn", 3220, 3221, kindLiteral},
		{"tsvector", 3614, 3643, kindText},
		{"tsquery", 3615, 3645, kindText},
		{"jsonb", 3802, 3807, kindText},
		{"int4range", 3904, 3905, kindLiteral},
		{"numrange", 3906, 3907, kindLiteral},
		{"tsrange", 3908, 3909, kindLiteral},
		{"tstzrange", 3910, 3911, kindLiteral},
		{"daterange", 3912, 3913, kindLiteral},
		{"int8range", 3926, 3927, kindLiteral},
		{"jsonpath", 4072, 4073, kindText},
		{"regnamespace", 4089, 4090, kindText},
		{"regrole", 4096, 4097, kindText},
		{"xid8", 5069, 271, kindLiteral},
		// KWDB's own types.
		{"int1", 91000, 91001, kindInt},
		{"nchar", 91002, 91003, kindText},
		{"nvarchar", 91004, 91005, kindText},
		{"varbytes", 91006, 91007, kindLiteral},
		{"geometry", 91008, 91009, kindText},
		{"clob", 91010, 91011, kindText},
		{"blob", 91012, 91013, kindLiteral},
		{"citext", 91014, 91015, kindText},
	} {
		index[t.oid] = typeInfo{t.name, codec{kind: t.kind}}
		delimiter := byte(',')
		if t.array == oidBoxArray {
			delimiter = ';'
		}
		if t.array != 0 {
			index[t.array] = typeInfo{t.name + "[]", codec{kind: t.kind, delimiter: delimiter, zoneless: t.name == "timestamp"}}
		}
	}
	return index
}
