// Package importer takes files into a table in three steps: it checks every value, compares the rows
// with those that the table has, and loads them. Each step streams the files anew.
package importer

import (
	"context"
	"errors"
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

// Request is the write.Change of import-file: files and their way into a table.
type Request struct {
	// Exports is the directory of the caller's own exports, or "".
	Directory, Exports string
	Path, TableName    string
	Encoding, Sheet    string
	// Header is the line of the headings, 0 if there are none, or nil.
	Header  *int64
	Renames []string
	tabular.Additions
	// TimeZone and Delimiter are as they were typed. They become those of the Conventions.
	TimeZone, Delimiter string
	Conventions         tabular.Conventions
	OnConflict          load.OnConflict
}

// Import is files that are mapped to a table.
type Import struct {
	Request
	Table *schema.Table
	checked

	parts []*part
	// isOneFile is false if the path is a pattern or an archive, so that what is said must name the file.
	isOneFile bool
	options   fileOptions
	notes     []string
	tenant    *database.Tenant
	// columns are those that any of the files fills.
	columns   []string
	countRows func(int64)
	// proposal is nil unless the table does not exist.
	proposal *proposal
}

var namedDelimiters = map[string]byte{"tab": '\t', `\t`: '\t', "comma": ',', "semicolon": ';', "pipe": '|', "space": ' '}

func (r Request) fileOptions(matcher *tabular.Matcher) (fileOptions, error) {
	const lastHeaderLine = 1 << 30
	options := fileOptions{Encoding: r.Encoding, Sheet: r.Sheet, FindHeader: matcher.FindHeader, Delimiter: namedDelimiters[strings.ToLower(r.Delimiter)]}
	switch {
	case options.Delimiter != 0 || r.Delimiter == "":
	case len(r.Delimiter) == 1 && !strings.ContainsAny(r.Delimiter, "\"\r\n\x00"):
		options.Delimiter = r.Delimiter[0]
	default:
		return options, fmt.Errorf(`delimiter takes one ASCII character such as ";", or "tab"; %.20q is neither`, r.Delimiter)
	}
	switch matcher.HeaderLine = r.Header; {
	case r.Header == nil:
	case *r.Header < 0 || *r.Header > lastHeaderLine:
		return options, errors.New("header takes the number of its line, from 1, or 0 if the file has none")
	default:
		options.HeaderLine = int(*r.Header)
	}
	return options, nil
}

// rows gives those of files that have passed check. It reads the files again each time.
func (im *Import) rows(ctx context.Context) load.Source {
	return func(take func(row [][]byte) error) (err error) {
		for i := 0; i < len(im.parts) && err == nil; i++ {
			err = im.read(ctx, im.parts[i], tabular.Sink{
				Row: func(_ int, row [][]byte) error { return take(row) },
				Problem: func(problem tabular.Problem) error {
					return fmt.Errorf("the file changed after it was checked: %s%s", im.label(im.parts[i].source), problem)
				},
			})
		}
		return err
	}
}

// label starts a sentence about one of several files.
func (im *Import) label(s *source) string {
	if im.isOneFile {
		return ""
	}
	return s.name + ": "
}

// remarks say what was not taken to the letter. What names rows that are not loaded comes first, and is counted if it is cut.
func (im *Import) remarks() []string {
	const maxRemarks = 12
	var unloaded, others []string
	var empty, asides int64
	said := map[string]bool{}
	for _, p := range im.parts {
		for _, note := range p.fileNotes {
			unloaded = append(unloaded, im.label(p.source)+note)
		}
		if p.passed.Asides > 0 {
			unloaded = append(unloaded, im.label(p.source)+"Rows with no time, such as units and totals, are not loaded: "+p.passed.Named()+".")
		}
		empty, asides = empty+p.passed.Empty, asides+p.passed.Asides+int64(p.titleRows)
		for _, note := range slices.Concat(p.layout.Notes, p.converter.Remarks()) {
			if !said[note] {
				said[note], others = true, append(others, im.label(p.source)+note)
			}
		}
	}
	if len(unloaded) > maxRemarks {
		unloaded = append(unloaded[:maxRemarks], fmt.Sprintf("More files have such rows: in all, %d titles, units and totals are not loaded.", asides))
	}
	if more := len(others) - maxRemarks; more > 0 {
		others = append(others[:maxRemarks], fmt.Sprintf("There are %d more such remarks.", more))
	}
	warnings := slices.Concat(im.notes, unloaded, others)
	if empty > 0 {
		warnings = append(warnings, fmt.Sprintf("Rows that are empty or repeat the header are not loaded: %d.", empty))
	}
	for _, name := range im.columns {
		if column, _ := im.Table.Column(name); load.IsComputed(column) {
			warnings = append(warnings, fmt.Sprintf("The table computes %s, so the file's values for it are not loaded.", sqltext.QuoteName(name)))
		}
	}
	return warnings
}
