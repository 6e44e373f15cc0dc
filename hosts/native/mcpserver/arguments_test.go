package mcpserver

import (
	"encoding/json"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"
)

func TestAnArgumentThatCannotBeDecodedFailsAtStart(t *testing.T) {
	type level string
	for _, structure := range []reflect.Type{
		reflect.TypeFor[struct {
			Field *string `arg:"a"`
		}](),
		reflect.TypeFor[struct {
			Field level `arg:"a"`
		}](),
		reflect.TypeFor[struct {
			Field []int `arg:"a"`
		}](),
		reflect.TypeFor[struct{ Field string }](),
	} {
		func() {
			defer func() {
				if message := fmt.Sprint(recover()); !strings.Contains(message, ".Field needs") {
					t.Errorf("%s: got %s", structure, message)
				}
			}()
			argumentsOf(structure)
		}()
	}
}

type everyArgumentType struct {
	Text     string     `arg:"text"`
	Choice   string     `arg:"choice" enum:"a,b"`
	Flag     bool       `arg:"dry_run"`
	Small    int        `arg:"small"`
	Large    int64      `arg:"large"`
	Optional *int64     `arg:"expect_rows"`
	Number   float64    `arg:"number"`
	List     []string   `arg:"list"`
	Params   parameters `arg:"params"`
}

func (a everyArgumentType) textBytes() int {
	total := len(a.Text) + len(a.Choice)
	for _, item := range a.List {
		total += len(item)
	}
	for _, param := range a.Params {
		total += len(param)
	}
	return total
}

// FuzzArguments holds the decoded text to 3 times the input, all that is allocated to 128 times, and an
// error to 1 KiB. Part of the input is repeated, since a cost that grows too fast shows only at size.
func FuzzArguments(f *testing.F) {
	const (
		decodedMultiple                   = 3 // a byte that is not UTF-8 becomes U+FFFD
		allocatedMultiple, allocatedSlack = 128, 256 << 10
		maxErrorBytes                     = 1 << 10
	)
	for _, seed := range [][4]string{
		{`{"params":`, `[`, `]`, `}`},
		{`{"params":[`, `"\n",`, ``, `1]}`},
		{`{"params":"[`, `1,`, ``, `1]"}`},
		{`{"list":[`, `"",`, ``, `"a"]}`},
		{`{"list":[`, `1,`, ``, `1]}`},
		{`{"list":"`, `a,`, ``, `"}`},
		{`{"text":"`, "\xff", ``, `","choice":" A ","small":"1e3","number":1,"dry_run":"TRUE"}`},
		{`{"large":`, `9`, ``, `}`},
		{`{"expect`, `x`, ``, `":1}`},
		{`{"`, `电`, ``, `":1}`},
	} {
		f.Add(seed[0], seed[1], seed[2], seed[3], uint16(90))
		f.Add(seed[0], seed[1], seed[2], seed[3], uint16(9000))
		f.Add(seed[0], seed[1], seed[2], seed[3], uint16(60000))
	}
	arguments := argumentsOf(reflect.TypeFor[everyArgumentType]())
	f.Fuzz(func(t *testing.T, head, opening, closing, tail string, repeats uint16) {
		n := min(int(repeats), (1<<20)/(len(opening)+len(closing)+1))
		input := []byte(head + strings.Repeat(opening, n) + strings.Repeat(closing, n) + tail)
		var given map[string]json.RawMessage
		if json.Unmarshal(input, &given) != nil {
			return
		}
		var decoded everyArgumentType
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := (&call{given: given, tool: &writeQueryTool}).decodeArguments(arguments, reflect.ValueOf(&decoded).Elem())
		runtime.ReadMemStats(&after)
		if allocated := int(after.TotalAlloc - before.TotalAlloc); allocated > allocatedMultiple*len(input)+allocatedSlack {
			t.Errorf("allocated %d bytes for %d", allocated, len(input))
		}
		if decoded.textBytes() > decodedMultiple*len(input) {
			t.Errorf("decoded %d bytes from %d", decoded.textBytes(), len(input))
		}
		if err != nil && len(err.Error()) > maxErrorBytes {
			t.Errorf("the error has %d bytes", len(err.Error()))
		}
	})
}
