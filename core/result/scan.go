package result

import (
	"bytes"
	"encoding/json"
	"iter"
)

// encoding/json copies a value once for each level that it is unpacked by. These walk JSON in place. They do not
// check it: on text that is not valid they end, but what they give means nothing.

// JSONSpace is what JSON takes for white space.
const JSONSpace = " \t\r\n"

// MeasureJSON gives the length of the value that text starts with, and how deep it nests.
func MeasureJSON(text []byte) (length, deepest int) {
	depth, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case inString && c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '[' || c == '{':
			depth++
			deepest = max(deepest, depth)
		case depth == 0 && (c == ',' || c == ':' || c == ']' || c == '}' || c <= ' '):
			return i, deepest
		case c == ']' || c == '}':
			depth--
		}
	}
	return len(text), deepest
}

// nextJSON cuts off the next key or value inside an array or an object. It is empty at their end.
func nextJSON(text []byte) (value, rest []byte) {
	for len(text) > 0 && (text[0] == ',' || text[0] == ':' || text[0] <= ' ') {
		text = text[1:]
	}
	length, _ := MeasureJSON(text)
	return text[:length:length], text[length:]
}

// Elements yields the elements of the array that text starts with.
func Elements(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for element, rest := nextJSON(text[1:]); len(element) > 0 && yield(element); {
			element, rest = nextJSON(rest)
		}
	}
}

// Members yields the keys, unquoted, and the values of the object that text starts with.
func Members(text []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		for rest := text[1:]; ; {
			key, afterKey := nextJSON(rest)
			value, afterValue := nextJSON(afterKey)
			if rest = afterValue; len(value) == 0 || !yield(Unquoted(key), value) {
				return
			}
		}
	}
}

// Unquoted is the text of a JSON string, whose bytes it may share. It is empty for any other value.
func Unquoted(value []byte) []byte {
	if len(value) >= len(`""`) && value[0] == '"' && bytes.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1]
	}
	var text string
	_ = json.Unmarshal(value, &text) // stays empty unless it is a string
	return []byte(text)
}

// WireOf takes a valid JSON value. It gives nil for null, the text of a string, and anything else as it was written.
func WireOf(value []byte) []byte {
	switch value[0] {
	case 'n':
		return nil
	case '"':
		return Unquoted(value)
	}
	return value
}
