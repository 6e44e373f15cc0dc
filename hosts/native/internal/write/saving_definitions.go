package write

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"kwdb-mcp-server/core/overlap"
	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/catalog"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/load"
	"kwdb-mcp-server/hosts/native/internal/undo"
)

// planDefinitions saves what a DROP or an ALTER TABLE takes. why is the reason if that cannot be done.
func (p *planner) planDefinitions(ctx context.Context, i int, takes preview.Takes, why string, plan *stepPlan) error {
	step := &p.steps[i]
	for _, path := range step.Targets {
		if takes == preview.TakesContents {
			if err := p.planContents(ctx, step, path, plan); err != nil {
				return err
			}
			continue
		}
		table, err := p.tableToSave(ctx, i, path)
		switch {
		case err != nil || table == nil:
		case takes == preview.TakesValues:
			err = ifAnyRows(why)
		case takes == preview.TakesColumns:
			err = p.planColumns(ctx, step, table, plan)
		default:
			err = p.planTable(ctx, step, table, plan)
		}
		if err != nil {
			return err
		}
	}
	if takes == preview.TakesTables && p.isMadeAgain(i) && p.areEmpty(ctx, i) { // nothing is lost, and no undo could use the name
		*plan = stepPlan{}
	}
	for _, definition := range plan.definitions {
		if path := definition.Path; definition.Column == "" {
			p.dropped = append(p.dropped, cmp.Or(path[2], path[1], path[0]))
		}
	}
	return nil
}

func (p *planner) isMadeAgain(i int) bool {
	var names []string
	for _, path := range p.steps[i].Targets {
		names = append(names, path[len(path)-1])
	}
	return slices.ContainsFunc(p.steps[i+1:], func(later preview.Step) bool { return later.Redefines(nil, names) })
}

// asUnsavable takes a definition that would not come back for a reason why rows are not saved.
func asUnsavable(err error) error {
	if reason, ok := errors.AsType[catalog.NotRecreatable](err); ok {
		return ifAnyRows("it could not be made again, as " + string(reason))
	}
	return err
}

func (p *planner) planTable(ctx context.Context, step *preview.Step, table *schema.Table, plan *stepPlan) error {
	definitions, err := p.script.tables.RecreateTable(ctx, table, step.Cascades())
	if reason, ok := errors.AsType[catalog.NotRecreatable](err); ok && step.Cascades() { // which may take data from elsewhere
		return undo.Unsavable("it could not be made again, as " + string(reason))
	} else if err != nil {
		return asUnsavable(err)
	}
	plan.definitions = append(plan.definitions, definitions...)
	return p.planAllRows(ctx, table, plan)
}

// planAllRows needs no verdict on triggers and foreign keys, which come back after the rows.
func (p *planner) planAllRows(ctx context.Context, table *schema.Table, plan *stepPlan) error {
	kinds := []bool{false}
	if table.Type == schema.TimeSeries {
		if err := p.checkDedupRule(ctx); err != nil {
			return err
		}
		kinds = append(kinds, true)
	}
	for _, devices := range kinds {
		layout, err := preview.LayoutOf(table, devices)
		if err != nil {
			return unsavableRows{err}
		}
		whole, err := bound(preview.Whole(layout), nil)
		if err != nil {
			return err
		}
		whole.isUntagged = true
		plan.selects = append(plan.selects, whole)
	}
	return nil
}

func (p *planner) planColumns(ctx context.Context, step *preview.Step, table *schema.Table, plan *stepPlan) error {
	for _, name := range step.DroppedColumns() {
		column, exists := table.Column(name)
		if !exists { // the statement passes over it, or fails
			continue
		}
		definition, err := p.script.tables.RecreateColumn(ctx, table, name)
		if err != nil {
			return asUnsavable(err)
		}
		if plan.definitions = append(plan.definitions, definition); load.IsComputed(column) {
			continue
		}
		values, err := preview.ColumnValues(table, column)
		if err != nil {
			return unsavableRows{err}
		}
		if err := p.weighColumn(ctx, table, column, plan); err != nil {
			return err
		}
		one, err := bound(values, nil)
		if one.isUntagged = true; err != nil {
			return err
		}
		plan.selects = append(plan.selects, one)
	}
	return nil
}

// weighColumn judges the statements that would give a column its values again.
func (p *planner) weighColumn(ctx context.Context, table *schema.Table, column schema.Column, plan *stepPlan) error {
	if table.Type != schema.TimeSeries || column.Tag {
		v, err := p.weigh(ctx, table, "update")
		plan.inexact = cmp.Or(plan.inexact, v.inexact)
		return err
	}
	if rule := dedupRule(ctx, p.script.tenant); !slices.Contains([]overlap.Rule{overlap.Override, overlap.Merge, overlap.Unknown}, rule) {
		return ifAnyRows("under ts.dedup.rule " + string(rule) + " no reading can be given a value again")
	}
	_, err := p.weigh(ctx, table, "delete")
	return err
}

func (p *planner) planContents(ctx context.Context, step *preview.Step, path []string, plan *stepPlan) error {
	isSchema := step.Object == "schema"
	switch {
	case step.Target(path).Unknown:
		return undo.Unsavable(errUnknownName.Error())
	case isSchema && !step.Cascades(), step.Has("restrict"): // it fails unless it holds nothing
		return nil
	case p.Dialect != sqltext.KWDB:
		return undo.Unsavable("on PostgreSQL, what a whole " + step.Object + " holds is not saved")
	case isSchema && len(path) == 1:
		path = []string{step.Target(path).Key[0], path[0]}
	}
	definitions, tables, err := p.script.tables.RecreateContents(ctx, path)
	if database.IsMissing(err) {
		return nil
	} else if err != nil {
		return asUnsavable(err)
	}
	plan.definitions = append(plan.definitions, definitions...)
	for _, name := range tables {
		table, err := p.table(ctx, name[:])
		if err == nil {
			err = p.planAllRows(ctx, table, plan)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// areEmpty reports that the tables which a step names, or that its database or schema holds, have no rows.
func (p *planner) areEmpty(ctx context.Context, i int) bool {
	step := &p.steps[i]
	var paths [][]string
	for _, path := range step.Targets {
		if step.Object != "database" && step.Object != "schema" {
			paths = append(paths, step.Target(path).Path)
			continue
		}
		entries, err := p.script.tables.Within(ctx, step.Object, path)
		if err != nil || !p.isAdmin(ctx) { // another user may not see every table
			return false
		}
		for _, entry := range entries {
			paths = append(paths, pathOf(entry))
		}
	}
	return !slices.ContainsFunc(paths, func(path []string) bool {
		table, err := p.table(ctx, path)
		return !database.IsMissing(err) && (err != nil || !p.isEmptyTable(ctx, table))
	})
}

// isEmptyTable counts a device as a row, since it has tags.
func (p *planner) isEmptyTable(ctx context.Context, table *schema.Table) bool {
	source := table.Path()
	if table.Type == schema.TimeSeries {
		source = table.Devices()
	}
	found, err := p.hasRow(ctx, "SELECT 1 FROM "+source+" LIMIT 1")
	return err == nil && !found
}
