//go:build kwdb

package mcpserver_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/internal/backup"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

var manyRows = []string{"CREATE TABLE counts (n int PRIMARY KEY, v float4)", "INSERT INTO counts SELECT generate_series(1, 3000), 1.1e-7"}

func TestKWDBLiveBackupReportsDamagedFiles(t *testing.T) {
	extern := externDir(t)
	uri := mcptest.KWDB(t, "damaged", append([]string{everyTimeSeriesType, everyTimeSeriesValue, "USE damaged_rel"}, manyRows...)...)
	ownDatabases(t, uri, "damaged_copy")
	rewrite := func(change func([]byte) []byte) func(string) error {
		return func(path string) error {
			text, err := os.ReadFile(path)
			must(t, err)
			return os.WriteFile(path, change(text), 0o600)
		}
	}
	for name, damage := range map[string]func(path string) error{
		"removed":   os.Remove,
		"emptied":   rewrite(func([]byte) []byte { return nil }),
		"cut":       rewrite(func(text []byte) []byte { return text[:len(text)-9] }),
		"one digit": rewrite(func(text []byte) []byte { return bytes.Replace(text, []byte("993,"), []byte("992,"), 1) }),
	} {
		for _, engine := range []string{"damaged_ts", "damaged_rel"} {
			c := mcptest.Start(t, interrupted(t, uri, map[string]func(string){"IMPORT INTO": func(sql string) {
				folder := regexp.MustCompile(`nodelocal://\d+/([^']*/rows/[\w-]+)`).FindStringSubmatch(sql)[1]
				must(t, damage(filepath.Join(extern, folder, "n1.0.csv")))
			}}))
			report := backedUp(c, engine)
			if report.Verified || report.Tables[0].Status != "broken" {
				t.Errorf("%s, %s: %+v", name, engine, report)
			}
			if again := restored(c, report.Location, `,"into":"damaged_copy"`); *again.Verified || again.Tables[0].Status != "broken" {
				t.Errorf("%s, %s, restored: %+v", name, engine, again)
			}
			mcptest.Exec(t, uri, "DROP DATABASE damaged_copy CASCADE")
			equal(t, c.Rows(scratchOf(report)), "[[0]]")
		}
	}
}

func TestKWDBLiveBackupDropsItsScratchAfterACancel(t *testing.T) {
	uri := mcptest.KWDB(t, "halted", everyTimeSeriesType, everyTimeSeriesValue, "USE halted_rel", manyRows[0],
		"INSERT INTO counts SELECT generate_series(1, 30000), 1")
	for _, name := range []string{"halted_ts", "halted_rel"} {
		for _, delay := range []time.Duration{0, 10 * time.Millisecond, 100 * time.Millisecond} {
			ctx, cancel := context.WithCancel(t.Context())
			relayed := interrupted(t, uri, map[string]func(string){"IMPORT INTO": func(string) { time.AfterFunc(delay, cancel) }})
			tenants, err := database.Open(database.Options{DefaultURI: relayed, MaxConnections: 4})
			must(t, err)
			tenant, err := tenants.For("")
			must(t, err)
			report, err := backup.Run(ctx, tenant, backup.Request{Database: name, Verify: true, BeforeWriting: func() {}})
			cancel()
			tenants.Close()
			must(t, err)
			t.Log(name, delay, report.Notice)
			if delay == 0 {
				equal(t, report.Tables[0].Status, "not_checked")
			}
			equal(t, mcptest.Exec(t, uri, scratchOf(report)), "0")
		}
	}
}

func TestKWDBLiveBackupAndRestoreAdviseOnATimeout(t *testing.T) {
	const limit = 20 * time.Second
	uri := mcptest.KWDB(t, "slow", "USE slow_rel", "CREATE TABLE a (n int)", "INSERT INTO a VALUES (1)")
	ownDatabases(t, uri, "slow_copy")
	slowAt := func(key string) *mcptest.Client {
		return mcptest.Start(t, interrupted(t, uri, map[string]func(string){key: func(string) { time.Sleep(limit) }}), func(o *mcpserver.Options) { o.WriteTimeout = limit })
	}
	lacks(t, slowAt("INTO CSV").Call("backup-database", `{"database":"slow_rel"}`).Fails("raise --write-timeout").Text, "WHERE")
	report := backedUp(slowAt("IMPORT INTO"), "slow_rel")
	equal(t, report.Verified, false)
	contains(t, report.Notice, "verify: false")
	lacks(t, report.Notice, "WHERE")
	lacks(t, slowAt("IMPORT INTO").Call("restore-backup", `{"into":"slow_copy","location":"`+report.Location+`"}`).Fails("fewer tables", "stopped at public.a").Text, "WHERE")
}
