// Package flags defines the server's flags once, for the server's command and the console's.
package flags

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v3"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/timetext"
	"kwdb-mcp-server/hosts/internal/userdir"
	"kwdb-mcp-server/hosts/native/mcpserver"
	"kwdb-mcp-server/hosts/native/transport"
)

// DatabaseVariable holds the connection string, if the command line does not.
const DatabaseVariable = "KWDB_MCP_DATABASE_URI"

const heartbeatVariable = "KWDB_HTTP_HEARTBEAT_INTERVAL"

// compactResultBytes keeps a result under the size at which some clients reject it.
const compactResultBytes = 40_000

// Config is everything that the command line and the environment set.
type Config struct {
	Server mcpserver.Options
	HTTP   transport.HTTPOptions

	Transport, Host string
	Port            int
	Demo            bool
	Remote          string
	Headers         []string
	LogLevel        string

	// Finish parses these into Server.
	rowFormat, confirm, rateLimit, undoMax, chartImages string
}

// NewConfig has the server's defaults.
func NewConfig() *Config {
	return &Config{
		Server:    mcpserver.DefaultOptions(),
		HTTP:      transport.HTTPOptions{Heartbeat: 25 * time.Second},
		Transport: "stdio", Host: "0.0.0.0", Port: 8080, LogLevel: "info", rowFormat: "objects", confirm: "auto", rateLimit: "off", undoMax: "10GiB",
		chartImages: "on",
	}
}

// Definitions binds each flag to its field, whose present value is the default.
func (c *Config) Definitions() []Definition {
	s := &c.Server
	return []Definition{
		textFlag("transport,t", &c.Transport, "stdio, http (at /mcp) or sse (deprecated)"),
		textFlag("host", &c.Host, "address to listen on"),
		numberFlag("port,p", &c.Port, 0, "port to listen on"),
		textFlag("tls-cert", &c.HTTP.TLSCert, "certificate file, to serve HTTPS"),
		textFlag("tls-key", &c.HTTP.TLSKey, "key file, to serve HTTPS"),
		tokenFlag("auth-token", &c.HTTP.Access.AuthToken, "bearer token that may read and write"),
		tokenFlag("read-token", &c.HTTP.Access.ReadToken, "bearer token that may only read"),
		textFlag("oidc-issuer", &c.HTTP.Access.Issuer, "accept this issuer's access tokens"),
		textFlag("oidc-audience", &c.HTTP.Access.Audience, "audience that those tokens must name"),
		textFlag("oidc-read-scope", &c.HTTP.Access.ReadScope, "scope that may read; with no read scope or role, any valid token may"),
		textFlag("oidc-read-role", &c.HTTP.Access.ReadRole, "role that may read"),
		textFlag("oidc-write-scope", &c.HTTP.Access.WriteScope, "scope that may read and write; with no write scope or role, "+transport.WriteScope),
		textFlag("oidc-write-role", &c.HTTP.Access.WriteRole, "role that may read and write"),
		textFlag("oidc-extra-scopes", &c.HTTP.Access.ExtraScopes, "more scopes for clients to ask for, such as offline_access for a refresh token; they grant nothing"),
		switchFlag("no-auth", &c.HTTP.Strangers.LetAllIn, "ask for no token, even of a caller from another machine or through a proxy"),
		textFlag("rate-limit", &c.rateLimit, "calls a second for each caller, or off"),
		listFlag("allow-db-host", &s.AllowHosts, "the only hosts, host:ports or CIDR ranges that headers may name; with no authentication set, X-Database-URI then needs no token"),
		listFlag("allow-origin", &c.HTTP.AllowOrigins, "browser origins to accept besides loopback"),
		textFlag("admin-base-url", &s.AdminURL, "KWDB's admin API, or a comma-separated list to try in order, if not the database's hosts on port 8080"),
		textFlag("cert-dir", &s.Database.CertDir, "directory of the certificates that X-Database-URI may name"),
		switchFlag("demo", &c.Demo, "serve a throw-away PostgreSQL with smart-meter data, on loopback"),
		switchFlag("read-only", &s.ReadOnly, "offer no tool that writes"),
		textFlag("label", &s.Label, "a word, such as production, for the server's title, its instructions and every write"),
		textFlag("confirm", &c.confirm, "auto, token, required or off: how a person's yes to a write is had"),
		secretFlag("state-key", &s.StateKey, "key that signs confirmations, the same on every copy (default: random)"),
		listFlag("tools", &s.Tools, "offer only these tools"),
		switchFlag("compact", &s.Compact, fmt.Sprintf("answer in fewer tokens: CSV rows, no echoed SQL, no structured copy, and %d bytes at most", compactResultBytes)),
		numberFlag("default-limit", &s.DefaultLimit, 0, "rows for a query with no limit of its own; 0 adds no LIMIT"),
		numberFlag("max-rows", &s.MaxRows, 1, "most rows in a result"),
		numberFlag("max-result-bytes", &s.MaxResultBytes, 1, fmt.Sprintf("most bytes in a result; a value under %d is raised to that", result.MinBytes)),
		textFlag("row-format", &c.rowFormat, "objects, arrays or csv"),
		spanFlag("query-timeout", &s.QueryTimeout, "time allowed for a read"),
		spanFlag("write-timeout", &s.WriteTimeout, "time allowed for a write"),
		numberFlag("max-connections", &s.Database.MaxConnections, 1, "database connections for all tenants together"),
		textFlag("history-file", &s.HistoryFile, "append every call to this file, as JSON lines"),
		textFlag("export-dir", &s.ExportDir, "offer export-query, which writes its files here"),
		textFlag("import-dir", &s.ImportDir, "offer import-file, which reads files from here"),
		textFlag("undo-dir", &s.UndoDir, "where to save what a write removes or replaces, or off (default: undo, in the user's own directory)"),
		spanFlag("undo-keep", &s.UndoKeep, "how long saved rows stay, such as 7d or 12h"),
		textFlag("undo-max", &c.undoMax, "most that the saved rows may take together, such as 10GiB or 500MB"),
		textFlag("chart-font", &s.ChartFont, "font for chart labels, in place of the machine's font for Chinese"),
		textFlag("chart-images", &c.chartImages, "on, or off to answer with a chart's file or link in place of its image, for a client that gives images to the model as text"),
		textFlag("remote", &c.Remote, "bridge stdio to the server at this URL"),
		listFlag("header", &c.Headers, "'Name: value' to send to --remote; may be repeated"),
		textFlag("log-level", &c.LogLevel, "debug, info, warn or error"),
	}
}

// Finish checks the parsed values, and reads what is not a flag. Which flags go together is for the command to say.
func (c *Config) Finish(cmd *cli.Command) error {
	if cmd.NArg() > 1 {
		return errors.New("expected one connection string; put quotes around it")
	}
	c.Server.Version = cmd.Root().Version
	c.Server.Database.DefaultURI = cmp.Or(cmd.Args().First(), databaseFromEnvironment())
	c.Transport = strings.ToLower(strings.TrimSpace(c.Transport))
	c.Server.Tools, c.HTTP.AllowOrigins = splitAtCommas(c.Server.Tools), splitAtCommas(c.HTTP.AllowOrigins)
	c.Server.AllowHosts = splitAtCommas(c.Server.AllowHosts)
	if err := c.finishAccess(); err != nil {
		return err
	}
	c.Server.Confirm = mcpserver.Confirm(strings.ToLower(strings.TrimSpace(c.confirm)))
	if !slices.Contains([]mcpserver.Confirm{mcpserver.ConfirmAuto, mcpserver.ConfirmToken, mcpserver.ConfirmRequired, mcpserver.ConfirmOff}, c.Server.Confirm) {
		return errors.New("--confirm must be auto, token, required or off")
	}
	if c.Server.Compact {
		c.takeCompactDefaults(cmd)
	}
	var err error
	if c.Server.RowFormat, err = result.ParseFormat(c.rowFormat); err != nil {
		return fmt.Errorf("--row-format: %w", err)
	}
	if text := strings.TrimSpace(os.Getenv(heartbeatVariable)); text != "" {
		if c.HTTP.Heartbeat, err = timetext.ParseSpan(text); err != nil && !errors.Is(err, timetext.ErrZeroSpan) {
			return fmt.Errorf("%s must be a duration such as 25s, or 0", heartbeatVariable)
		}
	}
	if c.Server.RateLimit, err = parseRateLimit(c.rateLimit); err != nil {
		return err
	}
	var level slog.Level
	if level.UnmarshalText([]byte(c.LogLevel)) != nil {
		return errors.New("--log-level must be debug, info, warn or error")
	}
	c.Server.Logger = slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
	c.HTTP.Logger = c.Server.Logger
	return cmp.Or(c.finishCharts(), c.finishUndo())
}

func (c *Config) finishCharts() error {
	switch strings.ToLower(strings.TrimSpace(c.chartImages)) {
	case "on", "true":
	case "off", "false":
		c.Server.ChartsAsFiles = true
		c.Server.ChartDir, _ = userdir.Path("charts") // without it, the server asks for --export-dir
	default:
		return errors.New("--chart-images must be on or off")
	}
	return nil
}

func (c *Config) finishUndo() error {
	s := &c.Server
	size, err := humanize.ParseBytes(strings.TrimSpace(c.undoMax))
	if err != nil || size == 0 || size > math.MaxInt64 {
		return errors.New("--undo-max must be a size such as 10GiB or 500MB")
	}
	s.UndoMaxBytes = int64(size)
	switch strings.ToLower(strings.TrimSpace(s.UndoDir)) {
	case "off":
		s.UndoDir = ""
	case "":
		if s.UndoDir, err = userdir.Path("undo"); err != nil {
			s.Logger.Warn("undo is off, so every write that loses rows needs a yes; give --undo-dir", "error", err)
		}
	}
	return nil
}

func (c *Config) takeCompactDefaults(cmd *cli.Command) {
	if !cmd.IsSet("row-format") {
		c.rowFormat = string(result.CSV)
	}
	if !cmd.IsSet("max-result-bytes") {
		c.Server.MaxResultBytes = compactResultBytes
	}
}

// parseRateLimit gives 0 for no limit.
func parseRateLimit(text string) (callsPerSecond float64, err error) {
	const highest = 1e9
	if text = strings.ToLower(strings.TrimSpace(text)); text == "off" || text == "" {
		return 0, nil
	}
	callsPerSecond, err = strconv.ParseFloat(strings.TrimSuffix(text, "/s"), 64)
	if isInRange := callsPerSecond >= 0 && callsPerSecond <= highest; err != nil || !isInRange { // NaN is not
		return 0, errors.New("--rate-limit must be a number of calls a second, or off")
	}
	return callsPerSecond, nil
}

// splitAtCommas stands in for the splitting in cli, which would cut a --header too.
func splitAtCommas(given []string) []string {
	list := strings.Split(strings.Join(given, ","), ",")
	for i, item := range list {
		list[i] = strings.TrimSpace(item)
	}
	return slices.DeleteFunc(list, func(item string) bool { return item == "" })
}
