package result

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func fitted[T any](t *testing.T, document []byte, maxBytes int, keep ...string) (data T) {
	t.Helper()
	out := Fit(document, maxBytes, keep...)
	envelope := struct{ Data *T }{&data}
	if err := json.Unmarshal(out, &envelope); err != nil || len(out) > maxBytes {
		t.Fatalf("%d bytes, %v: %s", len(out), err, out)
	}
	return data
}

type writeData struct {
	AffectedRows *int64 `json:"affected_rows"`
	Host         string
	LostColumns  []string `json:"lost_columns"`
	Warnings     []string
	Rows         []json.RawMessage
	CSV          string
	Metadata     struct {
		RowCount  int `json:"row_count"`
		Truncated bool
		Notice    string
	}
}

func TestAWriteSaysWhereItRanAndWhatItReplaced(t *testing.T) {
	for want, w := range map[string]Write{
		`"affected_rows":2,"metadata"`: {AffectedRows: new(int64(2)), OverwrittenRows: new(int64(1))},
		`"affected_rows":null,"database":"d","host":"h:1","label":"production","overwritten_rows":null,"metadata"`: {
			Database: "d", Host: "h:1", Label: "production", ReportsOverwrites: true},
		`"overwritten_rows":3,"discarded_rows":0,"lost_columns":["a","b"],"warnings":["w"],"metadata"`: {ReportsOverwrites: true,
			OverwrittenRows: new(int64(3)), DiscardedRows: new(int64(0)), LostColumns: []string{"a", "b"}, Warnings: []string{"w"}},
		`"statements":[{"tag":"DO","affected_rows":null}]`: {Statements: []StatementResult{{Tag: "DO"}}},
	} {
		if got := string(WriteResult(w)); !strings.Contains(got, want) {
			t.Errorf("%s lacks %s", got, want)
		}
	}
}

func TestWarningsOutlastRows(t *testing.T) {
	warnings := []string{strings.Repeat("first ", 100), strings.Repeat("second ", 100)}
	for _, format := range formats {
		table := newTable([]Column{{Name: "s"}}, format, Budget{Bytes: 3000})
		for table.Add([][]byte{[]byte("two\n\"lines\"")}) {
		}
		got := fitted[writeData](t, WriteResult(Write{AffectedRows: new(int64(900)), Host: "db:26257", Warnings: warnings, Rows: table}), 3000)
		shown := len(got.Rows)
		if format == CSV {
			records, err := csv.NewReader(strings.NewReader(got.CSV)).ReadAll()
			if shown = len(records) - 1; err != nil {
				t.Fatal(err)
			}
		}
		loss := fmt.Sprintf("the last %d of %d rows", table.RowCount()-shown, table.RowCount())
		if m := got.Metadata; !slices.Equal(got.Warnings, warnings) || *got.AffectedRows != 900 || got.Host != "db:26257" ||
			shown == 0 || m.RowCount != shown || !m.Truncated || !strings.Contains(m.Notice, loss) || !strings.Contains(m.Notice, "do not repeat it") {
			t.Errorf("%s: %d rows of %+v", format, shown, got)
		}
	}
}

func TestEveryWarningKeepsItsStart(t *testing.T) {
	long := Write{LostColumns: slices.Repeat([]string{"volts"}, 4000), Warnings: []string{strings.Repeat("电", 1300), "Short."}}
	got := fitted[writeData](t, WriteResult(long), MinBytes)
	if len(got.Warnings) != 2 || !strings.HasSuffix(got.Warnings[0], cutMark) || got.Warnings[1] != "Short." ||
		!strings.Contains(got.Metadata.Notice, "of 4000 lost_columns, the end of warnings") {
		t.Errorf("%+v", got)
	}
}

func TestFitKeepsTheNamedList(t *testing.T) {
	type table struct {
		Columns []string `json:"columns"`
		Indexes []string `json:"indexes"`
	}
	names := slices.Repeat([]string{"a_name"}, 150)
	document, _ := Envelope("table", table{names, names})
	if got := fitted[table](t, document, MinBytes, "columns"); len(got.Columns) != 150 || len(got.Indexes) == 0 || len(got.Indexes) == 150 {
		t.Errorf("%d columns and %d indexes", len(got.Columns), len(got.Indexes))
	}
}

func TestFitTextKeepsAShortLastLine(t *testing.T) {
	long := strings.Repeat("电", 500)
	got := FitText(long+"\nDetail: "+long+"\nStatements 1 to 3 took effect.", MinBytes)
	if len(got) > MinBytes || strings.Count(got, cutMark) != 2 || !strings.HasSuffix(got, "\nStatements 1 to 3 took effect.") {
		t.Error(got)
	}
}

// FuzzFit repeats a value in lists and members, since a fuzzer seldom makes a document that is over the budget.
func FuzzFit(f *testing.F) {
	for _, value := range []string{`1`, `"text\n电"`, `{"rows":[[1]],"csv":"a\n1\n","notice":7}`, `[[[[[[[[[[1]]]]]]]]]]`, `{ "a" : [ ] }`, `{"":{}}`} {
		f.Add(value, "warnings", uint16(900), uint16(0))
		f.Add(value, "rows", uint16(3000), uint16(500))
	}
	f.Fuzz(func(t *testing.T, value, key string, repeats, extraBytes uint16) {
		maxBytes, items := MinBytes+int(extraBytes), strings.Repeat(value+",", min(int(repeats), 100_000/(len(value)+1)))
		if text := FitText(items, maxBytes); len(text) > maxBytes {
			t.Fatalf("%d bytes of text", len(text))
		}
		document := fmt.Appendf(nil, `{"data":{%s:[%s0],"one":%s,"text":%s}}`, AppendString(nil, key), items, value, AppendString(nil, items))
		if !json.Valid(document) || !utf8.Valid(document) {
			return
		}
		var out []byte
		// Each level of nesting is read once more, and each value that may be kept has a node.
		if spent, allowed := allocated(func() { out = Fit(document, maxBytes) }), 60*len(document)+4000*maxBytes; spent > allowed {
			t.Fatalf("%d bytes were allocated for %d", spent, len(document))
		}
		saysSo := strings.Contains(string(out), `"truncated":true`) && strings.Contains(string(out), "--max-result-bytes")
		if len(out) > maxBytes || !json.Valid(out) || !utf8.Valid(out) || len(document) > maxBytes && !saysSo {
			t.Fatalf("%d bytes for %d: %s", len(out), maxBytes, out)
		}
	})
}

func TestFitCountsTheStatementsThatItDrops(t *testing.T) {
	script := Write{Statements: slices.Repeat([]StatementResult{{Tag: "INSERT 0 1", AffectedRows: new(int64(1))}}, 150)}
	got := fitted[struct {
		Statements []StatementResult
		Omitted    int `json:"statements_omitted"`
	}](t, WriteResult(script), MinBytes)
	if len(got.Statements) == 0 || len(got.Statements)+got.Omitted != 150 {
		t.Errorf("%d listed, %d omitted", len(got.Statements), got.Omitted)
	}
}
