package importer

import (
	"context"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/hosts/native/internal/write"
)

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
	// overwrite finds the table's rows that the file's would replace.
	overwrite write.Overwrite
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
