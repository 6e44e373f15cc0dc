package mcpserver_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// The folders in format1Backups were written by the server of commit 347758d, on KWDB 3.2.1.
const format1Backups, format1OnNode = "../../../testdata/backups/format1", "mcp_format1"

// externDir is the node's extern directory, which only a test on its machine can reach.
func externDir(t *testing.T) string {
	t.Helper()
	extern := os.Getenv("KWDB_EXTERN_DIR")
	if extern == "" {
		t.Skip("set KWDB_EXTERN_DIR")
	}
	return extern
}

func putFormat1OnNode(t *testing.T) {
	t.Helper()
	folder := filepath.Join(externDir(t), format1OnNode)
	must(t, os.RemoveAll(folder))
	t.Cleanup(func() { must(t, os.RemoveAll(folder)) })
	must(t, os.CopyFS(folder, os.DirFS(format1Backups)))
	// On a cluster, other nodes write files too, and the one that restores may not know them.
	lines, err := filepath.Glob(filepath.Join(folder, "old_rel-*", "past", "Order lines"))
	must(t, err)
	must(t, os.Rename(filepath.Join(lines[0], "n1.0.csv"), filepath.Join(lines[0], "n3.0.csv")))
}

func TestKWDBRestoreOfFormat1(t *testing.T) {
	if isReplay := os.Getenv("KWDB_URL") == ""; !isReplay {
		putFormat1OnNode(t)
	}
	locationOf := func(database string) string {
		found, err := filepath.Glob(filepath.Join(format1Backups, database+"-2*"))
		must(t, err)
		return format1OnNode + "/" + filepath.Base(found[0])
	}
	uri := mcptest.KWDB(t, "former")
	ownDatabases(t, uri, "old_ts", "old-plant", "old-ts", "old_rel", "old_computed", "old_copy")
	c := mcptest.Start(t, uri)
	restore := func(database, want string, more ...string) string {
		t.Helper()
		report := restored(c, locationOf(database), more...)
		var counts []string
		for _, table := range report.Tables {
			if counts = append(counts, table.Table); table.Status != "not_checked" || table.RestoredRows == nil {
				t.Fatalf("%+v", report)
			}
			counts = append(counts, fmt.Sprint(*table.RestoredRows))
		}
		equal(t, strings.Join(counts, " "), want)
		equal(t, fmt.Sprint(report.Format, " ", *report.Verified), "kwdb-mcp-backup/1 false")
		equal(t, c.Rows(`SELECT count(*) FROM [SHOW DATABASES] WHERE database_name LIKE 'kwdb_mcp_verify%definitions'`), "[[0]]")
		return strings.Join(report.LeftOut, "\n")
	}

	contains(t, restored(c, locationOf("old_ts"), `,"dry_run":true`).Notice, "no manifest")
	restore("old_ts", `public."Pump A" 1 public.nanos 2 public.idle 0`)
	contains(t, c.Rows(`SHOW INDEXES FROM old_ts."Pump A"`), "by_site")
	restoreCall(c, locationOf("old_ts")).Fails("never replaces")
	mcptest.Exec(t, uri, "DROP TABLE old_ts.nanos")
	restore("old_ts", "public.nanos 2", `,"tables":["nanos"]`)
	equal(t, c.Rows("SELECT ts, note FROM old_ts.nanos ORDER BY ts"), `[["2026-03-01T00:00:00.123456789Z","NULL"],["2026-03-02T00:00:00Z",null]]`)

	restore("old-plant", "public.pumps 1")
	// This meta.sql is no SQL, for its hyphen, and no CSV, for its quotes. The advice still gets the rows back.
	restoreCall(c, locationOf("old-ts")).Fails("create the table", "IMPORT INTO")
	lacks(t, c.Rows("SHOW DATABASES"), "old-ts")
	c.Write(`IMPORT INTO "old-plant".pumps CSV DATA ('nodelocal://1/` + locationOf("old-ts") + `/public/pumps')`).OK()

	contains(t, restore("old_rel", `past."Order lines" 1 public.items 2`, `,"into":"old_copy"`), "nextval")
	equal(t, c.Rows("SELECT * FROM old_copy.items ORDER BY id"), `[[1,"a,\"b\""],[2,null]]`)
	lacks(t, c.Rows("SHOW DATABASES"), "old_rel")
	restore("old_rel", `past."Order lines" 1 public.items 2`)

	restoreCall(c, locationOf("old_computed")).Fails("computed", "name single tables")
	restore("old_computed", "public.plain 1", `,"tables":["plain"]`)
}
