package mcpserver_test

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/admintest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/internal/egress"
	"kwdb-mcp-server/hosts/native/mcpserver"
)

// fakeNetwork connects to nothing but the loopback addresses in routes.
type fakeNetwork struct {
	names, routes map[string]string
	mu            sync.Mutex
	dialed        []string
}

func (n *fakeNetwork) use(o *mcpserver.Options) {
	o.Network = egress.Network{
		Lookup: func(_ context.Context, host string) ([]string, error) {
			if addresses, ok := n.names[host]; ok {
				return strings.Fields(addresses), nil
			}
			return []string{host}, nil
		},
		Dial: func(_ context.Context, _, address string) (net.Conn, error) {
			n.mu.Lock()
			n.dialed = append(n.dialed, address)
			n.mu.Unlock()
			if real, ok := n.routes[address]; ok {
				return net.Dial("tcp", real)
			}
			return nil, &net.OpError{Op: "dial", Err: errors.New("no such route")}
		},
	}
}

func (n *fakeNetwork) attempts() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	dialed := slices.Compact(n.dialed)
	n.dialed = nil
	return strings.Join(dialed, " ")
}

// serve ends the test unless both headers go through the fake, so that no later address can be dialled for real.
func (n *fakeNetwork) serve(t *testing.T, allowed ...string) string {
	own := closedPort(t)
	server := mcptest.Serve(t, "", n.use, func(o *mcpserver.Options) {
		if allowed != nil {
			o.AllowHosts = append(allowed, own)
		}
	})
	asTenant(t, server, "postgresql://u@"+own).Read("SELECT 1").Fails()
	database := n.attempts()
	withAdmin(t, server, "http://"+own).Call("query-metrics", oneMetric).Fails()
	if admin := n.attempts(); database != own || admin != own {
		t.Fatalf("the fake network is not in use: it saw %q and %q", database, admin)
	}
	return server
}

func withAdmin(t *testing.T, server, adminURL string) *mcptest.Client {
	return mcptest.Connect(t, server, mcptest.ClientOptions{Headers: map[string]string{caller.AdminHeader: adminURL}})
}

func TestHeadersReachOnlyAllowedAddresses(t *testing.T) {
	n := &fakeNetwork{names: map[string]string{"db.test": "192.0.2.1", "sly.test": "192.0.2.1 169.254.0.7"}}
	open, listed := n.serve(t), n.serve(t, "db.test:26257", "169.254.0.7")
	for _, c := range []struct{ server, host, refusal, dialed string }{
		{open, "db.test:1", "", "192.0.2.1:1"},
		{open, "169.254.0.7:80", "link-local", ""},
		{open, "[::ffff:169.254.0.7]:80", "link-local", ""},
		{open, "[fe80::7]:80", "link-local", ""},
		{open, "sly.test:80", "link-local", ""},
		{listed, "db.test:26257", "", "192.0.2.1:26257"},
		{listed, "169.254.0.7:80", "", "169.254.0.7:80"},
		{listed, "db.test:22", "--allow-db-host", ""},
		{listed, "192.0.2.9:26257", "--allow-db-host", ""},
	} {
		asTenant(t, c.server, "postgresql://u@"+c.host).Read("SELECT 1").Fails(c.refusal)
		equal(t, n.attempts(), c.dialed)
		withAdmin(t, c.server, "http://"+c.host).Call("query-metrics", oneMetric).Fails(c.refusal)
		equal(t, n.attempts(), c.dialed)
	}
	asTenant(t, listed, "postgresql://u@db.test:26257,192.0.2.9:26257").Read("SELECT 1").Fails("--allow-db-host")
	asTenant(t, listed, "postgresql://u@db.test:26257?host=192.0.2.9").Read("SELECT 1").Fails("--allow-db-host")
	equal(t, n.attempts(), "")
}

// certificateOf writes a stand-in's certificate, which is good for example.com, into a new directory.
func certificateOf(t *testing.T, node *admintest.Node) (dir string) {
	dir = t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "ca.crt"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: node.Certificate().Raw}), 0o600))
	return dir
}

func TestTheAdminURLFollowsTheConnectionString(t *testing.T) {
	plain, secure := admintest.Start(t, admintest.Options{}), admintest.Start(t, admintest.Options{Secure: true})
	n := &fakeNetwork{names: map[string]string{"plain.test": "192.0.2.1", "misnamed.test": "192.0.2.2", "example.com": "192.0.2.2"},
		routes: map[string]string{"192.0.2.1:8080": mcptest.Address(t, plain.URL), "192.0.2.2:8080": mcptest.Address(t, secure.URL),
			"192.0.2.2:5432": behindTLS(t, greetingAsKWDB(t))}}
	n.serve(t)
	certs := certificateOf(t, secure)
	server := mcptest.Serve(t, "", n.use, func(o *mcpserver.Options) { o.Database.CertDir = certs })
	metrics := func(rest string) mcptest.Answer {
		return asTenant(t, server, "postgresql://"+admintest.User+":"+admintest.Password+"@"+rest).Call("query-metrics", oneMetric)
	}
	metrics("plain.test/d?sslmode=prefer").OK()
	metrics("misnamed.test/d?sslmode=require").OK()
	metrics("misnamed.test/d?sslrootcert=ca.crt").OK()
	metrics("misnamed.test/d?sslmode=verify-ca&sslrootcert=ca.crt").OK()
	metrics("misnamed.test/d?sslmode=verify-full&sslrootcert=ca.crt").Fails("certificate")
	metrics("example.com/d?sslmode=verify-full&sslrootcert=ca.crt").OK()
	metrics("example.com/d?sslmode=verify-ca").Fails("certificate")

	flagged := mcptest.Serve(t, "", adminAt(secure.URL))
	secure.Paths()
	withAdmin(t, flagged, plain.URL).Call("query-metrics", oneMetric).OK()
	equal(t, len(secure.Paths()), 0)
}

// tlsFront is a database that takes only TLS.
func tlsFront(t *testing.T, target string, config *tls.Config) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	relay := func(client net.Conn) {
		defer client.Close()
		request := make([]byte, 8)
		if _, err := io.ReadFull(client, request); err != nil || string(request[4:]) != "\x04\xd2\x16\x2f" {
			return
		}
		if database, err := net.Dial("tcp", target); err == nil {
			_, _ = client.Write([]byte("S"))
			secured := tls.Server(client, config)
			go func() {
				_, _ = io.Copy(database, secured)
				_ = database.Close()
			}()
			_, _ = io.Copy(secured, database)
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return listener.Addr().String()
}

func TestEverySSLMode(t *testing.T) {
	node, uri := admintest.Start(t, admintest.Options{Secure: true}), parseURL(t, mcptest.Demo(t))
	uri.Host = tlsFront(t, uri.Host, &tls.Config{Certificates: node.TLS.Certificates})
	certs := certificateOf(t, node)
	server := mcptest.Serve(t, "", func(o *mcpserver.Options) { o.Database.CertDir = certs })
	for mode, works := range map[string]bool{"disable": false, "allow": true, "prefer": true, "require": true,
		"verify-ca&sslrootcert=ca.crt": true, "verify-full&sslrootcert=ca.crt": true, "verify-ca": false, "verify-full": false} {
		uri.RawQuery = "sslmode=" + mode
		if answer := asTenant(t, server, uri.String()).Read("SELECT 1"); answer.IsError == works {
			t.Errorf("%s: %s", mode, answer.Text)
		}
	}
}
