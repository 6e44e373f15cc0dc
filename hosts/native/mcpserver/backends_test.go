package mcpserver_test

import (
	"strings"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/admintest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

func TestTheAdminAPIPassesOverAHostThatFailsAndTakesItBack(t *testing.T) {
	for name, fail := range map[string]func(*mcptest.Proxy){"dead": (*mcptest.Proxy).Down, "frozen": (*mcptest.Proxy).BlackHole} {
		t.Run(name, func(t *testing.T) {
			first := mcptest.NewProxy(t, mcptest.Address(t, admintest.Start(t, admintest.Options{Sources: []string{"first"}}).URL))
			second := admintest.Start(t, admintest.Options{Sources: []string{"second"}})
			c := mcptest.Start(t, "", adminAt(first.Address()+" , "+second.URL+"/,"))
			fail(first)
			contains(t, c.Call("query-metrics", oneMetric).OK().Text, `"second"`)
			first.Up()
			contains(t, c.Call("query-metrics", oneMetric).OK().Text, `"second"`)
			c.Call("check-health", `{}`).OK()
			contains(t, c.Call("query-metrics", oneMetric).OK().Text, `"first"`)

			first.Down()
			second.Close()
			c.Call("query-metrics", oneMetric).Fails(first.Address(), second.URL)
		})
	}
}

func TestAWrongPasswordIsTriedOnOneHostOnly(t *testing.T) {
	first, second := admintest.Start(t, admintest.Options{Secure: true}), admintest.Start(t, admintest.Options{Secure: true})
	mcptest.Start(t, loginOnly(t, "wrong"), adminAt(first.URL+","+second.URL)).Call("query-metrics", oneMetric).Fails("refused the password")
	equal(t, len(second.Paths()), 0)
}

func TestEachEntryOfAHeadersListIsHeldToThePolicy(t *testing.T) {
	own, other := admintest.Start(t, admintest.Options{Secure: true}), admintest.Start(t, admintest.Options{Secure: true})
	list := own.URL + "," + strings.Replace(other.URL, "127.0.0.1", "localhost", 1)
	headers := mcptest.ClientOptions{Headers: map[string]string{caller.AdminHeader: list}}
	uri := loginOnly(t, admintest.Password)

	restricted := mcptest.Serve(t, uri, func(o *mcpserver.Options) { o.AllowHosts = []string{"127.0.0.1"} })
	mcptest.Connect(t, restricted, headers).Call("query-metrics", oneMetric).Fails("localhost", "--allow-db-host")

	// The other stand-in would take the first one's cookie, were it sent.
	c := mcptest.Connect(t, mcptest.Serve(t, uri), headers)
	c.Call("query-metrics", oneMetric).OK()
	own.Close()
	c.Call("query-metrics", oneMetric).Fails("not sent to a host that a header names")
	equal(t, strings.Join(other.Paths(), " "), "/ts/query")
}
