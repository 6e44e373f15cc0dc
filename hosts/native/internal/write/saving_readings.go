package write

import (
	"context"
	"slices"

	"kwdb-mcp-server/core/overlap"
	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/load"
	"kwdb-mcp-server/hosts/native/internal/undo"
)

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
		selects = append(selects, savingSelect{Saving: preview.Saving{Layout: layout}, read: read, keeps: batch.Replaces})
	}
	return selects, nil
}

// addedReadings gives the saving of the keys of the readings, and of the devices, that a batch adds to a table.
func (j *judge) addedReadings(ctx context.Context, table *schema.Table, batch *overlap.Batch) (writing, error) {
	if !batch.KnowsTimes() {
		return nil, undo.Unsavable("the readings that it adds at now() cannot be told from others")
	}
	if _, err := j.weigh(ctx, table, "insert"); err != nil {
		return nil, err
	}
	if batch.Collides() {
		if err := j.checkDedupRule(ctx); err != nil {
			return nil, err
		}
	}
	return func(ctx context.Context, w *undo.Writer) error {
		if err := batch.EachAdded(w.Given(preview.AddedLayout(table, append(slices.Clone(table.PrimaryKey), table.TimeColumn())))); err != nil {
			return err
		}
		devices, err := batch.NewDevices(func(sql string, take func([][]byte) error) error {
			return j.tenant.Scan(ctx, sql, nil, &result.EachRow{Start: func([]result.Column) {}, Take: take})
		})
		if err != nil {
			return err
		}
		layout := preview.AddedLayout(table, table.PrimaryKey)
		layout.Devices = true
		return load.Held(devices...)(w.Given(layout))
	}, nil
}

// dedupRule is Unknown for all but an admin, who alone may read it.
func dedupRule(ctx context.Context, tenant *database.Tenant) overlap.Rule {
	rule, _ := tenant.Query(ctx, "SHOW CLUSTER SETTING ts.dedup.rule")
	return overlap.Rule(rule.Value())
}

// checkDedupRule fails where a device and a time may name several readings.
func (j *judge) checkDedupRule(ctx context.Context) error {
	if j.rule == nil {
		j.rule = new(dedupRule(ctx, j.tenant))
	}
	if *j.rule == overlap.Keep || *j.rule == release.FormerKeepRule {
		return ifAnyRows("under ts.dedup.rule " + string(*j.rule) + " a device can have several readings at one time, which an undo cannot tell apart")
	}
	return nil
}
