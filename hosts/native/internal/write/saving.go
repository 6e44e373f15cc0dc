package write

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/undo"
)

// planner plans the saving of a script's rows, and records in each step's effect whether that can be done.
type planner struct {
	*script
	*judge
	SavingPlan
	isUndoOff bool
	// batches has the new readings of each step that was compared with a time-series table.
	batches map[int]*newReadings
	// updated has the tables in which the steps so far give rows other values, and reshuffled those in which that may be unique ones.
	updated, reshuffled map[[3]string]bool
	// hasCascade says that an earlier step changes a table which it does not name.
	hasCascade bool
	// emptied has, for each table that loses whole rows, the tables that may refer to them.
	emptied map[[3]string][][3]string
	// dropped are the names of the things whose definitions are saved.
	dropped []string
}

// stepPlan is what is saved for one step. inexact is why its undo may not be exact, or "".
type stepPlan struct {
	definitions []schema.Recreation
	selects     []savingSelect
	inexact     string
	isWide      bool
}

func (s *script) planSaving(ctx context.Context, isUndoOff bool, effects []preview.Effect, batches map[int]*newReadings) SavingPlan {
	p := &planner{script: s, judge: newJudge(s.tenant, s.tables), isUndoOff: isUndoOff, batches: batches,
		updated: map[[3]string]bool{}, reshuffled: map[[3]string]bool{}, emptied: map[[3]string][][3]string{}}
	for i := range s.steps {
		e := &effects[i]
		err := p.planLoss(ctx, i, e)
		if err == nil {
			err = p.weighCode(ctx, p.codeOf(ctx, i), e)
		}
		if err != nil {
			p.cannotSave(e, s.Statements[i].Text, err)
		}
	}
	if p.isEmpty() {
		return p.SavingPlan
	}
	if reason := p.whyNoUndoWouldWork(); reason != "" {
		shortfall{reason, true}.noteIn(effects)
		return SavingPlan{failure: p.failure}
	}
	for i := range s.steps {
		if err := p.planAdded(ctx, i, &effects[i]); err != nil {
			p.cannotSave(&effects[i], s.Statements[i].Text, err)
		}
	}
	return p.SavingPlan
}

// codeOf is what a step sets off. A time-series table has no triggers, and one that the script makes has none yet.
func (p *planner) codeOf(ctx context.Context, i int) preview.Code {
	step := &p.steps[i]
	code := step.Code()
	if step.IsInsert() {
		code.Inserts = append(code.Inserts, step.Targets...)
	}
	var tables [][]string
	for _, path := range code.Inserts {
		if target := step.Target(path); !p.lookUp(ctx, target).mayBeTimeSeries() && (target.Made == nil || target.IfMissing) {
			tables = append(tables, target.Path)
		}
	}
	code.Inserts = tables
	return code
}

// planLoss leaves the effect as it is if the step loses nothing.
func (p *planner) planLoss(ctx context.Context, i int, e *preview.Effect) (err error) {
	var plan stepPlan
	overwritten, whyUncompared := e.Overwrites()
	takes, why := p.steps[i].Takes()
	overwrites := overwritten > 0 || whyUncompared != ""
	switch {
	case takes == preview.TakesUnknown, whyUncompared != "" && p.batches[i] == nil:
		return undo.Unsavable(cmp.Or(why, whyUncompared))
	case overwrites && !p.batches[i].isNew:
		plan.selects, err = p.batches[i].toSave()
	case takes == preview.TakesNothing, p.batches[i] != nil:
		return nil
	case takes == preview.TakesRows:
		err = p.planRows(ctx, i, &plan)
	default:
		err = p.planDefinitions(ctx, i, takes, why, &plan)
	}
	if loses := overwrites || plan.selects != nil || plan.definitions != nil; err == nil && !loses {
		return nil
	} else if err == nil && p.isUndoOff {
		err = errUndoOff
	}
	if errors.As(err, new(unsavableRows)) && !overwrites && plan.inexact == "" && p.findsNoRows(ctx, i, takes) {
		return nil
	} else if err != nil {
		return err
	}
	if plan.inexact != "" {
		e.Inexact(plan.inexact)
	}
	e.Saved()
	p.definitions, p.selects, p.isWide = slices.Concat(plan.definitions, p.definitions), append(p.selects, plan.selects...), p.isWide || plan.isWide
	return nil
}

// findsNoRows reports a step that certainly takes no row, so that nobody is asked about it.
func (p *planner) findsNoRows(ctx context.Context, i int, takes preview.Takes) bool {
	step := &p.steps[i]
	if takes != preview.TakesRows || step.Verb == "truncate" {
		reachesOthers := step.Verb == "truncate" && step.Cascades()
		return !reachesOthers && p.areEmpty(ctx, i)
	}
	var e preview.Effect
	if step.IsInsert() || p.count(ctx, step, &e) != nil || *e.AffectedRows > 0 {
		return false
	}
	found := p.lookUp(ctx, step.Target(step.Targets[0]))
	if found.timeSeries == nil {
		return true
	}
	_, takesTags := p.asWritten(i).RemovedDevices(found.timeSeries)
	return !takesTags
}

// toSave has one set of SELECTs for all the INSERTs into a table, which the first that overwrites gets.
func (r *newReadings) toSave() ([]savingSelect, error) {
	if r.isPlanned {
		return nil, nil
	}
	r.isPlanned = true
	return replacedReadings(r.table, r.batch)
}

// tableToSave is nil for a table that has no rows from before the script.
func (p *planner) tableToSave(ctx context.Context, i int, path []string) (*schema.Table, error) {
	step := &p.steps[i]
	target := step.Target(path)
	switch {
	case target.Unknown:
		return nil, undo.Unsavable(errUnknownName.Error())
	case len(target.Path) != len(path) && step.IsRowChange():
		return nil, undo.Unsavable("it follows a USE; name its table with the database")
	}
	table, err := p.table(ctx, target.Path)
	switch isMissing := database.IsMissing(err); {
	case isMissing && (target.Made != nil || !step.IsRowChange() && step.Has("exists")), target.Made != nil && !target.IfMissing && slices.Contains(p.dropped, path[len(path)-1]):
		return nil, nil
	case target.Made != nil && !target.IfMissing && err == nil && p.isEmptyTable(ctx, table):
		return nil, nil
	case target.Made != nil && !target.IfMissing, isMissing && i > 0:
		return nil, undo.Unsavable(preview.DependsOnEarlier)
	}
	return table, err
}

// bound checks that a derived SELECT is a read.
func bound(saving preview.Saving, params [][]byte) (s savingSelect, err error) {
	s.Saving = saving
	if s.read, s.params, err = preview.Bind(saving.SQL(), saving.Table.Dialect, params); err != nil {
		err = undo.Unsavable(err.Error())
	}
	return s, err
}

// whyNoUndoWouldWork looks at the steps together. It is "" if an undo would work.
func (p *planner) whyNoUndoWouldWork() string {
	var changed []string
	for _, s := range p.selects {
		changed = append(changed, s.Table.Name)
	}
	for i := range p.steps {
		if p.steps[i].Redefines(changed, p.dropped) {
			return "the script also changes what the rows would go back into; send its statements one a call"
		}
	}
	for table := range p.emptied {
		if p.isReferredBy(table, table, map[[3]string]bool{}) {
			return "it removes rows of tables that refer to each other, so that neither's could go back first"
		}
	}
	return ""
}

// isReferredBy follows the foreign keys between different tables that lose rows.
func (p *planner) isReferredBy(table, other [3]string, seen map[[3]string]bool) bool {
	seen[table] = true
	return slices.ContainsFunc(p.emptied[table], func(from [3]string) bool {
		return from != table && (from == other || !seen[from] && p.isReferredBy(from, other, seen))
	})
}

// planAdded plans the saving of the keys that an INSERT adds beside the script's losses.
func (p *planner) planAdded(ctx context.Context, i int, e *preview.Effect) error {
	step, take := &p.steps[i], p.addKeys(true, e)
	switch group := p.batches[i]; {
	case e.IsUnsaved() && (!e.SavesSome() || p.isWide):
	case group != nil && (group.isNew || group.steps[0] != i):
	case group != nil:
		return take(p.addedReadings(ctx, group.table, group.batch))
	case step.IsInsert():
		keys, err := p.addedRows(ctx, i)
		if keys != nil || err != nil {
			return take(keys, err)
		}
	case len(step.Nested()) > 0 || step.Verb == "import":
		e.Inexact("the rows that it adds would stay, as they cannot be told from others")
	case e.Undoable == nil && step.Verb == "create" && p.notUndone == nil:
		p.notUndone = []string{"What the script created stays."}
	}
	return nil
}

// addedRows is nil for a table that the script makes.
func (p *planner) addedRows(ctx context.Context, i int) (writing, error) {
	step := &p.steps[i]
	table, err := p.tableToSave(ctx, i, step.Targets[0])
	if err != nil || table == nil {
		return nil, err
	}
	if step.RowsMayDiffer || step.WhyNotSelectable() != "" || p.readsThroughAView(ctx, step) || p.hasCascade && step.ReadsOtherRows() && len(p.steps) > 1 {
		return nil, undo.Unsavable(cmp.Or(step.WhyNotSelectable(), preview.DependsOnEarlier))
	}
	v, err := p.weigh(ctx, table, "insert")
	if err != nil || v.inexact != "" {
		return nil, cmp.Or(err, error(undo.Unsavable(v.inexact)))
	}
	isAlone := len(p.steps) == 1 || !p.isNamedByOthers(i, table.Name) && !p.hasCascade
	saving, err := step.AddedKeys(table, isAlone)
	if err != nil {
		return nil, undo.Unsavable(err.Error())
	}
	keys, err := bound(saving, p.query.Params)
	return func(ctx context.Context, w *undo.Writer) error {
		return p.script.tenant.Read(ctx, keys.read, keys.params, w.Rows(keys.Layout))
	}, err
}

func (p *planner) isNamedByOthers(i int, name string) bool {
	for n := range p.steps {
		if n != i && slices.ContainsFunc(p.steps[n].Targets, func(path []string) bool { return path[len(path)-1] == name }) {
			return true
		}
	}
	return false
}
