package mcpserver_test

import (
	"io"
	"net"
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
		go func() { _, _ = io.Copy(client, node) }()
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
			"EXPORT INTO": func(string) { mcptest.Exec(t, uri, c.beforeExport...) },
			"IMPORT INTO": func(string) { mcptest.Exec(t, uri, c.afterExport...) },
		}))
		report := backedUp(client, "busy_ts")
		equal(t, statusesOf(report), "public.pumps:"+c.want)
		equal(t, report.Verified, c.want == "match")
		contains(t, report.Tables[0].Note, c.says)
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
	report := backedUp(before("EXPORT INTO", "DELETE FROM pumps WHERE device = 1"), "hollow_ts")
	equal(t, report.Verified, false)
	contains(t, report.Tables[0].Note, "emptied meanwhile")
}
