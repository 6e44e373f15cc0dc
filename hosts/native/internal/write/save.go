package write

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/undo"
)

// SavingPlan is how to save the rows that a change removes or replaces. The zero value saves none.
type SavingPlan struct {
	selects []savingSelect
	// disjoint says that no two selects give the same row, so that none has to be remembered.
	disjoint bool
	// stream, unless it is nil, saves rows whose SELECTs are too many to hold.
	stream func(context.Context, *undo.Writer) error
	// notUndone says what putting the rows back leaves as it is, and unreached which other rows may change unsaved.
	notUndone, unreached []string
	// failure is why it could not be told what to save. The write must then not run.
	failure error
}

type savingSelect struct {
	preview.Layout
	read   sqltext.Read
	params [][]byte
	// keeps, unless it is nil, picks the rows to save.
	keeps func(row [][]byte) bool
	// countedBy, unless it is nil, is the statement whose command tag should give the number of the rows.
	countedBy *int
}

// Saved is what was saved for a change. Its ID is "" if that is nothing.
type Saved struct {
	undo.Saved
	// Caveats say what undo-write will not put back.
	Caveats []string
	// found has the number of rows that were found for a statement, by its index.
	found map[int]int64
}

// save carries out the plan. After an error, the change must not run.
func (f *Flow) save(ctx context.Context, plan SavingPlan, report preview.Report) (Saved, error) {
	saved := Saved{found: map[int]int64{}}
	if unsaved := report.Unsaved(); unsaved != "" {
		saved.Caveats = []string{unsaved}
	}
	if plan.failure != nil {
		return saved, savingError(plan.failure)
	}
	if plan.selects == nil && plan.stream == nil {
		return saved, nil
	}
	saved.Caveats = append(saved.Caveats, plan.unreached...)
	owner, err := undo.OwnerOf(ctx, f.Tenant)
	if err == nil {
		saved.Saved, err = f.Undo.Save(owner, slices.Concat(saved.Caveats, plan.notUndone), func(writer *undo.Writer) error {
			return plan.read(ctx, f.Tenant, writer, saved.found)
		})
	}
	if err != nil {
		return saved, savingError(err)
	}
	return saved, nil
}

func (p SavingPlan) read(ctx context.Context, tenant *database.Tenant, writer *undo.Writer, found map[int]int64) error {
	source := func(s savingSelect) string { return fmt.Sprint(s.Table.Path(), s.Devices) }
	selectsOf := map[string]int{}
	for _, s := range p.selects {
		selectsOf[source(s)]++
	}
	for _, s := range p.selects {
		sink := writer.Table(s.Table.Entry)
		sink.Devices, sink.Keeps, sink.Repeats = s.Devices, s.keeps, !p.disjoint && selectsOf[source(s)] > 1
		if err := tenant.Read(ctx, s.read, s.params, sink); err != nil {
			return err
		}
		if s.countedBy != nil {
			found[*s.countedBy] = sink.Found
		}
	}
	if p.stream == nil {
		return nil
	}
	return p.stream(ctx, writer)
}

func savingError(err error) error {
	// Only the database's own message is shown of a wrapped refusal, which suits one that the write would get too.
	if refused, ok := database.Refusal(err); ok && !isRejection(err) {
		err = errors.New(refused.Message)
	}
	return fmt.Errorf("nothing was run, as the rows that it would remove or replace could not be saved (--undo-dir): %w", err)
}

// isRejection reports an error that a statement gets before it changes anything, or that rolls it back.
func isRejection(err error) bool {
	const unsupported, badValue, constraint, badStatement = "0A", "22", "23", "42"
	refused, ok := database.Refusal(err)
	return ok && len(refused.Code) == 5 && slices.Contains([]string{unsupported, badValue, constraint, badStatement}, refused.Code[:2])
}

// AfterFailure says how to undo what a failed change may have done. If it did nothing, the rows are let go.
func (s Saved) AfterFailure(changedNothing bool) []string {
	switch {
	case s.ID == "":
		return nil
	case changedNothing:
		s.Remove()
		return nil
	}
	return []string{"The rows that it was to remove or replace were saved: undo_id " + s.ID + "."}
}
