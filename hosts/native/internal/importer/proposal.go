package importer

import (
	"context"
	"errors"
	"fmt"

	"kwdb-mcp-server/core/tabular"
	"kwdb-mcp-server/hosts/native/internal/catalog"
)

// proposal is a table that is yet to be made, and the call that would then load it.
type proposal struct {
	createTable string
	arguments   arguments
}

// arguments are import-file's.
type arguments struct {
	Path        string   `json:"path"`
	Table       string   `json:"table"`
	Columns     []string `json:"columns,omitempty"`
	Set         []string `json:"set,omitempty"`
	Unpivot     string   `json:"unpivot,omitempty"`
	NullValues  []string `json:"null_values,omitempty"`
	Header      *int64   `json:"header,omitempty"`
	Delimiter   string   `json:"delimiter,omitempty"`
	TimeZone    string   `json:"time_zone,omitempty"`
	Encoding    string   `json:"encoding,omitempty"`
	DateOrder   string   `json:"date_order,omitempty"`
	DecimalMark string   `json:"decimal_mark,omitempty"`
	Sheet       string   `json:"sheet,omitempty"`
	OnConflict  string   `json:"on_conflict,omitempty"`
}

// propose makes up a table that would take the files, and takes on the arguments for it, which check can then try.
func (im *Import) propose(ctx context.Context, tables *catalog.Catalog, sources []*source) error {
	entry, timeSeries, err := im.newEntry(ctx, tables)
	if err != nil {
		return err
	}
	survey, err := tabular.NewSurvey(tabular.Wish{Entry: entry, TimeSeries: timeSeries, Renames: im.Renames, Additions: im.Additions, Conventions: im.Conventions, Files: len(sources)})
	if err != nil {
		return err
	}
	options, err := im.fileOptions(survey.Matcher)
	if err != nil {
		return err
	}
	var latest *File
	_, err = im.eachOpen(ctx, sources, options, func(s *source, file *File) error {
		latest = file
		rows, err := scanner(file.each).head()
		if err != nil && !errors.Is(err, errEmpty) {
			return err
		}
		return survey.Add(tabular.FileHead{Name: s.stem(), Delimiter: file.Delimiter, Header: file.Header, Rows: rows}, im.recordsOf(ctx, s, file))
	})
	if err != nil {
		return err
	}
	p, err := survey.Propose()
	if err != nil {
		return latest.orOtherSheet(err)
	}
	im.Table, im.Renames, im.Additions, im.Conventions.NullValues, im.notes = p.Table, p.Renames, p.Additions, p.NullValues, append(im.notes, p.Notes...)
	im.proposal = &proposal{tabular.CreateStatement(p.Table), arguments{
		Path: im.Path, Table: im.TableName, Columns: p.Renames, Set: p.Set, Unpivot: p.Unpivot, NullValues: p.NullValues,
		Header: im.Header, Delimiter: im.Delimiter, TimeZone: im.TimeZone, Encoding: im.Encoding, Sheet: im.Sheet,
		DateOrder: im.Conventions.DateOrder, DecimalMark: map[byte]string{'.': "point", ',': "comma"}[im.Conventions.DecimalMark],
	}}
	return nil
}

// tryProposal checks the files against the proposed table, and adds the arguments without which they would be refused.
func (im *Import) tryProposal(ctx context.Context) error {
	found, err := im.check(ctx)
	if order := tabular.LikelyDateOrder(im.converters()...); err == nil && im.problemCount > 0 && order != "" {
		im.Conventions.DateOrder, im.proposal.arguments.DateOrder = order, order
		im.notes = append(im.notes, fmt.Sprintf("The dates need date_order, and fit only %q; check it against the sample.", order))
		for _, p := range im.parts {
			p.converter = im.newConverter(p)
		}
		found, err = im.check(ctx)
	}
	timeSeries, isTimeSeries := found.(*readings)
	if err != nil || im.problemCount > 0 || !isTimeSeries {
		return err
	}
	repeated, err := timeSeries.countRepeats(ctx)
	if repeated > 0 {
		im.proposal.arguments.OnConflict = "skip"
		im.notes = append(im.notes, fmt.Sprintf("%d rows have the primary tags and the time of an earlier one, and on_conflict \"skip\" leaves them out. If they are other readings, the table needs another primary tag.", repeated))
	}
	return err
}
