package mcpserver

import (
	"log/slog"
	"time"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/egress"
)

// Options configure a Server. Start from DefaultOptions.
type Options struct {
	Version  string
	Database database.Options
	Logger   *slog.Logger
	// Label is a word, such as production, that tells this server from others in its title, its
	// instructions, and the results and questions of writes.
	Label string
	// AdminURL is KWDB's admin API, if it is not on the database's host.
	AdminURL string
	// AllowHosts, unless it is empty, lists the only hosts that a caller's headers may name.
	AllowHosts []string
	Network    egress.Network
	// HistoryFile, unless it is empty, gets every call as a JSON line.
	HistoryFile string
	// ExportDir, unless it is empty, turns export-query on.
	ExportDir string
	// ImportDir, unless it is empty, turns import-file on.
	ImportDir string
	// UndoDir, unless it is empty, gets the rows that writes remove, and turns undo-write on. They stay for UndoKeep.
	UndoDir  string
	UndoKeep time.Duration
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

	// Compact sends each answer once, as text, and does not echo SQL. --compact also changes the defaults
	// of RowFormat and MaxResultBytes.
	Compact bool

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
		Database:       database.Options{MaxConnections: 50, TrustTablesFor: time.Second},
		Logger:         slog.New(slog.DiscardHandler),
		Confirm:        ConfirmAuto,
		DefaultLimit:   20,
		MaxRows:        1000,
		MaxResultBytes: 256 << 10,
		RowFormat:      result.Objects,
		QueryTimeout:   30 * time.Second,
		UndoKeep:       7 * 24 * time.Hour,
		WriteTimeout:   10 * time.Minute,
	}
}
