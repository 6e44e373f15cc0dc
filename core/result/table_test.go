package result

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

var formats = []Format{Objects, Arrays, CSV}

type decodedData struct {
	Columns           []string
	Rows              []json.RawMessage
	CSV               string
	Statements        []StatementResult
	StatementsOmitted int `json:"statements_omitted"`
	Metadata          struct {
		RowCount      int `json:"row_count"`
		Query, Notice string
		Truncated     bool
	}
}

func decode(t *testing.T, envelope []byte, maxBytes int) decodedData {
	t.Helper()
	var decoded struct{ Data decodedData }
	if err := json.Unmarshal(envelope, &decoded); err != nil || !utf8.Valid(envelope) {
		t.Fatalf("invalid JSON or UTF-8 (%v): %.3000s", err, envelope)
	}
	if len(envelope) > maxBytes {
		t.Fatalf("%d bytes, over the budget of %d: %.3000s", len(envelope), maxBytes, envelope)
	}
	return decoded.Data
}

func textColumns(names ...string) (cols []Column) {
	for _, name := range names {
		cols = append(cols, Column{Name: name, OID: 25})
	}
	return cols
}

func wireRow(values ...string) (row [][]byte) {
	for _, v := range values {
		row = append(row, []byte(v))
	}
	return row
}

func TestFormats(t *testing.T) {
	for f, want := range map[Format][2]string{
		Objects: {`"rows":[]`, `"rows":[{"id":1,"id_2":""},{"id":2,"id_2":null}]`},
		Arrays:  {`"rows":[]`, `"rows":[[1,""],[2,null]]`},
		CSV:     {`"csv":"id,id_2\n"`, `"csv":"id,id_2\n1,\"\"\n2,\n"`},
	} {
		table := newTable([]Column{{Name: "id", OID: 20}, {Name: "id", OID: 25}}, f, Budget{2, 2048})
		check := func(rows, count string) {
			want := `{"status":"success","type":"query_result","data":{"result_type":"table","columns":["id","id_2"],"column_types":["int8","text"],` + rows +
				`,"metadata":{"affected_rows":0,"row_count":` + count + `,"query":"TABLE t LIMIT 2","original_query":"TABLE t","auto_limited":true,"truncated":false}},"error":null}`
			if got := table.QueryResult(Query{Sent: "TABLE t LIMIT 2", Original: "TABLE t", AutoLimited: true}); string(got) != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		}
		check(want[0], "0")
		row := wireRow("1", "")
		table.Add(row)
		row[0][0], row[1] = '2', nil // the driver reuses its buffers
		table.Add(row)
		check(want[1], "2")
	}
}

func TestRowBudgetAdvice(t *testing.T) {
	table := newTable(textColumns("a"), Objects, Budget{1, 2048})
	if !table.Add(wireRow("x")) || table.Add(wireRow("y")) || table.Add(wireRow("z")) || table.RowCount() != 1 {
		t.Fatal("want only the first row kept")
	}
	for advice, q := range map[string]Query{
		"your own LIMIT":   {DefaultLimit: 1},
		"Narrow the WHERE": {DefaultLimit: 1, LimitUnsafe: true},
		"unique ORDER BY":  {},
		"Mind diff().":     {Notices: []string{"Mind diff()."}},
	} {
		m := decode(t, table.QueryResult(q), 2048).Metadata
		if !m.Truncated || !strings.Contains(m.Notice, advice) || q.LimitUnsafe && strings.Contains(m.Notice, "LIMIT") {
			t.Errorf("got %+v, want the advice %q", m, advice)
		}
	}
}

func TestHugeValueIsCutAndItsNeighboursKept(t *testing.T) {
	for oid, huge := range map[uint32]string{
		25:   strings.Repeat("电", 400000),
		17:   `\x` + strings.Repeat("00", 200000),
		1007: "{" + strings.Repeat("1,", 200000) + "1}",
	} {
		for _, f := range formats {
			for _, budget := range []int{2048, 262144} {
				table := newTable([]Column{{Name: "a", OID: 25}, {Name: "b", OID: oid}, {Name: "c", OID: 25}}, f, Budget{20, budget})
				table.Add(wireRow("before", huge, "after"))
				envelope := table.QueryResult(Query{})
				data := decode(t, envelope, budget)
				if !data.Metadata.Truncated || data.Metadata.RowCount != 1 || len(envelope) < budget/2 {
					t.Fatalf("%s, %s: %d bytes, %+v", TypeName(oid), f, len(envelope), data.Metadata)
				}
				row := data.CSV
				if f != CSV {
					row = string(data.Rows[0])
				}
				if !strings.Contains(row, "before") || !strings.Contains(row, cutMark) || !strings.Contains(row, "after") || strings.Contains(row, replacement) {
					t.Errorf("%s, %s: %.200s", TypeName(oid), f, row)
				}
			}
		}
	}
}

func TestLaterRowIsLeftOutWhole(t *testing.T) {
	table := newTable(textColumns("a"), CSV, Budget{20, 2048})
	if !table.Add(wireRow("x")) || table.Add(wireRow("="+strings.Repeat("y", 3000))) || table.Add(wireRow("z")) {
		t.Fatal("want only the first row kept")
	}
	data := decode(t, table.QueryResult(Query{}), 2048)
	if data.CSV != "a\nx\n" || !data.Metadata.Truncated || strings.Contains(data.Metadata.Notice, "formula") {
		t.Errorf("got %+v", data)
	}
}

func TestFormulaNotice(t *testing.T) {
	table := newTable(textColumns("a"), CSV, Budget{20, 2048})
	table.Add(wireRow("=1+1"))
	data := decode(t, table.QueryResult(Query{}), 2048)
	if data.CSV != "a\n'=1+1\n" || data.Metadata.Truncated || !strings.Contains(data.Metadata.Notice, "formula") {
		t.Errorf("got %+v", data)
	}
}

func TestTooManyColumns(t *testing.T) {
	for _, f := range formats {
		table := newTable(textColumns(slices.Repeat([]string{strings.Repeat("n", 60)}, 1600)...), f, Budget{20, 2048})
		table.Add(wireRow(slices.Repeat([]string{"v"}, 1600)...))
		data := decode(t, table.QueryResult(Query{}), 2048)
		notice := "last " + strconv.Itoa(1600-len(data.Columns)) + " columns"
		if m := data.Metadata; len(data.Columns) == 0 || m.RowCount != 1 || !m.Truncated || !strings.Contains(m.Notice, notice) {
			t.Errorf("%s: got %+v", f, data)
		}
	}
}

func TestWriteResult(t *testing.T) {
	got := WriteResult(Write{Query: "DELETE FROM t", AffectedRows: new(int64(3))})
	want := `{"status":"success","type":"write_result","data":{"result_type":"write","affected_rows":3,"metadata":{"query":"DELETE FROM t"}},"error":null}`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}

	script := Write{Query: strings.Repeat("INSERT INTO t VALUES (1);", 10000), Statements: slices.Repeat([]StatementResult{{Tag: "INSERT 0 1", AffectedRows: new(int64(1))}}, 10000)}
	data := decode(t, WriteResult(script), 8192)
	if len(data.Statements) != 100 || data.StatementsOmitted != 9900 || !strings.HasSuffix(data.Metadata.Query, cutMark) {
		t.Errorf("got %+v", data)
	}

	script.Rows = newTable(textColumns("a"), Objects, Budget{1, 2048})
	script.Rows.Add(wireRow("x"))
	script.Rows.Add(wireRow("y"))
	data = decode(t, WriteResult(script), 2048)
	if m := data.Metadata; len(data.Rows) != 1 || !m.Truncated || !strings.Contains(m.Notice, "do not repeat") {
		t.Errorf("got %+v", data)
	}
}

func BenchmarkTable(b *testing.B) {
	cols := []Column{
		{"ts", 1184, false}, {"voltage", 701, false}, {"power_kw", 700, true}, {"energy_kwh", 1700, false},
		{"alarm", 16, false}, {"meter_id", 20, false}, {"district", 1043, false},
	}
	row := wireRow("2026-01-15 00:30:00.123+00:00", "228.4", "\x3f\x8c\xcc\xcd", "55.40", "f", "1042", "浦东 south")
	for _, f := range formats {
		b.Run(string(f), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				table := newTable(cols, f, Budget{1000, 262144})
				for range 1000 {
					table.Add(row)
				}
				b.SetBytes(int64(len(table.QueryResult(Query{}))))
			}
		})
	}
}

func BenchmarkAppendString(b *testing.B) {
	text := []byte(strings.Repeat(`{"ts":"2026-01-15T00:30:00.123Z","voltage":228.4,"district":"浦东 south"},`, 2000))
	b.SetBytes(int64(len(text)))
	var out []byte
	for b.Loop() {
		out = AppendString(out[:0], text)
	}
}
