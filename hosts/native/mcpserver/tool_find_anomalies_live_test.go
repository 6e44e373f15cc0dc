//go:build kwdb

package mcpserver_test

import (
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestKWDBLiveAnomaliesAreFound(t *testing.T) {
	mcptest.KWDB(t, "mcp_anomalies",
		"CREATE TABLE fleet (ts TIMESTAMPTZ NOT NULL, kw FLOAT8, kwh FLOAT8) TAGS (meter INT4 NOT NULL) PRIMARY TAGS (meter)",
		"CREATE TABLE dense (ts TIMESTAMPTZ NOT NULL, volts FLOAT8) TAGS (meter INT4 NOT NULL) PRIMARY TAGS (meter)",
		"CREATE TABLE ailing (ts TIMESTAMPTZ NOT NULL, kw FLOAT8) TAGS (meter INT4 NOT NULL) PRIMARY TAGS (meter)",
		"INSERT INTO ailing "+ailingRows, "INSERT INTO fleet "+fleetRows(200), "INSERT INTO dense "+denseRows)
	c := mcptest.Start(t, kwdbtest.WithDatabase(kwdbtest.LiveURL(t), "mcp_anomalies_ts"), withQueryTimeout(5*time.Minute))
	checkFleet(t, c, 200)
	checkDense(t, c)
	checkAiling(t, c)
}
