package importer

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/timetext"
	"kwdb-mcp-server/hosts/native/internal/catalog"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/load"
	"kwdb-mcp-server/hosts/native/internal/write"
)

// Examine implements write.Change: it opens the file, checks every value, and compares the rows with the table's.
func (r Request) Examine(ctx context.Context, flow *write.Flow) (_ write.Facts, err error) {
	im, err := r.open(ctx, flow)
	if err != nil {
		return write.Facts{}, err
	}
	defer func() {
		if err != nil {
			im.Close()
		}
	}()
	if im.proposal != nil {
		return write.Facts{Pending: pending{Import: im}}, im.tryProposal(ctx)
	}
	conflicts, err := im.check(ctx)
	if err != nil {
		return write.Facts{}, err
	}
	if im.problemCount > 0 {
		return write.Facts{}, errors.New("nothing was loaded.\n" + strings.Join(im.describeProblems(), "\n"))
	}
	compared, err := conflicts.compare(ctx)
	if err != nil {
		return write.Facts{}, err
	}
	facts := write.Facts{Statement: fmt.Sprintf("import-file of %.100q into %s", im.Path, im.Table.Path()), Pending: pending{im, compared, im.rows(ctx)}}
	effect := compared.effect
	effect.AffectedRows = &im.Rows
	existing, repeated := countOf(compared.existing), countOf(compared.repeated)
	if im.OnConflict == load.Fail && existing+repeated > 0 {
		effect.Forbidden = fmt.Sprintf(`of the file's %d rows, %d already exist in the table, and %d repeat the key of an earlier row. Nothing was loaded. `+
			`on_conflict "skip" loads the others, and "overwrite" replaces the old ones.`, im.Rows, existing, repeated)
	} else {
		compared.load.Table, compared.load.Overwrites = im.Table, im.OnConflict == load.Overwrite
		facts.Saving = flow.PlanLoad(ctx, compared.load, &effect)
	}
	facts.Effects = []preview.Effect{effect}
	return facts, nil
}

func countOf(rows *int64) int64 {
	if rows == nil {
		return 0
	}
	return *rows
}

// open maps the files to their table. For a dry run whose table does not exist, it makes one up.
func (r Request) open(ctx context.Context, flow *write.Flow) (_ *Import, err error) {
	tables, err := catalog.Open(ctx, flow.Tenant)
	if err != nil {
		return nil, err
	}
	table, err := findTable(ctx, tables, r.TableName)
	missing, isMissing := errors.AsType[catalog.NotFoundError](err)
	if isMissing && !flow.DryRun {
		return nil, fmt.Errorf("%w\nWith dry_run, import-file proposes a CREATE TABLE for the file", missing)
	}
	if err != nil && !isMissing {
		return nil, err
	}
	if r.Conventions.Zone, err = r.zone(ctx, flow.Tenant); err != nil {
		return nil, err
	}
	im := &Import{Request: r, Table: table, tenant: flow.Tenant, countRows: flow.CountRows}
	sources, err := im.findSources()
	if err != nil {
		return nil, err
	}
	if isMissing {
		im.notes = append(im.notes, missing.Error())
		if err := im.propose(ctx, tables, sources); err != nil {
			return nil, err
		}
	}
	if err := im.lay(ctx, sources); err != nil {
		im.Close()
		return nil, err
	}
	return im, nil
}

func (r Request) zone(ctx context.Context, tenant *database.Tenant) (*time.Location, error) {
	name := strings.TrimSpace(r.TimeZone)
	if name == "" {
		return tenant.Zone(ctx)
	}
	zone, err := timetext.ParseZone(name, time.LoadLocation)
	if err != nil {
		return nil, fmt.Errorf("time_zone %w", err)
	}
	return zone, nil
}

// conflicts finds which of the file's rows a table has already. Each kind of table has its own.
type conflicts interface {
	// add takes each row as it is checked.
	add(row [][]byte)
	compare(ctx context.Context) (comparison, error)
}

// comparison is how the file's rows stand to the table's.
type comparison struct {
	// existing counts the rows whose key the table has, and repeated those that have the key of an
	// earlier row of the file. Each is nil where it could not be counted.
	existing, repeated *int64
	effect             preview.Effect
	// warnings hold before the load and after it.
	warnings []string
	// load finds the table's rows that the file's would replace, and those that it adds.
	load write.Load
	// isNew, unless it is nil, says of each row in turn whether no stored or earlier row has its key. It is good for one pass.
	isNew func(row [][]byte) bool
	// lacksOnConflict says that the database cannot be left to skip or overwrite the others.
	lacksOnConflict bool
}

func (im *Import) newConflicts(ctx context.Context) (conflicts, error) {
	if im.Table.Type == schema.TimeSeries {
		return im.newReadings(ctx)
	}
	return im.newKeys(), nil
}

// hasKey reports whether a row that is loaded twice is recognised.
func (im *Import) hasKey() bool { return im.Table.Type == schema.TimeSeries || im.uniqueKeys() != nil }
