// Package mcptest runs the server for a test, and talks to it as an MCP client does.
package mcptest

import (
	"context"
	"testing"

	"kwdb-mcp-server/hosts/native/mcpserver"
	"kwdb-mcp-server/hosts/native/transport"
)

// Option changes the server's options.
type Option func(*mcpserver.Options)

// Serve runs a server on loopback until the test ends, and returns its MCP URL. With an empty
// databaseURI it has no default database.
func Serve(t testing.TB, databaseURI string, changes ...Option) string {
	t.Helper()
	return ServeHTTP(t, databaseURI, transport.HTTPOptions{}, changes...)
}

// ServeHTTP is Serve with a choice of transport.
func ServeHTTP(t testing.TB, databaseURI string, http transport.HTTPOptions, changes ...Option) string {
	t.Helper()
	options := mcpserver.DefaultOptions()
	options.Database.DefaultURI = databaseURI
	options.UndoDir = t.TempDir()
	options.Database.TrustTablesFor = 0 // what is sent must not depend on timing, or it could not be replayed
	for _, change := range changes {
		change(&options)
	}
	server, err := mcpserver.New(options)
	Must(t, err)
	listener, err := transport.Listen("127.0.0.1", 0)
	Must(t, err)
	http.Logger, http.Metrics, http.Exports = options.Logger, server.Telemetry, server
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error, 1)
	go func() { stopped <- transport.ServeHTTP(ctx, server.MCP, listener, http) }()
	t.Cleanup(func() {
		stop()
		if err := <-stopped; err != nil {
			t.Error(err)
		}
		server.Close()
	})
	if http.SSE {
		return "http://" + listener.Addr().String() + "/sse"
	}
	return "http://" + listener.Addr().String() + "/mcp"
}

// Unguarded lets every write run, unasked and unsaved, for a test that is about something else.
func Unguarded(o *mcpserver.Options) { o.UndoDir, o.Confirm = "", mcpserver.ConfirmOff }

// Start runs a server and connects a client to it. The server is Unguarded, unless the changes say otherwise.
func Start(t testing.TB, databaseURI string, changes ...Option) *Client {
	t.Helper()
	return Connect(t, Serve(t, databaseURI, append([]Option{Unguarded}, changes...)...), ClientOptions{})
}
