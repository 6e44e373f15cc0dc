// Package testdata gives tests the cases that are kept here as JSON lines.
package testdata

import (
	"bytes"
	"embed"
	"encoding/json"
	"testing"
)

//go:embed */*.jsonl
var files embed.FS

// Cases decodes each line of a file, such as "sqltext/verdicts.jsonl". A file with none fails the test.
func Cases[T any](t testing.TB, name string) (cases []T) {
	t.Helper()
	file, err := files.ReadFile(name)
	if err != nil || len(file) == 0 {
		t.Fatalf("no cases in %s: %v", name, err)
	}
	for line := range bytes.Lines(file) {
		var c T
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatalf("%s, line %d: %v", name, len(cases)+1, err)
		}
		cases = append(cases, c)
	}
	return cases
}
