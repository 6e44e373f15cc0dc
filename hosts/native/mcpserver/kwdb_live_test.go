//go:build kwdb

package mcpserver_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestKWDBLiveCancel(t *testing.T) {
	uri := kwdbtest.LiveURL(t)
	sleeping := func() bool {
		return mcptest.Exec(t, uri, "SELECT count(*) FROM [SHOW CLUSTER QUERIES] WHERE query LIKE 'SELECT pg_sleep(601)%'") != "0"
	}
	c := mcptest.Start(t, uri, withQueryTimeout(time.Hour))
	ctx, cancel := context.WithCancel(t.Context())
	go func() { _, _ = c.Try(ctx, "read-query", mcptest.SQL("SELECT pg_sleep(601)")) }()
	mcptest.Eventually(t, "it runs", sleeping)
	cancel()
	mcptest.Eventually(t, "it has stopped", not(sleeping))
	equal(t, c.Read("SELECT generate_series(1, 2000000000) LIMIT 2000000000").Table().Metadata.RowCount, 1000)

	mcptest.Start(t, uri, withQueryTimeout(time.Second)).Read("SELECT pg_sleep(601)").Fails("timeout")
	mcptest.Eventually(t, "it has timed out", not(sleeping))
}

func TestKWDBLiveAFirstFloat4IsExactInAnEndlessResult(t *testing.T) {
	c := mcptest.Start(t, kwdbtest.LiveURL(t))
	table := c.Read("SELECT 1.1e-7::FLOAT4 AS f, generate_series(1, 2000000000) AS n LIMIT 2000000000", `"format":"csv"`).Table()
	contains(t, table.CSV, "f,n\n1.1e-7,1\n")
	equal(t, table.Metadata.RowCount, 1000)
}

// Many devices share each time, so the time alone is no unique order.
func TestKWDBLivePagingAsAdvisedLosesNoRow(t *testing.T) {
	const devices, minutes, pageRows = 30, 100, 20
	var rows []string
	for n := range devices * minutes {
		at := time.Date(2026, 5, 1, 0, n/devices, 0, 0, time.UTC)
		rows = append(rows, fmt.Sprintf("('%s', %d, 'M-%d', %d)", at.Format(time.RFC3339), n, n%devices/2, n%2))
	}
	c := mcptest.Start(t, mcptest.KWDB(t, "mcp_paging",
		"CREATE TABLE paged (ts TIMESTAMPTZ NOT NULL, n INT) TAGS (meter VARCHAR(8) NOT NULL, phase INT NOT NULL) PRIMARY TAGS (meter, phase)",
		"INSERT INTO paged VALUES "+strings.Join(rows, ", ")))
	contains(t, c.Read("SELECT n FROM paged").Table().Metadata.Notice, "time and all primary tags")
	seen := map[string]bool{}
	for offset := 0; offset < len(rows); offset += pageRows {
		page := c.Read(fmt.Sprintf("SELECT n FROM paged ORDER BY ts, meter, phase LIMIT %d OFFSET %d", pageRows, offset), `"format":"csv"`)
		for _, n := range strings.Fields(page.Table().CSV)[1:] {
			seen[n] = true
		}
	}
	equal(t, len(seen), len(rows))
}

// An export's directory must be new, so this cannot be replayed.
func TestKWDBLiveExport(t *testing.T) {
	c := mcptest.Start(t, mcptest.KWDB(t, "mcp_export", readingsTable, minuteReadings()))
	place := `"nodelocal://1/mcp_export/` + rand.Text() + `"`
	contains(t, c.Write("EXPORT INTO CSV "+place+" FROM DATABASE mcp_export_ts").OK().Text, "succeed")
	c.Write("DROP DATABASE mcp_export_ts CASCADE").OK()
	c.Write("IMPORT DATABASE CSV DATA (" + place + ")").OK()
	equal(t, c.Rows("SELECT count(*) FROM readings"), "[[35]]")
}

func TestKWDBLiveManyTables(t *testing.T) {
	uri := kwdbtest.WithDatabase(mcptest.KWDB(t, "mcp_many"), "mcp_many_rel")
	// Dropped tables stay in the catalog until they are collected.
	statements := []string{"ALTER DATABASE mcp_many_rel CONFIGURE ZONE USING gc.ttlseconds = 1"}
	const many, few = 2000, 60
	count, nodes := many, mcptest.Exec(t, uri, "SELECT count(*) FROM kwdb_internal.gossip_nodes")
	if nodes != "1" || !mcptest.Release(t, uri).Has(release.Routines) { // a cluster, or KWDB 2.2, is slow to make a table
		count = few
	}
	for n := range count {
		statements = append(statements, fmt.Sprintf("CREATE TABLE many_%04d (reading INT)", n))
	}
	mcptest.Exec(t, uri, statements...)
	c := mcptest.Start(t, uri)
	equal(t, mcptest.Data[schema.Overview](c.Call("describe-schema", `{"database":"mcp_many_rel"}`)).Total, count)
	if count == many { // the few fit one page
		checkManyTables(t, c, "mcp_many_rel")
	}
	describe(c, fmt.Sprintf("many_%04d", count-1)).OK()
}

func TestKWDBLiveAWriteWhoseLookupTimesOutDoesNotRun(t *testing.T) {
	uri := mcptest.KWDB(t, "mcp_nolookup", threeDeviceTable, threeDeviceRows)
	hurried := mcptest.Connect(t, mcptest.Serve(t, uri, withQueryTimeout(time.Nanosecond)), mcptest.ClientOptions{})
	c := mcptest.Start(t, uri)
	for _, sql := range []string{"INSERT INTO t (ts, v, dev) VALUES ('2026-03-01', 0, 3)", "DELETE FROM t WHERE dev = 3", "UPDATE t SET site = 'z' WHERE dev = 3"} {
		contains(t, hurried.Write(sql).Text, "timeout")
		equal(t, c.Rows(provedRead), lastOfT)
	}
}
