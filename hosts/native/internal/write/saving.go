package write

import (
	"cmp"
	"context"
	"errors"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// planSaving plans the saving of a script's rows, and records in each step's effect whether that can be done.
// batches has the new readings of each step that was compared with a time-series table.
func (s *script) planSaving(ctx context.Context, effects []preview.Effect, batches map[int]*newReadings) (plan SavingPlan) {
	for i := range s.steps {
		step, e := &s.steps[i], &effects[i]
		var selects []savingSelect
		var err error
		loses := true
		overwritten, whyUncompared := e.Overwrites()
		switch reason := cmp.Or(step.Unsavable(), whyUncompared); {
		case reason != "":
			err = unsavable{errors.New(reason)}
		case overwritten > 0:
			selects, err = batches[i].toSave()
		case !step.LosesRows() || batches[i] != nil:
			loses = false
		default:
			selects, err = s.rowsToSave(ctx, i, func(sideEffects []string) { plan.addUnreached(e, sideEffects) })
		}
		if err != nil {
			plan.cannotSave(e, s.Statements[i].Text, err)
		} else if loses {
			e.Saved()
			plan.selects = append(plan.selects, selects...)
		}
		if step.IsInsert() {
			addOnce(&plan.notUndone, "Rows that the write added stay.")
		} else if !loses && !step.IsNeutral() {
			addOnce(&plan.notUndone, "What the script's other statements did stays.")
		}
	}
	return plan
}

// toSave has one set of SELECTs for all the INSERTs into a table, which the first that overwrites gets.
func (r *newReadings) toSave() ([]savingSelect, error) {
	if r.isNew || r.isPlanned {
		return nil, nil
	}
	r.isPlanned = true
	return replacedReadings(r.table, r.batch)
}

// rowsToSave selects what step i removes or replaces in each of its targets, and tells what changes further rows.
func (s *script) rowsToSave(ctx context.Context, i int, tell func(sideEffects []string)) (selects []savingSelect, _ error) {
	step := &s.steps[i]
	if step.ReadsOtherRows() && s.readsThroughAView(ctx, step) {
		return nil, unsavable{errDependsOnEarlier}
	}
	for _, path := range step.Targets {
		table, err := s.tableToSave(ctx, i, step.Target(path))
		if err != nil {
			return nil, err
		} else if table == nil {
			continue
		}
		savings, err := step.Savings(table)
		if err != nil {
			return nil, unsavable{err}
		}
		for _, saving := range savings {
			one := savingSelect{Layout: saving.Layout}
			if saving.Counted && !step.RowsMayDiffer {
				one.countedBy = &i
			}
			if one.read, one.params, err = preview.Bind(saving.SQL, s.Dialect, s.query.Params); err != nil {
				return nil, unsavable{err}
			}
			selects = append(selects, one)
		}
		switch {
		case table.Type == schema.TimeSeries:
		case step.IsInsert():
			tell(s.tables.SideEffects(ctx, table.Entry, "update"))
		case step.Verb != "truncate":
			tell(s.tables.SideEffects(ctx, table.Entry, step.Verb))
		case step.Cascades():
			tell([]string{"CASCADE"})
		}
	}
	return selects, nil
}

// tableToSave is nil for a table that has no rows from before the script.
func (s *script) tableToSave(ctx context.Context, i int, target preview.Target) (*schema.Table, error) {
	switch step := &s.steps[i]; {
	case target.Unknown:
		return nil, unsavable{errUnknownName}
	case len(target.Path) != len(step.Targets[0]) && step.Verb != "truncate":
		return nil, unsavable{errors.New("it follows a USE; name its table with the database")}
	}
	name := sqltext.QuotePath(target.Path...)
	found, known := s.stored[name]
	if !known {
		found.table, found.err = savable(ctx, s.tenant, s.tables, target.Path)
		s.stored[name] = found
	}
	switch {
	case target.Made != nil && isMissing(found.err):
		return nil, nil
	case target.Made != nil && !target.IfMissing, isMissing(found.err) && i > 0:
		return nil, unsavable{errDependsOnEarlier}
	}
	return found.table, found.err
}
