package parameter

import (
	"encoding/binary"
	"errors"
	"strings"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/sqltype"
)

// textArray writes a valid JSON array as a SQL array, in one pass. An inner array is a further
// dimension, unless the elements are JSON themselves.
func textArray(array []byte, elementType string) ([]byte, error) {
	elementsAreJSON := sqltype.Parse(elementType).Family == sqltype.JSON
	out := make([]byte, 0, len(array))
	for at := 0; at < len(array); {
		length := 1
		switch c := array[at]; {
		case c == '[' && (at == 0 || !elementsAreJSON):
			out = append(out, '{')
		case c == ']':
			out = append(out, '}')
		case c == ',':
			out = append(out, ',')
		case strings.IndexByte(result.JSONSpace, c) < 0:
			length, _ = result.MeasureJSON(array[at:])
			text := result.WireOf(array[at : at+length])
			if err := refuseUnixTime(text, elementType); err != nil {
				return nil, err
			}
			out = appendElement(out, text, c == '"' || c == '{' || c == '[')
		}
		at += length
	}
	return out, nil
}

func appendElement(out, text []byte, quoted bool) []byte {
	if text == nil {
		return append(out, "NULL"...)
	}
	if !quoted {
		return append(out, text...)
	}
	out = append(out, '"')
	for _, c := range text {
		if c == '"' || c == '\\' {
			out = append(out, '\\')
		}
		out = append(out, c)
	}
	return append(out, '"')
}

// binaryArray writes a valid JSON array as a one-dimensional array of strings, in binary format.
func binaryArray(array []byte, elementOID uint32) ([]byte, error) {
	const nullLength = 0xFFFFFFFF
	var count, hasNull uint32
	for element := range result.Elements(array) {
		switch count++; element[0] {
		case '[':
			return nil, errors.New("is an array of arrays, but KWDB's arrays have one dimension")
		case 'n':
			hasNull = 1
		}
	}
	const dimensions, lowerBound = 1, 1
	header := []uint32{dimensions, hasNull, elementOID, count, lowerBound}
	out := make([]byte, 0, 4*(len(header)+int(count))+len(array))
	for _, field := range header {
		out = binary.BigEndian.AppendUint32(out, field)
	}
	for element := range result.Elements(array) {
		if text := result.WireOf(element); text == nil {
			out = binary.BigEndian.AppendUint32(out, nullLength)
		} else {
			out = append(binary.BigEndian.AppendUint32(out, uint32(len(text))), text...)
		}
	}
	return out, nil
}
