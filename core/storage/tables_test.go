package storage_test

import (
	"fmt"
	"strings"
	"testing"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/storage"
)

func asJSON[T any](t *testing.T, value T) string {
	t.Helper()
	encoded, err := result.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func timeSeries(database string, id int, bytesByNode ...int64) *storage.Table {
	table := &storage.Table{Entry: schema.Entry{Database: database, Name: fmt.Sprint("t", id), Local: true}, ID: int64(id), TimeSeries: true}
	for i, bytes := range bytesByNode {
		table.AddNode(i+1, bytes, float64(i+2))
	}
	return table
}

func TestOnlyATableWithNoRowsIsCalledEmpty(t *testing.T) {
	for _, c := range []struct {
		bytes    []int64
		lookedAt bool
		oldest   string
		want     string
	}{
		{[]int64{0}, true, "", `"type":"","note":"It has no rows."`},
		{[]int64{0}, true, "2026-01-01T00:00:00Z", `"type":"","oldest_row":"2026-01-01T00:00:00Z","note":"It has rows, but none is flushed`},
		{[]int64{0}, false, "", `"type":"","note":"Nothing is flushed to disk; it may have rows`},
		{nil, false, "", `"type":"","note":"Its size is unknown."`},
		{[]int64{90}, true, "", `"bytes":90,"compression_ratio":2,"note":"It has no rows; deleted`},
		{[]int64{100, 300}, false, "", `"bytes":400,"largest_node_bytes":300,"compression_ratio":2.75}`},
	} {
		table := timeSeries("d", 1, c.bytes...)
		table.LookedAt, table.Oldest = c.lookedAt, c.oldest
		if got := asJSON(t, storage.Judge(storage.Evidence{Tables: []*storage.Table{table}}).Tables); !strings.Contains(got, c.want) {
			t.Errorf("%+v gave %s", c, got)
		}
	}
}

func TestSizesSayWhatTheyCountAndLack(t *testing.T) {
	got := asJSON(t, storage.Judge(storage.Evidence{
		Tables: []*storage.Table{timeSeries("d", 1, 5, 5)}, Stores: []storage.Store{{Node: 1}, {Node: 2}, {Node: 3}},
	}))
	if !strings.Contains(got, "every replica") || !strings.Contains(got, "on node 3, which did not answer") {
		t.Error(got)
	}
}

func TestASharedRangeGivesOnlyABound(t *testing.T) {
	var tables []*storage.Table
	for id := range int64(4) {
		tables = append(tables, &storage.Table{Entry: schema.Entry{Name: fmt.Sprint("t", 80+id), Local: true}, ID: 80 + id})
	}
	for _, r := range []storage.Range{
		{Start: "/Min", End: "/System/NodeLiveness", Bytes: 1}, {Start: "/Table/SystemConfigSpan/Start", End: "/Table/11", Bytes: 1}, {Start: "/Table/79", End: "/Table/80", Bytes: 1},
		{Start: "/Table/80", End: "/Table/80/1/7", Bytes: 5000}, {Start: "/Table/80/1/7", End: "/Table/81", Bytes: 4000},
		{Start: "/Table/81", End: `/Table/81/1/"a/b"`, Bytes: 700}, {Start: `/Table/81/1/"a/b"`, End: "/Max", Bytes: 90},
	} {
		r.AddTo(tables)
	}
	const want = `[{"table":"t80","type":"","bytes":9000},{"table":"t81","type":"","bytes":700,"at_most_bytes":790},` +
		`{"table":"t82","type":"","at_most_bytes":90},{"table":"t83","type":"","at_most_bytes":90}]`
	if got := asJSON(t, storage.Judge(storage.Evidence{Tables: tables}).Tables); got != want {
		t.Error(got)
	}
}

func TestASurveyFindsTheLargestAndPassesOverTheRest(t *testing.T) {
	sizes := map[string]func(n int) int64{
		"large":     func(n int) int64 { return int64(100_000 + n) },
		"small":     func(int) int64 { return 10 },
		"unflushed": func(int) int64 { return 0 },
		"no total":  func(n int) int64 { return int64(1000 * n) },
	}
	var tables []*storage.Table
	totals := map[string]int64{}
	for database, size := range sizes {
		for n := range 200 {
			tables, totals[database] = append(tables, timeSeries(database, n)), totals[database]+size(n)
		}
	}
	survey := storage.NewSurvey(tables)
	for _, database := range []string{"large", "small", "unflushed"} {
		survey.SetTotal(database, totals[database])
	}
	measured := map[string]int{}
	for round := survey.Next(40); len(round) > 0; round = survey.Next(40) {
		for _, table := range round {
			table.AddNode(1, sizes[table.Database](int(table.ID)), 1)
			measured[table.Database]++
		}
	}
	if got := fmt.Sprint(measured, survey.Unmeasured(), storage.Largest(tables)[0].Bytes); got != "map[large:200 no total:200] 0 199000" {
		t.Error(got)
	}
}
