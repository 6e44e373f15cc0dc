package result_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"

	"kwdb-mcp-server/core/result"
)

// FuzzScan holds the walk in place to encoding/json, and walks every start of the text, which must end.
func FuzzScan(f *testing.F) {
	for _, seed := range []string{`{}`, `[]`, `[ 1 ,"a,]\"", {"b":[null]},-2e3]`, "{\"a\\u0062\" :\t{\"}\":\"\\\\\"},\"\":[],\"c\":true\n}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, given string) {
		text := []byte(string([]rune(given)))
		var elements, wantElements []json.RawMessage
		var members, wantMembers map[string]json.RawMessage
		for end := 1; end <= len(text); end++ {
			elements, members = []json.RawMessage{}, map[string]json.RawMessage{}
			for _, element := range slices.Collect(result.Elements(text[:end])) {
				elements = append(elements, element)
			}
			for key, value := range result.Members(text[:end]) {
				members[string(key)] = value
			}
		}
		if json.Unmarshal(text, &wantElements) == nil && text[0] == '[' && !reflect.DeepEqual(elements, wantElements) {
			t.Errorf("the elements of %s: got %s, want %s", text, elements, wantElements)
		}
		if json.Unmarshal(text, &wantMembers) == nil && text[0] == '{' && !reflect.DeepEqual(members, wantMembers) {
			t.Errorf("the members of %s: got %s, want %s", text, members, wantMembers)
		}
	})
}
