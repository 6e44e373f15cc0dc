package wasm

import (
	"slices"
	"strings"
	"testing"

	"kwdb-mcp-server/core/advice"
	"kwdb-mcp-server/hosts/wasm/dispatch"
)

// decisionCase is a request about caseTables, and its whole answer but for the advice, of which it has a part.
type decisionCase struct {
	dispatch.Vet
	Name string
	vetAnswer
}

type vetAnswer struct {
	Method, Query, Advice string
	WantedTimes           []string `json:"wanted_times"`
}

var caseTables = func() []advice.PlanTable {
	columns := []advice.PlanColumn{{Name: "ts", Type: "TIMESTAMPTZ(3)"}, {Name: "v", Type: "FLOAT8"}, {Name: "r", Type: "FLOAT4"},
		{Name: "ok", Type: "BOOL"}, {Name: "dev", Type: "INT4", Tag: true}, {Name: "site", Type: "VARCHAR(8)", Tag: true}}
	return []advice.PlanTable{
		{Database: "mt", Name: "t", TimeSeries: true, Columns: columns, PrimaryKey: []string{"dev"}},
		{Database: "mt", Name: "u", TimeSeries: true, Columns: columns, PrimaryKey: []string{"site", "dev"}},
		{Database: "mt", Name: "sparse", TimeSeries: true, Sparse: true, Columns: columns, PrimaryKey: []string{"dev"}},
		{Database: "mt", Name: "fine", TimeSeries: true, PrimaryKey: []string{"dev"},
			Columns: append([]advice.PlanColumn{{Name: "ts", Type: "TIMESTAMPTZ(6)"}, {Name: "n", Type: "INT8"}}, columns[1:]...)},
		{Database: "mr", Name: "d", Columns: []advice.PlanColumn{{Name: "dev", Type: "INT4"}, {Name: "name", Type: "STRING"}}},
		{Database: "mr", Name: "gauges", Columns: []advice.PlanColumn{{Name: "dev", Type: "INT4"}, {Name: "level", Type: "FLOAT4"}}},
	}
}()

func checkDecision(t *testing.T, c decisionCase) {
	c.Tables = caseTables
	if c.Method == "as_written" {
		c.Query = c.SQL
	}
	answer := conform[vetAnswer](t, dispatch.Request{Vet: &c.Vet})
	got := answer.Result
	if got.Method != c.Method || got.Query != c.Query || !strings.Contains(got.Advice, c.Advice) || !slices.Equal(got.WantedTimes, c.WantedTimes) {
		t.Errorf("%s:\n got %+v\nwant %+v", c.Name, answer, c.vetAnswer)
	}
}
