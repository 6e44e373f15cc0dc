package catalog

import (
	"testing"

	"kwdb-mcp-server/core/schema"
)

func TestEveryKindOfTimeSeriesTableIsOne(t *testing.T) {
	for listed, want := range map[string]string{
		"TIME SERIES TABLE": schema.TimeSeries, "SPARSE TIME SERIES TABLE": schema.TimeSeries, "BASE TABLE": schema.BaseTable, "VIEW": schema.View,
	} {
		if got := tableType(listed); got != want {
			t.Errorf("%s is taken for %s", listed, got)
		}
	}
}
