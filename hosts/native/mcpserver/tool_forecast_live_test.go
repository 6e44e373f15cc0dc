//go:build kwdb

package mcpserver_test

import (
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestKWDBLiveDevicesAndTheirSumsAreForecast(t *testing.T) {
	mcptest.KWDB(t, "mcp_forecast",
		"CREATE TABLE loads (ts TIMESTAMPTZ NOT NULL, kw FLOAT8, kwh FLOAT8) TAGS (meter INT4 NOT NULL, district INT4) PRIMARY TAGS (meter)",
		"INSERT INTO loads "+loadRows)
	checkForecasts(t, mcptest.Start(t, kwdbtest.WithDatabase(kwdbtest.LiveURL(t), "mcp_forecast_ts")))
}
