package importer

import (
	"context"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/hosts/native/internal/load"
	"kwdb-mcp-server/hosts/native/internal/undo"
)

// conflicts finds which of the file's rows a table has already. Each kind of table has its own.
type conflicts interface {
	// add takes each row as it is checked.
	add(row [][]byte)
	compare(ctx context.Context) (Comparison, error)
	// save gives the writer the table's rows that the file's would replace.
	save(ctx context.Context, writer *undo.Writer) error
	// prepare completes the target. admit, unless it is nil, picks the rows to send.
	prepare(target *load.Target) (admit func(row [][]byte) bool)
}

// Comparison is how the file's rows stand to the table's.
type Comparison struct {
	// Existing counts the rows whose key the table has, and Repeated those that have the key of an
	// earlier row of the file. Each is nil where it could not be counted.
	Existing, Repeated *int64
	// Effect is for preview.Decide.
	Effect preview.Effect
	// Warnings hold before the load and after it.
	Warnings []string
}

func (im *Import) newConflicts(ctx context.Context) (conflicts, error) {
	if im.Table.Type == schema.TimeSeries {
		return im.newReadings(ctx)
	}
	return im.newKeys(), nil
}

// Compare follows Check.
func (im *Import) Compare(ctx context.Context) (Comparison, error) { return im.conflicts.compare(ctx) }

// SaveReplaced follows a Compare that could count the existing rows.
func (im *Import) SaveReplaced(ctx context.Context, writer *undo.Writer) error {
	return im.conflicts.save(ctx, writer)
}

// HasKey reports whether a row that is loaded twice is recognised.
func (im *Import) HasKey() bool { return im.Table.Type == schema.TimeSeries || im.uniqueKey() != nil }

// read runs a SELECT, unless it is "".
func (im *Import) read(ctx context.Context, sql string, sink result.Sink) error {
	if sql == "" {
		return nil
	}
	read, err := im.tenant.Checked(ctx, sql)
	if err != nil {
		return err
	}
	return im.tenant.Read(ctx, read, nil, sink)
}

// repeatable gives rows as text to a function that may take a row twice, as when a read is tried again.
func repeatable(take func(row [][]byte)) result.Sink {
	return &result.EachRow{Start: func([]result.Column) {}, Take: func(row [][]byte) error { take(row); return nil }}
}
