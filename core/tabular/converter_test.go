package tabular

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"kwdb-mcp-server/core/schema"
)

// convertColumn gives each value's wire text, or its problem after a "!".
func convertColumn(typeName string, conventions Conventions, kind Kind, values ...string) (got []string) {
	table := &schema.Table{Columns: []schema.Column{{Name: "c", Type: typeName, Nullable: true}}}
	c := NewConverter(table, Layout{Mapping: []Mapped{{Heading: "c", Column: "c"}}}, conventions)
	for pass := 0; pass == 0 || pass == 1 && Settle(c); pass++ {
		got = nil
		for i, value := range values {
			if row, problems := c.convert(Record{i + 1, []Cell{{Text: []byte(value), Kind: kind}}}); len(problems) > 0 {
				got = append(got, "!"+problems[0].Cause)
			} else {
				got = append(got, string(row[0]))
			}
		}
	}
	return got
}

func TestFirstValueOfAColumn(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		typeName     string
		delimiter    byte // 0 for a workbook's numbers
		values, want string
	}{
		{"float8", ',', "1.234", "1.234"},
		{"float8", ',', "1,234", "!decimal_mark"},
		{"float8", ',', "1,234|2.5", "1234"},
		{"float8", ',', "1.234|2,5", "!decimal_mark"},
		{"float8", ';', "1,234", "1.234"},
		{"float8", ';', "1,026|19|391", "!decimal_mark"},
		{"int4", ';', "1,026|19|391", "!decimal_mark"},
		{"float8", ';', "1.234", "!decimal_mark"},
		{"float8", ';', "1.234|2,5", "1234"},
		{"float8", ';', "1.234|2.5", "1.234"},
		{"float8", ';', "−1 234,5", "-1234.5"},
		{"float8", ',', "1,23,4", "!not a number"},
		{"float4", ',', "1e-60", "!out of range"},
		{"int4", ',', "1,234", "1234"},
		{"int4", ',', "7.0", "7"},
		{"int4", ',', "7.5", "!rounded"},
		{"int2", ',', "32768", "!out of range"},
		{"int8", ',', "1.23457E+18", "!spreadsheet"},
		{"int8", 0, "1234567890123450000", "!spreadsheet"},
		{"numeric(4,2)", 0, "0.30000000000000004", "0.3"},
		{"numeric(4,2)", ',', "100", "!out of range"},
		{"varchar(2)", ',', "电表 ", "电表"},
		{"varchar(2)", ',', "abc", "!3 characters"},
		{"text", ',', "'=1+1", "=1+1"},
		{"text", ',', "'tis", "'tis"},
		{"date", ',', "01/02/2026", "!date_order"},
		{"date", ',', "01/02/2026|13/02/2026", "2026-02-01"},
		{"date", ',', "01/02/2026|02/13/2026", "2026-01-02"},
		{"date", ',', "01/02/2026|02/13/2026|13/02/2026", "!date_order"},
		{"date", ',', "13/02/26", "!date_order"},
		{"date", ',', "2026-02-30", "!exists"},
		{"date", ',', "2026-02-03 08:00", "!time of day"},
		{"timestamptz", ',', "Mar 13, 2026 12:05 AM", "2026-03-12T23:05:00Z"},
		{"timestamptz", ',', "20260313T081500Z", "2026-03-13T08:15:00Z"},
		{"timestamptz", ',', "2026-03-29 02:30:00", "!does not occur"},
		{"timestamptz", ',', "2026-10-25 02:30:00 CEST", "2026-10-25T00:30:00Z"},
		{"timestamptz", ',', "25.10.2026 02:30 CET", "2026-10-25T01:30:00Z"},
		{"timestamptz", ',', "2026-03-13 08:15 CST", "!time_zone"},
		{"timestamptz", ',', "2026-03-13 24:00", "2026-03-13T23:00:00Z"},
		{"timestamptz(3)", ',', "2026-03-13 08:15:00.1234", "!rounded"},
		{"timestamp", ',', "2026-03-13T08:15:00+08", "2026-03-13T01:15:00"},
	} {
		kind := Bare
		if c.delimiter == 0 {
			kind = SheetNumber
		}
		got := convertColumn(c.typeName, Conventions{Zone: berlin, Delimiter: c.delimiter}, kind, strings.Split(c.values, "|")...)[0]
		if cause, refused := strings.CutPrefix(c.want, "!"); got != c.want && (!refused || !strings.Contains(got, cause)) {
			t.Errorf("%s from %q after %q: got %q, want %q", c.typeName, c.values, c.delimiter, got, c.want)
		}
	}
}

// Only a bare cell can be taken as it is, so a quoted one shows what that must give.
func TestABareNumberIsReadAsAQuotedOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		values := make([]string, 3)
		for i := range values {
			for range 1 + random.IntN(8) {
				values[i] += string("00112599..,-e"[random.IntN(13)])
			}
		}
		conventions := Conventions{Delimiter: ",;"[random.IntN(2)], DecimalMark: "\x00\x00.,"[random.IntN(4)]}
		typeName := []string{"float4", "float8"}[random.IntN(2)]
		if bare, quoted := convertColumn(typeName, conventions, Bare, values...), convertColumn(typeName, conventions, Quoted, values...); !slices.Equal(bare, quoted) {
			t.Fatalf("%s from %q under %+v: got %q, want %q", typeName, values, conventions, bare, quoted)
		}
	}
}

// A converted value converts to itself.
func FuzzValue(f *testing.F) {
	for _, seed := range []string{"1.234,5", "-1e3", "2026/3/13 8:15 pm +8", "1773360900", `\x00`, "[1]"} {
		f.Add(seed, uint8(Bare))
	}
	f.Fuzz(func(t *testing.T, value string, kind uint8) {
		conventions := Conventions{Zone: time.UTC, Delimiter: ';'}
		for _, typeName := range strings.Fields("int8 float4 numeric(9,2) bool text timestamptz date bytea jsonb int4[] time") {
			first := convertColumn(typeName, conventions, Kind(kind)%Broken, value)[0]
			if first == "" || first[0] == '!' {
				continue
			}
			if again := convertColumn(typeName, conventions, JSON, first)[0]; again != first && typeName != "int4[]" && typeName != "time" && typeName != "jsonb" {
				t.Errorf("%s: %q gave %q, and that gave %q", typeName, value, first, again)
			}
		}
	})
}

func TestExponentsTooLongToWriteOutAreRefused(t *testing.T) {
	for text, want := range map[string]bool{"1e9999": true, "1e-9999": true, "1e10000": false, "1e-10000": false, "1e-9223372036854775808": false} {
		if _, ok := parsePlain([]byte(text)); ok != want {
			t.Errorf("%s: taken is %t, want %t", text, ok, want)
		}
	}
}
