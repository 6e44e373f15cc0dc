package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"kwdb-mcp-server/hosts/native/access"
	"kwdb-mcp-server/hosts/native/clientconfig"
	"kwdb-mcp-server/hosts/native/demo"
	"kwdb-mcp-server/hosts/native/mcpserver"
	"kwdb-mcp-server/hosts/native/remote"
	"kwdb-mcp-server/hosts/native/transport"
)

// restartPatience is how long a bridged call waits for the remote server to come back.
const restartPatience = 3 * time.Second

func serve(ctx context.Context, c *config) (err error) {
	if c.remote != "" {
		link, err := remote.NewLink(c.remote, c.headers)
		if err != nil {
			return err
		}
		link.Patience = restartPatience
		return transport.Bridge(ctx, link, os.Stdin, os.Stdout)
	}
	var listener net.Listener
	if c.transport != "stdio" {
		if listener, err = transport.Listen(c.host, c.port); err != nil {
			return err
		}
		defer listener.Close()
	}
	if c.demo {
		postgres, startErr := demo.StartWithMeters(ctx)
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, postgres.Stop()) }()
		c.server.Database.DefaultURI = postgres.URL()
	}
	server, err := mcpserver.New(c.server)
	if err != nil {
		return err
	}
	defer server.Close()
	if listener == nil {
		return transport.ServeStdio(ctx, server.MCP, os.Stdin, os.Stdout)
	}
	c.http.Metrics, c.http.Exports = server.Telemetry, server
	announce(c, listener.Addr().(*net.TCPAddr))
	defer context.AfterFunc(ctx, func() { c.server.Logger.Info("draining") })()
	return transport.ServeHTTP(ctx, server.MCP, listener, c.http)
}

func announce(c *config, address *net.TCPAddr) {
	scheme, path := "http", "/mcp"
	if c.http.TLSCert != "" {
		scheme = "https"
	}
	if c.http.SSE {
		path = "/sse"
	}
	url := scheme + "://" + address.String() + path
	c.server.Logger.Info("listening", "url", url, "version", version)
	if !address.IP.IsLoopback() && c.http.Access == (access.Options{}) {
		c.server.Logger.Warn("NO AUTHENTICATION: anyone who can reach this port can use the database; set --auth-token, or --host 127.0.0.1")
	}
	if c.demo {
		fmt.Printf("The demo is ready. Give your MCP client this configuration; Ctrl-C stops it.\n\n%s\n", clientconfig.ForURL(c.transport, url, ""))
	}
}
