package write

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/undo"
)

// Restore is the Change of undo-write: the rows that are saved under an id. They go back to their own tables
// or, unless it is "", into a new one.
type Restore struct{ ID, Into string }

const (
	replacesNewerValues = "It replaces newer values: those that the write set, and any set since."
	removesAddedRows    = "It removes the rows that the write added, with any changes made to them since."
	howToHaveTheRows    = `The saved rows can still be had: the same call with into: "a_new_table" copies them there as text. On KWDB, name a relational database too, as in defaultdb.a_new_table.`
)

// undoResult is the answer of undo-write. Its tables are as they stood before.
type undoResult struct {
	DryRun          bool              `json:"dry_run,omitempty"`
	RestoredRows    *int64            `json:"restored_rows,omitempty"`
	RestoredDevices int64             `json:"restored_devices,omitempty"`
	RemovedRows     int64             `json:"removed_rows,omitempty"`
	UndoID          string            `json:"undo_id,omitempty"`
	Warnings        []string          `json:"warnings,omitempty"`
	NotUndone       []string          `json:"not_undone,omitempty"`
	SavedAt         time.Time         `json:"saved_at"`
	Database        string            `json:"database"`
	Host            string            `json:"host"`
	Label           string            `json:"label,omitempty"`
	Tables          []undo.Difference `json:"tables,omitempty"`
	Copies          []*undo.Copy      `json:"copies,omitempty"`
}

func newUndoResult(file *undo.File, report preview.Report) undoResult {
	return undoResult{NotUndone: file.NotUndone, SavedAt: file.SavedAt, Database: report.Database, Host: report.Host, Label: report.Label}
}

// pendingRestore is a file of the caller's saved rows, compared with their tables.
type pendingRestore struct {
	*undo.File
	compared  *undo.Compared
	triggers  []string
	countRows func(int64)
}

// Examine implements Change.
func (r Restore) Examine(ctx context.Context, f *Flow) (facts Facts, err error) {
	owner, err := undo.OwnerOf(ctx, f.Tenant)
	if err != nil {
		return facts, err
	}
	file, err := f.Undo.Read(owner, r.ID)
	if errors.Is(err, undo.ErrNotFound) {
		return facts, err
	} else if err != nil {
		return facts, fmt.Errorf("%w. Nothing was run", err)
	}
	if r.Into != "" {
		facts, err = examineCopy(ctx, f.Tenant, file, r.Into)
	} else {
		facts, err = examineRestore(ctx, f, file)
	}
	if err != nil {
		file.Close()
	}
	return facts, err
}

func examineRestore(ctx context.Context, f *Flow, file *undo.File) (Facts, error) {
	compared, err := undo.Compare(ctx, f.Tenant, file)
	if err != nil {
		return Facts{}, stoppedUndo(err, nil)
	}
	p, total := pendingRestore{file, compared, compared.Triggers(ctx), f.CountRows}, compared.Total()
	facts := Facts{Statement: "undo-write of " + file.ID, Pending: p}
	if effect := (preview.Effect{Replaced: total.Replaced + total.Added}); effect.Replaced > 0 {
		effect.Danger = strings.Join(p.dangers(), " ")
		effect.Saved()
		facts.Effects, facts.Saving.stream = []preview.Effect{effect}, compared.Again
		if total.Missing > 0 {
			facts.Saving.notUndone = []string{"Missing rows that the undo put back stay."}
		}
	}
	return facts, nil
}

// stoppedUndo says how else to have the rows, if the database can be reached.
func stoppedUndo(err error, aftermath []string) error {
	if _, isUnreachable := errors.AsType[*database.ConnectError](err); !isUnreachable {
		return Advised(StoppedError{err, aftermath}, howToHaveTheRows)
	}
	return StoppedError{err, aftermath}
}

func (p pendingRestore) dangers() (sentences []string) {
	total := p.compared.Total()
	if total.Replaced > 0 {
		sentences = append(sentences, replacesNewerValues)
	}
	if total.Added > 0 {
		sentences = append(sentences, removesAddedRows)
	}
	return sentences
}

func (p pendingRestore) triggerWarnings() []string {
	const maxListBytes = 500
	if p.triggers == nil {
		return nil
	}
	return []string{"The undo sets off " + result.Cut(strings.Join(p.triggers, ", "), maxListBytes) + ", which may change other rows."}
}

func (p pendingRestore) Question(report preview.Report) string {
	const maxListedTables, maxColumnsBytes = 10, 200
	tables := p.compared.Tables
	lines := []string{"Undo the write of " + p.SavedAt.Format(time.RFC3339) + ". " + report.Danger + " " + cmp.Or(report.Unsaved(), "They are saved first, under a new undo_id.")}
	for _, d := range tables[:min(len(tables), maxListedTables)] {
		line := fmt.Sprintf("%s: %d missing, %d replaced", strings.TrimSpace(d.Table+" "+d.Counts), d.Missing, d.Replaced)
		if d.Columns != nil {
			line += ", in " + result.Cut(schema.QuotedList(d.Columns), maxColumnsBytes)
		}
		if d.Added > 0 {
			line += fmt.Sprintf("; %d to remove", d.Added)
		}
		lines = append(lines, line+".")
	}
	if others := len(tables) - maxListedTables; others > 0 {
		lines = append(lines, fmt.Sprintf("%d further tables are not listed.", others))
	}
	return strings.Join(slices.Concat(lines, p.triggerWarnings(), p.NotUndone), "\n")
}

func (p pendingRestore) Preview(report preview.Report, _ error) ([]byte, error) {
	answer := newUndoResult(p.File, report)
	answer.DryRun, answer.Tables, answer.Warnings = true, p.compared.Tables, slices.Concat(p.dangers(), report.Warnings, p.triggerWarnings())
	return result.Envelope("undo_result", answer)
}

// Send writes the rows that differ, and reads them back.
func (p pendingRestore) Send(ctx context.Context, report preview.Report, saved Saved) ([]byte, error) {
	answer, before := newUndoResult(p.File, report), p.compared.Total()
	answer.UndoID, answer.Tables = saved.ID, p.compared.Tables
	devicesBefore := p.differingDevices()
	failures, err := p.compared.Write(ctx)
	if err != nil {
		aftermath := "Some rows may be back; the same call puts back the rest."
		if isRejection(err) || errors.Is(err, undo.ErrReferredTo) {
			aftermath = "The tables have changed so that they refuse the undo, and will until that is put right."
		}
		return nil, stoppedUndo(err, append([]string{aftermath}, saved.AfterFailure(false)...))
	}
	answer.Warnings = slices.Concat(failures, saved.Caveats, p.triggerWarnings())
	if err := p.compared.Again(ctx, nil); err != nil {
		answer.Warnings = append(answer.Warnings, "The rows were written, but could not be read back to check them. dry_run does that.")
		return result.Envelope("undo_result", answer)
	}
	after := p.compared.Total()
	differ := after.Missing + after.Replaced
	if differ > 0 {
		answer.Warnings = append(answer.Warnings, fmt.Sprintf("Of the rows that were written, %d did not read back as saved. The cause may be a retention, "+
			"ts.dedup.rule, a trigger, a column's new type or another writer. dry_run shows where. %s", differ, howToHaveTheRows))
	}
	if after.Added > 0 {
		answer.Warnings = append(answer.Warnings, fmt.Sprintf("Of the rows or devices that the write added, %d stay. A device stays if it has had other readings since.", after.Added))
	}
	answer.RestoredDevices = max(devicesBefore-p.differingDevices(), 0)
	answer.RestoredRows, answer.RemovedRows = new(max(before.Missing+before.Replaced-differ-answer.RestoredDevices, 0)), before.Added-after.Added
	p.countRows(*answer.RestoredRows)
	return result.Envelope("undo_result", answer)
}

// differingDevices counts the devices whose tags are not as they were saved. They are no rows to a person.
func (p pendingRestore) differingDevices() (count int64) {
	for _, d := range p.compared.Tables {
		if d.Counts == "devices" {
			count += d.Missing + d.Replaced
		}
	}
	return count
}

// pendingCopy is a file of saved rows that go into new tables.
type pendingCopy struct {
	*undo.File
	tenant *database.Tenant
	copies []*undo.Copy
}

func examineCopy(ctx context.Context, tenant *database.Tenant, file *undo.File, name string) (Facts, error) {
	engine, err := tenant.Engine(ctx)
	if err != nil {
		return Facts{}, err
	}
	into, err := schema.NewEntry(engine.Dialect, name)
	if err != nil {
		return Facts{}, err
	}
	copies, err := file.Copies(into)
	return Facts{Pending: pendingCopy{file, tenant, copies}}, err
}

// Question is never put, as a copy only adds.
func (pendingCopy) Question(preview.Report) string { return "" }

func (p pendingCopy) Preview(report preview.Report, _ error) ([]byte, error) {
	answer := newUndoResult(p.File, report)
	answer.DryRun, answer.Copies = true, p.copies
	return result.Envelope("undo_result", answer)
}

func (p pendingCopy) Send(ctx context.Context, report preview.Report, _ Saved) ([]byte, error) {
	if err := p.CopyOut(ctx, p.tenant, p.copies); err != nil {
		return nil, err
	}
	answer := newUndoResult(p.File, report)
	answer.Copies = p.copies
	return result.Envelope("undo_result", answer)
}
