package plot

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestSeveralColumnsNameASeries(t *testing.T) {
	const fourDevices = "feeder 1, slot 1|feeder 1, slot 2|feeder 2, slot 1|feeder 2, slot 2"
	for name, c := range map[string]struct {
		types, keys string
		// row gives a minute, a feeder, a slot and a value.
		row  func(n int) []any
		want string
	}{
		"two integers":              {"int4 int4 float8", "", func(n int) []any { return []any{n / 4, 1 + n/2%2, 1 + n%2, n} }, fourDevices},
		"an integer value":          {"int4 int4 int8", "", func(n int) []any { return []any{n / 4, 1 + n/2%2, 1 + n%2, n % 5} }, fourDevices},
		"a text":                    {"text int4 float8", "", func(n int) []any { return []any{n / 4, []string{"a", "b"}[n/2%2], n % 2, n} }, "a, slot 0|a, slot 1|b, slot 0|b, slot 1"},
		"one feeder":                {"int4 int4 float8", "", func(n int) []any { return []any{n / 2, 7, n % 2, n} }, "feeder 7, slot 0|feeder 7, slot 1"},
		"times of their own":        {"int4 int4 float8", "feeder slot", func(n int) []any { return []any{n, 1 + n/2%2, 1 + n%2, n} }, fourDevices},
		"one device":                {"int4 int4 float8", "ts feeder slot", func(n int) []any { return []any{n, 3, 4, n} }, "feeder 3, slot 4"},
		"integers that are no keys": {"int4 int4 float8", "", func(n int) []any { return []any{n, 10 + n%2, 10 + n%3, n} }, "Feeder|Slot|kw"},
	} {
		table := Table{Columns: []string{"ts", "feeder", "slot", "kw"}, Types: strings.Fields("timestamp " + c.types)}
		for n := range 12 {
			values := c.row(n)
			values[0] = fmt.Sprintf("2026-05-01T00:%02d:00", values[0])
			var row []json.RawMessage
			text, _ := json.Marshal(values)
			_ = json.Unmarshal(text, &row)
			table.Rows = append(table.Rows, row)
		}
		builder, err := BuilderOfTable(table, Request{}, table.SeriesColumns("", func() []string { return strings.Fields(c.keys) })...)
		if err != nil {
			t.Fatal(err)
		}
		chart, _, err := builder.Finish(time.UTC)
		var legend []string
		for _, panel := range chart.Panels {
			for _, series := range panel.Series {
				legend = append(legend, series.Name)
			}
		}
		if got := strings.Join(legend, "|"); got != c.want {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, c.want)
		}
	}
}
