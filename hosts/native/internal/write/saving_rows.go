package write

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/undo"
)

// rowChange is rows of one table that a statement, or a foreign key after it, removes or gives other values.
type rowChange struct {
	preview.Saving
	// verb is "delete", "truncate" or "update", and columns are those that an update sets.
	verb    string
	columns []string
	// depth counts the foreign keys that lead to it.
	depth int
}

// maxCascadeDepth is how far rows are followed through foreign keys. Past it, whole tables are saved.
const maxCascadeDepth = 6

// rowsPlanner follows one step through its tables.
type rowsPlanner struct {
	*planner
	*stepPlan
	index int
	// changes has the tables that the step updates, and isWhole each verb and table that has been followed with every row.
	changes map[[3]string]bool
	isWhole map[string]bool
}

// planRows selects what a step that TakesRows removes or replaces, in its targets and through their foreign keys.
func (p *planner) planRows(ctx context.Context, i int, plan *stepPlan) error {
	step := &p.steps[i]
	if why := step.WhyNotSelectable(); why != "" {
		return undo.Unsavable(why)
	}
	if step.ReadsOtherRows() && (p.hasCascade || p.readsThroughAView(ctx, step)) || step.PicksByOrder() && p.hasCascade {
		return undo.Unsavable(preview.DependsOnEarlier)
	}
	r := rowsPlanner{p, plan, i, map[[3]string]bool{}, map[string]bool{}}
	for _, path := range step.Targets {
		table, err := p.tableToSave(ctx, i, path)
		if err == nil && table != nil {
			err = r.planTarget(ctx, table)
		}
		if err != nil {
			return err
		}
	}
	for table := range r.changes {
		p.updated[table] = true
	}
	return nil
}

func (r *rowsPlanner) planTarget(ctx context.Context, table *schema.Table) error {
	step := &r.steps[r.index]
	if table.Type != schema.BaseTable && table.Type != schema.TimeSeries {
		return undo.Unsavable(table.SQLName() + " is not a plain table")
	}
	verbs := []string{step.Verb}
	if step.IsInsert() {
		verbs = []string{"update"}
	}
	v, err := r.weigh(ctx, table, verbs...)
	if r.inexact = cmp.Or(r.inexact, v.inexact); err != nil {
		return err
	}
	saving, err := step.Saving(table)
	if err != nil {
		return unsavableRows{err}
	}
	change := rowChange{Saving: saving, verb: verbs[0], columns: step.ChangedColumns(saving.Layout)}
	if step.IsInsert() {
		if editor, err := r.keyEditor(ctx, table); err != nil {
			return err
		} else if editor != "" {
			change.Saving, r.isWide, r.inexact = preview.Whole(saving.Layout), true, editor+" may give its rows other keys, and those that it adds would stay"
		}
	}
	if table.Type == schema.TimeSeries {
		return r.planReadings(ctx, change)
	}
	if step.Has("restart") {
		counters, err := r.script.tables.RestoreCounters(ctx, table)
		if err != nil {
			return asUnsavable(err)
		} else if counters.After != nil {
			r.definitions = append(r.definitions, counters)
		}
	}
	return r.follow(ctx, change, v)
}

func (r *rowsPlanner) planReadings(ctx context.Context, change rowChange) error {
	if change.verb != "update" {
		if err := r.checkDedupRule(ctx); err != nil {
			return err
		}
	}
	err := r.add(change.Saving, false)
	if devices, takesTags := r.asWritten(r.index).RemovedDevices(change.Table); takesTags && err == nil {
		err = r.add(devices, false)
	}
	return err
}

func (r *rowsPlanner) add(saving preview.Saving, inOneStatement bool) error {
	step := &r.steps[r.index]
	one, err := bound(saving, r.query.Params)
	if saving.Counted && !step.RowsMayDiffer && !r.hasCascade {
		one.countedBy = &r.index
	}
	one.isUntagged, one.inOneStatement = step.Verb == "truncate", inOneStatement
	r.selects = append(r.selects, one)
	return err
}

// follow saves the rows of a change, and those that its table's foreign keys then change.
func (r *rowsPlanner) follow(ctx context.Context, change rowChange, v verdict) error {
	table, removes := change.Table, change.verb != "update"
	if name := change.verb + table.Path() + strings.Join(change.columns, "\x00"); r.isWhole[name] {
		return nil
	} else if change.IsWhole {
		r.isWhole[name] = true
	}
	if err := r.add(change.Saving, removes && table.Dialect == sqltext.KWDB && v.HasOwn(table.Entry)); err != nil {
		return err
	}
	if !removes {
		if err := r.noteUpdate(table, change.columns); err != nil {
			return err
		}
	}
	for _, key := range v.References {
		if removes {
			r.emptied[table.FullPath()] = append(r.emptied[table.FullPath()], key.From.FullPath())
		}
		if err := r.followKey(ctx, change, key); err != nil {
			return err
		}
	}
	return nil
}

// noteUpdate fails if unique values may have gone round in a circle, which no order of single updates takes back.
func (r *rowsPlanner) noteUpdate(table *schema.Table, columns []string) error {
	path := table.FullPath()
	r.changes[path] = true
	setsUnique := slices.ContainsFunc(table.Indexes, func(index schema.Index) bool {
		return index.Unique && slices.ContainsFunc(columns, func(name string) bool {
			return strings.Contains(strings.Join(index.Columns, " ")+index.Condition, name)
		})
	})
	if setsUnique && r.reshuffled[path] && r.updated[path] {
		return undo.Unsavable("several statements change unique values of " + table.SQLName() + ", which may not go back in any order; send them one a call")
	}
	r.reshuffled[path] = r.reshuffled[path] || setsUnique
	return nil
}

func (r *rowsPlanner) followKey(ctx context.Context, from rowChange, key schema.Reference) error {
	change := rowChange{verb: "update", columns: key.Columns, depth: from.depth + 1}
	switch reaction := key.On(from.verb, from.columns); {
	case from.verb == "truncate" && r.steps[r.index].Cascades():
		change.verb, change.columns = "truncate", nil
	case reaction == schema.Blocks:
		return nil
	case r.updated[from.Table.FullPath()]:
		return undo.Unsavable(preview.DependsOnEarlier)
	case reaction == schema.Follows && from.verb == "delete":
		change.verb, change.columns = "delete", nil
	}
	table, err := r.table(ctx, pathOf(key.From))
	if err != nil {
		return err
	}
	layout, unfit := preview.LayoutOf(table, false)
	if change.Saving = from.Dependents(key, layout); change.verb == "truncate" || change.depth > maxCascadeDepth {
		change.Saving, r.isWide = preview.Whole(layout), r.isWide || change.verb != "truncate"
	} else if found, err := r.hasRow(ctx, change.Any()); err != nil || !found && !r.updated[table.FullPath()] {
		return err
	}
	if unfit == nil && change.verb == "update" {
		unfit = layout.CanUpdate(key.Columns)
	}
	if unfit != nil {
		return undo.Unsavable("through a foreign key, " + unfit.Error())
	}
	v, err := r.weigh(ctx, table, change.verb)
	if r.inexact, r.hasCascade = cmp.Or(r.inexact, v.inexact), true; err != nil {
		return err
	}
	return r.follow(ctx, change, v)
}
