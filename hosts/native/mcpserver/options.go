package mcpserver

import (
	"fmt"
	"log/slog"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/egress"
	"kwdb-mcp-server/hosts/native/internal/undo"
	"kwdb-mcp-server/prompts"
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
	// UndoDir, unless it is empty, gets the rows that writes remove, and turns undo-write on. They stay for UndoKeep, and
	// take at most UndoMaxBytes. The command line gives it a default in the user's own directory.
	UndoDir      string
	UndoKeep     time.Duration
	UndoMaxBytes int64
	// ChartFont is a TrueType file for text that the built-in font lacks, such as Chinese.
	ChartFont string
	// ChartsAsFiles keeps images out of answers, for a client that would give them to the model as text. They are saved
	// in ExportDir or, without one, in ChartDir, which the command line puts in the user's own directory.
	ChartsAsFiles bool
	ChartDir      string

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
		Version:        Version,
		Database:       database.Options{MaxConnections: 50, TrustTablesFor: time.Second},
		Logger:         slog.New(slog.DiscardHandler),
		Confirm:        ConfirmAuto,
		DefaultLimit:   20,
		MaxRows:        1000,
		MaxResultBytes: 256 << 10,
		RowFormat:      result.Objects,
		QueryTimeout:   30 * time.Second,
		UndoKeep:       undo.DefaultKeep,
		UndoMaxBytes:   10 << 30,
		WriteTimeout:   10 * time.Minute,
	}
}

const maxLabelLength = 40

// cleanLabel checks --label, which is shown in questions to a person and so must stay one short line.
func cleanLabel(given string) (string, error) {
	label := strings.Join(strings.Fields(given), " ")
	visible := utf8.ValidString(label) && !strings.ContainsFunc(label, func(r rune) bool { return !unicode.IsPrint(r) })
	if !visible || utf8.RuneCountInString(label) > maxLabelLength {
		return "", fmt.Errorf("--label must be a word such as production: at most %d visible characters", maxLabelLength)
	}
	return label, nil
}

// title is empty without a label, so that clients show the server's name.
func (o Options) title() string {
	if o.Label == "" {
		return ""
	}
	return "KWDB (" + o.Label + ")"
}

func (o Options) instructions() string {
	if o.Label == "" {
		return prompts.Instructions()
	}
	return "The operator labels this server: " + o.Label + ". Check that it is the one meant before you write.\n\n" + prompts.Instructions()
}
