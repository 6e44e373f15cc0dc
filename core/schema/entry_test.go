package schema_test

import (
	"testing"

	"kwdb-mcp-server/core/schema"
)

func TestEveryKindOfTimeSeriesTableIsOneAndKeepsItsName(t *testing.T) {
	for listed, want := range map[string]string{
		"TIME SERIES TABLE": schema.TimeSeries, "SPARSE TIME SERIES TABLE": schema.TimeSeries, "BASE TABLE": schema.BaseTable, "VIEW": schema.View,
	} {
		var table schema.Table
		table.SetType(listed)
		if shown := table.Describe(0, 1000); table.Type != want || shown.Type != listed || (shown.Sparse != "") != (listed != want) {
			t.Errorf("%s is taken for %s, and shown as %s with the note %q", listed, table.Type, shown.Type, shown.Sparse)
		}
	}
}
