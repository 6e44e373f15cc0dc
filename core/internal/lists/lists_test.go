package lists

import (
	"reflect"
	"strconv"
	"testing"
)

func TestLists(t *testing.T) {
	numbers, isEven := []int{1, 2, 3, 4}, func(n int) bool { return n%2 == 0 }
	even, hasEven := Find(numbers, isEven)
	missing, hasMissing := Find([]int{1}, isEven)
	for name, c := range map[string]struct{ got, want any }{
		"Map":               {Map(numbers[:2], strconv.Itoa), []string{"1", "2"}},
		"Map of nil":        {Map(nil, strconv.Itoa), []string{}},
		"Filter":            {Filter(numbers, isEven), []int{2, 4}},
		"Filter of nil":     {Filter(nil, isEven), []int(nil)},
		"Filter to nothing": {Filter([]int{1}, isEven), []int{}},
		"Count":             {Count(numbers[:3], isEven), 1},
		"Find":              {[]any{even, hasEven, missing, hasMissing}, []any{2, true, 0, false}},
		"At":                {[]int{At(numbers, -1), At(numbers, 0), At(numbers, 3), At(numbers, 4)}, []int{0, 1, 4, 0}},
		"First":             {[][]int{First(numbers, 1), First(numbers, 5)}, [][]int{{1}, {1, 2, 3, 4}}},
		"AppendNew":         {AppendNew([]int{2}, 1, 2, 1), []int{2, 1}},
	} {
		if !reflect.DeepEqual(c.got, c.want) {
			t.Errorf("%s: got %#v, want %#v", name, c.got, c.want)
		}
	}
}
