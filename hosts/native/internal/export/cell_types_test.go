package export

import (
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/sqltype"
	"kwdb-mcp-server/core/tabular"
)

// A value of every known type passes from a file to a time-series literal, a result and a sheet. This fails
// for a family that one of them has not been taught.
func TestEveryTypeIsKnownFromImportToExport(t *testing.T) {
	type journey struct {
		typed, wire, literal, json string
		cell                       cellKind
	}
	asText := journey{"01", "01", "'01'", `"01"`, textCell}
	journeys := map[sqltype.Family]journey{
		sqltype.Other: asText, sqltype.Notation: asText, sqltype.BitString: asText,
		sqltype.Text:      {"a", "a", "'a'", `"a"`, textCell},
		sqltype.Boolean:   {"yes", "true", "true", "true", booleanCell},
		sqltype.Integer:   {"7.0", "7", "7", "7", integerCell},
		sqltype.ObjectID:  {"7", "7", "'7'", "7", integerCell},
		sqltype.Float:     {"1,5", "1.5", "1.5", "1.5", generalCell},
		sqltype.Decimal:   {"1,5", "1.5", "1.5", `"1.5"`, generalCell},
		sqltype.Bytes:     {"a", `\x61`, "x'61'", `"\\x61"`, textCell},
		sqltype.Date:      {"20260313", "2026-03-13", "'2026-03-13'", `"2026-03-13"`, dateCell},
		sqltype.Timestamp: {"20260313", "2026-03-13T00:00:00", "'2026-03-13T00:00:00'", `"2026-03-13T00:00:00"`, secondCell},
		sqltype.Clock:     {"08:15:00+08", "08:15:00+08", "'08:15:00+08'", `"08:15:00+08"`, textCell},
		sqltype.JSON:      {"{}", "{}", "'{}'", `"{}"`, textCell},
		sqltype.Geometry:  {"POINT(1 2)", "POINT(1 2)", "'POINT(1 2)'", `"POINT(1 2)"`, textCell},
	}
	const highestOID = 200_000
	for oid := range uint32(highestOID) {
		valueType := sqltype.ByOID(oid)
		if valueType.Name == "" || valueType.Family == sqltype.Array {
			continue
		}
		want, ok := journeys[valueType.Family]
		if !ok {
			t.Fatalf("%s is of a new family: add its journey", valueType.Name)
		}
		if valueType.Zoned {
			want.wire += "Z"
			want.literal, want.json = "'"+want.wire+"'", `"`+want.wire+`"`
		}
		column := schema.Column{Name: "c", Type: strings.ToUpper(valueType.Name)}
		table := &schema.Table{Entry: schema.Entry{Type: schema.TimeSeries, Dialect: sqltext.KWDB},
			Columns: []schema.Column{{Name: "ts", Type: "TIMESTAMPTZ"}, column}}
		var row [][]byte
		var problems []tabular.Problem
		record := tabular.Record{Cells: []tabular.Cell{{Text: []byte(want.typed), Kind: tabular.Bare}}}
		converter := tabular.NewConverter(table, tabular.Layout{Mapping: []tabular.Mapped{{Column: "c"}}}, tabular.Conventions{Zone: time.UTC, Delimiter: ';'})
		if _, err := converter.Read(func(take func(tabular.Record) error) error { return take(record) }, tabular.Sink{
			Row:     func(_ int, converted [][]byte) error { row = converted; return nil },
			Problem: func(p tabular.Problem) error { problems = append(problems, p); return nil },
		}); err != nil || row == nil {
			t.Fatal(valueType.Name, err, problems)
		}
		literal, err := table.LiteralFor(column)(nil, row[0])
		sent := result.Column{OID: oid}
		got := journey{want.typed, string(row[0]), string(literal), string(result.AppendValue(nil, sent, row[0])),
			cellOf(valueType, string(result.AppendText(nil, sent, row[0])), time.UTC).kind}
		if got != want || len(problems) > 0 || err != nil {
			t.Errorf("%s: got %+v, want %+v; %v %v", valueType.Name, got, want, problems, err)
		}
	}
}
