// Package importer takes a file into a table in three steps: it checks every value, compares the rows
// with those that the table has, and loads them. Each step streams the file anew.
package importer

import (
	"context"
	"fmt"
	"slices"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/tabular"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/load"
)

// rowsPerReport is how often a pass over the file tells its progress, and looks for a cancellation.
const rowsPerReport = 1024

// Request is the write.Change of import-file: a file and its way into a table.
type Request struct {
	Directory, Path, TableName string
	Encoding, Sheet            string
	Renames                    []string
	// TimeZone is as it was typed. It becomes the Conventions' Zone.
	TimeZone    string
	Conventions tabular.Conventions
	OnConflict  load.OnConflict
}

// Import is an open file, mapped to a table.
type Import struct {
	Request
	*File
	Table   *schema.Table
	Mapping []tabular.Mapped
	checked

	tenant    *database.Tenant
	converter *tabular.Converter
	columns   []string
	countRows func(int64)
	// proposal is the CREATE TABLE for a table that does not exist, or "".
	proposal string
}

// eachRecord leaves out, and counts, the records that are blank or repeat the header.
func (im *Import) eachRecord(ctx context.Context, take func(tabular.Record) error) (skippedRows int64, err error) {
	seen := int64(0)
	err = im.each(func(r tabular.Record) error {
		if seen++; seen%rowsPerReport == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if !r.IsBlank() && !im.converter.RepeatsHeader(r) {
			return take(r)
		}
		if len(r.Cells) > 1 || len(im.Mapping) == 1 { // an empty line is not worth a word
			skippedRows++
		}
		return nil
	})
	return skippedRows, err
}

// eachRow gives the rows of a file that has passed check.
func (im *Import) eachRow(ctx context.Context, take func(row [][]byte) error) error {
	_, err := im.eachRecord(ctx, func(r tabular.Record) error {
		row, problems := im.converter.Convert(r)
		if len(problems) > 0 {
			return fmt.Errorf("the file changed after it was checked: %s", problems[0])
		}
		return take(row)
	})
	return err
}

func (im *Import) source(ctx context.Context) load.Source {
	return func(add func(row [][]byte) error) error { return im.eachRow(ctx, add) }
}

// remarks say what was not taken to the letter.
func (im *Import) remarks() []string {
	const maxRemarks = 12
	remarks := im.converter.Remarks()
	if more := len(remarks) - maxRemarks; more > 0 {
		remarks = append(remarks[:maxRemarks], fmt.Sprintf("There are %d more such remarks.", more))
	}
	warnings := slices.Concat(im.Notes, remarks)
	if im.skippedRows > 0 {
		warnings = append(warnings, fmt.Sprintf("Rows that are empty or repeat the header are not loaded: %d.", im.skippedRows))
	}
	for _, name := range im.columns {
		if column, _ := im.Table.Column(name); load.IsComputed(column) {
			warnings = append(warnings, fmt.Sprintf("The table computes %s, so the file's values for it are not loaded.", sqltext.QuoteName(name)))
		}
	}
	return warnings
}
