package mcpserver

import (
	"fmt"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/tabular"
	"kwdb-mcp-server/hosts/native/internal/importer"
	"kwdb-mcp-server/hosts/native/internal/load"
)

// importResult is what an import did or, in a dry run, would do.
type importResult struct {
	DryRun          bool     `json:"dry_run,omitempty"`
	Table           string   `json:"table"`
	CreateTable     string   `json:"create_table,omitempty"`
	Format          string   `json:"format"`
	FileRows        int64    `json:"file_rows"`
	AffectedRows    int64    `json:"affected_rows"`
	ExistingRows    *int64   `json:"existing_rows,omitempty"`
	RepeatedRows    *int64   `json:"repeated_rows,omitempty"`
	SkippedRows     int64    `json:"skipped_rows"`
	OverwrittenRows *int64   `json:"overwritten_rows"`
	DiscardedRows   *int64   `json:"discarded_rows,omitempty"`
	LostColumns     []string `json:"lost_columns,omitempty"`
	UndoID          string   `json:"undo_id,omitempty"`
	TimeZone        string   `json:"time_zone,omitempty"`
	Database        string   `json:"database"`
	Host            string   `json:"host"`
	Label           string   `json:"label,omitempty"`
	Warnings        []string `json:"warnings,omitempty"`

	Mapping []tabular.Mapped `json:"mapping,omitempty"`
	Sample  *importSample    `json:"sample,omitempty"`
}

type importSample struct {
	Columns []string    `json:"columns"`
	Rows    [][]*string `json:"rows"`
}

func (p *pendingImport) resultOf(im *importer.Import, compared importer.Comparison, report preview.Report) importResult {
	r := importResult{
		DryRun: p.args.DryRun, Table: im.Table.Path(), Format: im.Format, FileRows: im.Rows, AffectedRows: im.Rows,
		ExistingRows: compared.Existing, RepeatedRows: compared.Repeated, Label: p.server.options.Label,
		OverwrittenRows: report.OverwrittenRows, DiscardedRows: report.DiscardedRows, LostColumns: report.LostColumns,
		Warnings: slices.Concat(compared.Warnings, im.Warnings()),
	}
	r.Database, r.Host = p.tenant.Place()
	switch {
	case im.OnConflict != load.Overwrite || !im.HasKey():
		r.OverwrittenRows, r.LostColumns = new(int64(0)), nil
	case r.OverwrittenRows == nil:
		r.OverwrittenRows = compared.Existing
	}
	if im.UsedZone() {
		r.TimeZone = im.Conventions.Zone.String()
		if p.args.TimeZone == "" {
			r.Warnings = append(r.Warnings, fmt.Sprintf("Times without a zone are read in the connection's, %s; time_zone names another.", r.TimeZone))
		}
	}
	if r.DryRun {
		r.Mapping, r.Sample = im.Mapping, &importSample{im.Columns(), im.Sample}
	}
	return r
}

func (p *pendingImport) proposalResult(im *importer.Import, createTable string) (*mcp.CallToolResult, error) {
	r := p.resultOf(im, importer.Comparison{}, preview.Report{})
	r.CreateTable = createTable
	r.Warnings = append(r.Warnings, "create_table is a proposal from the file's values: check its types and keys, run it with write-query, then import.")
	return dataResult("import_result", r)
}

func (p *pendingImport) previewResult(im *importer.Import, compared importer.Comparison, report preview.Report, whyRefused string) (*mcp.CallToolResult, error) {
	r := p.resultOf(im, compared, report)
	switch {
	case whyRefused != "":
		r.AffectedRows = 0
		r.Warnings = slices.Insert(r.Warnings, 0, "The import would be "+refusal(whyRefused).Error())
		return dataResult("import_result", r)
	case im.OnConflict == load.Skip:
		r.SkippedRows = min(countOf(compared.Existing)+countOf(compared.Repeated), im.Rows)
		r.AffectedRows -= r.SkippedRows
	}
	r.Warnings = slices.Concat(report.Warnings, r.Warnings)
	return dataResult("import_result", r)
}

func (p *pendingImport) loadResult(im *importer.Import, compared importer.Comparison, report preview.Report, progress load.Progress, undoID string) (*mcp.CallToolResult, error) {
	r := p.resultOf(im, compared, report)
	r.AffectedRows, r.SkippedRows, r.Host, r.UndoID = progress.Written, im.Rows-progress.Written, progress.Host, undoID
	r.Warnings = slices.Concat(report.Losses(), r.Warnings)
	return dataResult("import_result", r)
}
