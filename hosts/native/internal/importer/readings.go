package importer

import (
	"context"
	"fmt"
	"time"

	"kwdb-mcp-server/core/overlap"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/load"
	"kwdb-mcp-server/hosts/native/internal/write"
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

func (r *readings) compare(ctx context.Context) (c comparison, _ error) {
	im := r.im
	var findings []overlap.Finding
	if r.obstacle == nil {
		if findings, r.obstacle = write.CompareReadings(ctx, im.tenant, r.batch, r.eachRow); r.obstacle != nil && !database.IsForbidden(r.obstacle) {
			return c, r.obstacle
		}
	}
	if r.obstacle != nil {
		if im.OnConflict != load.Overwrite {
			return c, fmt.Errorf(`nothing was loaded, as the rows cannot be compared with the table's, which only on_conflict "overwrite" does without: %w`, r.obstacle)
		}
		c.effect.OverlapUnknown(r.obstacle.Error())
		return c, nil
	}
	finding := findings[0]
	c.existing, c.repeated, c.load = new(finding.Collisions), new(finding.Repeats), write.Load{Readings: r.batch}
	if im.OnConflict == load.Skip {
		finding.Collisions, finding.Repeats, c.isNew = 0, 0, r.insert.Claim
	}
	c.effect.AddOverlap(im.Table.Path(), finding)
	return c, nil
}

// countRepeats is for a table that is yet to be made.
func (r *readings) countRepeats(ctx context.Context) (repeats int64, err error) {
	if r.obstacle == nil {
		var findings []overlap.Finding
		if findings, err = write.CompareReadings(ctx, r.im.tenant, r.batch, nil); err == nil {
			repeats = findings[0].Repeats
		}
	}
	return repeats, err
}

// eachRow lets a read be tried again, since the batch may take a stored row twice.
func (r *readings) eachRow(ctx context.Context, sql string, take func(row [][]byte) error) error {
	return r.im.tenant.Scan(ctx, sql, nil, &result.EachRow{Start: func([]result.Column) {}, Take: take})
}
