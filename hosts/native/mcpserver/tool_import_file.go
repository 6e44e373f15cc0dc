package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/tabular"
	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/internal/importer"
	"kwdb-mcp-server/hosts/native/internal/load"
	"kwdb-mcp-server/hosts/native/internal/write"
)

var importFileTool = tool{
	name: "import-file",
	description: "Load a CSV, TSV, JSON Lines or xlsx file (also .gz, .zip) from the server's import directory. " +
		"A bad value loads nothing; a refusal names the argument to add.",
	failure: "Import failed",
	writes:  true,
	needs:   []setting{{"--import-dir", func(o Options) bool { return o.ImportDir != "" }}},
	action:  actionOf((*Server).importFile),
}

type importArguments struct {
	Path        string   `arg:"path,required" help:"File name; * matches many" manual:"Within the import directory; * matches many files"`
	Table       string   `arg:"table,required" help:"If there is none yet, dry_run proposes it"`
	Columns     []string `arg:"columns" help:"If names differ: heading=column, #2=column, or heading= to skip. Date=ts with Time=ts joins them"`
	Set         []string `arg:"set" help:"For every row: column=value, or column={file} for the file's name"`
	Unpivot     string   `arg:"unpivot" help:"Column for the values under other headings: times of day, or devices"`
	NullValues  []string `arg:"null_values" help:"Cells that mean NULL, such as -9999" null:"data"`
	Header      *int64   `arg:"header" help:"Line of the headings; 0 for none"`
	Delimiter   string   `arg:"delimiter" manual:"The character between cells, if it is in doubt"`
	OnConflict  string   `arg:"on_conflict" enum:"refuse,skip,overwrite" help:"If a row exists. Default refuse"`
	TimeZone    string   `arg:"time_zone" help:"For times with no zone. Default the connection's"`
	Encoding    string   `arg:"encoding" manual:"Such as gb18030. Default UTF-8"`
	DateOrder   string   `arg:"date_order" enum:"dmy,mdy,ymd" manual:"For 01/02/2026"`
	DecimalMark string   `arg:"decimal_mark" enum:"point,comma" manual:"For 1.234 and 1,234"`
	Sheet       string   `arg:"sheet" manual:"Default the first"`
	DryRun      bool     `arg:"dry_run" manual:"Only check, count and show parsed rows"`
	Confirm     string   `arg:"confirm" manual:"A refusal's token, after the person's yes"`
}

var (
	conflictChoices = map[string]load.OnConflict{"skip": load.Skip, "overwrite": load.Overwrite}
	decimalMarks    = map[string]byte{"point": '.', "comma": ','}
)

func (s *Server) importFile(ctx context.Context, c *call, args importArguments) (*mcp.CallToolResult, error) {
	if caller.From(ctx).DatabaseURI != "" {
		return nil, refusal("the import directory is the operator's, and a caller with X-Database-URI cannot read it.")
	}
	request := importer.Request{
		Directory: s.options.ImportDir, Path: args.Path, TableName: args.Table, Encoding: args.Encoding, Sheet: args.Sheet,
		Header: args.Header, Delimiter: args.Delimiter, Renames: args.Columns, TimeZone: args.TimeZone, OnConflict: conflictChoices[args.OnConflict],
		Additions:   tabular.Additions{Set: args.Set, Unpivot: strings.TrimSpace(args.Unpivot)},
		Conventions: tabular.Conventions{DateOrder: args.DateOrder, DecimalMark: decimalMarks[args.DecimalMark], NullValues: args.NullValues},
	}
	if s.exports != nil {
		tenant, err := s.tenant(ctx)
		if err != nil {
			return nil, err
		}
		request.Exports = s.exports.DirectoryOf(exportOwner(ctx, tenant))
	}
	answer, err := s.runWrite(ctx, c, writeRequest{dryRun: args.DryRun, token: args.Confirm, Change: request})
	if cutOff, ok := errors.AsType[write.StoppedError](err); ok {
		return nil, fmt.Errorf("%s\nCause: %s", strings.Join(cutOff.Aftermath, " "), strings.Join(describe(err), "\n"))
	}
	return answer, err
}
