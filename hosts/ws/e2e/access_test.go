//go:build e2e

package e2e

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"kwdb-mcp-server/hosts/internal/testkit/admintest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
	"kwdb-mcp-server/hosts/native/transport"
)

func TestARestartedConsoleServesItsPageAndItsClients(t *testing.T) {
	uri := mcptest.Postgres(t, threeNotes)
	binary := buildProgram(t)
	first := binary.start(t, nil, "--port", "0", "--read-only", uri)
	saved := mcptest.ClientOptions{Headers: map[string]string{"Authorization": "Bearer " + first.address.Query().Get("token")}}
	p := open(t, mcptest.Serve(t, ""))
	p.visit(first)
	p.waitFor("#database", "PostgreSQL")
	p.waitFor("#run-write:disabled")
	p.typeSQL(countNotes)

	first.stop()
	p.waitFor("#connection", "Reconnecting")
	second := binary.start(t, nil, "--port", first.address.Port(), "--label", "staging", "--default-limit", "7",
		"--export-dir", t.TempDir(), "--import-dir", t.TempDir(), "--undo-dir", t.TempDir(), uri)
	mcptest.Equal(t, second.address.String(), first.address.String())
	p.waitFor("#connection", "Connected")
	p.waitFor("#run-write:enabled")
	p.click("#run-read")
	p.waitFor("#sql .view td", "3")
	mcptest.Contains(t, p.texts("#tools .offers option"), "export-query", "import-file", "undo-write")

	client := mcptest.Connect(t, "http://"+first.address.Host+"/mcp", saved)
	mcptest.Contains(t, client.Write("INSERT INTO notes VALUES (4, 'd')").OK().Text, "staging")
	p.reload()
	p.waitFor("#calls li", "INSERT INTO notes")
	p.typeSQL("TABLE notes")
	p.waitFor("#verdict", "LIMIT 7")

	export := mcptest.Data[struct{ URL string }](client.Call("export-query", mcptest.SQL("SELECT body FROM notes WHERE id = 4")).OK())
	run(p, "downloading", chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`void import("/assets/mcp.js")
		.then(({ downloadURL }) => fetch(downloadURL(%q))).then((reply) => reply.text()).then((text) => window.downloaded = text)`, export.URL)))
	p.until(`/body\s+d/.test(window.downloaded)`)
}

// secureServer serves over TLS, and can be restarted at its address.
type secureServer struct {
	t    *testing.T
	http transport.HTTPOptions
	port int
	stop func()
}

func newSecureServer(t *testing.T) *secureServer {
	source := httptest.NewTLSServer(nil) // only for its certificate, which names 127.0.0.1
	source.Close()
	key, err := x509.MarshalPKCS8PrivateKey(source.TLS.Certificates[0].PrivateKey)
	mcptest.Must(t, err)
	save := func(kind string, content []byte) string {
		path := filepath.Join(t.TempDir(), "tls.pem")
		mcptest.Must(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600))
		return path
	}
	return &secureServer{t: t, stop: func() {},
		http: transport.HTTPOptions{TLSCert: save("CERTIFICATE", source.Certificate().Raw), TLSKey: save("PRIVATE KEY", key)}}
}

func (s *secureServer) restart(databaseURI string, tokens transport.AccessOptions) {
	s.t.Helper()
	s.stop()
	options := mcpserver.DefaultOptions()
	options.Database.DefaultURI = databaseURI
	server, err := mcpserver.New(options)
	mcptest.Must(s.t, err)
	listener, err := transport.Listen("127.0.0.1", s.port)
	mcptest.Must(s.t, err)
	s.port = listener.Addr().(*net.TCPAddr).Port
	s.http.Access, s.http.Logger = tokens, options.Logger
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error, 1)
	go func() { stopped <- transport.ServeHTTP(ctx, server.MCP, listener, s.http) }()
	s.stop = sync.OnceFunc(func() {
		cancel()
		mcptest.Must(s.t, <-stopped)
		server.Close()
	})
	s.t.Cleanup(s.stop)
}

func TestRemoteOverTLS(t *testing.T) {
	const held = "the-token-of-the-console"
	direct := mcptest.Postgres(t, threeNotes)
	database := mcptest.NewProxy(t, mcptest.Address(t, direct))
	uri := mcptest.Through(t, direct, database)
	node := admintest.Start(t, admintest.Options{
		Sources: []string{"1"},
		Value:   func(_, _ string, _ int64) (float64, bool) { return 1.25, true },
	})
	server := newSecureServer(t)
	server.restart("", transport.AccessOptions{ReadToken: held})
	network := mcptest.NewProxy(t, fmt.Sprintf("127.0.0.1:%d", server.port))
	binary := buildProgram(t)
	args := []string{"--port", "0", "--remote", "https://" + network.Address(), "--header", "Authorization: Bearer " + held, "--admin-base-url", node.URL}
	p := open(t, mcptest.Serve(t, ""))

	t.Log("a certificate that nobody vouches for")
	p.visit(binary.start(t, nil, args...))
	p.waitFor("#connection", "Server unreachable")
	p.waitFor("#banner", "certificate")

	t.Log("--admin-base-url")
	p.visit(binary.start(t, []string{"SSL_CERT_FILE=" + server.http.TLSCert}, args...))
	p.waitFor("#connection", "Connected")
	p.click("#tab-metrics")
	p.waitFor("#metrics .bar", "ok")
	p.click("#tab-sql")

	t.Log("a read token")
	p.typeSQL("DELETE FROM notes WHERE id = 1")
	p.pressControlEnter()
	p.waitFor("#sql .view", "This token cannot write")

	t.Log("the server stops, and comes back with another token")
	server.stop()
	p.waitFor("#connection", "Server unreachable")
	server.restart(uri, transport.AccessOptions{AuthToken: "another"})
	p.waitFor("#connection", "Token refused (401)")
	p.waitFor("#banner", "--header")

	t.Log("it comes back with other tools, and then its database does")
	database.Down()
	server.restart(uri, transport.AccessOptions{AuthToken: held})
	p.waitFor("#run-write:enabled")
	p.waitFor("#database", "No database")
	database.Up()
	p.waitFor("#database", "PostgreSQL")
	p.waitFor("#tree", "notes")
	p.click("#run-write")
	p.waitFor("#confirm-preview", "1 row")
	p.click("#confirm-no")

	t.Log("it hangs")
	network.BlackHole()
	p.waitFor("#connection", "Server not answering")
	p.typeSQL(countNotes)
	p.click("#run-read")
	p.click("#sql .cancel")
	p.waitFor("#sql .bar", "cancelled")
	network.Down()
	network.Up()
	p.waitFor("#connection", "Connected")
	p.click("#run-read")
	p.waitFor("#sql .view td", "3")
}
