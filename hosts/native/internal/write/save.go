package write

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/undo"
)

// SavingPlan is how to save what a change removes or replaces. The zero value saves nothing.
type SavingPlan struct {
	definitions []schema.Recreation
	selects     []savingSelect
	// stream, unless it is nil, saves rows whose SELECTs are too many to hold.
	stream writing
	// additions save the keys of the rows that the change adds. They come last, and a change that loses nothing can do without them.
	additions []writing
	// notUndone says what an undo leaves as it is, though nothing is lost by that.
	notUndone []string
	// isWide says that more rows are saved than the change may touch.
	isWide bool
	// failure is why it could not be told what to save. The write must then not run.
	failure error
}

type writing func(context.Context, *undo.Writer) error

type savingSelect struct {
	preview.Saving
	read   sqltext.Read
	params [][]byte
	// keeps, unless it is nil, picks the rows to save. The selects that have it give no row twice.
	keeps func(row [][]byte) bool
	// countedBy, unless it is nil, is the statement whose command tag should give the number of the rows.
	countedBy *int
	// isUntagged says that no command tag will tell whether rows have come since, and inOneStatement is the Sink's.
	isUntagged, inOneStatement bool
}

func (s savingSelect) source() string { return fmt.Sprint(s.Table.Path(), s.Role, s.Columns) }

func (p SavingPlan) isEmpty() bool {
	return p.definitions == nil && p.selects == nil && p.stream == nil && p.additions == nil
}

// Saved is what was saved for a change. Its ID is "" if that is nothing.
type Saved struct {
	undo.Saved
	// Caveats say what undo-write will not put back.
	Caveats []string
	// found has the number of rows that were found for a statement, by its index.
	found     map[int]int64
	shortfall *shortfall
	// narrow, unless it is nil, keeps only the rows that the change has touched.
	narrow func(context.Context) undo.Saved
}

// Settled is what is saved once the change has run.
func (s Saved) Settled(ctx context.Context) Saved {
	if s.narrow != nil && s.ID != "" {
		s.Saved = s.narrow(ctx)
	}
	return s
}

// shortfall is how saving fell short of its plan.
type shortfall struct {
	reason       string
	savesNothing bool
}

func (s shortfall) noteIn(effects []preview.Effect) {
	for i := range effects {
		switch e := &effects[i]; {
		case !e.SavesSome():
		case s.savesNothing:
			e.NotSaved(s.reason)
		default:
			e.Inexact(s.reason)
		}
	}
}

const errTooSlow = undo.Unsavable("saving it takes over half of --write-timeout")

// save carries out the plan. After an error, the change must not run.
func (f *Flow) save(ctx context.Context, facts Facts, report preview.Report) (Saved, error) {
	plan, saved := facts.Saving, Saved{found: map[int]int64{}}
	if plan.isEmpty() {
		return saved, nil
	}
	owner, err := undo.OwnerOf(ctx, f.Tenant)
	if err != nil {
		return saved, savingError(err)
	}
	header := undo.Header{Owner: owner, Statement: facts.Statement, NotUndone: plan.notUndone}
	if unsaved := report.Unsaved(); unsaved != "" {
		header.NotUndone = append([]string{unsaved}, plan.notUndone...)
	}
	deadline, _ := ctx.Deadline()
	ctx, cancel := context.WithTimeoutCause(ctx, time.Until(deadline)/2, errTooSlow)
	defer cancel()
	reading := planReading{SavingPlan: plan, tenant: f.Tenant, found: saved.found}
	saved.Saved, err = f.Undo.Save(header, func(w *undo.Writer) error { return reading.read(ctx, w) })
	if saved.shortfall, err = reading.outcome(err); err != nil {
		return saved, savingError(err)
	}
	if plan.isWide {
		saved.narrow = func(ctx context.Context) undo.Saved {
			narrowed, _ := f.Undo.Narrow(ctx, f.Tenant, owner, saved.Saved) // which after a failure is all that was saved
			return narrowed
		}
	}
	return saved, nil
}

// rehearsalTime keeps a preview quick. Saving that takes longer is taken to succeed.
const rehearsalTime = 5 * time.Second

// rehearse finds for a preview what only saving shows, such as that the rows do not fit.
func (f *Flow) rehearse(ctx context.Context, plan SavingPlan) *shortfall {
	if plan.failure != nil || plan.isEmpty() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, rehearsalTime)
	defer cancel()
	reading := planReading{SavingPlan: plan, tenant: f.Tenant, found: map[int]int64{}}
	short, _ := reading.outcome(f.Undo.Rehearse(func(w *undo.Writer) error { return reading.read(ctx, w) }))
	return short
}

// planReading is one go through a plan.
type planReading struct {
	SavingPlan
	tenant *database.Tenant
	found  map[int]int64
	// losesNothing says that every row which the change takes has been read, and there is none.
	losesNothing bool
	// growing is a table that got or lost rows while it was read, or "".
	growing string
}

func (r *planReading) read(ctx context.Context, w *undo.Writer) error {
	for _, definition := range r.definitions {
		w.Define(definition)
	}
	if err := r.readSelects(ctx, w); err != nil {
		return err
	}
	if r.stream != nil {
		if err := r.stream(ctx, w); err != nil {
			return err
		}
	}
	r.losesNothing = w.LostRows() == 0
	for _, add := range r.additions {
		if err := add(ctx, w); err != nil {
			return err
		}
	}
	return nil
}

func (r *planReading) readSelects(ctx context.Context, w *undo.Writer) error {
	selects, selectsOf := distinct(r.selects)
	found := make([]int64, len(selects))
	for i, s := range selects {
		sink := w.Rows(s.Layout)
		sink.Keeps, sink.InOneStatement, sink.Repeats = s.keeps, s.inOneStatement, selectsOf[s.source()] > 1
		if sink.Repeats && len(s.Key) == 0 {
			return undo.Unsavable(s.Table.SQLName() + " has no primary key, and loses rows in more than one way")
		}
		if err := cmp.Or(r.tenant.Read(ctx, s.read, s.params, sink), sink.Err); err != nil {
			return err
		}
		if found[i] = sink.Found; s.countedBy != nil {
			r.found[*s.countedBy] = sink.Found
		}
	}
	for i, s := range selects {
		if !s.isUntagged {
			continue
		}
		count, err := r.tenant.Query(ctx, s.Count())
		if err != nil {
			return err
		} else if count.Value() != strconv.FormatInt(found[i], 10) {
			r.growing = s.Table.SQLName()
		}
	}
	return nil
}

// distinct leaves out the selects of a table that is saved whole, and counts those of each source that may overlap.
func distinct(all []savingSelect) (selects []savingSelect, selectsOf map[string]int) {
	whole, selectsOf, picked := map[string]int{}, map[string]int{}, map[string]bool{}
	for i, s := range all {
		if s.IsWhole {
			whole[s.source()] = i
		}
	}
	for i, s := range all {
		source := s.source()
		if at, isSavedWhole := whole[source]; isSavedWhole && at != i {
			continue
		}
		if selects = append(selects, s); s.keeps == nil || !picked[source] {
			selectsOf[source]++
		}
		picked[source] = picked[source] || s.keeps != nil
	}
	return selects, selectsOf
}

// outcome tells a failure to save, which stops the write, from a loss that cannot be saved, which needs a yes.
func (r *planReading) outcome(err error) (*shortfall, error) {
	switch {
	case err == nil && r.growing != "":
		return &shortfall{reason: r.growing + " is being written to, and rows that arrive now are not saved"}, nil
	case !isKnownReason(err):
		return nil, err
	case r.losesNothing:
		return nil, nil
	}
	return &shortfall{sqltext.MaskSecrets(err.Error()), true}, nil
}

func savingError(err error) error {
	return fmt.Errorf("nothing was run, as the rows that it would remove or replace could not be saved: %w", err)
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
