package result

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"kwdb-mcp-server/core/sqltype"
)

const oidFloat4, oidFloat4Array, oidBoxArray = 700, 1021, 1020

var (
	textArray   = Column{OID: 1009}
	timestampTZ = Column{OID: 1184}
)

// decodeValue checks that a value comes out as JSON, and decodes it.
func decodeValue[T any](t *testing.T, c Column, wire string) (value T, ok bool) {
	got := AppendValue(nil, c, append([]byte{}, wire...))
	if !json.Valid(got) || !utf8.Valid(got) || !utf8.Valid(AppendText(nil, c, []byte(wire))) {
		t.Fatalf("%s %q: %s", TypeName(c.OID), wire, got)
	}
	return value, json.Unmarshal(got, &value) == nil
}

func asValidUTF8(s string) string { return string([]rune(s)) }

// printArray follows the rules for array output in PostgreSQL's manual.
func printArray(elements []string) string {
	var printed []string
	for _, element := range elements {
		if element == "" || strings.EqualFold(element, "null") || strings.ContainsAny(element, "{},\"\\ \t\n\r\v\f") {
			element = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(element) + `"`
		}
		printed = append(printed, element)
	}
	return "{" + strings.Join(printed, ",") + "}"
}

func FuzzArrayText(f *testing.F) {
	f.Add(`a|NULL||"b\"|{c, d}|电`)
	for _, c := range loadValueCases(f) {
		if c.column.codec().delimiter != 0 {
			f.Add(string(c.wire))
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, c := range []Column{{OID: 1016}, {OID: 1022}, {OID: 1000}, {OID: 1185}, {OID: oidBoxArray}, {OID: oidFloat4Array, Binary: true}} {
			decodeValue[json.RawMessage](t, c, text)
		}
		if kept, ok := decodeValue[string](t, textArray, text); ok && kept != asValidUTF8(text) {
			t.Fatalf("what is no array became %q", kept)
		}

		elements := strings.Split(text, "|")
		wire := printArray(elements)
		if got, _ := decodeValue[[]string](t, textArray, wire); !sameElements(got, elements) {
			t.Fatalf("%q came back as %q", wire, got)
		}
		rows, _ := decodeValue[[][]string](t, textArray, "[0:1][1:2]={"+wire+","+wire+"}")
		if len(rows) != 2 || !sameElements(rows[0], elements) || !sameElements(rows[1], elements) {
			t.Fatalf("two rows of %q came back as %q", wire, rows)
		}
	})
}

func sameElements(decoded, raw []string) bool {
	return slices.EqualFunc(decoded, raw, func(a, b string) bool { return a == asValidUTF8(b) })
}

var timestampNotation = regexp.MustCompile(`^(\d{4,}-\d\d-\d\d) (\d\d:\d\d:\d\d(?:\.\d+)?)([+-]\d\d(?::\d\d){0,2})?( BC)?$`)

// expectedTimestamp is the notation of results, stated a second way. Other text stays as it is.
func expectedTimestamp(wire string) string {
	parts := timestampNotation.FindStringSubmatch(wire)
	if parts == nil {
		return asValidUTF8(wire)
	}
	zone := parts[3]
	if zone != "" && strings.Trim(zone, "+-:0") == "" {
		zone = "Z"
	} else if len(zone) == len("+08") {
		zone += ":00"
	}
	return parts[1] + "T" + parts[2] + zone + parts[4]
}

func FuzzTimestampText(f *testing.F) {
	for i, c := range loadValueCases(f) {
		if c.column.codec().family == sqltype.Timestamp {
			f.Add(string(c.wire), int64(i)<<54+1, int8(i))
		}
	}
	f.Fuzz(func(t *testing.T, wire string, nanos int64, quarterHours int8) {
		want := expectedTimestamp(wire)
		if got, _ := decodeValue[string](t, timestampTZ, wire); got != want || string(AppendText(nil, timestampTZ, []byte(wire))) != want {
			t.Fatalf("%q became %q, want %q", wire, got, want)
		}

		at := time.Unix(0, nanos).In(time.FixedZone("", int(quarterHours)%64*15*60))
		asKWDB := at.Format("2006-01-02 15:04:05.999999999-07:00")
		for _, printed := range []string{asKWDB, strings.TrimSuffix(asKWDB, ":00")} {
			if got, _ := decodeValue[string](t, timestampTZ, printed); got != at.Format(time.RFC3339Nano) {
				t.Fatalf("%q became %q", printed, got)
			}
		}
	})
}
