package mcpserver

import (
	"context"
	"fmt"
	"slices"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/undo"
	"kwdb-mcp-server/hosts/native/internal/write"
)

// savedRows is what was saved for a write. The zero value is that of a server without --undo-dir.
type savedRows struct {
	id     string
	writer *undo.Writer
	// counts has the number of rows that were found for a statement, by its index.
	counts map[int]int64
	// caveats say what undo-write will not put back.
	caveats []string
}

func (w *pendingWrite) newFacts() *write.Script {
	facts := write.New(w.tenant, w.script, w.args.Params)
	if w.server.savesRows() {
		facts.PlanSaving()
	}
	return facts
}

// save keeps the rows that the write would remove or replace. After an error, it must not run.
func (w *pendingWrite) save(ctx context.Context, report preview.Report) (saved savedRows, err error) {
	if !w.server.savesRows() {
		return saved, nil
	}
	plan := w.facts.SavingPlan(ctx)
	if unsaved := report.Unsaved(); unsaved != "" {
		saved.caveats = []string{unsaved}
	}
	if len(plan.Reads) == 0 && plan.Failure == nil {
		return saved, nil
	}
	saved.caveats, saved.counts = append(saved.caveats, plan.Unreached...), map[int]int64{}
	saved.id, err = w.server.saveRows(ctx, w.tenant, slices.Concat(saved.caveats, plan.NotUndone), func(writer *undo.Writer) error {
		saved.writer = writer
		if plan.Failure != nil {
			return plan.Failure
		}
		return saved.readAll(ctx, w.tenant, plan.Reads)
	})
	return saved, err
}

func (s *savedRows) readAll(ctx context.Context, tenant *database.Tenant, reads []write.SavingRead) error {
	source := func(read write.SavingRead) string { return fmt.Sprint(read.Table.Path(), read.Devices) }
	readsOf := map[string]int{}
	for _, read := range reads {
		readsOf[source(read)]++
	}
	for _, read := range reads {
		sink := s.writer.Table(read.Table.Entry)
		sink.Devices, sink.Keeps, sink.Repeats = read.Devices, read.Keeps, readsOf[source(read)] > 1
		if err := tenant.Read(ctx, read.Read, read.Params, sink); err != nil {
			return err
		}
		if read.CountedBy >= 0 {
			s.counts[read.CountedBy] = sink.Found
		}
	}
	return nil
}

// addTo adds what was saved to the result of a write that has run.
func (s savedRows) addTo(answer *result.Write, written database.Written) {
	answer.Warnings = append(answer.Warnings, s.caveats...)
	if s.id != "" {
		answer.UndoID, answer.SavedRows = s.id, s.writer.Rows()
	}
	for i, statement := range written.Statements {
		if found, counted := s.counts[i]; counted && statement.AffectedRows != nil && found != *statement.AffectedRows {
			answer.Warnings = append(answer.Warnings, fmt.Sprintf("Statement %d affected %d rows, but %d were saved just before: the data changed, "+
				"or a trigger or function took part. undo-write puts back only those that were saved.", i+1, *statement.AffectedRows, found))
			return
		}
	}
}

// afterFailure says how to undo what a failed write may have done. If it did nothing, the rows are let go.
func (s savedRows) afterFailure(failed *database.WriteError) []string {
	if s.id == "" {
		return nil
	}
	changedNothing := failed == nil || failed.Failed == 0 && isRejection(failed)
	if changedNothing {
		s.writer.Remove()
		return nil
	}
	return []string{"The rows that it was to remove or replace were saved: undo_id " + s.id + "."}
}

// isRejection reports an error that a statement gets before it changes anything, or that rolls it back.
func isRejection(err error) bool {
	const unsupported, badValue, constraint, badStatement = "0A", "22", "23", "42"
	refused, ok := database.Refusal(err)
	return ok && len(refused.Code) == 5 && slices.Contains([]string{unsupported, badValue, constraint, badStatement}, refused.Code[:2])
}
