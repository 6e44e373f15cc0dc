package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"kwdb-mcp-server/hosts/internal/clientconfig"
	"kwdb-mcp-server/hosts/native/demo"
	"kwdb-mcp-server/hosts/native/mcpserver"
	"kwdb-mcp-server/hosts/native/transport"
	"kwdb-mcp-server/hosts/wasm"
	"kwdb-mcp-server/hosts/ws"
)

func serve(ctx context.Context, c *config, module []byte, out io.Writer) (err error) {
	listener, err := transport.Listen(loopback, c.Port)
	if err != nil {
		return err
	}
	defer listener.Close()
	options := ws.Options{ServerURL: c.Remote, Headers: c.Headers, Token: token(c.Server.Logger), Version: version}
	if options.Runner, err = wasm.NewRunner(ctx, module); err != nil {
		return err
	}
	defer options.Runner.Close()
	if c.Remote != "" {
		return serveConsoleAlone(ctx, listener, options, out)
	}
	if c.Demo {
		postgres, startErr := demo.StartWithMeters(ctx)
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, postgres.Stop()) }()
		c.Server.Database.DefaultURI = postgres.URL()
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

// withoutScheme takes a token as the server does, which allows it to be pasted with its scheme.
func withoutScheme(token string) string {
	return strings.TrimPrefix(strings.TrimSpace(token), "Bearer ")
}

// serveWithServer puts an MCP server on the console's port, so that an assistant's calls show in the page.
func serveWithServer(ctx context.Context, listener net.Listener, options ws.Options, c *config, out io.Writer) error {
	server, err := mcpserver.New(c.Server)
	if err != nil {
		return err
	}
	defer server.Close()
	options.ServerURL = "http://" + listener.Addr().String() + "/mcp"
	options.DefaultLimit = &c.Server.DefaultLimit
	isOpenDemo := c.Demo && c.NeedsServerToken()
	var strangersAdvice string
	if isOpenDemo {
		strangersAdvice = loadServerToken(c)
	}
	httpOptions := c.HTTP
	httpOptions.Metrics, httpOptions.Exports = server.Telemetry, server
	// Real data gets the same guard at /mcp as on the page.
	if !isOpenDemo && !httpOptions.Strangers.LetAllIn {
		httpOptions.Access.AuthToken = cmp.Or(httpOptions.Access.AuthToken, options.Token)
		options.Headers = []string{"Authorization: Bearer " + withoutScheme(httpOptions.Access.AuthToken)}
	}
	console, err := ws.New(options)
	if err != nil {
		return err
	}
	defer console.Close()
	httpOptions.Others = console
	announce(out, listener, options.Token)
	shownToken := httpOptions.Access.AuthToken
	if c.HTTP.Access.AuthToken != "" { // the person has it, and it may guard other servers too
		shownToken = "YOUR_AUTH_TOKEN"
	}
	fmt.Fprintf(out, "\nGive your MCP client this configuration; Ctrl-C stops the server.\n\n%s\n", clientconfig.ForURL("http", options.ServerURL, shownToken))
	if !c.Server.Compact {
		fmt.Fprintln(out, clientconfig.CompactAdvice)
	}
	fmt.Fprint(out, strangersAdvice)
	if c.Demo {
		fmt.Fprint(out, "\n"+demo.Questions)
	}
	return transport.ServeHTTP(ctx, server.MCP, listener, httpOptions)
}

// loadServerToken gives a line that names the token's file, if there is one.
func loadServerToken(c *config) string {
	path, err := c.LoadServerToken()
	if err != nil {
		c.WarnOfNoServerToken(err)
		return ""
	}
	return "A client that comes through a proxy needs the bearer token in " + path + "\n"
}
