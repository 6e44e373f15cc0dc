package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/access"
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
	confirm, remote     string
	rateLimit           string
	headers             []string
}

func newConfig() *config {
	return &config{
		server:    mcpserver.DefaultOptions(),
		http:      transport.HTTPOptions{Heartbeat: 25 * time.Second},
		transport: "stdio", host: "0.0.0.0", port: 8080, rowFormat: "objects", logLevel: "info", confirm: "auto", rateLimit: "off",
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
		secretFlag("auth-token", &c.http.Access.AuthToken, "bearer token that may read and write"),
		secretFlag("read-token", &c.http.Access.ReadToken, "bearer token that may only read"),
		textFlag("oidc-issuer", &c.http.Access.Issuer, "accept this issuer's bearer tokens; writing needs the scope "+access.WriteScope),
		textFlag("oidc-audience", &c.http.Access.Audience, "audience that those tokens must name"),
		textFlag("rate-limit", &c.rateLimit, "calls a second for each caller, or off"),
		listFlag("allow-db-host", &s.AllowHosts, "the only hosts, host:ports or CIDR ranges that headers may name"),
		listFlag("allow-origin", &c.http.AllowOrigins, "browser origins to accept besides loopback"),
		textFlag("admin-base-url", &s.AdminURL, "KWDB's admin API, or a comma-separated list to try in order, if not the database's hosts on port 8080"),
		textFlag("cert-dir", &s.Database.CertDir, "directory of the certificates that X-Database-URI may name"),
		switchFlag("demo", &c.demo, "serve a throw-away PostgreSQL with smart-meter data, on loopback"),
		switchFlag("read-only", &s.ReadOnly, "offer no tool that writes"),
		textFlag("label", &s.Label, "a word, such as production, for the server's title, its instructions and every write"),
		textFlag("confirm", &c.confirm, "auto, required or off: whether a person confirms a dangerous write"),
		secretFlag("state-key", &s.StateKey, "key that signs confirmations, the same on every copy (default: random)"),
		listFlag("tools", &s.Tools, "offer only these tools"),
		numberFlag("default-limit", &s.DefaultLimit, 0, "rows for a query with no limit of its own; 0 adds no LIMIT"),
		numberFlag("max-rows", &s.MaxRows, 1, "most rows in a result"),
		numberFlag("max-result-bytes", &s.MaxResultBytes, 1, fmt.Sprintf("most bytes in a result; a value under %d is raised to that", result.MinBytes)),
		textFlag("row-format", &c.rowFormat, "objects, arrays or csv"),
		durationFlag("query-timeout", &s.QueryTimeout, "time allowed for a read"),
		durationFlag("write-timeout", &s.WriteTimeout, "time allowed for a write"),
		numberFlag("max-connections", &s.Database.MaxConnections, 1, "database connections for all tenants together"),
		textFlag("history-file", &s.HistoryFile, "append every call to this file, as JSON lines"),
		textFlag("export-dir", &s.ExportDir, "offer export-query, which writes its files here"),
		textFlag("import-dir", &s.ImportDir, "offer import-file, which reads files from here"),
		textFlag("undo-dir", &s.UndoDir, "save here the rows that a write removes or replaces, and offer undo-write"),
		daysFlag("undo-keep", &s.UndoKeep, "how long saved rows stay, such as 7d or 12h"),
		textFlag("chart-font", &s.ChartFont, "TrueType font for chart labels, needed for Chinese"),
		textFlag("remote", &c.remote, "bridge stdio to the server at this URL"),
		listFlag("header", &c.headers, "'Name: value' to send to --remote; may be repeated"),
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
	c.server.AllowHosts = trimmed(c.server.AllowHosts)
	c.server.Confirm = mcpserver.Confirm(strings.ToLower(strings.TrimSpace(c.confirm)))
	switch {
	case !slices.Contains([]mcpserver.Confirm{mcpserver.ConfirmAuto, mcpserver.ConfirmRequired, mcpserver.ConfirmOff}, c.server.Confirm):
		return errors.New("--confirm must be auto, required or off")
	case c.remote != "" && (c.demo || cmd.NArg() > 0 || c.transport != "stdio"):
		return errors.New("--remote only bridges stdio; name a database with --header 'X-Database-URI: …'")
	case c.remote != "" && (c.server.ReadOnly || len(c.server.Tools) > 0 || cmd.IsSet("confirm") || c.server.Label != ""):
		return errors.New("--read-only, --tools, --label and --confirm have no effect on a bridge: set them on the remote server")
	case c.remote == "" && len(c.headers) > 0:
		return errors.New("--header needs --remote")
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
	if text := strings.ToLower(strings.TrimSpace(c.rateLimit)); text != "off" && text != "" {
		if c.server.RateLimit, err = strconv.ParseFloat(strings.TrimSuffix(text, "/s"), 64); err != nil || !(c.server.RateLimit >= 0 && c.server.RateLimit <= 1e9) {
			return errors.New("--rate-limit must be a number of calls a second, or off")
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

// trimmed cuts at commas itself, because cli would cut a --header at them too.
func trimmed(given []string) []string {
	list := strings.Split(strings.Join(given, ","), ",")
	for i, item := range list {
		list[i] = strings.TrimSpace(item)
	}
	return slices.DeleteFunc(list, func(item string) bool { return item == "" })
}
