//go:build kwdb

package database_test

import (
	"fmt"
	"testing"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestKWDBBehindPgBouncer(t *testing.T) {
	root := kwdbtest.LiveURL(t)
	drop := func() {
		mcptest.Exec(t, root, "DROP DATABASE IF EXISTS mcp_pooled CASCADE", "DROP DATABASE IF EXISTS mcp_pooled_ts CASCADE")
	}
	drop()
	t.Cleanup(drop)
	direct := kwdbtest.WithDatabase(root, "mcp_pooled")
	mcptest.Exec(t, root, "CREATE DATABASE mcp_pooled", "CREATE TS DATABASE mcp_pooled_ts")
	mcptest.Exec(t, direct, "CREATE SCHEMA plant", "CREATE TABLE plant.log (n INT PRIMARY KEY, at TIMESTAMPTZ)")
	for mode, ignored := range poolerModes {
		t.Run(mode, func(t *testing.T) {
			tenant := checkPooler(t, direct, startPgBouncer(t, direct, ignored))
			mcptest.Exec(t, direct, append([]string{"DROP TABLE IF EXISTS small, copied"}, smallFloats...)...)
			checkSmallFloats(t, open(t, startPgBouncer(t, direct, ignored)+"&vectorize=on", 1), direct)
			table := "mcp_pooled_ts.public." + mode
			affected(t, tenant, "CREATE TABLE "+table+" (ts TIMESTAMPTZ NOT NULL, v FLOAT4) TAGS (dev INT NOT NULL) PRIMARY TAGS (dev)")
			mcptest.Equal(t, affected(t, tenant, "INSERT INTO "+table+" VALUES ('2026-05-01 00:00:00', 5, 1)"), "1")
			_, err := write(t, tenant, "INSERT INTO "+table+" VALUES ($1, $2, 1)", []byte("2026-05-01 01:00:00"), []byte("0.25"))
			mcptest.Must(t, err)
			rows, err := tenant.Query(t.Context(), "SELECT ts, v FROM "+table+" ORDER BY ts")
			mcptest.Must(t, err)
			mcptest.Equal(t, fmt.Sprint(rows.Values), "[[2026-05-01T00:00:00+08:00 5] [2026-05-01T01:00:00+08:00 0.25]]")
			mcptest.Equal(t, value(t, tenant, "SELECT 0.1::float8 + 0.2::float8 FROM mcp_pooled.plant.log AS OF SYSTEM TIME '-1us'"), "0.30000000000000004")
		})
	}
}

func TestKWDBClusterZone(t *testing.T) {
	root := kwdbtest.LiveURL(t)
	tenant := open(t, root, 2)
	engine, err := tenant.Engine(t.Context())
	mcptest.Must(t, err)
	if !engine.Release().Has(release.ClusterZone) {
		t.Skip("this version has no cluster.connection.timezone")
	}
	t.Cleanup(func() { mcptest.Exec(t, root, "RESET CLUSTER SETTING cluster.connection.timezone") })
	for setting, want := range map[string]string{"Asia/Kolkata": "Asia/Kolkata", "8": "UTC+08:00", "GMT+3": "UTC-03:00"} {
		mcptest.Exec(t, root, "SET CLUSTER SETTING cluster.connection.timezone = '"+setting+"'")
		affected(t, tenant, "DROP TABLE IF EXISTS mcp_none; DROP TABLE IF EXISTS mcp_none") // a script's connection is not kept,
		affected(t, tenant, "DROP TABLE IF EXISTS mcp_none; DROP TABLE IF EXISTS mcp_none") // so this one is new
		zone, err := tenant.Zone(t.Context())
		mcptest.Must(t, err)
		mcptest.Equal(t, zone.String(), want)
		mcptest.Equal(t, value(t, tenant, "SHOW timezone"), setting)
	}
}

func TestKWDBOffsetsCountEastwards(t *testing.T) { checkOffsetsCountEastwards(t, kwdbtest.LiveURL(t)) }
