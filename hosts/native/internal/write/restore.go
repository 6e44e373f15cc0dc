package write

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/hosts/native/internal/undo"
)

// Restore is the Change of undo-write: the rows that are saved under an id.
type Restore struct{ ID string }

const replacesNewerValues = "It replaces newer values: those that the write set, and any set since. They are saved first, under a new undo_id."

// undoResult is the answer of undo-write. Its tables are as they stood before.
type undoResult struct {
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

// pendingRestore is a file of the caller's saved rows, compared with their tables.
type pendingRestore struct {
	*undo.File
	compared  *undo.Compared
	countRows func(int64)
}

// Examine implements Change.
func (r Restore) Examine(ctx context.Context, f *Flow) (Facts, error) {
	owner, err := undo.OwnerOf(ctx, f.Tenant)
	if err != nil {
		return Facts{}, err
	}
	file, err := f.Undo.Read(owner, r.ID)
	if errors.Is(err, undo.ErrNotFound) {
		return Facts{}, err
	} else if err != nil {
		return Facts{}, fmt.Errorf("%w. Nothing was run", err)
	}
	compared, err := undo.Compare(ctx, f.Tenant, file)
	if err != nil {
		file.Close()
		return Facts{}, err
	}
	p := pendingRestore{file, compared, f.CountRows}
	facts := Facts{Pending: p}
	if slices.ContainsFunc(compared.Tables, func(d undo.Difference) bool { return d.Replaced > 0 }) {
		facts.Report.Danger = p.danger()
		facts.Saving = SavingPlan{stream: compared.Again, notUndone: []string{"Missing rows that the undo put back stay."}}
	}
	return facts, nil
}

func (p pendingRestore) danger() string {
	const maxListedTables, maxColumnsBytes = 10, 200
	tables := p.compared.Tables
	lines := []string{"Undo the write of " + p.SavedAt.Format(time.RFC3339) + ". " + replacesNewerValues}
	for _, d := range tables[:min(len(tables), maxListedTables)] {
		line := fmt.Sprintf("%s: %d missing, %d replaced", strings.TrimSpace(d.Table+" "+d.Counts), d.Missing, d.Replaced)
		if d.Columns != nil {
			line += ", in " + result.Cut(schema.QuotedList(d.Columns), maxColumnsBytes)
		}
		lines = append(lines, line+".")
	}
	if others := len(tables) - maxListedTables; others > 0 {
		lines = append(lines, fmt.Sprintf("%d further tables are not listed.", others))
	}
	return strings.Join(append(lines, p.NotUndone...), "\n")
}

func (p pendingRestore) result(report preview.Report) undoResult {
	return undoResult{NotUndone: p.NotUndone, SavedAt: p.SavedAt, Database: report.Database, Host: report.Host, Label: report.Label, Tables: p.compared.Tables}
}

func (p pendingRestore) Preview(report preview.Report, _ error) ([]byte, error) {
	answer := p.result(report)
	answer.DryRun = true
	if report.Danger != "" {
		answer.Warnings = []string{replacesNewerValues}
	}
	return result.Envelope("undo_result", answer)
}

func (pendingRestore) Question(_ context.Context, report preview.Report) (string, error) {
	return report.Danger, nil
}

// Send writes the rows that differ, and reads them back.
func (p pendingRestore) Send(ctx context.Context, report preview.Report, saved Saved) ([]byte, error) {
	answer, differed := p.result(report), p.compared.DifferingRows()
	answer.UndoID = saved.ID
	if err := p.compared.Write(ctx); err != nil {
		return nil, StoppedError{err, append([]string{"Some rows may be back; the same call puts back the rest."}, saved.AfterFailure(false)...)}
	}
	if err := p.compared.Again(ctx, nil); err != nil {
		answer.Warnings = []string{"The rows were written, but could not be read back to check them. dry_run does that."}
		return result.Envelope("undo_result", answer)
	}
	differ := p.compared.DifferingRows()
	if differ > 0 {
		answer.Warnings = []string{fmt.Sprintf("Of the rows that were written, %d did not read back as saved. The cause may be a retention, "+
			"ts.dedup.rule, a trigger, a column's new type or another writer. dry_run shows where.", differ)}
	}
	answer.RestoredRows = new(max(differed-differ, 0))
	p.countRows(*answer.RestoredRows)
	return result.Envelope("undo_result", answer)
}
