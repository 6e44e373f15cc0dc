package result

import (
	"bytes"
	"encoding/binary"

	"kwdb-mcp-server/core/sqltype"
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
	s := Stream{Buffer: dst}
	ok := s.array(c, wire)
	return s.Buffer, ok
}

// array writes an array as JSON. It reports false if wire is none, or if the stream stopped.
func (s *Stream) array(c codec, wire []byte) bool {
	if c.binary {
		return c.family == sqltype.Float && s.binaryFloatArray(wire)
	}
	rest, ok := s.dimension(c, skipBounds(wire), 1)
	return ok && len(rest) == 0
}

func (s *Stream) dimension(c codec, wire []byte, depth int) (rest []byte, ok bool) {
	if len(wire) < 2 || wire[0] != '{' || depth > maxDimensions {
		return nil, false
	}
	if wire[1] == '}' {
		s.Buffer = append(s.Buffer, "[]"...)
		return wire[2:], true
	}
	s.Buffer = append(s.Buffer, '[')
	for s.flushIfFull() {
		if wire = wire[1:]; len(wire) > 0 && wire[0] == '{' {
			wire, ok = s.dimension(c, wire, depth+1)
		} else {
			var element []byte
			element, wire, ok = cutElement(wire, c.delimiter)
			s.element(c, element)
		}
		if !ok || len(wire) == 0 || wire[0] != '}' && wire[0] != c.delimiter {
			return nil, false
		}
		if wire[0] == '}' {
			s.Buffer = append(s.Buffer, ']')
			return wire[1:], true
		}
		s.Buffer = append(s.Buffer, ',')
	}
	return nil, false
}

func (s *Stream) element(array codec, wire []byte) {
	if s.skipsElements {
		return
	}
	if array.zoneless {
		wire = withoutOffset(wire)
	}
	s.json(codec{family: array.family}, wire)
}

// binaryFloatArray decodes the dimension count, a null flag and the element type, then a length
// and a lower bound for each dimension, then the elements, each after its size.
func (s *Stream) binaryFloatArray(wire []byte) bool {
	const headerSize = 12
	if len(wire) < headerSize {
		return false
	}
	count, wire := binary.BigEndian.Uint32(wire), wire[headerSize:]
	if count > maxDimensions || len(wire) < 8*int(count) {
		return false
	}
	dimensions, elements := wire[:8*count], wire[8*count:]
	if count == 0 || binary.BigEndian.Uint32(dimensions) == 0 {
		s.Buffer = append(s.Buffer, "[]"...)
		return len(elements) == 0
	}
	rest, ok := s.binaryDimension(dimensions, elements)
	return ok && len(rest) == 0
}

func (s *Stream) binaryDimension(dimensions, wire []byte) (rest []byte, ok bool) {
	if len(dimensions) == 0 {
		s.Buffer, rest, ok = appendBinaryElement(s.Buffer, wire)
		return rest, ok && s.flushIfFull()
	}
	separator := byte('[')
	for range binary.BigEndian.Uint32(dimensions) {
		s.Buffer, separator = append(s.Buffer, separator), ','
		if wire, ok = s.binaryDimension(dimensions[8:], wire); !ok {
			return nil, false
		}
	}
	s.Buffer = append(s.Buffer, ']')
	return wire, ok // which is false for an inner dimension of no elements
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
