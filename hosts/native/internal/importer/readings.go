package importer

import (
	"context"
	"fmt"
	"time"

	"kwdb-mcp-server/core/overlap"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/load"
	"kwdb-mcp-server/hosts/native/internal/undo"
)

// readings compares rows with a time-series table, which refuses none by itself.
type readings struct {
	im     *Import
	batch  *overlap.Batch
	insert *overlap.Insert
	// obstacle is why the rows cannot be compared.
	obstacle error
}

func (im *Import) newReadings(ctx context.Context) (*readings, error) {
	zone, err := im.tenant.Zone(ctx)
	if err != nil {
		return nil, err
	}
	r := &readings{im: im, batch: overlap.NewBatch(im.Table, zone, time.Now())}
	r.insert, r.obstacle = r.batch.Insert(im.columns)
	return r, nil
}

func (r *readings) add(row [][]byte) {
	if r.obstacle == nil {
		r.obstacle = r.insert.Add(row)
	}
}

func (r *readings) compare(ctx context.Context) (c Comparison, _ error) {
	im := r.im
	if r.obstacle == nil {
		err := r.readStored(ctx)
		if err != nil && !database.IsForbidden(err) {
			return c, err
		}
		r.obstacle = err
	}
	if r.obstacle != nil {
		if im.OnConflict != load.Overwrite {
			return c, fmt.Errorf(`nothing was loaded, as the rows cannot be compared with the table's, which only on_conflict "overwrite" does without: %w`, r.obstacle)
		}
		c.Effect.OverlapUnknown(r.obstacle.Error())
		return c, nil
	}
	engine, err := im.tenant.Engine(ctx)
	if err != nil {
		return c, err
	}
	finding := r.batch.Findings(engine.Release())[0]
	c.Existing, c.Repeated = new(finding.Collisions), new(finding.Repeats)
	if im.OnConflict == load.Skip {
		finding.Collisions, finding.Repeats = 0, 0
	}
	if finding.Collisions+finding.Repeats > 0 {
		rule, _ := im.tenant.Query(ctx, "SHOW CLUSTER SETTING ts.dedup.rule") // only an admin may; the rule is then Unknown
		finding.Rule = overlap.Rule(rule.Value())
	}
	c.Effect.AddOverlap(im.Table.Path(), finding)
	return c, nil
}

// readStored gives the batch what the table holds of its devices and times.
func (r *readings) readStored(ctx context.Context) error {
	for _, sql := range r.batch.StoredQueries() {
		if err := r.im.read(ctx, sql, repeatable(r.batch.AddStored)); err != nil {
			return err
		}
	}
	return r.im.read(ctx, r.batch.TagsQuery(), repeatable(r.batch.AddTags))
}

func (r *readings) save(ctx context.Context, writer *undo.Writer) error {
	for _, sql := range r.batch.WholeStoredQueries() {
		sink := writer.Table(r.im.Table.Entry)
		sink.Keeps = r.batch.Replaces
		if err := r.im.read(ctx, sql, sink); err != nil {
			return err
		}
	}
	return nil
}

func (r *readings) prepare(*load.Target) func([][]byte) bool {
	if r.im.OnConflict == load.Skip {
		return r.insert.Claim
	}
	return nil
}
