// Package mcpserver offers the tools, resources and prompts over MCP. A call flows one way: caller,
// tool, the core's verdict, database, the core's shaping.
package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/server"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/admin"
	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/confirm"
	"kwdb-mcp-server/hosts/native/database"
	"kwdb-mcp-server/hosts/native/egress"
	"kwdb-mcp-server/hosts/native/history"
	"kwdb-mcp-server/hosts/native/limits"
	"kwdb-mcp-server/hosts/native/telemetry"
	"kwdb-mcp-server/prompts"
)

// Name is the server's name in MCP and in client configurations.
const Name = "kwdb-mcp-server"

// Options configure a Server. Start from DefaultOptions.
type Options struct {
	Version  string
	Database database.Options
	Logger   *slog.Logger
	// AdminURL is KWDB's admin API, if it is not on the database's host.
	AdminURL string
	// AllowHosts, unless it is empty, lists the only hosts that a caller's headers may name.
	AllowHosts []string
	Network    egress.Network
	// HistoryFile, unless it is empty, gets every call as a JSON line.
	HistoryFile string
	// ExportDir, unless it is empty, turns export-query on.
	ExportDir string
	// ChartFont is a TrueType file for text that the built-in font lacks, such as Chinese.
	ChartFont string

	Confirm Confirm
	// StateKey signs confirmations. If it is empty, only this server can check its own.
	StateKey string

	// RateLimit is the calls a second for each caller; 0 is no limit.
	RateLimit float64
	ReadOnly  bool
	// Tools, unless it is empty, lists the only tools to offer.
	Tools []string

	DefaultLimit   int
	MaxRows        int
	MaxResultBytes int
	RowFormat      result.Format
	QueryTimeout   time.Duration
	WriteTimeout   time.Duration
}

// DefaultOptions are the defaults of the command line.
func DefaultOptions() Options {
	return Options{
		Version:        "dev",
		Database:       database.Options{MaxConnections: 50},
		Logger:         slog.New(slog.DiscardHandler),
		Confirm:        ConfirmAuto,
		DefaultLimit:   20,
		MaxRows:        1000,
		MaxResultBytes: 256 << 10,
		RowFormat:      result.Objects,
		QueryTimeout:   30 * time.Second,
		WriteTimeout:   10 * time.Minute,
	}
}

// Server is the product without a transport.
type Server struct {
	// MCP is what a transport serves.
	MCP       *server.MCPServer
	Telemetry *telemetry.Telemetry

	options Options
	tenants *database.Tenants
	admins  *admin.Clients
	outputs outputs
	limits  *limits.Limits
	signer  *confirm.Signer
	history history.Log
	audit   *history.File
}

// New checks the options and builds a server. It connects to nothing.
func New(options Options) (*Server, error) {
	tools, err := offeredTools(options)
	if err != nil {
		return nil, err
	}
	s := &Server{options: options, signer: confirm.NewSigner(options.StateKey), limits: limits.New(options.RateLimit)}
	policy, err := egress.NewPolicy(options.AllowHosts, options.Network)
	if err != nil {
		return nil, err
	}
	if s.admins, err = admin.NewClients(options.AdminURL, policy); err != nil {
		return nil, err
	}
	options.Database.Policy = policy
	if s.tenants, err = database.Open(options.Database); err != nil {
		return nil, err
	}
	s.Telemetry = telemetry.New(telemetry.Gauges{CallsInFlight: s.limits.InFlight, Connections: s.tenants.Connections})
	if s.outputs, err = newOutputs(options); err != nil {
		return nil, err
	}
	if options.HistoryFile != "" {
		if s.audit, err = history.OpenFile(options.HistoryFile); err != nil {
			return nil, err
		}
	}
	s.MCP = server.NewMCPServer(Name, options.Version,
		server.WithToolCapabilities(false),
		server.WithResourceCapabilities(false, false),
		server.WithPromptCapabilities(false),
		server.WithCompletions(),
		server.WithPromptCompletionProvider(completer{s}),
		server.WithResourceCompletionProvider(completer{s}),
		server.WithInstructions(prompts.Instructions()),
		server.WithHooks(&server.Hooks{}),
		server.WithToolFilter(toolsForCaller),
		server.WithRecovery(),
		server.WithResourceRecovery(),
	)
	for _, t := range tools {
		s.MCP.AddTool(t.definition(), s.handler(t))
	}
	s.addResources()
	s.addPrompts()
	return s, nil
}

// Close ends the database connections. Stop the transport first.
func (s *Server) Close() {
	s.tenants.Close()
	if s.audit != nil {
		_ = s.audit.Close()
	}
}

func allTools() []tool {
	return []tool{
		readQueryTool,
		writeQueryTool,
		queryMetricsTool,
		querySlowSQLTool,
		checkHealthTool,
		describeSchemaTool,
		searchGuidesTool,
		explainQueryTool,
		findGapsTool,
		plotQueryTool,
		exportQueryTool,
		queryHistoryTool,
	}
}

func offeredTools(options Options) ([]tool, error) {
	tools := allTools()
	var names []string
	for _, t := range tools {
		names = append(names, t.name)
	}
	for _, name := range options.Tools {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("--tools: there is no tool %q; the tools are %s", name, strings.Join(names, ", "))
		}
	}
	if options.ExportDir == "" && slices.Contains(options.Tools, exportQueryTool.name) {
		return nil, errors.New("--tools: export-query needs --export-dir")
	}
	return slices.DeleteFunc(tools, func(t tool) bool {
		return t.writes && options.ReadOnly || t.createsFile && options.ExportDir == "" ||
			len(options.Tools) > 0 && !slices.Contains(options.Tools, t.name)
	}), nil
}

func (s *Server) tenant(ctx context.Context) (*database.Tenant, error) {
	return s.tenants.For(caller.From(ctx).DatabaseURI)
}

func (s *Server) withQueryTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, s.options.QueryTimeout, timeoutError{s.options.QueryTimeout, "--query-timeout"})
}

func (s *Server) withWriteTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, s.options.WriteTimeout, timeoutError{s.options.WriteTimeout, "--write-timeout"})
}
