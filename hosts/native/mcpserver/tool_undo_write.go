package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/undo"
)

var undoWriteTool = tool{
	name:        "undo-write",
	description: "Put back the rows that a write removed or replaced. Asks before it replaces newer values.",
	failure:     "Undo error",
	writes:      true,
	needs:       []setting{{"--undo-dir", func(o Options) bool { return o.UndoDir != "" }}},
	action:      actionOf((*Server).undoWrite),
}

type undoArguments struct {
	UndoID string `arg:"undo_id,required" help:"From the write's result"`
	DryRun bool   `arg:"dry_run" help:"Only compare the saved rows with the tables"`
}

// undoReport is the result of undo-write. Its tables are as they stood before.
type undoReport struct {
	DryRun       bool              `json:"dry_run,omitempty"`
	RestoredRows *int64            `json:"restored_rows,omitempty"`
	UndoID       string            `json:"undo_id,omitempty"`
	Warnings     []string          `json:"warnings,omitempty"`
	NotUndone    []string          `json:"not_undone,omitempty"`
	SavedAt      time.Time         `json:"saved_at"`
	Database     string            `json:"database"`
	Host         string            `json:"host"`
	Label        string            `json:"label,omitempty"`
	Tables       []undo.Difference `json:"tables"`
}

// pendingUndo is a file of saved rows that belongs to the caller.
type pendingUndo struct {
	server *Server
	call   *call
	tenant *database.Tenant
	file   *undo.File
}

func (s *Server) undoWrite(ctx context.Context, c *call, args undoArguments) (*mcp.CallToolResult, error) {
	limited, cancel := s.withWriteTimeout(ctx)
	defer cancel()
	tenant, err := s.tenant(limited)
	if err != nil {
		return nil, err
	}
	owner, err := undo.OwnerOf(limited, tenant)
	if err != nil {
		return nil, err
	}
	file, err := s.undo.Read(owner, args.UndoID)
	if errors.Is(err, undo.ErrNotFound) {
		return nil, fmt.Errorf("%w; they are kept for %s (--undo-keep)", err, s.options.UndoKeep)
	} else if err != nil {
		return nil, fmt.Errorf("%w. Nothing was run", err)
	}
	defer file.Close()
	u := &pendingUndo{s, c, tenant, file}
	if args.DryRun {
		_, report, err := u.compare(limited, nil)
		if err != nil {
			return nil, err
		}
		report.DryRun = true
		if report.replacesValues() {
			report.Warnings = []string{replacesNewerValues}
		}
		return dataResult("undo_result", report)
	}
	onDanger, err := s.onDanger(ctx, c, tenant)
	if err != nil {
		return nil, err
	}
	if onDanger == preview.AllowDanger {
		return u.run(ctx, true)
	}
	answer, err := u.run(ctx, false)
	newer, isUnconfirmed := errors.AsType[unconfirmedUndo](err)
	switch {
	case !isUnconfirmed:
		return answer, err
	case onDanger == preview.RefuseDanger:
		return nil, refusal(newer.Error() + "\nThis server has a person confirm that (--confirm required), and this client cannot ask. Nothing was run.")
	}
	return s.ask(ctx, c, tenant, newer.Error(), func() (*mcp.CallToolResult, error) { return u.run(ctx, true) })
}

const replacesNewerValues = "It replaces newer values: those that the write set, and any set since. They are saved first, under a new undo_id."

// unconfirmedUndo is an undo that would replace values, and has not run. Its text is the question.
type unconfirmedUndo struct{ undoReport }

func (u unconfirmedUndo) Error() string {
	const maxListedTables = 10
	lines := []string{"Undo the write of " + u.SavedAt.Format(time.RFC3339) + ". " + replacesNewerValues}
	for _, d := range u.Tables[:min(len(u.Tables), maxListedTables)] {
		line := fmt.Sprintf("%s: %d missing, %d replaced", strings.TrimSpace(d.Table+" "+d.Counts), d.Missing, d.Replaced)
		if d.Columns != nil {
			line += ", in " + result.Cut(schema.QuotedList(d.Columns), 200)
		}
		lines = append(lines, line+".")
	}
	if others := len(u.Tables) - maxListedTables; others > 0 {
		lines = append(lines, fmt.Sprintf("%d further tables are not listed.", others))
	}
	return strings.Join(append(lines, u.NotUndone...), "\n")
}

func (r undoReport) replacesValues() bool {
	for _, d := range r.Tables {
		if d.Replaced > 0 {
			return true
		}
	}
	return false
}

func differingRows(differences []undo.Difference) (rows int64) {
	for _, d := range differences {
		rows += d.Missing + d.Replaced
	}
	return rows
}

func (u *pendingUndo) compare(ctx context.Context, replaced *undo.Writer) (*undo.Restore, undoReport, error) {
	report := undoReport{SavedAt: u.file.SavedAt, NotUndone: u.file.NotUndone, Label: u.server.options.Label}
	restore, err := undo.NewRestore(ctx, u.tenant, u.file)
	if err == nil {
		report.Tables, err = restore.Compare(ctx, replaced)
	}
	report.Database, report.Host = u.tenant.Place()
	return restore, report, err
}

// run compares, saves what it will replace, writes, and compares again.
func (u *pendingUndo) run(ctx context.Context, mayReplace bool) (*mcp.CallToolResult, error) {
	ctx, cancel := u.server.withWriteTimeout(ctx)
	defer cancel()
	restore, report, err := u.prepare(ctx, mayReplace)
	if err != nil {
		return nil, err
	}
	u.call.beginWriting()
	if err := restore.Write(ctx); err != nil {
		aftermath := "Some rows may be back; the same call puts back the rest."
		if report.UndoID != "" {
			aftermath += " The values that it was to replace were saved: undo_id " + report.UndoID + "."
		}
		return nil, partialWrite{err, []string{aftermath}}
	}
	switch after, err := restore.Compare(ctx, nil); {
	case err != nil:
		report.Warnings = []string{"The rows were written, but could not be read back to check them. dry_run does that."}
	case differingRows(after) > 0:
		report.Warnings = []string{fmt.Sprintf("Of the rows that were written, %d did not read back as saved. The cause may be a retention, "+
			"ts.dedup.rule, a trigger, a column's new type or another writer. dry_run shows where.", differingRows(after))}
		fallthrough
	default:
		report.RestoredRows = new(max(differingRows(report.Tables)-differingRows(after), 0))
		u.call.rows.Store(*report.RestoredRows)
	}
	return dataResult("undo_result", report)
}

func (u *pendingUndo) prepare(ctx context.Context, mayReplace bool) (restore *undo.Restore, report undoReport, err error) {
	if !mayReplace {
		if restore, report, err = u.compare(ctx, nil); err == nil && report.replacesValues() {
			err = unconfirmedUndo{report}
		}
		return restore, report, err
	}
	var compareErr error
	id, err := u.server.saveRows(ctx, u.tenant, []string{"Missing rows that the undo put back stay."}, func(replaced *undo.Writer) error {
		restore, report, compareErr = u.compare(ctx, replaced)
		return compareErr
	})
	report.UndoID = id
	return restore, report, cmp.Or(compareErr, err)
}
