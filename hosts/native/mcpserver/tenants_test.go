package mcpserver_test

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/demo"
	"kwdb-mcp-server/hosts/native/mcpserver"
	"kwdb-mcp-server/hosts/native/transport"
)

func asTenant(t *testing.T, server, uri string) *mcptest.Client {
	t.Helper()
	return mcptest.Connect(t, server, mcptest.ClientOptions{Headers: map[string]string{caller.DatabaseHeader: uri}})
}

func parseURL(t *testing.T, uri string) *url.URL {
	t.Helper()
	u, err := url.Parse(uri)
	must(t, err)
	return u
}

func closedPort(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	return listener.Addr().String()
}

func TestHeaderChoosesTheTenant(t *testing.T) {
	other := mcptest.Postgres(t, threeMeters)
	for _, sse := range []bool{false, true} {
		server := mcptest.ServeHTTP(t, mcptest.Demo(t), transport.HTTPOptions{SSE: sse})
		for _, revision := range []string{mcp.ProtocolVersion20250326, mcp.ProtocolVersion20260728} {
			named := mcptest.ClientOptions{Revision: revision, Headers: map[string]string{caller.DatabaseHeader: other}}
			equal(t, mcptest.Connect(t, server, named).Rows("SELECT count(*) FROM meters"), "[[3]]")
			equal(t, mcptest.Connect(t, server, mcptest.ClientOptions{Revision: revision}).Rows("SELECT current_database()"), `[["demo"]]`)
		}
	}
	equal(t, mcptest.Start(t, "").Read("SELECT 1").Fails().Text, "missing X-Database-URI header")
}

func TestConnectionStringsAsPeopleWriteThem(t *testing.T) {
	const password = "p@ss#w/rd%"
	mcptest.PostgresUser(t, "odd", password)
	host := mcptest.Address(t, mcptest.Demo(t))
	name, port, _ := strings.Cut(host, ":")
	server := mcptest.Serve(t, "")
	for _, uri := range []string{
		"postgresql://odd:p%40ss%23w%2Frd%25@" + host + "/demo?sslmode=disable",
		`"postgres://odd:p%40ss%23w%2Frd%25@` + closedPort(t) + "," + host + `/demo?sslmode=prefer"`,
		"host=" + name + " port = " + port + " user=odd password = '" + password + "' dbname=demo sslmode=allow",
	} {
		equal(t, asTenant(t, server, uri).Rows("SELECT current_user"), `[["odd"]]`)
	}
	for uri, cause := range map[string]string{
		"postgresql://odd:" + password + "@" + host + "/demo":              "percent-encode",
		"postgresql://odd:w/rd@" + host + "/demo":                          "percent-encode",
		"postgresql://odd:ss%23wrong@" + host + "/demo":                    "Check the user and password",
		"mysql://odd:w/rd@" + host + "/demo":                               "must look like",
		"host=" + name + " user=odd password = w/rd sslmode=sometimes":     "sslmode is invalid",
		"postgresql://odd:w%2Frd@" + host + "/demo?sslmode=require":        "sslmode=disable",
		"postgresql://odd:w%2Frd@" + closedPort(t) + "/demo?sslmode=allow": "Check that the database is running",
	} {
		lacks(t, asTenant(t, server, uri).Read("SELECT 1").Fails(cause).Text, "p@ss", "ss#", "w/rd", "w%2Frd")
	}
}

func TestDatabaseDownThenUp(t *testing.T) {
	postgres, err := demo.Start(t.Context())
	must(t, err)
	t.Cleanup(func() { must(t, postgres.Stop()) })
	proxy := mcptest.NewProxy(t, mcptest.Address(t, postgres.URL()))

	proxy.Down()
	c := mcptest.Start(t, mcptest.Through(t, postgres.URL(), proxy))
	contains(t, toolNames(t, c), "read-query")
	c.Read("SELECT 1").Fails("Check that the database is running")
	c.Read("DELETE FROM t").Fails("refused")
	proxy.Up()
	c.Write("CREATE TABLE t (n int)").OK()

	endSessions := func() { // as a restart does
		mcptest.Exec(t, postgres.URL(), "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()")
	}
	equal(t, c.Rows("SELECT 1"), "[[1]]")
	endSessions()
	equal(t, c.Rows("SELECT 2"), "[[2]]")
	endSessions()
	c.Write("INSERT INTO t VALUES (1)").OK()
	equal(t, c.Rows("SELECT count(*) FROM t"), "[[1]]")
}

func TestManyTenantsShareOneCap(t *testing.T) {
	const tenants, callers, connections = 300, 64, 8
	uri := mcptest.Postgres(t, "")
	server := mcptest.Serve(t, "", func(o *mcpserver.Options) { o.Database.MaxConnections = connections })
	var wait sync.WaitGroup
	for first := range callers {
		c := mcptest.Connect(t, server, mcptest.ClientOptions{})
		wait.Go(func() {
			for n := first; n < tenants; n += callers {
				name := fmt.Sprintf("tenant%d", n)
				request := mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "read-query", RawArguments: []byte(mcptest.SQL(fmt.Sprintf(
					"SELECT current_setting('application_name'), count(*) <= %d FROM pg_stat_activity WHERE application_name LIKE 'tenant%%'",
					connections), `"format":"arrays"`))}}
				request.Header = map[string][]string{caller.DatabaseHeader: {uri + "&application_name=" + name}}
				answer, err := c.CallTool(context.Background(), request)
				if err != nil {
					t.Error(err)
					return
				}
				contains(t, mcp.GetTextFromContent(answer.Content[0]), `[["`+name+`",true]]`)
			}
		})
	}
	wait.Wait()
}
