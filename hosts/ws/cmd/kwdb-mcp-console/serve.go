package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"kwdb-mcp-server/hosts/native/clientconfig"
	"kwdb-mcp-server/hosts/native/demo"
	"kwdb-mcp-server/hosts/native/mcpserver"
	"kwdb-mcp-server/hosts/native/transport"
	"kwdb-mcp-server/hosts/wasm"
	"kwdb-mcp-server/hosts/ws"
)

func serve(ctx context.Context, c config, out io.Writer) (err error) {
	listener, err := transport.Listen("127.0.0.1", c.port)
	if err != nil {
		return err
	}
	defer listener.Close()
	module, err := wasm.Embedded()
	if err != nil {
		return err
	}
	options := ws.Options{ServerURL: c.remote, Headers: c.headers, Token: rand.Text(), Version: version}
	if options.Runner, err = wasm.NewRunner(ctx, module); err != nil {
		return err
	}
	defer options.Runner.Close()
	if c.remote != "" {
		return serveConsoleAlone(ctx, listener, options, out)
	}
	if c.demo {
		postgres, startErr := demo.StartWithMeters(ctx)
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, postgres.Stop()) }()
		c.databaseURI = postgres.URL()
	}
	return serveWithServer(ctx, listener, options, c, out)
}

func announce(out io.Writer, listener net.Listener, token string) {
	fmt.Fprintf(out, "The console is at http://%s/?token=%s\n", listener.Addr(), token)
}

func serveConsoleAlone(ctx context.Context, listener net.Listener, options ws.Options, out io.Writer) error {
	console, err := ws.New(options)
	if err != nil {
		return err
	}
	defer console.Close()
	server := &http.Server{Handler: console, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	announce(out, listener, options.Token)
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// serveWithServer puts an MCP server on the console's port, so that an assistant's calls show in the page.
func serveWithServer(ctx context.Context, listener net.Listener, options ws.Options, c config, out io.Writer) error {
	serverOptions := mcpserver.DefaultOptions()
	serverOptions.Version, serverOptions.Database.DefaultURI, serverOptions.AdminURL = version, c.databaseURI, c.adminURL
	server, err := mcpserver.New(serverOptions)
	if err != nil {
		return err
	}
	defer server.Close()
	options.ServerURL = "http://" + listener.Addr().String() + "/mcp"
	httpOptions := transport.HTTPOptions{Heartbeat: 25 * time.Second, Metrics: server.Telemetry}
	if !c.demo { // real data gets the same guard at /mcp as on the page
		httpOptions.Access.AuthToken, options.Headers = options.Token, []string{"Authorization: Bearer " + options.Token}
	}
	console, err := ws.New(options)
	if err != nil {
		return err
	}
	defer console.Close()
	httpOptions.Others = console
	announce(out, listener, options.Token)
	fmt.Fprintf(out, "\nGive your MCP client this configuration; Ctrl-C stops the server.\n\n%s\n", clientconfig.ForURL("http", options.ServerURL, httpOptions.Access.AuthToken))
	return transport.ServeHTTP(ctx, server.MCP, listener, httpOptions)
}
