package manual_test

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

const omission = "…"

var placeholder = regexp.MustCompile(`<[a-z]+>`)

// named holds what each placeholder of a page, such as <id>, last stood for in an answer.
type named map[string]string

func (n named) fillIn(arguments string) string {
	for name, value := range n {
		arguments = strings.ReplaceAll(arguments, name, value)
	}
	return arguments
}

// isExcerpt says whether decoded JSON shows a part of the real answer. An object may leave members out. A list or a
// text may do so only where it has an omission, which also stands for any one value.
func (n named) isExcerpt(shown, answer any) bool {
	switch shown := shown.(type) {
	case map[string]any:
		members, isObject := answer.(map[string]any)
		return isObject && !slices.ContainsFunc(slices.Collect(maps.Keys(shown)), func(key string) bool {
			value, has := members[key]
			return !has || !n.isExcerpt(shown[key], value)
		})
	case []any:
		items, isList := answer.([]any)
		return isList && n.isExcerptOfList(shown, items)
	case string:
		text, isText := answer.(string)
		return shown == omission || isText && n.isExcerptOfText(shown, text)
	}
	return shown == answer
}

func (n named) isExcerptOfList(shown, items []any) bool {
	switch {
	case len(shown) == 0:
		return len(items) == 0
	case shown[0] == omission:
		return n.isExcerptOfList(shown[1:], items) || len(items) > 0 && n.isExcerptOfList(shown, items[1:])
	}
	return len(items) > 0 && n.isExcerpt(shown[0], items[0]) && n.isExcerptOfList(shown[1:], items[1:])
}

// isExcerptOfText lets a page break its lines anywhere.
func (n named) isExcerptOfText(shown, text string) bool {
	oneLine := func(s string) string { return strings.Join(strings.Fields(s), " ") }
	pattern := strings.ReplaceAll(regexp.QuoteMeta(oneLine(shown)), omission, ".*")
	match := regexp.MustCompile("^" + placeholder.ReplaceAllString(pattern, `([^ "]+)`) + "$").FindStringSubmatch(oneLine(text))
	if match == nil {
		return false
	}
	for i, name := range placeholder.FindAllString(shown, -1) {
		n[name] = match[i+1]
	}
	return true
}

func decode(t *testing.T, text string) (value any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

func TestAnExcerptMayOmitButNotDiffer(t *testing.T) {
	answer := decode(t, `{"n": 2, "none": null, "list": [1, 2, 3], "text": "id is k3v. Done"}`)
	for shown, want := range map[string]bool{
		`{"n": 2, "none": null}`: true, `{"n": "…"}`: true, `{"n": 3}`: false, `{"n": "2"}`: false,
		`{"absent": null}`: false, `{"absent": "…"}`: false, `{"n": {}}`: false,
		`{"list": [1, 2, 3]}`: true, `{"list": ["…", 2, "…"]}`: true, `{"list": [1, 2]}`: false, `{"list": [2, "…"]}`: false,
		`{"text": "id is …"}`: true, `{"text": "id is"}`: false, `{"text": "is …"}`: false, `{"text": "id.is …"}`: false,
	} {
		if got := (named{}).isExcerpt(decode(t, shown), answer); got != want {
			t.Errorf("%s: got %v, want %v", shown, got, want)
		}
	}
	n := named{}
	n.isExcerpt(decode(t, `{"text": "id is <id>. …"}`), answer)
	mcptest.Equal(t, n.fillIn("undo <id>"), "undo k3v")
}
