package result

import (
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"kwdb-mcp-server/testdata"
)

// valueCase is a line of values.jsonl. Want is the exact JSON text; with neither Wire nor Hex the value is NULL.
type valueCase struct {
	OID    uint32
	Binary bool
	Wire   *string
	Hex    *string
	Want   string

	column Column
	wire   []byte
}

func loadValueCases(t testing.TB) []valueCase {
	t.Helper()
	cases := testdata.Cases[valueCase](t, "result/values.jsonl")
	for i := range cases {
		c := &cases[i]
		c.column = Column{OID: c.OID, Binary: c.Binary}
		if c.Wire != nil {
			c.wire = []byte(*c.Wire)
		} else if c.Hex != nil {
			var err error
			if c.wire, err = hex.DecodeString(*c.Hex); err != nil {
				t.Fatal(err)
			}
		}
	}
	return cases
}

func TestValues(t *testing.T) {
	for _, c := range loadValueCases(t) {
		if got := string(AppendValue([]byte("x"), c.column, c.wire)); got != "x"+c.Want {
			t.Errorf("%s %q: got %s, want x%s", TypeName(c.OID), c.wire, got, c.Want)
		}
		var text string
		if json.Unmarshal([]byte(c.Want), &text) != nil {
			text = c.Want
		}
		if got := string(AppendText([]byte("x"), c.column, c.wire)); got != "x"+text {
			t.Errorf("%s %q as text: got %s, want x%s", TypeName(c.OID), c.wire, got, text)
		}
	}
}

func TestTypes(t *testing.T) {
	for oid, want := range map[uint32]string{20: "int8", 1009: "text[]", 91004: "nvarchar", 7: "oid:7", 0: "oid:0"} {
		if got := TypeName(oid); got != want {
			t.Errorf("TypeName(%d) = %s, want %s", oid, got, want)
		}
	}
	if !NeedsBinary(700) || !NeedsBinary(1021) || NeedsBinary(701) || NeedsBinary(1184) {
		t.Error("only float4 and float4[] need binary format")
	}
}

func TestCut(t *testing.T) {
	for _, c := range []struct {
		s    string
		max  int
		want string
	}{
		{"电表", 6, "电表"},
		{"电表电表电表", 15, "电表…[cut]"},
		{"a\xff", 9, "a\uFFFD"},
		{"abcdef", 4, "..."},
		{"abcdef", -1, ""},
	} {
		if got := Cut(c.s, c.max); got != c.want {
			t.Errorf("Cut(%q, %d) = %q, want %q", c.s, c.max, got, c.want)
		}
	}
}

func TestUniqueNames(t *testing.T) {
	got := UniqueNames(textColumns("id", "id", "id_2", "id", "id_2"))
	if want := []string{"id", "id_3", "id_2", "id_4", "id_2_2"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestParseFormat(t *testing.T) {
	if f, err := ParseFormat(" Csv\n"); f != CSV || err != nil {
		t.Errorf("got %q, %v", f, err)
	}
	if _, err := ParseFormat("xml"); err == nil || !strings.Contains(err.Error(), "objects, arrays or csv") {
		t.Errorf("got %v, want an error that lists the formats", err)
	}
}

func TestRowEncoders(t *testing.T) {
	cols := []Column{{Name: "s", OID: 25}, {Name: "n", OID: 1700}, {Name: "i", OID: 1186}}
	for _, c := range []struct {
		row     [][]byte
		want    string
		guarded bool
	}{
		{wireRow("", "-1.5", "-1 days"), `"",-1.5,-1 days`, false},
		{[][]byte{nil, nil, nil}, `,,`, false},
		{wireRow("a,\"b\"\n"), "\"a,\"\"b\"\"\n\",,", false},
		{wireRow("-5.5"), `-5.5,,`, false},
		{wireRow("'=1"), `''=1,,`, true},
		{wireRow("'a"), `'a,,`, false},
		{wireRow("-5+A1"), `'-5+A1,,`, true},
		{wireRow("\t=SUM(1,2)"), "\"'\t=SUM(1,2)\",,", true},
	} {
		var s Stream
		if guarded := s.CSVRow(cols, c.row); string(s.Buffer) != c.want+"\n" || guarded != c.guarded {
			t.Errorf("%q: got %q, %t; want %q, %t", c.row, s.Buffer, guarded, c.want, c.guarded)
		}
	}
	if got, guarded := AppendCSVHeader(nil, []string{"@a", "b"}); string(got) != "'@a,b\n" || !guarded {
		t.Errorf("header: got %q, %t", got, guarded)
	}
	var object Stream
	if object.Object(UniqueNames(cols), cols, wireRow("=1", "2")); string(object.Buffer) != `{"s":"=1","n":"2","i":null}` {
		t.Errorf("object: got %s", object.Buffer)
	}
}

func TestEnvelope(t *testing.T) {
	got, err := Envelope("list", []string{"<电>"})
	if want := `{"status":"success","type":"list","data":["<电>"],"error":null}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
