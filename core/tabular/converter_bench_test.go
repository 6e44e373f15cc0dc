package tabular

import (
	"testing"
	"time"

	"kwdb-mcp-server/core/schema"
)

func BenchmarkConvert(b *testing.B) {
	table := &schema.Table{Columns: []schema.Column{{Name: "ts", Type: "TIMESTAMPTZ(3)"}, {Name: "kwh", Type: "FLOAT8"}, {Name: "meter", Type: "VARCHAR(16)"}}}
	c := NewConverter(table, Layout{Mapping: []Mapped{{Column: "ts"}, {Column: "kwh"}, {Column: "meter"}}}, Conventions{Zone: time.UTC, Delimiter: ','})
	var records []Record
	for _, at := range []string{"2026-03-13 08:15:00", "2026-03-13T08:30:00.250+08:00"} {
		records = append(records, Record{Cells: []Cell{{Text: []byte(at), Kind: Bare}, {Text: []byte("12.5"), Kind: Bare}, {Text: []byte("M-1"), Kind: Bare}}})
	}
	for i := 0; b.Loop(); i++ {
		if _, problems := c.convert(records[i%len(records)]); len(problems) > 0 {
			b.Fatal(problems)
		}
	}
}
