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
	"kwdb-mcp-server/hosts/native/internal/catalog"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/undo"
)

// unsavable is a reason why rows cannot be saved, which is told and does not stop the write.
type unsavable struct{ error }

// savable is the one answer to whether rows of a table can be saved and put back. It gives the table as it is
// stored, from which preview.LayoutOf takes the key that finds a row again.
func savable(ctx context.Context, tenant *database.Tenant, tables *catalog.Lookup, path []string) (*schema.Table, error) {
	if _, err := tenant.Query(ctx, "SELECT * FROM "+sqltext.QuotePath(path...)+" LIMIT 0"); err != nil { // the user may not read it
		return nil, err
	}
	table, hidden, err := tables.Stored(ctx, path)
	if hidden != "" {
		err = unsavable{errors.New(hidden)}
	}
	return table, err
}

// cannotSave records why an effect's rows are not saved. Unless the reason is a known one, the write must not run.
func (p *SavingPlan) cannotSave(e *preview.Effect, statement string, err error) {
	if _, isKnownReason := errors.AsType[unsavable](err); !isKnownReason && !database.IsForbidden(err) {
		p.failure = cmp.Or(p.failure, err)
	}
	e.NotSaved(sqltext.MaskSecretsOf(statement, err.Error()))
}

// addUnreached records what changes further rows, which are not saved.
func (p *SavingPlan) addUnreached(e *preview.Effect, sideEffects []string) {
	if len(sideEffects) > 0 {
		sentence := "Rows that change through " + strings.Join(sideEffects, ", ") + " are not saved, and undo-write does not put them back."
		addOnce(&p.unreached, sentence)
		e.Warn("%s", sentence)
	}
}

func addOnce(notes *[]string, sentence string) {
	const maxNotes = 10
	if len(*notes) < maxNotes && !slices.Contains(*notes, sentence) {
		*notes = append(*notes, sentence)
	}
}

// replacedReadings selects the readings of a table that a batch overwrites.
func replacedReadings(table *schema.Table, batch *overlap.Batch) (selects []savingSelect, err error) {
	layout, err := preview.LayoutOf(table, false)
	if err != nil {
		return nil, err
	}
	for _, sql := range batch.ReplacedQueries(layout.Columns) {
		read, err := sqltext.Checked(sql, sqltext.KWDB)
		if err != nil {
			return nil, err
		}
		selects = append(selects, savingSelect{Layout: layout, read: read, keeps: batch.Replaces})
	}
	return selects, nil
}

// Overwrite is rows that the server itself loads over those of a table.
type Overwrite struct {
	Table *schema.Table
	// Readings are the rows for a time-series table, once they have been compared with it.
	Readings *overlap.Batch
	// In a relational table, the rows that are found by Key get new values for Columns. EachFilter gives the
	// conditions that find them.
	Key, Columns []string
	EachFilter   func(ctx context.Context, take func(where string) error) error
}

// PlanOverwrite plans the saving of the rows that o replaces, and records in its effect whether that can be done.
func (f *Flow) PlanOverwrite(ctx context.Context, o Overwrite, e *preview.Effect) SavingPlan {
	if f.Undo == nil || e.WhyConfirm() == "" { // it replaces nothing
		return SavingPlan{}
	}
	plan := SavingPlan{disjoint: true, notUndone: []string{"The rows that the import added stay."}}
	var err error
	switch _, whyUncompared := e.Overwrites(); {
	case whyUncompared != "":
		err = unsavable{errors.New(whyUncompared)}
	case o.Readings != nil:
		plan.selects, err = replacedReadings(o.Table, o.Readings)
	default:
		err = plan.addRowsByKey(ctx, f.Tenant, o, e)
	}
	if err != nil {
		plan.cannotSave(e, "", err)
	} else {
		e.Saved()
	}
	return plan
}

func (p *SavingPlan) addRowsByKey(ctx context.Context, tenant *database.Tenant, o Overwrite, e *preview.Effect) error {
	tables := catalog.NewLookup(tenant, o.Table.Dialect)
	table, err := savable(ctx, tenant, tables, []string{o.Table.Database, o.Table.Schema, o.Table.Name})
	if err != nil {
		return err
	}
	layout, err := preview.OverwriteLayout(table, o.Key, o.Columns)
	if err != nil {
		return unsavable{err}
	}
	p.addUnreached(e, tables.SideEffects(ctx, table.Entry, "update"))
	p.stream = func(ctx context.Context, writer *undo.Writer) error {
		return o.EachFilter(ctx, func(where string) error {
			return tenant.Scan(ctx, layout.SelectAll()+" WHERE "+where, nil, writer.Table(table.Entry))
		})
	}
	return nil
}
