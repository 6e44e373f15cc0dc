package write

import (
	"context"
	"slices"

	"kwdb-mcp-server/core/overlap"
	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/hosts/native/internal/catalog"
	"kwdb-mcp-server/hosts/native/internal/load"
	"kwdb-mcp-server/hosts/native/internal/undo"
)

// Load is rows that the server itself loads into a table.
type Load struct {
	Table *schema.Table
	// Overwrites says that they replace any stored rows with their keys, and MeetsNone that the table has none of their keys.
	Overwrites, MeetsNone bool
	// Readings are the rows for a time-series table, once they have been compared with it.
	Readings *overlap.Batch
	// For a relational table, Rows gives them with these Columns. Key is the unique ones by which they are found, or nil.
	Key, Columns []string
	Rows         func(context.Context) load.Source
}

// PlanLoad plans the saving of the rows that l replaces and of the keys that it adds. It records in the effect whether that can be done.
func (f *Flow) PlanLoad(ctx context.Context, l Load, e *preview.Effect) (plan SavingPlan) {
	if !f.weighsLosses() {
		return plan
	}
	j := newJudge(f.Tenant, catalog.NewLookup(f.Tenant, l.Table.Dialect))
	var err error
	if findsNone := e.WhyConfirm() == ""; l.Overwrites && findsNone {
		if l.Overwrites = false; l.Key != nil {
			var editor string
			editor, err = j.keyEditor(ctx, l.Table)
			l.Overwrites = editor != "" || err != nil
		}
	}
	switch _, whyUncompared := e.Overwrites(); {
	case err != nil:
	case whyUncompared != "":
		err = undo.Unsavable(whyUncompared)
	case f.Undo == nil:
		err = errUndoOff
	case l.Readings != nil:
		err = plan.addReadings(ctx, j, l, e)
	default:
		err = plan.addRowsByKey(ctx, j, l, e)
	}
	switch {
	case err != nil && l.Overwrites:
		plan = SavingPlan{}
		plan.cannotSave(e, "", err)
	case err != nil: // it only adds, and does so without an undo_id
		plan = SavingPlan{}
	case l.Overwrites:
		e.Saved()
	}
	if l.Table.Type != schema.TimeSeries {
		if err := j.weighCode(ctx, preview.Code{Inserts: [][]string{pathOf(l.Table.Entry)}}, e); err != nil {
			plan.cannotSave(e, "", err)
		}
	}
	return plan
}

func pathOf(table schema.Entry) []string { return []string{table.Database, table.Schema, table.Name} }

func (p *SavingPlan) addReadings(ctx context.Context, j *judge, l Load, e *preview.Effect) (err error) {
	if l.Overwrites {
		if p.selects, err = replacedReadings(l.Table, l.Readings); err != nil {
			return err
		}
	}
	return p.addKeys(l.Overwrites, e)(j.addedReadings(ctx, l.Table, l.Readings))
}

// addKeys takes the saving of added keys, or the reason why there is none. That spoils the undo of a change which loses rows.
func (p *SavingPlan) addKeys(losesRows bool, e *preview.Effect) func(writing, error) error {
	return func(keys writing, err error) error {
		switch {
		case err == nil:
			p.additions = append(p.additions, keys)
		case losesRows && isKnownReason(err):
			e.Inexact("the rows that it adds would stay, as " + err.Error())
		default:
			return err
		}
		return nil
	}
}

func (p *SavingPlan) addRowsByKey(ctx context.Context, j *judge, l Load, e *preview.Effect) error {
	if l.Key == nil {
		return undo.Unsavable("its rows have no key")
	}
	table, err := j.table(ctx, pathOf(l.Table.Entry))
	if err != nil {
		return err
	}
	layout, err := preview.LayoutOf(table, false)
	if err != nil {
		return unsavableRows{err}
	}
	verbs := []string{"insert"}
	if l.Overwrites {
		verbs = append(verbs, "update")
	}
	v, err := j.weigh(ctx, table, verbs...)
	switch {
	case err != nil:
		return err
	case !l.Overwrites && v.inexact != "":
		return undo.Unsavable(v.inexact)
	}
	eachBatch := func(ctx context.Context, take func(*load.Tuples) error) error {
		return load.NewTuples(table, l.Key, l.Columns).EachBatch(l.Rows(ctx), take)
	}
	if l.Overwrites {
		if err := p.addOverwritten(l, layout, v, e); err != nil || v.editsRows {
			return err
		}
		p.stream = func(ctx context.Context, w *undo.Writer) error {
			return eachBatch(ctx, func(keys *load.Tuples) error {
				return j.tenant.Scan(ctx, layout.SelectAll()+" WHERE "+keys.Filter(), nil, w.Rows(layout))
			})
		}
	}
	p.additions = []writing{func(ctx context.Context, w *undo.Writer) error {
		added := preview.AddedLayout(table, l.Key)
		if l.MeetsNone {
			return l.eachKey(ctx, w.Given(added))
		}
		return eachBatch(ctx, func(keys *load.Tuples) error {
			return j.tenant.Scan(ctx, preview.AbsentKeys(table, l.Key, keys.Values()).SQL(), nil, w.Rows(added))
		})
	}}
	return nil
}

// addOverwritten records what keeps an overwrite from being undone exactly. It saves the whole table if a trigger may change the keys.
func (p *SavingPlan) addOverwritten(l Load, layout preview.Layout, v verdict, e *preview.Effect) error {
	changed := slices.DeleteFunc(slices.Clone(l.Columns), func(name string) bool {
		column, _ := layout.Table.Column(name)
		return slices.Contains(l.Key, name) || column.Generation != ""
	})
	if err := layout.CanUpdate(changed); err != nil {
		return unsavableRows{err}
	}
	for _, key := range v.References {
		if key.On("update", changed) != schema.Blocks {
			e.Inexact("the rows that change through the foreign key of " + key.From.SQLName() + " are not saved")
		}
	}
	if v.inexact != "" {
		e.Inexact(v.inexact)
	}
	if !v.editsRows {
		return nil
	}
	whole, err := bound(preview.Whole(layout), nil)
	p.selects, p.isWide = []savingSelect{whole}, true
	return err
}

func (l Load) eachKey(ctx context.Context, take func(key [][]byte) error) error {
	positions, key := make([]int, len(l.Key)), make([][]byte, len(l.Key))
	for i, name := range l.Key {
		positions[i] = slices.Index(l.Columns, name)
	}
	return l.Rows(ctx)(func(row [][]byte) error {
		for i, position := range positions {
			key[i] = row[position]
		}
		return take(key)
	})
}
