package importer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/tabular"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/load"
	"kwdb-mcp-server/hosts/native/internal/write"
)

// pending is a file that has been checked, and compared with its table.
type pending struct {
	*Import
	comparison
	// again reads the files, for as long as the call that examined them lasts.
	again load.Source
}

// importResult is what an import did or, in a dry run, would do.
type importResult struct {
	DryRun          bool       `json:"dry_run,omitempty"`
	Table           string     `json:"table"`
	CreateTable     string     `json:"create_table,omitempty"`
	Arguments       *arguments `json:"arguments,omitempty"`
	Format          string     `json:"format"`
	FileRows        *int64     `json:"file_rows"`
	AffectedRows    int64      `json:"affected_rows"`
	ExistingRows    *int64     `json:"existing_rows,omitempty"`
	RepeatedRows    *int64     `json:"repeated_rows,omitempty"`
	SkippedRows     int64      `json:"skipped_rows"`
	OverwrittenRows *int64     `json:"overwritten_rows"`
	DiscardedRows   *int64     `json:"discarded_rows,omitempty"`
	LostColumns     []string   `json:"lost_columns,omitempty"`
	UndoID          string     `json:"undo_id,omitempty"`
	TimeZone        string     `json:"time_zone,omitempty"`
	Database        string     `json:"database"`
	Host            string     `json:"host"`
	Label           string     `json:"label,omitempty"`
	Warnings        []string   `json:"warnings,omitempty"`

	Files   []fileCount      `json:"files,omitempty"`
	Mapping []tabular.Mapped `json:"mapping,omitempty"`
	Sample  *importSample    `json:"sample,omitempty"`
}

type fileCount struct {
	Path string `json:"path"`
	Rows int64  `json:"rows"`
}

// maxCountedFiles bounds the list of files in a result.
const maxCountedFiles = 100

func (p pending) result(report preview.Report) importResult {
	r := importResult{
		Table: p.Table.Path(), Format: p.parts[0].format, FileRows: &p.Rows, AffectedRows: p.Rows, ExistingRows: p.existing, RepeatedRows: p.repeated,
		OverwrittenRows: report.OverwrittenRows, DiscardedRows: report.DiscardedRows, LostColumns: report.LostColumns,
		Database: report.Database, Host: report.Host, Label: report.Label, Warnings: slices.Concat(p.warnings, p.remarks()),
	}
	switch {
	case p.OnConflict != load.Overwrite || !p.hasKey():
		r.OverwrittenRows, r.LostColumns = new(int64(0)), nil
	case r.OverwrittenRows == nil:
		r.OverwrittenRows = p.existing
	}
	if !p.isOneFile {
		for _, part := range p.parts[:min(len(p.parts), maxCountedFiles)] {
			r.Files = append(r.Files, fileCount{part.name, part.rows})
		}
		if len(p.parts) > maxCountedFiles {
			r.Warnings = append(r.Warnings, fmt.Sprintf("files lists the first %d of %d.", maxCountedFiles, len(p.parts)))
		}
	}
	if slices.ContainsFunc(p.parts, func(p *part) bool { return p.converter.UsedZone() }) {
		r.TimeZone = p.Conventions.Zone.String()
		if p.TimeZone == "" {
			r.Warnings = append(r.Warnings, fmt.Sprintf("Times without a zone are read in the connection's, %s; time_zone names another.", r.TimeZone))
		}
	}
	return r
}

func (p pending) Preview(report preview.Report, refused error) ([]byte, error) {
	r := p.result(report)
	sample := p.sample
	switch {
	case p.proposal != nil:
		r.CreateTable, r.Arguments = p.proposal.createTable, &p.proposal.arguments
		r.Warnings = append(r.Warnings, "create_table is a proposal from the file's values: check its types and keys, run it with write-query, then call import-file with arguments.")
		if p.problemCount > 0 {
			r.FileRows, r.AffectedRows, r.Files = nil, 0, nil
			r.Warnings = slices.Insert(r.Warnings, 0, "With arguments as they are, the import would be refused.\n"+strings.Join(p.describeProblems(), "\n"))
		}
	case refused != nil:
		r.AffectedRows = 0
		r.Warnings = slices.Insert(r.Warnings, 0, "The import would be "+refused.Error())
	case p.OnConflict == load.Skip && p.isNew != nil && countOf(p.existing)+countOf(p.repeated) > 0:
		sample, r.SkippedRows = nil, 0
		err := p.again(func(row [][]byte) error {
			if p.isNew(row) {
				sample.add(row)
			} else {
				r.SkippedRows++
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		r.AffectedRows -= r.SkippedRows
		fallthrough
	default:
		r.Warnings = slices.Concat(report.Warnings, r.Warnings)
	}
	r.DryRun, r.Mapping, r.Sample = true, p.parts[0].layout.Brief(), p.show(sample)
	if most := max(len(r.Mapping), len(p.columns)); most > maxShownColumns {
		r.Mapping = r.Mapping[:min(len(r.Mapping), maxShownColumns)]
		r.Warnings = append(r.Warnings, fmt.Sprintf("mapping and sample show the first %d of %d columns.", maxShownColumns, most))
	}
	return result.Envelope("import_result", r)
}

func (p pending) Question(report preview.Report) string {
	return fmt.Sprintf("%s\n\nImport %.200q into %s", report.Summary(), p.Path, p.Table.Path())
}

// maxTransactionRows is the most rows that KWDB is given in one transaction, if a key lets the load be resumed.
const maxTransactionRows = 100_000

// Send loads the rows. Its error says how far it got.
func (p pending) Send(ctx context.Context, report preview.Report, saved write.Saved) ([]byte, error) {
	target := load.Target{Table: p.Table, Columns: p.columns, OnConflict: p.OnConflict, Key: p.load.Key, OnProgress: p.countRows}
	target.Atomic = p.Table.Dialect == sqltext.PostgreSQL || p.Rows <= maxTransactionRows || !p.hasKey()
	if !p.hasKey() && p.OnConflict == load.Overwrite {
		target.OnConflict = load.Fail
	}
	skipsHere := p.isNew != nil && p.Table.Type == schema.TimeSeries
	if p.lacksOnConflict {
		target.IsNew = p.isNew
	}
	progress, err := load.Rows(ctx, p.tenant, target, func(add func([][]byte) error) error {
		return p.rows(ctx)(func(row [][]byte) error {
			if skipsHere && !p.isNew(row) {
				return nil
			}
			return add(row)
		})
	})
	p.countRows(progress.Written)
	if err != nil {
		return nil, write.Stopped(err, append(p.describeProgress(progress, err), saved.AfterFailure(progress.Done+progress.Unknown == 0)...))
	}
	r := p.result(report)
	r.AffectedRows, r.SkippedRows, r.Host, r.UndoID = progress.Written, p.Rows-progress.Written, progress.Host, saved.Settled(ctx).ID
	r.Warnings = slices.Concat(report.Losses(), saved.Caveats, r.Warnings)
	return result.Envelope("import_result", r)
}

func (im *Import) describeProgress(progress load.Progress, cause error) []string {
	sentences := []string{fmt.Sprintf("%d of the file's %d rows were loaded.", progress.Written, im.Rows)}
	if progress.Unknown > 0 {
		sentences = append(sentences, fmt.Sprintf("Another %d were sent, and may or may not be stored: outcome unknown.", progress.Unknown))
	}
	refusal, refused := database.Refusal(cause)
	// These SQLSTATEs are about the data, the statement or the table, so they would come again.
	isAboutData := refused && slices.ContainsFunc([]string{"2", "42", "44", "0A", "54", "55000", "P0"}, func(start string) bool { return strings.HasPrefix(refusal.Code, start) })
	next := im.howToComplete()
	switch {
	case isAboutData && progress.Done+progress.Unknown == 0:
		next = "Nothing was changed."
	case isAboutData && im.hasKey():
		next = "Remove the cause first. " + im.howToComplete()
	case !im.hasKey() && progress.Unknown > 0:
		next = "The rows have no key, so count the table's rows before you call again: it has all of them or none."
	}
	return append(sentences, next)
}

func (im *Import) howToComplete() string {
	if im.OnConflict == load.Overwrite {
		return `The same call completes the import; "skip" would leave old rows that are yet to be overwritten.`
	}
	return `The same call with on_conflict "skip" completes the import.`
}
