package importer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"kwdb-mcp-server/core/tabular"
)

// openDelimited takes the delimiter under which the file reads best.
func (f *File) openDelimited(t text, options fileOptions) error {
	var head []tabular.Record
	var failure, tooWide error
	delimiters, best := []byte(",\t;|"), -1
	if options.Delimiter != 0 {
		delimiters = []byte{options.Delimiter}
	}
	for _, delimiter := range delimiters {
		scan := func(take func(tabular.Record) error) error { return scanDelimited(t.lines(), delimiter, take) }
		records, err := scanner(scan).from(options.HeaderLine).head()
		if _, isTooWide := errors.AsType[wideRowError](err); isTooWide {
			tooWide = err
		}
		if header, score := options.FindHeader(records); score > best {
			best, head, failure = score, records, err
			f.Header, f.Delimiter, f.scan = header, delimiter, scan
		}
	}
	if len(f.Header.Cells) < 2 { // which is how any file reads under a delimiter that it lacks
		failure = cmp.Or(tooWide, failure)
	}
	f.Format = "csv"
	if f.Delimiter == '\t' {
		f.Format = "tsv"
	}
	f.noteTitle(head)
	return failure
}

// splitter cuts lines into cells. encoding/csv does not say whether a cell was quoted, which tells NULL from empty text.
type splitter struct {
	*lines
	delimiter byte
	record    tabular.Record
	// kept holds the text of a record that has quotes, which may run over several lines.
	kept []byte
}

func scanDelimited(l *lines, delimiter byte, take func(tabular.Record) error) error {
	s := splitter{lines: l, delimiter: delimiter}
	for line, ok := l.next(); ok; line, ok = l.next() {
		s.record = tabular.Record{Line: l.number, Cells: s.record.Cells[:0]}
		if err := s.split(line); err != nil {
			return err
		}
		if err := take(s.record); err != nil {
			return err
		}
	}
	return l.err
}

func (s *splitter) split(line []byte) (err error) {
	hasQuotes := bytes.IndexByte(line, '"') >= 0
	if s.kept = s.kept[:0]; hasQuotes {
		if err := s.makeRoom(line); err != nil {
			return err
		}
	}
	for more := true; more; {
		if s.delimiter == ' ' { // a run of spaces is one, as in a table that is aligned
			if line = bytes.TrimLeft(line, " "); len(bytes.TrimRight(line, "\r\n")) == 0 {
				break
			}
		}
		if len(s.record.Cells) == maxColumns {
			return errWideRow(s.record.Line)
		}
		cell := tabular.Cell{Kind: tabular.Bare}
		if hasQuotes {
			if inside, quoted := opensQuote(line); quoted {
				cell.Kind = tabular.Quoted
				if cell.Text, line, err = s.quoted(inside); err != nil {
					return err
				}
			}
		}
		end := bytes.IndexByte(line, s.delimiter)
		var text []byte
		if more = end >= 0; more {
			text, line = line[:end], line[end+1:]
		} else {
			text = bytes.TrimRight(line, "\r\n")
		}
		switch {
		case !hasQuotes:
			cell.Text = text
		case cell.Kind == tabular.Bare:
			cell.Text = s.copyToKept(text)
		case len(bytes.TrimSpace(text)) > 0:
			cell = tabular.Cell{Kind: tabular.Broken, Text: []byte("a quoted value with text after its closing quote; double the quotes within it")}
		}
		s.record.Cells = append(s.record.Cells, cell)
	}
	return nil
}

// opensQuote also takes a space before the quote, and ="007", by which a spreadsheet is told that digits are text.
func opensQuote(line []byte) (inside []byte, ok bool) {
	line = bytes.TrimLeft(line, " ")
	if digits, isFormula := bytes.CutPrefix(line, []byte(`="`)); isFormula {
		return digits, bytes.HasPrefix(bytes.TrimLeft(digits, "0123456789"), []byte(`"`))
	}
	return bytes.CutPrefix(line, []byte(`"`))
}

// makeRoom lets kept take a line. It at least doubles, since the record's earlier cells hold on to each smaller array.
func (s *splitter) makeRoom(line []byte) error {
	switch needed := len(s.kept) + len(line); {
	case needed > maxRowBytes:
		return errLongRow(s.record.Line)
	case needed > cap(s.kept):
		s.kept = append(make([]byte, 0, min(max(needed, 2*cap(s.kept)), maxRowBytes)), s.kept...)
	}
	return nil
}

func (s *splitter) copyToKept(text []byte) []byte {
	s.kept = append(s.kept, text...)
	return s.kept[len(s.kept)-len(text):]
}

// quoted reads up to the closing quote, and gives the rest of the line that it is on.
func (s *splitter) quoted(line []byte) (text, rest []byte, err error) {
	for start := len(s.kept); ; {
		before, after, found := bytes.Cut(line, []byte(`"`))
		s.kept = append(s.kept, before...)
		switch {
		case !found:
			var ok bool
			if line, ok = s.next(); !ok {
				return nil, nil, cmp.Or(s.err, fmt.Errorf("a quote on line %d is never closed", s.record.Line))
			}
			if err := s.makeRoom(line); err != nil {
				return nil, nil, err
			}
		case len(after) > 0 && after[0] == '"':
			s.kept, line = append(s.kept, '"'), after[1:]
		default:
			return s.kept[start:], after, nil
		}
	}
}
