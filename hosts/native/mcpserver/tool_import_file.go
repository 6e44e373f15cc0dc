package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/preview"
	"kwdb-mcp-server/core/tabular"
	"kwdb-mcp-server/core/timetext"
	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/internal/catalog"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/importer"
	"kwdb-mcp-server/hosts/native/internal/load"
	"kwdb-mcp-server/hosts/native/internal/undo"
)

var importFileTool = tool{
	name:        "import-file",
	description: "Load a CSV, TSV, JSON Lines or xlsx file from the server's import directory, up to 1 GiB. A bad value loads nothing.",
	failure:     "Import failed",
	writes:      true,
	needs:       []setting{{"--import-dir", func(o Options) bool { return o.ImportDir != "" }}},
	action:      actionOf((*Server).importFile),
}

type importArguments struct {
	Path        string   `arg:"path,required" help:"Within that directory"`
	Table       string   `arg:"table,required" help:"If it is missing, dry_run proposes one"`
	Columns     []string `arg:"columns" help:"heading=column, or heading= to leave one out"`
	OnConflict  string   `arg:"on_conflict" enum:"refuse,skip,overwrite" help:"If a row exists. Default refuse"`
	TimeZone    string   `arg:"time_zone" help:"Of times without one. Default the connection's"`
	Encoding    string   `arg:"encoding" help:"Such as gb18030. Default UTF-8"`
	DateOrder   string   `arg:"date_order" enum:"dmy,mdy,ymd" help:"For 01/02/2026"`
	DecimalMark string   `arg:"decimal_mark" enum:"point,comma" help:"For 1.234 and 1,234"`
	Sheet       string   `arg:"sheet" help:"Default the first"`
	DryRun      bool     `arg:"dry_run" help:"Only check, count and show parsed rows"`
}

var (
	conflictChoices = map[string]load.OnConflict{"skip": load.Skip, "overwrite": load.Overwrite}
	decimalMarks    = map[string]byte{"point": '.', "comma": ','}
)

// pendingImport is one call of import-file. It flows as a write does: facts, decision, question, run.
type pendingImport struct {
	server *Server
	call   *call
	args   importArguments
	tenant *database.Tenant
}

func (s *Server) importFile(ctx context.Context, c *call, args importArguments) (*mcp.CallToolResult, error) {
	if caller.From(ctx).DatabaseURI != "" {
		return nil, refusal("the import directory is the operator's, and a caller with X-Database-URI cannot read it.")
	}
	tenant, err := s.tenant(ctx)
	if err != nil {
		return nil, err
	}
	onDanger := preview.AllowDanger
	if !args.DryRun {
		if onDanger, err = s.onDanger(ctx, c, tenant); err != nil {
			return nil, err
		}
	}
	return (&pendingImport{s, c, args, tenant}).decide(ctx, onDanger)
}

func (p *pendingImport) decide(ctx context.Context, onDanger preview.OnDanger) (*mcp.CallToolResult, error) {
	limited, cancel := p.server.withWriteTimeout(ctx)
	defer cancel()
	im, proposal, err := p.open(limited)
	if err != nil {
		return nil, err
	}
	defer im.Close()
	if err := im.Check(limited); err != nil {
		if proposal != "" {
			err = fmt.Errorf("%w\nThe table does not exist; this would fit the file: %s", err, proposal)
		}
		return nil, err
	}
	if proposal != "" {
		return p.proposalResult(im, proposal)
	}
	compared, err := im.Compare(limited)
	if err != nil {
		return nil, err
	}
	report := p.reportOf(im, compared)
	outcome, reason := preview.Decide(report, preview.Terms{OnDanger: onDanger})
	switch {
	case p.args.DryRun:
		return p.previewResult(im, compared, report, reason)
	case outcome == preview.Run:
		return p.run(limited, im, compared, report)
	case outcome == preview.Ask:
		question := fmt.Sprintf("%s\n\nImport %.200q into %s", report.Summary(), p.args.Path, im.Table.Path())
		return p.server.ask(ctx, p.call, p.tenant, question, func() (*mcp.CallToolResult, error) {
			return p.decide(ctx, preview.AllowDanger) // the file or the table may have changed while the person thought
		})
	}
	return nil, refusal(reason)
}

// open gives a proposal, a CREATE TABLE, for a dry run whose table does not exist.
func (p *pendingImport) open(ctx context.Context) (_ *importer.Import, proposal string, _ error) {
	tables, err := catalog.Open(ctx, p.tenant)
	if err != nil {
		return nil, "", err
	}
	table, err := importer.FindTable(ctx, tables, p.args.Table)
	missing, isMissing := errors.AsType[catalog.NotFoundError](err)
	if isMissing && !p.args.DryRun {
		return nil, "", fmt.Errorf("%w\nWith dry_run, import-file proposes a CREATE TABLE for the file", missing)
	}
	if err != nil && !isMissing {
		return nil, "", err
	}
	zone, err := p.zone(ctx)
	if err != nil {
		return nil, "", err
	}
	im, err := importer.Open(p.tenant, table, importer.Request{
		Directory: p.server.options.ImportDir, Path: p.args.Path, Encoding: p.args.Encoding, Sheet: p.args.Sheet, Renames: p.args.Columns,
		Conventions: tabular.Conventions{Zone: zone, DateOrder: p.args.DateOrder, DecimalMark: decimalMarks[p.args.DecimalMark]},
		OnConflict:  conflictChoices[p.args.OnConflict], OnProgress: p.call.rows.Store,
	})
	if err != nil || !isMissing {
		return im, "", err
	}
	im.Notes = append(im.Notes, missing.Error())
	entry, timeSeries, err := importer.NewEntry(ctx, tables, p.args.Table)
	if err == nil {
		proposal, err = im.Propose(ctx, entry, timeSeries)
	}
	if err != nil {
		im.Close()
	}
	return im, proposal, err
}

func (p *pendingImport) zone(ctx context.Context) (*time.Location, error) {
	name := strings.TrimSpace(p.args.TimeZone)
	if name == "" {
		return p.tenant.Zone(ctx)
	}
	zone, err := timetext.ParseZone(name, time.LoadLocation)
	if err != nil {
		return nil, fmt.Errorf("time_zone %w", err)
	}
	return zone, nil
}

func (p *pendingImport) reportOf(im *importer.Import, compared importer.Comparison) preview.Report {
	effect := compared.Effect
	effect.AffectedRows = &im.Rows
	existing, repeated := countOf(compared.Existing), countOf(compared.Repeated)
	if im.OnConflict == load.Fail && existing+repeated > 0 {
		effect.Forbidden = fmt.Sprintf(`of the file's %d rows, %d already exist in the table, and %d repeat the key of an earlier row. Nothing was loaded. `+
			`on_conflict "skip" loads the others, and "overwrite" replaces the old ones.`, im.Rows, existing, repeated)
	}
	switch {
	case effect.Danger == "" || !p.server.savesRows():
	case compared.Existing == nil:
		effect.Warn("The rows that it replaces cannot be saved for undo-write.")
	default:
		effect.Warn("The rows that it replaces are saved first, and undo-write can put them back.")
	}
	return preview.NewReport([]preview.Effect{effect})
}

func countOf(rows *int64) int64 {
	if rows == nil {
		return 0
	}
	return *rows
}

func (p *pendingImport) run(ctx context.Context, im *importer.Import, compared importer.Comparison, report preview.Report) (_ *mcp.CallToolResult, err error) {
	var undoID string
	if im.OnConflict == load.Overwrite && countOf(compared.Existing) > 0 && p.server.savesRows() {
		undoID, err = p.server.saveRows(ctx, p.tenant, []string{"The rows that the import added stay."}, func(w *undo.Writer) error { return im.SaveReplaced(ctx, w) })
		if err != nil {
			return nil, err
		}
	}
	p.call.rows.Store(0)
	p.call.beginWriting()
	progress, err := im.Load(ctx)
	p.call.rows.Store(progress.Written)
	if cutOff, ok := errors.AsType[*importer.CutOffError](err); ok {
		if undoID != "" && progress.Done+progress.Unknown > 0 {
			cutOff.Aftermath += " The rows that it was to replace are saved under the undo_id " + undoID + "."
		}
		return nil, fmt.Errorf("%s\nCause: %s", cutOff.Aftermath, strings.Join(describe(err), "\n"))
	}
	return p.loadResult(im, compared, report, progress, undoID)
}
