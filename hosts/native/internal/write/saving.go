package write

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"kwdb-mcp-server/core/overlap"
	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// SavingPlan is how to save the rows that a script removes or replaces.
type SavingPlan struct {
	Reads []SavingRead
	// NotUndone says what putting those rows back leaves as it is, and Unreached which other rows may change unsaved.
	NotUndone, Unreached []string
	// Failure is why it could not be told what to save. The write must then not run.
	Failure error
}

// SavingRead is one SELECT of a SavingPlan.
type SavingRead struct {
	preview.Layout
	Read   sqltext.Read
	Params [][]byte
	// Keeps, unless it is nil, picks the rows to save.
	Keeps func(row [][]byte) bool
	// CountedBy is the statement whose command tag should give the number of the rows, or -1.
	CountedBy int
}

const countedByNone = -1

// saving is the state of a script whose rows are to be saved.
type saving struct {
	SavingPlan
	// saved and whyUnsaved divide the steps that lose rows between them.
	saved      map[int]bool
	whyUnsaved map[int]string
	// batches has the new readings of each step that inserts some, and planned those that Reads covers.
	batches map[int]*overlap.Batch
	planned map[*overlap.Batch]bool
	stored  map[string]storedTable
}

type storedTable struct {
	table *schema.Table
	// hidden is why a SELECT does not show its rows as they are stored, or "".
	hidden string
	err    error
}

// unsavable is a reason why rows cannot be saved, which is told and does not stop the write.
type unsavable struct{ error }

// stopsTheWrite tells a failure to plan from a known reason why rows cannot be saved.
func stopsTheWrite(err error) bool {
	_, isKnownReason := errors.AsType[unsavable](err)
	return err != nil && !isKnownReason && !database.IsForbidden(err)
}

// PlanSaving makes Assess and Preview say which rows can be saved. Call it before them.
func (s *Script) PlanSaving() {
	s.saving = &saving{saved: map[int]bool{}, whyUnsaved: map[int]string{}, batches: map[int]*overlap.Batch{},
		planned: map[*overlap.Batch]bool{}, stored: map[string]storedTable{}}
}

// SavingPlan needs PlanSaving.
func (s *Script) SavingPlan(ctx context.Context) SavingPlan {
	s.Assess(ctx)
	return s.saving.SavingPlan
}

func (s *Script) planSaving(ctx context.Context) {
	for i := range s.steps {
		reads, loses, err := s.readsToSave(ctx, i)
		if stopsTheWrite(err) {
			s.saving.Failure = cmp.Or(s.saving.Failure, err)
		}
		switch {
		case err != nil:
			s.saving.whyUnsaved[i] = sqltext.MaskSecretsOf(s.script.Statements[i].Text, err.Error())
		case loses:
			s.saving.saved[i] = true
			s.saving.Reads = append(s.saving.Reads, reads...)
		}
		if step := &s.steps[i]; step.IsInsert() {
			addOnce(&s.saving.NotUndone, "Rows that the write added stay.")
		} else if !loses && !step.IsNeutral() {
			addOnce(&s.saving.NotUndone, "What the script's other statements did stays.")
		}
		s.markSaving(i, &s.assessed[i])
	}
}

func addOnce(notes *[]string, sentence string) {
	const maxNotes = 10
	if len(*notes) < maxNotes && !slices.Contains(*notes, sentence) {
		*notes = append(*notes, sentence)
	}
}

func (s *saving) addBatch(batch *overlap.Batch, steps []int) {
	for _, i := range steps {
		s.batches[i] = batch
	}
}

func (s *Script) markSaving(step int, e *preview.Effect) {
	if s.saving == nil {
		return
	}
	if reason := s.saving.whyUnsaved[step]; reason != "" {
		e.NotSaved(reason)
	} else if s.saving.saved[step] {
		e.Saved()
	}
}

func (s *Script) readsToSave(ctx context.Context, i int) (reads []SavingRead, loses bool, err error) {
	step := &s.steps[i]
	overwritten, whyUncompared := s.assessed[i].Overwrites()
	switch reason := cmp.Or(step.Unsavable(), whyUncompared); {
	case reason != "":
		return nil, true, unsavable{errors.New(reason)}
	case overwritten > 0:
		reads, err = s.readingsToSave(ctx, i)
		return reads, true, err
	case !step.LosesRows() || s.saving.batches[i] != nil:
		return nil, false, nil
	case step.ReadsOtherRows() && s.readsThroughAView(ctx, step):
		return nil, true, unsavable{errors.New(preview.DependsOnEarlier)}
	}
	for _, path := range step.Targets {
		more, err := s.rowsToSave(ctx, i, step.Target(path))
		if err != nil {
			return nil, true, err
		}
		reads = append(reads, more...)
	}
	return reads, true, nil
}

// readingsToSave has one set of reads for all the INSERTs into a table, which the first that overwrites gets.
func (s *Script) readingsToSave(ctx context.Context, i int) ([]SavingRead, error) {
	step, batch := &s.steps[i], s.saving.batches[i]
	if s.saving.planned[batch] {
		return nil, nil
	}
	s.saving.planned[batch] = true
	target := step.Target(step.Targets[0])
	found := s.lookUp(ctx, target)
	if found.err != nil || found.timeSeries == target.Made {
		return nil, found.err
	}
	layout, err := preview.LayoutOf(found.timeSeries, false)
	if err != nil {
		return nil, err
	}
	var reads []SavingRead
	for _, sql := range batch.ReplacedQueries(layout.Columns) {
		read, err := sqltext.Checked(sql, s.script.Dialect)
		if err != nil {
			return nil, err
		}
		reads = append(reads, SavingRead{Layout: layout, Read: read, Keeps: batch.Replaces, CountedBy: countedByNone})
	}
	return reads, nil
}

func (s *Script) rowsToSave(ctx context.Context, i int, target preview.Target) (reads []SavingRead, err error) {
	step := &s.steps[i]
	switch {
	case target.Unknown:
		return nil, unsavable{errUnknownName}
	case len(target.Path) != len(step.Targets[0]) && step.Verb != "truncate":
		return nil, unsavable{errors.New("it follows a USE; name its table with the database")}
	}
	found := s.storedTable(ctx, target.Path)
	switch {
	case target.Made != nil && isMissing(found.err): // it has no rows from before the script
		return nil, nil
	case target.Made != nil && !target.IfMissing, isMissing(found.err) && i > 0:
		return nil, unsavable{errors.New(preview.DependsOnEarlier)}
	case found.err != nil:
		return nil, found.err
	case found.hidden != "":
		return nil, unsavable{errors.New(found.hidden)}
	}
	savings, err := step.Savings(found.table)
	if err != nil {
		return nil, unsavable{err}
	}
	for _, saving := range savings {
		read := SavingRead{Layout: saving.Layout, CountedBy: countedByNone}
		if saving.Counted && !step.RowsMayDiffer {
			read.CountedBy = i
		}
		if read.Read, read.Params, err = preview.Bind(saving.SQL, s.script.Dialect, s.params); err != nil {
			return nil, unsavable{err}
		}
		reads = append(reads, read)
	}
	s.noteSideEffects(ctx, i, found.table)
	return reads, nil
}

// storedTable also checks that the user may read the table.
func (s *Script) storedTable(ctx context.Context, path []string) storedTable {
	name := sqltext.QuotePath(path...)
	found, known := s.saving.stored[name]
	if !known {
		if _, found.err = s.tenant.Query(ctx, "SELECT * FROM "+name+" LIMIT 0"); found.err == nil {
			found.table, found.hidden, found.err = s.tables.Stored(ctx, path)
		}
		s.saving.stored[name] = found
	}
	return found
}

func (s *Script) noteSideEffects(ctx context.Context, i int, table *schema.Table) {
	step := &s.steps[i]
	if table.Type == schema.TimeSeries {
		return
	}
	verb := step.Verb
	if step.IsInsert() {
		verb = "update"
	}
	var sideEffects []string
	if verb != "truncate" {
		sideEffects = s.tables.SideEffects(ctx, table.Entry, verb)
	} else if step.Cascades() {
		sideEffects = []string{"CASCADE"}
	}
	if len(sideEffects) > 0 {
		sentence := "Rows that change through " + strings.Join(sideEffects, ", ") + " are not saved, and undo-write does not put them back."
		addOnce(&s.saving.Unreached, sentence)
		s.assessed[i].Warn("%s", sentence)
	}
}
