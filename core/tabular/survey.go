package tabular

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/decimal"
	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltype"
)

// candidateTypes are tried in order. A column gets the first that takes all of its values.
var candidateTypes = []string{"INT8", "FLOAT8", "DECIMAL", "BOOL", "TIMESTAMPTZ(3)", "TIMESTAMPTZ(6)", "TIMESTAMPTZ(9)"}

// Wish is what is asked of a proposal.
type Wish struct {
	Entry      schema.Entry
	TimeSeries bool
	Renames    []string
	Additions
	Conventions
	// Files is how many will be surveyed.
	Files int
}

// Survey looks at the records of files, to propose a table for them.
type Survey struct {
	wish Wish
	// Matcher finds the headers of the files.
	Matcher *Matcher
	columns []*surveyedColumn
	byName  map[string]*surveyedColumn
	// renames are those that the files need beside the wish's.
	renames []string
	// time is the column that the first rows show to be the time, or nil.
	time *surveyedColumn
	// headingsAreDevices and headingsAreDates say that the unpivoted headings need a column of their own.
	headingsAreDevices, headingsAreDates bool
	// rows counts the records of all the files.
	rows int
	keySample
	// wideRow names the first row that has a value beyond the header.
	wideRow string
	// longestFileName is in bytes.
	longestFileName int
}

type surveyedColumn struct {
	name string
	// isNamed is false for a column that has no heading. isUnpivoted marks the column of many.
	isNamed, isUnpivoted, isConstant bool
	// isSureTime marks a time that is not judged by its cells, such as one that stands in several. showsDate says that the first rows have dates.
	isSureTime, showsDate bool
	// fits are the candidate types that have taken every value so far.
	fits            []*field
	values, longest int
	hasFraction     bool
	// markers are the words and codes in it that may stand for a missing value, and marked counts them.
	markers []string
	marked  int
	// sample has a hash of its value in each row of the keySample.
	sample []uint32
}

// NewSurvey starts a survey.
func NewSurvey(wish Wish) (*Survey, error) {
	matcher, err := NewMatcher(nil, wish.Renames)
	return &Survey{wish: wish, Matcher: matcher, byName: map[string]*surveyedColumn{}, keySample: keySample{highestTime: math.MaxUint32}}, err
}

// FileHead is the start of a file.
type FileHead struct {
	// Name is what "{file}" stands for.
	Name      string
	Delimiter byte
	Header    Record
	// Rows are the first under the header.
	Rows []Record
}

// Add takes all the records of one file.
func (s *Survey) Add(file FileHead, records Records) error {
	if len(file.Rows) == 0 {
		return nil
	}
	conventions := s.wish.Conventions
	conventions.Delimiter, s.longestFileName = file.Delimiter, max(s.longestFileName, len(file.Name))
	targets, times := s.assign(file)
	for _, c := range s.columns {
		for _, f := range c.fits {
			f.conventions = &conventions
		}
	}
	constants, err := s.Matcher.constants(s.wish.Set, file.Name)
	if err != nil {
		return err
	}
	for _, set := range constants {
		c := s.column(set.column)
		c.isConstant = true
		c.add(Cell{Text: []byte(set.value), Kind: Bare}, 1)
	}
	isKeyed := !file.Header.IsBlank() && file.Header.Line == 0
	sorter := sieve{width: len(targets), isAside: func(r Record) bool {
		if len(times) == 0 || isKeyed {
			return false
		}
		at := lists.At(r.Cells, times[0])
		return isNoTime(at.Text, r) && (s.wish.TimeSeries || !isDataWithoutTime(at.Text, r))
	}}
	if !file.Header.IsBlank() {
		sorter.headings = lists.Map(file.Header.Cells, headingOf)
	}
	number := uint32(s.rows)
	_, err = sorter.run(records, func(r Record) error {
		s.rows++
		for position := len(targets); position < len(r.Cells); position++ {
			targets = append(targets, s.unnamedColumn(position))
		}
		if len(r.Cells) > len(file.Header.Cells) && s.wideRow == "" && !(Record{Cells: r.Cells[len(file.Header.Cells):]}).IsBlank() {
			s.wideRow = NameRows([]Record{r})
		}
		s.sample(r, number, targets, times)
		for position, c := range targets {
			if c != nil {
				c.add(lists.At(r.Cells, position), r.Line)
			}
		}
		return nil
	})
	return err
}

func (s *Survey) column(name string) *surveyedColumn {
	if s.byName[name] == nil {
		c := &surveyedColumn{name: name, isNamed: true}
		for _, candidate := range candidateTypes {
			column := schema.Column{Name: name, Type: candidate, Nullable: true}
			f := newField(typeOf(&schema.Table{}, column), name, 0, &s.wish.Conventions)
			f.clock.zone = time.UTC // a time that the file's zone skips or repeats is still a time
			c.fits = append(c.fits, f)
		}
		s.byName[name], s.columns = c, append(s.columns, c)
	}
	return s.byName[name]
}

// unnamedColumn is for a position that the first rows did not show. It is dropped again if it stays empty.
func (s *Survey) unnamedColumn(position int) *surveyedColumn {
	name := proposedName("", position, true)
	if c := s.byName[name]; c != nil && c.isNamed {
		name = s.unusedName(name)
	}
	c := s.column(name)
	c.isNamed, s.renames = false, lists.AppendNew(s.renames, positionName(position)+"="+name)
	return c
}

// assign gives each position of a file its column, and notes the renames that will do the same. times are the positions of its time.
func (s *Survey) assign(file FileHead) (targets []*surveyedColumn, times []int) {
	p := s.Matcher.place(file.Header)
	row := typicalRow(file.Rows)
	typical := shapesOf(row)
	for position, cell := range row.Cells {
		if part, _ := partNamed(lists.At(p.Mapping, position).Heading); part == clockPart && position > 0 && typical[position-1] == dateShape && dottedClock().Match(cell.Text) {
			typical[position] = clockShape
		}
	}
	times = p.likelyTime(typical)
	spread := s.likelyUnpivoted(p, typical, times)
	names, repeats := nameSet{}, map[string]int{}
	for _, m := range p.Mapping {
		repeats[fold(m.Heading)]++
		names[fold(m.Column)] = true
	}
	for _, set := range s.wish.Set {
		column, _, _ := strings.Cut(set, "=")
		names[fold(column)] = true
	}
	var timeName string
	if len(times) > 0 {
		if first := p.Mapping[times[0]]; first.Column != "" {
			timeName = first.Column
		} else if own := proposedName(first.Heading, times[0], s.wish.TimeSeries); len(times) == 1 && len(spread) == 0 && p.hasHeader && fold(own) == fold(first.Heading) && !offsetInHeading().MatchString(first.Heading) {
			timeName = names.unused(own)
		} else {
			timeName = names.unused("ts")
		}
	}
	if len(spread) > 0 {
		s.wish.Unpivot = cmp.Or(s.wish.Unpivot, "value")
		names[fold(s.wish.Unpivot)] = true
	}
	targets = make([]*surveyedColumn, len(p.Mapping))
	for position, m := range p.Mapping {
		name, isNamed := m.Column, p.hasHeader && m.Heading != ""
		switch {
		case slices.Contains(spread, position):
			targets[position] = s.column(s.wish.Unpivot)
			targets[position].isUnpivoted = true
			continue
		case p.renamed[position] >= 0:
		case slices.Contains(times, position):
			name = timeName
		case len(spread) > 0 && isTotal(m.Heading): // which each of the rows would repeat
		case isNamed:
			name = names.unused(proposedName(m.Heading, position, s.wish.TimeSeries))
		default:
			name = names.unused(proposedName("", position, true))
		}
		if p.renamed[position] < 0 && (!isNamed || fold(name) != fold(m.Heading) || name == "" || repeats[fold(m.Heading)] > 1) {
			from := m.Heading
			if !isNamed || repeats[fold(from)] > 1 || positionNamed(from) >= 0 {
				from = positionName(position)
			}
			s.renames = lists.AppendNew(s.renames, from+"="+name)
		}
		if name != "" {
			c := s.column(name)
			targets[position], c.isNamed = c, isNamed || p.renamed[position] >= 0
			if slices.Contains(times, position) {
				s.time, c.isSureTime, c.showsDate = c, len(times) > 1, lists.At(typical, position) == dateShape
			}
		}
	}
	return targets, times
}

// likelyTime finds the positions of a file's time, by the shapes of a row and by the headings.
func (p *placing) likelyTime(typical []shape) []int {
	var open, parts []int
	for position, m := range p.Mapping {
		if m.Column != "" && len(p.filledBy[m.Column]) > 1 {
			return p.filledBy[m.Column]
		}
		if p.renamed[position] < 0 || m.Column != "" {
			open = append(open, position)
		}
		if part, isTime := partNamed(m.Heading); isTime && part != wholeTime && p.renamed[position] < 0 {
			parts = append(parts, position)
		}
	}
	isDate := func(position int) bool { return lists.At(typical, position) == dateShape }
	date, hasDate := lists.Find(open, func(position int) bool { return isDate(position) && namesTime(p.Mapping[position].Heading) })
	if !hasDate {
		date, hasDate = lists.Find(open, isDate)
	}
	if _, ok := partsNamed(p.headingsAt(parts)); ok && len(parts) > 1 && !slices.ContainsFunc(parts[1:], isDate) {
		return parts
	}
	if next := date + 1; hasDate && lists.At(typical, next) == clockShape && lists.At(p.renamed, next) < 0 && p.renamed[date] < 0 && !hasWord(p.Mapping[next].Heading, "duration elapsed") {
		return []int{date, next}
	}
	if !hasDate {
		date, hasDate = lists.Find(open, func(position int) bool {
			return lists.At(typical, position) == numberShape && namesTime(cmp.Or(p.Mapping[position].Column, p.Mapping[position].Heading))
		})
	}
	if !hasDate {
		return nil
	}
	return []int{date}
}

// likelyUnpivoted finds the headings that are times of day or dates or, if unpivot is asked for, those of numbers.
func (s *Survey) likelyUnpivoted(p *placing, typical []shape, times []int) []int {
	open := lists.Filter(p.unknown(), func(position int) bool { return !slices.Contains(times, position) })
	if clocks := lists.Filter(open, func(position int) bool { return isClockHeading(p.Mapping[position].Heading) }); len(clocks) > 1 && len(times) > 0 {
		return clocks
	}
	if dates := lists.Filter(open, func(position int) bool { return shapeOf(Cell{Text: []byte(p.Mapping[position].Heading)}) == dateShape }); len(dates) > 1 && len(times) == 0 {
		s.headingsAreDates = true
		return dates
	}
	if s.headingsAreDevices = s.wish.Unpivot != ""; !s.headingsAreDevices {
		return nil
	}
	return lists.Filter(open, func(position int) bool {
		shape, heading := lists.At(typical, position), p.Mapping[position].Heading
		return (shape == numberShape || shape == noValue) && !isTotal(heading)
	})
}

func (c *surveyedColumn) add(cell Cell, line int) {
	const mostMarkers, longestNumber = 8, 1000
	text := trimSpace(cell.Text)
	if len(text) == 0 || c.isSureTime {
		return
	}
	c.values, c.longest = c.values+1, max(c.longest, len(cell.Text), int(cell.Digits))
	if isMissingWord(text) || isMissingCode(text) || string(text) == `\N` || cell.Kind == Broken && text[0] == '#' {
		if c.marked++; len(c.markers) < mostMarkers {
			c.markers = lists.AppendNew(c.markers, string(text))
		}
		return
	}
	if len(text) > longestNumber {
		c.fits = nil
		return
	}
	isCode := len(text) > 1 && text[0] == '0' && decimal.IsDigit(text[1]) && decimal.LeadingDigits(text) == len(text) || cell.Digits > 1 // such as 007
	isLetter := len(text) == 1 && strings.Contains("TFYNyn", string(text))                                                               // such as the phase N, or the unit F, which would pass for false
	hasMark := bytes.ContainsAny(text, ".,")
	c.hasFraction = c.hasFraction || hasMark
	c.fits = slices.DeleteFunc(c.fits, func(f *field) bool {
		f.line = line
		_, err := f.value(cell)
		_, isAmbiguous := errors.AsType[doubt](err)
		return err != nil && !isAmbiguous || isCode || isLetter || hasMark && f.Family == sqltype.Integer || f.remarks[lostDigits].line > 0
	})
}
