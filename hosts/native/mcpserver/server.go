// Package mcpserver offers the tools, resources and prompts over MCP. A call flows one way: caller,
// tool, the core's verdict, database, the core's shaping.
package mcpserver

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/mark3labs/mcp-go/server"

	"kwdb-mcp-server/hosts/native/history"
	"kwdb-mcp-server/hosts/native/internal/admin"
	"kwdb-mcp-server/hosts/native/internal/admission"
	"kwdb-mcp-server/hosts/native/internal/chart"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/egress"
	"kwdb-mcp-server/hosts/native/internal/export"
	"kwdb-mcp-server/hosts/native/internal/undo"
)

// Version is that of a build which names no other. The Makefile reads it from this line.
const Version = "4.0.0"

// serverInfoName is the name by which tools made for the vendor's server recognise one. They also want a version from 3.2.0.
const serverInfoName = "KWDB (KaiwuDB) MCP Server"

// Server is the product without a transport.
type Server struct {
	// MCP is what a transport serves.
	MCP       *server.MCPServer
	Telemetry *history.Telemetry

	options Options
	tenants *database.Tenants
	admins  *admin.Clients
	exports *export.Directory
	// files is what can be downloaded: the exports or, without them, the saved charts.
	files   *export.Directory
	undo    *undo.Directory
	limits  *admission.Limits
	signer  *admission.Signer
	history history.Log
	audit   *history.File
	// tools holds those that are withheld, too.
	tools       []tool
	undelivered *undelivered
}

// New checks the options and builds a server. It connects to nothing.
func New(options Options) (*Server, error) {
	return newServer(options, allTools())
}

func newServer(options Options, tools []tool) (*Server, error) {
	err := checkToolsOption(tools, options)
	if err != nil {
		return nil, err
	}
	if options.Label, err = cleanLabel(options.Label); err != nil {
		return nil, err
	}
	options.raiseTinyBudget()
	s := &Server{options: options, tools: slices.Concat(tools, viewerTools), undelivered: newUndelivered(),
		signer: admission.NewSigner(options.StateKey), limits: admission.NewLimits(options.RateLimit)}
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
	s.Telemetry = history.NewTelemetry(history.Gauges{CallsInFlight: s.limits.InFlight, Connections: s.tenants.Connections})
	if err := s.openFiles(); err != nil {
		return nil, err
	}
	if options.ImportDir != "" {
		if _, err := os.ReadDir(options.ImportDir); err != nil {
			return nil, fmt.Errorf("--import-dir must be a directory that the server can read: %w", err)
		}
	}
	if options.ChartFont != "" {
		if err := chart.CheckFont(options.ChartFont); err != nil {
			return nil, err
		}
	}
	if options.HistoryFile != "" {
		if s.audit, err = history.OpenFile(options.HistoryFile); err != nil {
			return nil, err
		}
	}
	if options.UndoDir != "" {
		if s.undo, err = undo.Open(options.UndoDir, options.UndoKeep, options.UndoMaxBytes); err != nil {
			return nil, err
		}
	}
	s.MCP = server.NewMCPServer(serverInfoName, options.Version,
		server.WithToolCapabilities(false),
		server.WithResourceCapabilities(false, false),
		server.WithPromptCapabilities(false),
		server.WithCompletions(),
		server.WithPromptCompletionProvider(completer{s}),
		server.WithResourceCompletionProvider(completer{s}),
		server.WithTitle(options.title()),
		server.WithInstructions(options.instructions()),
		server.WithHooks(&server.Hooks{OnRequestInitialization: []server.OnRequestInitializationFunc{keepRequest}}),
		server.WithRecovery(),
		server.WithResourceRecovery(),
	)
	s.addTools()
	s.addResources()
	s.addPrompts()
	return s, nil
}

// Close ends the database connections. Stop the transport first.
func (s *Server) Close() {
	s.tenants.Close()
	if s.undo != nil {
		s.undo.Close()
	}
	if s.audit != nil {
		_ = s.audit.Close()
	}
}

func (s *Server) withQueryTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, s.options.QueryTimeout, timeoutError{s.options.QueryTimeout, "--query-timeout"})
}

func (s *Server) withWriteTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, s.options.WriteTimeout, timeoutError{s.options.WriteTimeout, "--write-timeout"})
}
