package export

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"kwdb-mcp-server/core/result"
)

// largestWrite remembers the most that a file held at a time.
type largestWrite struct {
	*os.File
	bytes int
}

func (w *largestWrite) Write(piece []byte) (int, error) {
	w.bytes = max(w.bytes, len(piece))
	return w.File.Write(piece)
}

func TestAValueThatGrowsIsWrittenExactlyInPieces(t *testing.T) {
	directory, err := Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	array := "[" + strings.Repeat(`"1`+strings.Repeat("0", 2000)+`",`, 2000) + "null]"
	for format, want := range map[Format]string{
		"csv":   "a\n\"" + strings.ReplaceAll(array, `"`, `""`) + "\"\n",
		"jsonl": `{"a":` + array + "}\n",
	} {
		file, err := directory.Start(Request{Owner: Owner{TenantID: "tenant"}, Format: format})
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		out := &largestWrite{File: file.partial}
		file.out = out
		file.Begin([]result.Column{{Name: "a", OID: 1231}})
		file.Add([][]byte{[]byte("{" + strings.Repeat("1E+2000,", 2000) + "NULL}")})
		summary, err := file.Finish()
		if err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile(summary.Path); err != nil || !bytes.Equal(got, []byte(want)) || out.bytes > 128<<10 {
			t.Errorf("%s: %d bytes for %d, %d at a time: %v", format, len(got), len(want), out.bytes, err)
		}
	}
}
