package mcpserver_test

import (
	"net/http"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/admintest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/mcpserver"
	"kwdb-mcp-server/hosts/native/transport"
)

var openToStrangers = transport.HTTPOptions{Strangers: transport.StrangerOptions{MayNameDatabase: true}}

func allowing(hosts ...string) mcptest.Option {
	return func(o *mcpserver.Options) { o.AllowHosts = hosts }
}

func asStranger(t *testing.T, server, uri string) *mcptest.Client {
	t.Helper()
	return mcptest.Connect(t, server, mcptest.ClientOptions{Headers: map[string]string{"X-Forwarded-For": "192.0.2.7", caller.DatabaseHeader: uri}})
}

// The stranger sends the very string that the operator uses, so only being a stranger keeps the two apart.
func TestAStrangerGetsNothingOfTheOperators(t *testing.T) {
	for _, sse := range []bool{false, true} {
		uri, options := mcptest.Postgres(t, threeMeters), openToStrangers
		options.SSE = sse
		server := mcptest.ServeHTTP(t, uri, options, allowing(mcptest.Address(t, uri)), savingTo(t.TempDir()), exportingTo(t.TempDir()),
			func(o *mcpserver.Options) { o.ImportDir = t.TempDir() })
		stranger := asStranger(t, server, uri)
		for _, operator := range []*mcptest.Client{mcptest.Connect(t, server, mcptest.ClientOptions{}), asTenant(t, server, uri)} {
			file, _ := exported(t, operator, "SELECT 'for the operator'")
			contains(t, fetch(t, http.MethodGet, file.URL, "", "Via: 1.1 proxy", caller.DatabaseHeader+": "+uri), "404 Not Found")
			lacks(t, stranger.Call("query-history", `{}`).OK().Text, "for the operator")

			saved := mcptest.Data[undoable](operator.Write("DELETE FROM meters WHERE id = 1"))
			undoCall(stranger, saved.UndoID).Fails()
			equal(t, mcptest.Data[undoable](undoCall(operator, saved.UndoID)).RestoredRows, 1)
		}
		stranger.Call("import-file", `{"path":"a.csv","table":"meters"}`).Fails("the operator's")

		file, _ := exported(t, stranger, "SELECT 'for the stranger'")
		contains(t, fetch(t, http.MethodGet, file.URL, "", "Via: 1.1 proxy", caller.DatabaseHeader+": "+uri), "for the stranger")
		contains(t, stranger.Call("query-history", `{}`).OK().Text, "for the stranger")
		writeAndUndo(t, stranger, rowsOf(stranger, "SELECT * FROM meters ORDER BY id"), "DELETE FROM meters WHERE id = 1", 1)
	}
}

func TestAStrangerReachesOnlyListedAddressesAndNoClientCertificate(t *testing.T) {
	uri, node := loginOnly(t, "x"), admintest.Start(t, admintest.Options{})
	database := mcptest.Address(t, uri)
	server := mcptest.ServeHTTP(t, uri, openToStrangers, allowing(database), adminAt(node.URL))
	asStranger(t, server, uri).Call("query-metrics", oneMetric).Fails("--allow-db-host")
	equal(t, len(node.Paths()), 0)
	asTenant(t, server, uri).Call("query-metrics", oneMetric).OK()

	asStranger(t, server, mcptest.Demo(t)).Read("SELECT 1").Fails("--allow-db-host")
	asStranger(t, server, "postgresql://root@"+database+"?sslcert=client.root.crt&sslkey=client.root.key").Read("SELECT 1").Fails("need a token")

	listed := mcptest.ServeHTTP(t, uri, openToStrangers, allowing(database, mcptest.Address(t, node.URL)), adminAt(node.URL))
	asStranger(t, listed, uri).Call("query-metrics", oneMetric).OK()
}
