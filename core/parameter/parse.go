// Package parameter turns a caller's JSON values into the values of $1, $2 and so on. Parse keeps an
// array as JSON text, since only the statement's types can tell a JSON array from a SQL one; Bind has those.
package parameter

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"kwdb-mcp-server/core/result"
)

const (
	// maxCount is what the wire protocol's 16-bit count can hold.
	maxCount = math.MaxUint16
	// maxDepth is how deep one value's arrays and objects may nest.
	maxDepth = 100
)

// Parse splits a JSON array into the text of each value: nil for null, a string's contents, and anything
// else as it was written, so that a number keeps every digit. Its errors follow the argument's name.
func Parse(array []byte) ([][]byte, error) {
	array = bytes.TrimSpace(array)
	if _, depth := result.MeasureJSON(array); depth-1 > maxDepth {
		return nil, fmt.Errorf("holds a value nested %d deep; the limit is %d", depth-1, maxDepth)
	}
	if !isJSONArray(array) {
		return nil, errors.New("must be of type array")
	}
	count := 0
	for range result.Elements(array) {
		count++
	}
	if count > maxCount {
		return nil, fmt.Errorf("holds %d values; the limit is %d. Split the statement, or send the values as one array", count, maxCount)
	}
	params := make([][]byte, 0, count)
	for element := range result.Elements(array) {
		params = append(params, result.WireOf(element))
	}
	return params, nil
}

func isJSONArray(text []byte) bool { return len(text) > 0 && text[0] == '[' && json.Valid(text) }
