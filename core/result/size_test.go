package result

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// allocated is all the memory that work asked for, freed or not, so it bounds the peak.
func allocated(work func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

var decimalArray = Column{Name: "a", OID: 1231}

func arrayOf(element string, count int) []byte {
	return []byte("{" + strings.Repeat(element+",", count) + element + "}")
}

func binaryArrayOf(f float32, count int) []byte {
	header, _ := binary.Append(nil, binary.BigEndian, []uint32{1, 0, oidFloat4, uint32(count), 1})
	element, _ := binary.Append(nil, binary.BigEndian, []uint32{4, math.Float32bits(f)})
	return append(header, bytes.Repeat(element, count)...)
}

func TestValuesThatGrowAreCutInFlatMemory(t *testing.T) {
	const budget, allowed = 32 << 10, 10 << 20
	for name, c := range map[string]struct {
		column Column
		wire   []byte
		start  string
	}{
		"decimals":           {decimalArray, arrayOf("1E+2000", 400_000), "1000000"},
		"a few huge ones":    {decimalArray, arrayOf("1E+131072", 3000), "1000000"},
		"fractions":          {decimalArray, arrayOf("{1E-2000}", 400_000), "0.00000"},
		"floats":             {Column{OID: 1022}, arrayOf("1e20", 600_000), "[100000000000000000000,"},
		"binary floats":      {Column{OID: oidFloat4Array, Binary: true}, binaryArrayOf(1e20, 600_000), "[100000000000000000000,"},
		"control characters": {Column{OID: 25}, bytes.Repeat([]byte{1}, 4<<20), `\u0001`},
		"an element of them": {textArray, arrayOf(strings.Repeat("\x01", 2<<20), 1), `\u0001`},
	} {
		for _, format := range formats {
			var envelope []byte
			spent := allocated(func() {
				table := newTable([]Column{c.column}, format, Budget{Bytes: budget})
				table.Add([][]byte{c.wire})
				envelope = table.QueryResult(Query{})
			})
			m := decode(t, envelope, budget).Metadata
			if spent > allowed || m.RowCount != 1 || !m.Truncated || bytes.Count(envelope, []byte(cutMark)) != 2 || !bytes.Contains(envelope, []byte(c.start)) {
				t.Errorf("%s as %s: %d bytes allocated for %.200s", name, format, spent, envelope)
			}
		}
	}
}

func TestATimestampInAnArrayHasNoZone(t *testing.T) {
	wire := []byte(`{"2026-05-01 00:00:00+00:00",NULL,"0044-03-15 12:00:00.5+00:00 BC"}`)
	for oid, want := range map[uint32]string{
		1115: `["2026-05-01T00:00:00",null,"0044-03-15T12:00:00.5 BC"]`,
		1185: `["2026-05-01T00:00:00Z",null,"0044-03-15T12:00:00.5Z BC"]`,
	} {
		if got := AppendValue(nil, Column{OID: oid}, wire); string(got) != want {
			t.Errorf("%s: %s", TypeName(oid), got)
		}
	}
}

var fuzzedColumns = []Column{decimalArray, textArray, {OID: 25}, {OID: 1700}, {OID: 1022}, {OID: 1115}, {OID: 17}, {OID: 20},
	{OID: oidFloat4Array, Binary: true}}

// addRepeatedValues seeds a fuzzer whose value is a start, a middle that is repeated, and an end.
func addRepeatedValues(f *testing.F) {
	floats := binaryArrayOf(1e20, 5000)
	for column := range uint8(len(fuzzedColumns)) {
		for _, parts := range [][3]string{{"{", "1E+2000,", "NULL}"}, {"{", "1E+2000,", "broken"}, {`{"`, `\"电`, `"}`}, {"=", "😀\xe7\x01", " "},
			{"1", "0", "E-131072"}, {string(floats[:20]), string(floats[20:28]), ""}} {
			f.Add(column, parts[0], parts[1], parts[2], uint16(5000), uint16(0))
			f.Add(column, parts[0], parts[1], parts[2], uint16(9), uint16(30000))
		}
	}
}

func repeatedValue(start, middle, end string, repeats uint16) []byte {
	return []byte(start + strings.Repeat(middle, min(int(repeats), 1<<20/(len(middle)+1))) + end)
}

// FuzzShapedSize holds every format to the budget, in memory of 64 times the input and 64 times the
// budget, plus 8 MiB: a single decimal may have 131,072 digits.
func FuzzShapedSize(f *testing.F) {
	addRepeatedValues(f)
	f.Fuzz(func(t *testing.T, column uint8, start, middle, end string, repeats, extraBytes uint16) {
		c, wire := fuzzedColumns[int(column)%len(fuzzedColumns)], repeatedValue(start, middle, end, repeats)
		budget := MinBytes + int(extraBytes)
		allowed := 64*len(wire) + 64*budget + 8<<20
		for _, format := range formats {
			var envelope []byte
			spent := allocated(func() {
				table := newTable([]Column{c}, format, Budget{Bytes: budget})
				table.Add([][]byte{wire})
				table.Add([][]byte{wire})
				envelope = table.QueryResult(Query{})
			})
			if m := decode(t, envelope, budget).Metadata; spent > allowed || m.RowCount == 0 {
				t.Fatalf("%s: %d rows, and %d bytes allocated for %d", format, m.RowCount, spent, len(wire))
			}
		}
		var text string
		if spent := allocated(func() { text, _ = CutText(c, wire, budget) }); spent > allowed || len(text) > budget || !utf8.ValidString(text) {
			t.Fatalf("%d bytes of text, and %d allocated for %d", len(text), spent, len(wire))
		}
	})
}

// FuzzStream compares a value in pieces with the same value shaped whole. No piece is over 512 KiB,
// unless it is one number, which is at most twice its input more.
func FuzzStream(f *testing.F) {
	addRepeatedValues(f)
	f.Fuzz(func(t *testing.T, column uint8, start, middle, end string, repeats, _ uint16) {
		c, wire := fuzzedColumns[int(column)%len(fuzzedColumns)], repeatedValue(start, middle, end, repeats)
		if _, tooLongToHold := CutText(c, wire, 12<<20); tooLongToHold {
			return
		}
		asCSV, _ := c.codec().appendCSV(nil, wire)
		asJSON := AppendValue(nil, c, wire)
		for _, way := range []struct {
			whole []byte
			write func(*Stream)
		}{
			{AppendText(nil, c, wire), func(s *Stream) { s.Text(c, wire) }},
			{slices.Concat([]byte(`{"a":`), asJSON, []byte("}")), func(s *Stream) { s.Object([]string{"a"}, []Column{c}, [][]byte{wire}) }},
			{append(asCSV, '\n'), func(s *Stream) { s.CSVRow([]Column{c}, [][]byte{wire}) }},
		} {
			var joined []byte
			s := Stream{Drain: func(piece []byte) bool {
				if len(piece) > 512<<10+2*len(wire) || !utf8.Valid(piece) {
					t.Fatalf("a piece of %d bytes: %.80q", len(piece), piece)
				}
				joined = append(joined, piece...)
				return true
			}}
			way.write(&s)
			s.Flush()
			// A long array is quoted in CSV even if it is a single number, which reads the same.
			quotedAnyway := slices.Concat([]byte(`"`), asCSV, []byte("\"\n"))
			if !json.Valid(asJSON) || !bytes.Equal(joined, way.whole) && (asCSV[0] != '[' || !bytes.Equal(joined, quotedAnyway)) {
				t.Fatalf("%d bytes in pieces, %.80q, and %d whole, %.80q", len(joined), joined, len(way.whole), way.whole)
			}
		}
	})
}
