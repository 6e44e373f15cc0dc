package importer

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/tabular"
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
	conflicts, err := im.check(ctx)
	if im.proposal != "" {
		if err != nil {
			err = fmt.Errorf("%w\nThe table does not exist; this would fit the file: %s", err, im.proposal)
		}
		return write.Facts{Pending: pending{Import: im}}, err
	} else if err != nil {
		return write.Facts{}, err
	}
	compared, err := conflicts.compare(ctx)
	if err != nil {
		return write.Facts{}, err
	}
	facts := write.Facts{Statement: fmt.Sprintf("import-file of %.100q into %s", im.Path, im.Table.Path()), Pending: pending{im, compared}}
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

// open maps the file to its table. For a dry run whose table does not exist, it makes one up.
func (r Request) open(ctx context.Context, flow *write.Flow) (*Import, error) {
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
	matcher, err := tabular.NewMatcher(table, r.Renames)
	if err != nil {
		return nil, err
	}
	file, err := openFile(r.Directory, r.Path, fileOptions{Encoding: r.Encoding, Sheet: r.Sheet, FindHeader: matcher.FindHeader})
	if err != nil {
		return nil, err
	}
	im := &Import{Request: r, File: file, Table: table, tenant: flow.Tenant, countRows: flow.CountRows}
	im.Conventions.Delimiter = file.Delimiter
	if im.Mapping, err = matcher.Map(file.Header); err == nil && isMissing {
		im.Notes = append(im.Notes, missing.Error())
		err = im.propose(ctx, tables)
	}
	if err != nil {
		file.Close()
	}
	return im, err
}

// propose makes up a table that would take the file, which check can then try.
func (im *Import) propose(ctx context.Context, tables *catalog.Catalog) error {
	entry, timeSeries, err := newEntry(ctx, tables, im.TableName)
	if err != nil {
		return err
	}
	survey := tabular.NewSurvey(im.Mapping, im.Conventions)
	im.converter = tabular.NewConverter(&schema.Table{}, im.Mapping, im.Conventions)
	if _, err := im.eachRecord(ctx, func(r tabular.Record) error { survey.Add(r); return nil }); err != nil {
		return err
	}
	im.Table = survey.Table(entry, timeSeries)
	im.proposal = tabular.CreateStatement(im.Table)
	return nil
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
	// admit, unless it is nil, picks the rows to send.
	admit func(row [][]byte) bool
}

func (im *Import) newConflicts(ctx context.Context) (conflicts, error) {
	if im.Table.Type == schema.TimeSeries {
		return im.newReadings(ctx)
	}
	return im.newKeys(), nil
}

// hasKey reports whether a row that is loaded twice is recognised.
func (im *Import) hasKey() bool { return im.Table.Type == schema.TimeSeries || im.uniqueKey() != nil }
