package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"kwdb-mcp-server/core/tabular"
	"kwdb-mcp-server/hosts/native/internal/load"
)

// maxHeadings bounds the memory of many wide files, each of which has a converter of its own.
const maxHeadings = 50_000

// part is one file of an import.
type part struct {
	*source
	format    string
	delimiter byte
	fileNotes []string
	titleRows int
	layout    tabular.Layout
	converter *tabular.Converter
	// places has, for each of the converter's columns, its place among the import's. It is nil if they are the same.
	places []int
	// kept is the file, if it stays open between the passes. Only one does.
	kept *File
	// rows and passed are what the latest pass found.
	rows   int64
	passed tabular.PassedOver
}

// eachOpen opens the sources in turn. It passes over the empty ones among several, and gives their names.
func (im *Import) eachOpen(ctx context.Context, sources []*source, options fileOptions, use func(*source, *File) error) (empty []string, _ error) {
	for _, s := range sources {
		file, err := s.open(options)
		if errors.Is(err, errEmpty) && len(empty) < len(sources)-1 {
			empty = append(empty, s.name)
			continue
		}
		if err == nil {
			err = file.orOtherSheet(use(s, file))
			if len(im.parts) == 0 || im.parts[0].kept != file {
				file.close()
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%s%w", im.label(s), err)
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	return empty, nil
}

// lay maps each file to the table by its own header.
func (im *Import) lay(ctx context.Context, sources []*source) error {
	matcher, err := tabular.NewMatcher(im.Table, im.Renames)
	if err != nil {
		return err
	}
	if im.options, err = im.fileOptions(matcher); err != nil {
		return err
	}
	var header tabular.Record
	headings := 0
	empty, err := im.eachOpen(ctx, sources, im.options, func(s *source, file *File) error {
		if header, headings = file.Header, headings+len(file.Header.Cells); headings > maxHeadings {
			return fmt.Errorf("the files have over %d headings in all; load them in parts", maxHeadings)
		}
		layout, err := matcher.Lay(file.Header, im.Additions, s.stem())
		if err != nil {
			if unused := matcher.CheckAllUsed(header); unused != nil && len(sources) == 1 { // a mistyped heading is the likelier cause
				return unused
			}
			return err
		}
		p := &part{source: s, format: file.Format, delimiter: file.Delimiter, fileNotes: file.Notes, titleRows: len(file.title), layout: layout}
		p.converter = im.newConverter(p)
		if len(sources) == 1 {
			p.kept = file
		}
		im.parts = append(im.parts, p)
		return nil
	})
	if err != nil {
		return err
	}
	if empty != nil {
		im.notes = append(im.notes, fmt.Sprintf("Files that are empty: %d, the first of them %s.", len(empty), empty[0]))
	}
	if err := matcher.CheckAllUsed(header); err != nil {
		return err
	}
	return im.joinColumns()
}

func (im *Import) newConverter(p *part) *tabular.Converter {
	conventions := im.Conventions
	conventions.Delimiter = p.delimiter
	return tabular.NewConverter(im.Table, p.layout, conventions)
}

// joinColumns lets a file lack a column that another has, where its default is NULL anyway.
func (im *Import) joinColumns() error {
	placeOf := map[string]int{}
	for _, p := range im.parts {
		for _, name := range p.converter.Columns() {
			if _, known := placeOf[name]; !known {
				placeOf[name], im.columns = len(im.columns), append(im.columns, name)
			}
		}
	}
	for _, p := range im.parts {
		own := p.converter.Columns()
		if slices.Equal(own, im.columns) {
			continue
		}
		for _, name := range im.columns {
			column, _ := im.Table.Column(name)
			if takesNull := column.Nullable && column.Default == nil && im.OnConflict != load.Overwrite; !takesNull && !slices.Contains(own, name) {
				return fmt.Errorf("%s has no heading for %.60q, which other files have; load it in a call of its own", p.name, name)
			}
		}
		for _, name := range own {
			p.places = append(p.places, placeOf[name])
		}
	}
	return nil
}

// read converts one file. Its rows have the import's columns.
func (im *Import) read(ctx context.Context, p *part, sink tabular.Sink) (err error) {
	file := p.kept
	if file == nil {
		if file, err = p.open(im.options); err != nil {
			return fmt.Errorf("%s%w", im.label(p.source), err)
		}
		defer file.close()
	}
	if take, whole := sink.Row, make([][]byte, len(im.columns)); p.places != nil {
		sink.Row = func(line int, row [][]byte) error {
			for i, place := range p.places {
				whole[place] = row[i]
			}
			return take(line, whole)
		}
	}
	p.passed, err = p.converter.Read(im.recordsOf(ctx, p.source, file), sink)
	return err
}

// recordsOf gives those under the header. It stops at a cancellation or if the file changes, and names the file in an error of its own.
func (im *Import) recordsOf(ctx context.Context, s *source, file *File) tabular.Records {
	return func(take func(tabular.Record) error) error {
		var stop error
		seen, err := 0, s.stored.checkUnchanged(file.opened)
		if err == nil {
			err = cmp.Or(file.each(func(r tabular.Record) error {
				if seen++; seen%rowsPerReport == 1 && ctx.Err() != nil {
					stop = context.Cause(ctx)
				} else {
					stop = take(r)
				}
				return stop
			}), s.stored.checkUnchanged(file.opened))
		}
		if err != nil && stop == nil {
			return fmt.Errorf("%s%w", im.label(s), err)
		}
		return err
	}
}

// Close releases the file that is open.
func (im *Import) Close() {
	if len(im.parts) > 0 && im.parts[0].kept != nil {
		im.parts[0].kept.close()
	}
}
