package parameter

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/sqltype"
)

// Bound is what the wire protocol's Bind message carries.
type Bound struct {
	Values [][]byte
	// Formats is nil if every value is text.
	Formats []int16
}

// Error is a value that the database would store as something else.
type Error struct {
	number int
	cause  error
}

func (e *Error) Error() string { return fmt.Sprintf("$%d %v. Nothing was run", e.number, e.cause) }

// DependsOnType reports whether Bind may change or refuse the value on PostgreSQL. Where no value
// does, the statement need not be described.
func DependsOnType(value []byte) bool {
	return len(value) > 0 && value[0] == '[' || isUnixTime(value)
}

// Bind fits each value to its parameter's type, named as result.TypeName does. Its errors are of type *Error.
func Bind(params [][]byte, types []string, dialect sqltext.Dialect) (Bound, error) {
	const binaryFormat = 1
	bound := Bound{Values: slices.Clone(params)}
	for i := range min(len(params), len(types)) { // the database reports a wrong count
		value, binary, err := fitToType(params[i], types[i], dialect)
		if err != nil {
			return Bound{}, &Error{i + 1, err}
		}
		bound.Values[i] = value
		if binary {
			if bound.Formats == nil {
				bound.Formats = make([]int16, len(params))
			}
			bound.Formats[i] = binaryFormat
		}
	}
	return bound, nil
}

func fitToType(value []byte, typeName string, dialect sqltext.Dialect) (fitted []byte, binary bool, err error) {
	elementType, takesArray := strings.CutSuffix(typeName, "[]")
	if !takesArray {
		return value, false, refuseUnixTime(value, typeName)
	}
	// In the text of these arrays, KWDB reads a quoted "NULL" as SQL NULL.
	losesNullString := dialect == sqltext.KWDB && (elementType == "text" || elementType == "name")
	switch {
	case isJSONArray(value) && losesNullString:
		fitted, err = binaryArray(value, sqltype.Parse(elementType).OID)
		return fitted, true, err
	case isJSONArray(value):
		fitted, err = textArray(value, elementType)
		return fitted, false, err
	case losesNullString && bytes.Contains(value, []byte(`"NULL"`)):
		return nil, false, errors.New(`holds "NULL", which KWDB would read as SQL NULL; send a JSON array, such as ["NULL"]`)
	}
	return value, false, nil
}
