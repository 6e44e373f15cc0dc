package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"kwdb-mcp-server/hosts/internal/clientconfig"
	"kwdb-mcp-server/hosts/native/demo"
	"kwdb-mcp-server/hosts/native/mcpserver"
	"kwdb-mcp-server/hosts/native/remote"
	"kwdb-mcp-server/hosts/native/transport"
)

// restartPatience is how long a bridged call waits for the remote server to come back.
const restartPatience = 3 * time.Second

func serve(ctx context.Context, c *config) (err error) {
	if c.Remote != "" {
		link, err := remote.NewLink(c.Remote, c.Headers)
		if err != nil {
			return err
		}
		link.Patience = restartPatience
		return transport.Bridge(ctx, link, os.Stdin, os.Stdout)
	}
	var listener net.Listener
	if c.Transport != "stdio" {
		if listener, err = transport.Listen(c.Host, c.Port); err != nil {
			return err
		}
		defer listener.Close()
	}
	if c.Demo {
		postgres, startErr := demo.StartWithMeters(ctx)
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, postgres.Stop()) }()
		c.Server.Database.DefaultURI = postgres.URL()
	}
	server, err := mcpserver.New(c.Server)
	if err != nil {
		return err
	}
	defer server.Close()
	if listener == nil {
		return transport.ServeStdio(ctx, server.MCP, os.Stdin, os.Stdout)
	}
	c.HTTP.Metrics, c.HTTP.Exports = server.Telemetry, server
	var tokenFile string
	var tokenErr error
	if c.NeedsServerToken() { // before the announcement, at which a script may read the file
		tokenFile, tokenErr = c.LoadServerToken()
	}
	announce(c, listener.Addr().(*net.TCPAddr))
	logAccess(c, tokenFile, tokenErr)
	defer context.AfterFunc(ctx, func() { c.Server.Logger.Info("draining") })()
	return transport.ServeHTTP(ctx, server.MCP, listener, c.HTTP)
}

func announce(c *config, address *net.TCPAddr) {
	scheme, path := "http", "/mcp"
	if c.HTTP.TLSCert != "" {
		scheme = "https"
	}
	if c.HTTP.SSE {
		path = "/sse"
	}
	url := scheme + "://" + address.String() + path
	c.Server.Logger.Info("listening", "url", url, "version", version)
	if c.HTTP.Strangers.LetAllIn && !address.IP.IsLoopback() {
		c.Server.Logger.Warn("NO AUTHENTICATION: anyone who can reach this port can use the database; leave out --no-auth, or set --host 127.0.0.1")
	}
	if c.Demo {
		fmt.Printf("The demo is ready. Give your MCP client this configuration; Ctrl-C stops it.\n\n%s\n", clientconfig.ForURL(c.Transport, url, ""))
		if !c.Server.Compact {
			fmt.Println(clientconfig.CompactAdvice)
		}
		fmt.Print("\n" + demo.Questions)
	}
}

// logAccess says how strangers get in, unless the operator has chosen that.
func logAccess(c *config, tokenFile string, tokenErr error) {
	if !c.NeedsServerToken() {
		return
	}
	if tokenErr != nil {
		c.WarnOfNoServerToken(tokenErr)
	} else {
		c.Server.Logger.Info("a caller from another machine, or through a proxy, needs the bearer token in this file", "token_file", tokenFile)
	}
	if c.HTTP.Strangers.MayNameDatabase {
		c.Server.Logger.Warn("with no token, anyone may try a login at the hosts in --allow-db-host; if one asks for no password, set --auth-token")
	}
}
