package backup

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/sqltype"
	"kwdb-mcp-server/hosts/native/internal/catalog"
	"kwdb-mcp-server/hosts/native/internal/load"
)

// nullText stands for NULL in the files. Without it a row of one NULL is an empty line, which IMPORT skips.
const nullText = "'NULL'"

// loaded is what IMPORT had to say of a table's files.
type loaded struct {
	rejected  int64
	hasNoFile bool
}

// load fills a table that has just been made.
func (p *plan) load(ctx context.Context, table part) (_ loaded, err error) {
	rows, files := table.Rows, table.Rows.Files
	namesFiles := !p.TimeSeries || rows.FineTimes
	if rows.FineTimes || namesFiles && p.Format == plainExport {
		files, err = p.findFiles(ctx, rows.Folder)
	}
	switch {
	case err != nil || namesFiles && files == nil:
		return loaded{hasNoFile: true}, err
	case rows.FineTimes:
		return loaded{}, p.loadFineTimes(ctx, table, files)
	}
	before, target, after := p.route(table)
	if before != nil {
		p.useScratch(forRows)
	}
	if err := p.writeAll(ctx, before...); err != nil {
		return loaded{}, err
	}
	answer, err := p.writeToTheEnd(ctx, p.importInto(target, rows, files))
	if p.TimeSeries && isMissingFile(err) { // as for an empty table
		return loaded{hasNoFile: true}, nil
	} else if err != nil {
		return loaded{}, err
	}
	rejected, _ := strconv.ParseInt(field(answer, 0, "reject_rows"), 10, 64)
	return loaded{rejected: rejected}, p.writeAll(ctx, after...)
}

// route says which table IMPORT fills, and what is sent before and after. IMPORT refuses an interleaved table and
// leaves a hash-sharded index wrong, so their rows go by way of a plain table.
func (p *plan) route(table part) (before []string, target string, after []string) {
	path := pathIn(p.into, table.Name)
	if !hasWords(table.Create, "interleave", "in") && !hasWords(table.Create, "using", "hash") {
		return nil, path, nil
	}
	written := schema.QuotedList(slices.DeleteFunc(slices.Clone(table.Rows.Columns), func(name string) bool { return slices.Contains(table.Rows.Computed, name) }))
	before, staging := p.stage(table, "AS SELECT "+schema.QuotedList(table.Rows.Columns)+" FROM "+path+" LIMIT 0")
	return before, staging, []string{"INSERT INTO " + path + " (" + written + ") SELECT " + written + " FROM " + staging + " LIMIT ALL"}
}

// stage gives the statements that make a relational table to hold another's rows for a while.
func (p *plan) stage(table part, definition string) (create []string, path string) {
	scratch := p.scratchName(forRows)
	path = fmt.Sprintf("%s.public.t%d", scratch, slices.Index(p.Parts, table))
	return []string{"CREATE DATABASE IF NOT EXISTS " + scratch, "CREATE TABLE " + path + " " + definition}, path
}

// importInto takes the whole folder if no files are named, which KWDB allows for a time-series table.
func (p *plan) importInto(target string, rows *storedRows, files []string) string {
	var data []string
	for _, file := range files {
		data = append(data, sqltext.QuoteString(p.at.url(rows.Folder, file)))
	}
	if files == nil {
		data = []string{sqltext.QuoteString(p.at.url(rows.Folder))}
	}
	sql := "IMPORT INTO " + target + " (" + schema.QuotedList(rows.Columns) + ") CSV DATA (" + strings.Join(data, ", ") + ")"
	if p.Format == plainExport {
		return sql
	}
	return sql + " WITH nullif = " + nullText
}

// loadFineTimes works round IMPORT, which takes every time of a time-series table for milliseconds, and so moves finer
// ones to 1970. The files go into a table of text, and from there through this server.
func (p *plan) loadFineTimes(ctx context.Context, table part, files []string) error {
	target, _, err := catalog.NewLookup(p.tenant, sqltext.KWDB).Stored(ctx, []string{p.into, table.Name[0], table.Name[1]})
	if err != nil {
		return err
	}
	asText, rows := storedRows{Folder: table.Rows.Folder}, page{}
	for i, name := range table.Rows.Columns {
		asText.Columns = append(asText.Columns, "c"+strconv.Itoa(i))
		column, _ := target.Column(name)
		if valueType := sqltype.Parse(column.Type); valueType.Family == sqltype.Timestamp && !valueType.Zoned {
			rows.zoneless = append(rows.zoneless, i)
		}
	}
	p.useScratch(forRows)
	create, staging := p.stage(table, "("+strings.Join(asText.Columns, " STRING, ")+" STRING)")
	err = p.writeAll(ctx, append(create, p.importInto(staging, &asText, files))...)
	for rest := ""; err == nil; rest = " WHERE rowid > " + rows.lastID { // IMPORT's rowids may be negative
		sql := fmt.Sprintf("SELECT *, rowid FROM %s%s ORDER BY rowid LIMIT %d", staging, rest, pageRows)
		if err = p.tenant.Scan(ctx, sql, nil, &rows); err != nil || rows.values == nil {
			break
		}
		_, err = load.Rows(ctx, p.tenant, load.Target{Table: target, Columns: table.Rows.Columns}, load.Held(rows.values...))
	}
	if err != nil {
		return err
	}
	return p.writeAll(ctx, "DROP TABLE "+staging)
}

const pageRows, pageBytes = 20_000, 8 << 20

// page is a result.Sink for some rows of text, each followed by its rowid. Reading and writing take turns, so that
// one connection is enough.
type page struct {
	// zoneless are the positions of the TIMESTAMP columns, to which EXPORT adds an offset.
	zoneless []int
	values   [][][]byte
	bytes    int
	lastID   string
}

func (p *page) Begin([]result.Column) { p.values, p.bytes = nil, 0 }

func (p *page) Add(row [][]byte) bool {
	values := make([][]byte, len(row)-1)
	for i := range values {
		values[i], p.bytes = bytes.Clone(row[i]), p.bytes+len(row[i])
	}
	for _, i := range p.zoneless {
		values[i] = bytes.TrimSuffix(values[i], []byte("+00:00"))
	}
	p.values, p.lastID = append(p.values, values), string(row[len(values)])
	return p.bytes < pageBytes
}
