// Package importer takes a file into a table in three steps: it checks every value, compares the rows
// with those that the table has, and loads them. Each step streams the file anew.
package importer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/tabular"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/load"
)

// rowsPerReport is how often a pass over the file tells its progress, and looks for a cancellation.
const rowsPerReport = 1024

// Request is a file and its way into a table.
type Request struct {
	Directory, Path string
	Encoding, Sheet string
	Renames         []string
	Conventions     tabular.Conventions
	OnConflict      load.OnConflict
	OnProgress      func(rows int64)
}

// Import is an open file, mapped to a table.
type Import struct {
	Request
	*File
	Table   *schema.Table
	Mapping []tabular.Mapped
	Checked

	tenant    *database.Tenant
	converter *tabular.Converter
	columns   []string
	conflicts conflicts
}

// Open finds the file's header and maps it. With a nil table, only Propose may follow.
func Open(tenant *database.Tenant, table *schema.Table, request Request) (*Import, error) {
	matcher, err := tabular.NewMatcher(table, request.Renames)
	if err != nil {
		return nil, err
	}
	file, err := OpenFile(request.Directory, request.Path, FileOptions{Encoding: request.Encoding, Sheet: request.Sheet, FindHeader: matcher.FindHeader})
	if err != nil {
		return nil, err
	}
	im := &Import{Request: request, File: file, Table: table, tenant: tenant}
	im.Conventions.Delimiter = file.Delimiter
	if im.Mapping, err = matcher.Map(file.Header); err != nil {
		file.Close()
		return nil, err
	}
	return im, nil
}

// Propose makes up a table that would take the file, which Check can then try.
func (im *Import) Propose(ctx context.Context, entry schema.Entry, timeSeries bool) (createStatement string, err error) {
	survey := tabular.NewSurvey(im.Mapping, im.Conventions)
	im.converter = tabular.NewConverter(&schema.Table{}, im.Mapping, im.Conventions)
	if _, err := im.eachRecord(ctx, func(r tabular.Record) error { survey.Add(r); return nil }); err != nil {
		return "", err
	}
	im.Table = survey.Table(entry, timeSeries)
	return tabular.CreateStatement(im.Table), nil
}

// eachRecord leaves out, and counts, the records that are blank or repeat the header.
func (im *Import) eachRecord(ctx context.Context, take func(tabular.Record) error) (skippedRows int64, err error) {
	seen := int64(0)
	err = im.Each(func(r tabular.Record) error {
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

// eachRow gives the rows of a file that has passed Check.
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

// Warnings say what was not taken to the letter.
func (im *Import) Warnings() []string {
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

// UsedZone reports whether any time was placed by the zone.
func (im *Import) UsedZone() bool { return im.converter.UsedZone() }

// Columns name the values of a sample row.
func (im *Import) Columns() []string { return im.columns }

// maxTransactionRows is the most rows that KWDB is given in one transaction, if a key lets the load be resumed.
const maxTransactionRows = 100_000

// Load sends the rows. It follows Compare. Its error says how far it got.
func (im *Import) Load(ctx context.Context) (load.Progress, error) {
	target := load.Target{Table: im.Table, Columns: im.columns, OnConflict: im.OnConflict, OnProgress: im.OnProgress}
	target.Atomic = im.Table.Dialect == sqltext.PostgreSQL || im.Rows <= maxTransactionRows || !im.HasKey()
	admit := im.conflicts.prepare(&target)
	progress, err := load.Rows(ctx, im.tenant, target, func(add func([][]byte) error) error {
		return im.eachRow(ctx, func(row [][]byte) error {
			if admit != nil && !admit(row) {
				return nil
			}
			return add(row)
		})
	})
	if err != nil {
		err = &CutOffError{err, im.describeProgress(progress, err)}
	}
	return progress, err
}

// CutOffError is a load that began and did not end.
type CutOffError struct {
	error
	// Aftermath says how far it got, and how to go on.
	Aftermath string
}

func (e *CutOffError) Unwrap() error { return e.error }

func (im *Import) describeProgress(progress load.Progress, cause error) string {
	sentences := []string{fmt.Sprintf("%d of the file's %d rows were loaded.", progress.Written, im.Rows)}
	if progress.Unknown > 0 {
		sentences = append(sentences, fmt.Sprintf("Another %d were sent, and may or may not be stored: outcome unknown.", progress.Unknown))
	}
	refusal, refused := database.Refusal(cause)
	const badDataClasses, badStatementClass = "2", "42" // of SQLSTATE
	isAboutData := refused && (strings.HasPrefix(refusal.Code, badDataClasses) || strings.HasPrefix(refusal.Code, badStatementClass))
	next := `The same call with on_conflict "skip" completes the import.`
	switch {
	case isAboutData && progress.Done+progress.Unknown == 0:
		next = "Nothing was changed."
	case !im.HasKey() && progress.Unknown > 0:
		next = "The rows have no key, so count the table's rows before you call again: it has all of them or none."
	case im.OnConflict == load.Overwrite:
		next = `The same call completes the import; "skip" would leave old rows that are yet to be overwritten.`
	}
	return strings.Join(append(sentences, next), " ")
}
