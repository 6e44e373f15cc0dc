package mcpserver_test

import (
	"io"
	"net"
	"regexp"
	"strings"
	"sync"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// interrupted gives uri by way of a relay, which does each action once, just before it passes on the SQL that holds its key.
func interrupted(t *testing.T, uri string, actions map[string]func(sql string)) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	target, done := mcptest.Address(t, uri), sync.Map{}
	relay := func(client net.Conn) {
		defer client.Close()
		node, err := net.Dial("tcp", target)
		if err != nil {
			return
		}
		defer node.Close()
		go func() {
			defer client.Close() // the pool waits for the node to hang up
			_, _ = io.Copy(client, node)
		}()
		for buffer := make([]byte, 1<<16); err == nil; {
			var n int
			n, err = client.Read(buffer)
			for key, act := range actions {
				if sql := string(buffer[:n]); strings.Contains(sql, key) {
					if _, repeated := done.LoadOrStore(key, true); !repeated {
						act(sql)
					}
				}
			}
			_, _ = node.Write(buffer[:n])
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return strings.Replace(uri, target, listener.Addr().String(), 1)
}

func TestKWDBBackupTellsWritesFromDamage(t *testing.T) {
	const oldReading = "INSERT INTO pumps VALUES ('2026-01-01', 1, 1)"
	const dropOldReading = "DELETE FROM pumps WHERE device = 1 AND ts = '2026-01-01'"
	reading := func(day string) string { return "INSERT INTO pumps VALUES ('2026-03-" + day + "', 1, 1)" }
	uri := mcptest.KWDB(t, "busy", deviceTable("pumps", "timestamptz"), oldReading, reading("01"))
	ownDatabases(t, uri, "busy_copy")
	for _, c := range []struct {
		beforeExport, afterExport []string
		want, says                string
	}{
		{nil, []string{reading("02")}, "match", ""},
		{[]string{reading("03")}, nil, "match", "the backup has them"},
		{[]string{reading("04")}, []string{reading("05")}, "changed", "written meanwhile"},
		// A row that is away only while EXPORT runs leaves the same files as one that EXPORT lost.
		{[]string{dropOldReading}, []string{oldReading}, "broken", "the same before and after"},
		{[]string{dropOldReading, reading("06")}, []string{oldReading, reading("07")}, "broken", "nobody touched"},
	} {
		client := mcptest.Start(t, interrupted(t, uri, map[string]func(string){
			"INTO CSV":    func(string) { mcptest.Exec(t, uri, c.beforeExport...) },
			"IMPORT INTO": func(string) { mcptest.Exec(t, uri, c.afterExport...) },
		}))
		report := backedUp(client, "busy_ts")
		equal(t, statusesOf(report.Tables), "public.pumps:"+c.want)
		equal(t, report.Verified, c.want == "match")
		contains(t, report.Tables[0].Note, c.says)
		equal(t, statusesOf(restored(client, report.Location, `,"into":"busy_copy"`).Tables), "public.pumps:"+c.want)
		mcptest.Exec(t, uri, "DROP DATABASE busy_copy CASCADE")
	}
}

func TestKWDBBackupDoubtsAnEmptyTable(t *testing.T) {
	uri := mcptest.KWDB(t, "hollow", deviceTable("pumps", "timestamptz"))
	before := func(key, sql string) *mcptest.Client {
		return mcptest.Start(t, interrupted(t, uri, map[string]func(string){key: func(string) { mcptest.Exec(t, uri, sql) }}))
	}
	// A row that arrives between the scan and the count looks like one that the scan missed.
	before("count(*) FROM hollow_ts", "INSERT INTO pumps VALUES ('2026-03-01', 1, 1)").
		Call("backup-database", `{"database":"hollow_ts"}`).Fails("gave no rows")
	report := backedUp(before("INTO CSV", "DELETE FROM pumps WHERE device = 1"), "hollow_ts")
	equal(t, report.Verified, false)
	contains(t, report.Tables[0].Note, "emptied meanwhile")
}

// duringExport starts a server, and runs the statements just before it exports the table.
func duringExport(t *testing.T, uri, table string, statements ...string) *mcptest.Client {
	t.Helper()
	return mcptest.Start(t, interrupted(t, uri, map[string]func(string){table + " LIMIT ALL WITH nullas": func(string) { mcptest.Exec(t, uri, statements...) }}))
}

func TestKWDBBackupReadsSequencesAfterTheRows(t *testing.T) {
	const insert = "INSERT INTO orders DEFAULT VALUES RETURNING id"
	uri := mcptest.KWDB(t, "counted", "USE counted_rel", "CREATE SEQUENCE ids", "CREATE TABLE orders (id int8 PRIMARY KEY DEFAULT nextval('ids'))", insert)
	c := duringExport(t, uri, "orders", "USE counted_rel", insert)
	report := backedUp(c, "counted_rel")
	mcptest.Exec(t, uri, "DROP DATABASE counted_rel CASCADE")
	equal(t, *restoredWhole(t, c, report.Location).Tables[0].RestoredRows, 2)
	equal(t, mcptest.Exec(t, uri, "USE counted_rel", insert), "3")
}

func TestKWDBRestoreOfAnUnverifiedBackupTellsWritesFromDamage(t *testing.T) {
	uri := mcptest.KWDB(t, "hasty", deviceTable("pumps", "timestamptz"), "INSERT INTO pumps VALUES ('2026-03-01', 1, 1)")
	c := duringExport(t, uri, "pumps", "INSERT INTO pumps VALUES ('2026-03-02', 1, 1)")
	location := backedUp(c, "hasty_ts", `,"verify":false`).Location
	mcptest.Exec(t, uri, "DROP TABLE pumps")
	report := restored(c, location)
	equal(t, statusesOf(report.Tables), "public.pumps:changed")
	equal(t, *report.Verified, false)
	contains(t, report.Tables[0].Note, "from 1 to 2 rows")
}

func TestKWDBBackupFailsIfATableDoesNotExport(t *testing.T) {
	uri := mcptest.KWDB(t, "gone", deviceTable("pumps", "timestamptz"), "USE gone_rel", "CREATE TABLE first (a int)", "CREATE TABLE pumps (a int)")
	for _, name := range []string{"gone_ts", "gone_rel"} {
		c := duringExport(t, uri, "pumps", "DROP TABLE "+name+".pumps")
		failure := c.Call("backup-database", `{"database":"`+name+`","verify":false}`).Fails("is no backup", "public.pumps").Text
		c.Call("restore-backup", `{"location":"`+regexp.MustCompile(`nodelocal:\S+`).FindString(failure)+`"}`).Fails("no finished backup")
	}
}

func TestKWDBBackupIsNotVerifiedIfAForeignKeyFails(t *testing.T) {
	uri := mcptest.KWDB(t, "torn", "USE torn_rel", "CREATE TABLE items (id int PRIMARY KEY)", "CREATE TABLE lines (item int REFERENCES items)")
	report := backedUp(duringExport(t, uri, "lines", "INSERT INTO torn_rel.items VALUES (1)", "INSERT INTO torn_rel.lines VALUES (1)"), "torn_rel")
	equal(t, statusesOf(report.Tables), "public.items:match public.lines:match")
	equal(t, report.Verified, false)
	contains(t, strings.Join(report.Failures, " "), "FOREIGN KEY")
}
