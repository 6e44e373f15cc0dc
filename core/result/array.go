package result

import (
	"bytes"
	"encoding/binary"
)

// PostgreSQL allows 6 dimensions and KWDB one.
const maxDimensions = 16

// skipBounds drops the "[2:3]=" that precedes an array whose subscripts do not start at 1.
func skipBounds(wire []byte) []byte {
	if len(wire) > 0 && wire[0] == '[' {
		if rest, ok := bytes.CutPrefix(bytes.TrimLeft(wire, "[]:-0123456789"), []byte("=")); ok {
			return rest
		}
	}
	return wire
}

// cutElement reads the element that starts s. NULL is a nil element.
func cutElement(s []byte, delimiter byte) (element, rest []byte, ok bool) {
	if len(s) > 0 && s[0] == '"' {
		return cutQuotedElement(s[1:])
	}
	n := 0
	for n < len(s) && s[n] != delimiter && s[n] != '}' && s[n] != '{' {
		n++
	}
	if string(s[:n]) == "NULL" {
		return nil, s[n:], true
	}
	return s[:n], s[n:], n > 0
}

func cutQuotedElement(s []byte) (element, rest []byte, ok bool) {
	copied := 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '\\':
			element = append(element, s[copied:i]...)
			i++
			copied = i
		case '"':
			if copied == 0 {
				return s[:i], s[i+1:], true
			}
			return append(element, s[copied:i]...), s[i+1:], true
		}
	}
	return nil, nil, false
}

func (c codec) appendArray(dst, wire []byte) ([]byte, bool) {
	out, rest, ok := c.appendDimension(dst, skipBounds(wire), 1)
	return out, ok && len(rest) == 0
}

func (c codec) appendDimension(dst, s []byte, depth int) (out, rest []byte, ok bool) {
	if len(s) < 2 || s[0] != '{' || depth > maxDimensions {
		return nil, nil, false
	}
	if s[1] == '}' {
		return append(dst, "[]"...), s[2:], true
	}
	dst = append(dst, '[')
	for {
		if s = s[1:]; len(s) > 0 && s[0] == '{' {
			dst, s, ok = c.appendDimension(dst, s, depth+1)
		} else {
			var element []byte
			element, s, ok = cutElement(s, c.delimiter)
			dst = codec{kind: c.kind}.appendJSON(dst, element)
		}
		if !ok || len(s) == 0 || s[0] != '}' && s[0] != c.delimiter {
			return nil, nil, false
		}
		if s[0] == '}' {
			return append(dst, ']'), s[1:], true
		}
		dst = append(dst, ',')
	}
}

// appendBinaryFloatArray decodes the dimension count, a null flag and the element type, then a length
// and a lower bound for each dimension, then the elements, each after its size.
func appendBinaryFloatArray(dst, wire []byte) ([]byte, bool) {
	const headerSize = 12
	if len(wire) < headerSize {
		return dst, false
	}
	count, wire := binary.BigEndian.Uint32(wire), wire[headerSize:]
	if count > maxDimensions || len(wire) < 8*int(count) {
		return dst, false
	}
	dimensions, elements := wire[:8*count], wire[8*count:]
	if count == 0 || binary.BigEndian.Uint32(dimensions) == 0 {
		return append(dst, "[]"...), len(elements) == 0
	}
	out, rest, ok := appendBinaryDimension(dst, dimensions, elements)
	return out, ok && len(rest) == 0
}

func appendBinaryDimension(dst, dimensions, s []byte) (out, rest []byte, ok bool) {
	if len(dimensions) == 0 {
		return appendBinaryElement(dst, s)
	}
	dst = append(dst, '[')
	for range binary.BigEndian.Uint32(dimensions) {
		if dst, s, ok = appendBinaryDimension(dst, dimensions[8:], s); !ok {
			return nil, nil, false
		}
		dst = append(dst, ',')
	}
	if !ok { // an inner dimension of no elements
		return nil, nil, false
	}
	dst[len(dst)-1] = ']'
	return dst, s, true
}

func appendBinaryElement(dst, s []byte) (out, rest []byte, ok bool) {
	if len(s) < 4 {
		return nil, nil, false
	}
	size, s := int(int32(binary.BigEndian.Uint32(s))), s[4:]
	if size == -1 {
		return append(dst, "null"...), s, true
	}
	if size < 0 || size > len(s) {
		return nil, nil, false
	}
	out, ok = appendBinaryFloat(dst, s[:size])
	return out, s[size:], ok
}
