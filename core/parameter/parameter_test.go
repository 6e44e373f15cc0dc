package parameter_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"kwdb-mcp-server/core/parameter"
	"kwdb-mcp-server/core/sqltext"
)

func nested(depth int, value string) string {
	return strings.Repeat("[", depth) + value + strings.Repeat("]", depth)
}

func zeros(count int) string { return "[" + strings.Repeat("0,", count-1) + "0]" }

func TestParse(t *testing.T) {
	params, err := parameter.Parse([]byte(` [ 9007199254740993 , "a\"]\u7535", "", null,true, [ 1,"]" ], {"k": [1]} ] `))
	if got, want := fmt.Sprintf("%q", params), `["9007199254740993" "a\"]电" "" "" "true" "[ 1,\"]\" ]" "{\"k\": [1]}"]`; err != nil || got != want {
		t.Fatalf("got %s, %v; want %s", got, err, want)
	}
	if params[2] == nil || params[3] != nil {
		t.Error("an empty string and null are mixed up")
	}
}

func TestParseLimits(t *testing.T) {
	for text, want := range map[string]string{
		nested(101, "1"):                   "",
		nested(102, "1"):                   "nested 101 deep; the limit is 100",
		nested(20001, `"x"`):               "nested 20000 deep",
		`[{"k":` + nested(100, "1") + `}]`: "nested 101 deep",
		`["` + nested(900, "") + `"]`:      "",
		zeros(65535):                       "",
		zeros(65536):                       "holds 65536 values; the limit is 65535",
		"[" + zeros(70000) + "]":           "",
		"7":                                "must be of type array",
		"[1,":                              "must be of type array",
		"":                                 "must be of type array",
	} {
		_, err := parameter.Parse([]byte(text))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s (%d bytes): got %v, want %q", text, len(text), err, want)
		}
	}
}

func TestBind(t *testing.T) {
	const kwdb, postgres = sqltext.KWDB, sqltext.PostgreSQL
	for _, c := range []struct {
		dialect               sqltext.Dialect
		value, typeName, want string
	}{
		{postgres, `[]`, "jsonb", `[]`},
		{kwdb, `[1, 2]`, "jsonb", `[1, 2]`},
		{postgres, `[1,2]`, "int4range", `[1,2]`},
		{postgres, `[]`, "int8[]", `{}`},
		{postgres, `[ [1, null], [9007199254740993, 4] ]`, "int8[]", `{{1,NULL},{9007199254740993,4}}`},
		{postgres, `["NULL", null, "", "a\\\"]", {"k":"v"}]`, "text[]", `{"NULL",NULL,"","a\\\"]","{\"k\":\"v\"}"}`},
		{postgres, `[[1], [], 2]`, "jsonb[]", `{"[1]","[]",2}`},
		{postgres, `[0:1]={1,2}`, "int8[]", `[0:1]={1,2}`},
		{postgres, `{"NULL"}`, "text[]", `{"NULL"}`},
		{kwdb, `["NULL"]`, "varchar[]", `{"NULL"}`},
		{kwdb, `["NULL", null]`, "text[]", "binary 00000001" + "00000001" + "00000019" + "00000002" + "00000001" + "000000044e554c4c" + "ffffffff"},
		{kwdb, `{"NULL"}`, "text[]", `$1 holds "NULL", which KWDB would read as SQL NULL; send a JSON array, such as ["NULL"]. Nothing was run`},
		{kwdb, `[["a"]]`, "text[]", `$1 is an array of arrays, but KWDB's arrays have one dimension. Nothing was run`},
		{postgres, `1777595400123`, "int8", `1777595400123`},
		{postgres, `20260501`, "date", `20260501`},
	} {
		bound, err := parameter.Bind([][]byte{[]byte(c.value)}, []string{c.typeName}, c.dialect)
		got := fmt.Sprint(err)
		if err == nil && bound.Formats == nil {
			got = string(bound.Values[0])
		} else if err == nil {
			got = fmt.Sprintf("binary %x", bound.Values[0])
		}
		if got != c.want {
			t.Errorf("%s as %s: got %s, want %s", c.value, c.typeName, got, c.want)
		}
	}
}

func TestUnixTimeIsRefusedWithTheTextToSend(t *testing.T) {
	for _, c := range []struct{ value, typeName, want string }{
		{"1777595400123", "timestamptz", `Unix milliseconds, send "2026-05-01T00:30:00.123Z"`},
		{" 1777595400123 ", "timestamp", `Unix milliseconds, send "2026-05-01T00:30:00.123Z"`},
		{"1.777595400123e12", "timestamptz", `Unix milliseconds, send "2026-05-01T00:30:00.123Z"`},
		{"1777595400", "date", `Unix seconds, send "2026-05-01T00:30:00Z"`},
		{"1777595400.123456", "timestamptz", `Unix seconds, send "2026-05-01T00:30:00.123456Z"`},
		{"1777595400123456", "timestamptz", `Unix microseconds, send "2026-05-01T00:30:00.123456Z"`},
		{"[null, 1777595400123456789]", "timestamptz[]", `Unix nanoseconds, send "2026-05-01T00:30:00.123456789Z"`},
		{"-864000.5", "timestamptz", `Unix seconds, send "1969-12-21T23:59:59.5Z"`},
		{"1e30", "timestamptz", "Send text"},
	} {
		_, err := parameter.Bind([][]byte{nil, []byte(c.value)}, []string{"date", c.typeName}, sqltext.PostgreSQL)
		if got := fmt.Sprint(err); !strings.HasPrefix(got, "$2 takes a ") || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.value, got, c.want)
		}
	}
}

func allocatedBy(work func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

// FuzzParameters holds what is sent to 3 times the input, and all that is allocated to 128 times. The
// input is repeated and nested, since a cost that grows too fast shows only at size.
func FuzzParameters(f *testing.F) {
	const (
		sentMultiple, sentSlack           = 3, 32
		allocatedMultiple, allocatedSlack = 128, 256 << 10
	)
	types := []string{"jsonb", "jsonb[]", "text[]", "int8[]", "timestamptz", "timestamptz[]"}
	for i, seed := range []string{`"\n"`, `{"\"":"\\"}`, `0`, `[[], null]`, `1777595400123`, `"20260501"`, `"[[\"a\"]]"`, `"` + strings.Repeat("x", 100) + `"`} {
		for depth := range uint8(3) {
			f.Add(seed, uint16(5000), depth*depth*20, uint8(i), false)
			f.Add(seed, uint16(5000), depth, uint8(2), true)
		}
	}
	f.Fuzz(func(t *testing.T, value string, repeats uint16, depth, typeIndex uint8, onKWDB bool) {
		input := []byte(nested(int(depth)+1, strings.Repeat(value+",", min(int(repeats), (1<<20)/(len(value)+1)))+value))
		dialect := sqltext.PostgreSQL
		if onKWDB {
			dialect = sqltext.KWDB
		}
		var params [][]byte
		var err error
		allocated := allocatedBy(func() { params, err = parameter.Parse(input) })
		names := make([]string, len(params))
		for i := range names {
			names[i] = types[int(typeIndex)%len(types)]
		}
		var bound parameter.Bound
		var refusal error
		allocated += allocatedBy(func() { bound, refusal = parameter.Bind(params, names, dialect) })
		if allocated > allocatedMultiple*len(input)+allocatedSlack {
			t.Errorf("allocated %d bytes for %d", allocated, len(input))
		}
		if err != nil {
			return
		}
		var want []json.RawMessage
		if err := json.Unmarshal(input, &want); err != nil || len(want) != len(params) {
			t.Fatalf("%d values; encoding/json has %d, %v", len(params), len(want), err)
		}
		for i, param := range params {
			if first := want[i][0]; first != '"' && first != 'n' && !bytes.Equal(param, want[i]) {
				t.Fatalf("$%d is %.100q, not %.100q", i+1, param, want[i])
			}
			if refusal != nil {
				continue
			}
			if len(bound.Values[i]) > sentMultiple*len(want[i])+sentSlack {
				t.Fatalf("sent %d bytes for %d", len(bound.Values[i]), len(want[i]))
			}
			if !onKWDB && !parameter.DependsOnType(param) && !bytes.Equal(bound.Values[i], param) {
				t.Fatalf("%.100q depends on its type", param)
			}
		}
	})
}
