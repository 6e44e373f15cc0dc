package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/mcpserver"
	"kwdb-mcp-server/hosts/native/transport"
)

const (
	databaseVariable  = "KWDB_MCP_DATABASE_URI"
	heartbeatVariable = "KWDB_HTTP_HEARTBEAT_INTERVAL"
)

// config is everything that the command line and the environment set.
type config struct {
	server mcpserver.Options
	http   transport.HTTPOptions

	transport, host     string
	port                int
	demo                bool
	rowFormat, logLevel string
}

func newConfig() *config {
	return &config{
		server:    mcpserver.DefaultOptions(),
		http:      transport.HTTPOptions{Heartbeat: 25 * time.Second},
		transport: "stdio", host: "0.0.0.0", port: 8080, rowFormat: "objects", logLevel: "info",
	}
}

// flags binds each flag to its field, whose present value is the default.
func (c *config) flags() []cli.Flag {
	s := &c.server
	return []cli.Flag{
		textFlag("transport,t", &c.transport, "stdio, http (at /mcp) or sse (deprecated)"),
		textFlag("host", &c.host, "address to listen on"),
		numberFlag("port,p", &c.port, 0, "port to listen on"),
		textFlag("tls-cert", &c.http.TLSCert, "certificate file, to serve HTTPS"),
		textFlag("tls-key", &c.http.TLSKey, "key file, to serve HTTPS"),
		listFlag("allow-origin", &c.http.AllowOrigins, "browser origins to accept besides loopback"),
		textFlag("admin-base-url", &s.AdminURL, "KWDB's admin API, if not the database's host on port 8080"),
		textFlag("cert-dir", &s.Database.CertDir, "directory of the certificates that X-Database-URI may name"),
		switchFlag("demo", &c.demo, "serve a throw-away PostgreSQL with smart-meter data, on loopback"),
		switchFlag("read-only", &s.ReadOnly, "offer no write-query"),
		listFlag("tools", &s.Tools, "offer only these tools"),
		numberFlag("default-limit", &s.DefaultLimit, 0, "rows for a query with no limit of its own; 0 adds no LIMIT"),
		numberFlag("max-rows", &s.MaxRows, 1, "most rows in a result"),
		numberFlag("max-result-bytes", &s.MaxResultBytes, 256, "most bytes in a result"),
		textFlag("row-format", &c.rowFormat, "objects, arrays or csv"),
		durationFlag("query-timeout", &s.QueryTimeout, "time allowed for a read"),
		durationFlag("write-timeout", &s.WriteTimeout, "time allowed for a write"),
		numberFlag("max-connections", &s.Database.MaxConnections, 1, "database connections for all tenants together"),
		textFlag("history-file", &s.HistoryFile, "append every call to this file, as JSON lines"),
		textFlag("log-level", &c.logLevel, "debug, info, warn or error"),
	}
}

// finish checks the flags against each other, and reads what is not a flag.
func (c *config) finish(cmd *cli.Command) error {
	if cmd.NArg() > 1 {
		return errors.New("expected one connection string; put quotes around it")
	}
	c.server.Version = version
	c.server.Database.DefaultURI = cmp.Or(cmd.Args().First(), os.Getenv(databaseVariable))
	c.transport = strings.ToLower(strings.TrimSpace(c.transport))
	c.http.SSE, c.http.BaseURL = c.transport == "sse", os.Getenv("BASE_URL")
	c.server.Tools, c.http.AllowOrigins = trimmed(c.server.Tools), trimmed(c.http.AllowOrigins)
	switch {
	case !slices.Contains([]string{"stdio", "http", "sse"}, c.transport):
		return fmt.Errorf("unknown transport %q: use stdio, http or sse", c.transport)
	case (c.http.TLSCert == "") != (c.http.TLSKey == ""):
		return errors.New("--tls-cert and --tls-key must be given together")
	case c.demo && cmd.NArg() > 0:
		return errors.New("--demo brings its own database: leave out the connection string")
	case c.demo && !cmd.IsSet("host"):
		c.host = "127.0.0.1"
	}
	var err error
	if c.server.RowFormat, err = result.ParseFormat(c.rowFormat); err != nil {
		return fmt.Errorf("--row-format: %w", err)
	}
	if text := strings.TrimSpace(os.Getenv(heartbeatVariable)); text != "" {
		if c.http.Heartbeat, err = time.ParseDuration(text); err != nil || c.http.Heartbeat < 0 {
			return fmt.Errorf("%s must be a duration such as 25s, or 0", heartbeatVariable)
		}
	}
	var level slog.Level
	if level.UnmarshalText([]byte(c.logLevel)) != nil {
		return errors.New("--log-level must be debug, info, warn or error")
	}
	c.server.Logger = slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
	c.http.Logger = c.server.Logger
	return nil
}

func trimmed(list []string) []string {
	for i, item := range list {
		list[i] = strings.TrimSpace(item)
	}
	return slices.DeleteFunc(list, func(item string) bool { return item == "" })
}
