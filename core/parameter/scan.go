package parameter

import (
	"bytes"
	"encoding/json"
	"iter"
)

// encoding/json copies a value once for each level that it is unpacked by. These walk it in place.

const jsonSpace = " \t\r\n"

func isJSONArray(text []byte) bool {
	return len(text) > 0 && text[0] == '[' && json.Valid(text)
}

// measureValue gives the length of the JSON value that text starts with, and how deep it nests.
func measureValue(text []byte) (length, deepest int) {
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
		case depth == 0 && (c == ',' || c == ']' || c <= ' '):
			return i, deepest
		case c == ']' || c == '}':
			depth--
		}
	}
	return len(text), deepest
}

// elementsOf yields the elements of a valid JSON array.
func elementsOf(array []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := array[1:]; ; {
			if rest = bytes.TrimLeft(rest, ","+jsonSpace); rest[0] == ']' {
				return
			}
			length, _ := measureValue(rest)
			if !yield(rest[:length:length]) {
				return
			}
			rest = rest[length:]
		}
	}
}
