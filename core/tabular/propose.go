package tabular

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/sqltype"
)

// KWDB's bounds on a time-series table, and PostgreSQL's on any.
const (
	maxPrimaryTags, maxPrimaryTagBytes = 4, 128
	maxVarcharBytes                    = 65534
	maxPostgresColumns                 = 1600
)

// Proposal is a table for some files, and the arguments that load them into it.
type Proposal struct {
	Table      *schema.Table
	Renames    []string
	NullValues []string
	Additions
	Notes []string
}

// Propose concludes the survey.
func (s *Survey) Propose() (Proposal, error) {
	if s.rows == 0 {
		return Proposal{}, errors.New("the file has no rows under its header")
	}
	if s.time != nil && !s.isTime(s.time) {
		// A time-series table needs its time, so the values that are none are left for the check to name.
		if s.time.isSureTime = s.wish.TimeSeries && s.time.showsDate; !s.time.isSureTime {
			s.time = nil
		}
	}
	s.dropColumns(func(c *surveyedColumn) bool { return !c.isNamed && c.values == 0 && !c.isSureTime })
	p := Proposal{Table: &schema.Table{Entry: s.wish.Entry}, Additions: s.wish.Additions}
	p.Table.Type = schema.BaseTable
	if s.wideRow != "" {
		p.Notes = append(p.Notes, fmt.Sprintf("Rows such as %s have more cells than the others. If a value there holds the delimiter, quote it in the file, and call again.", s.wideRow))
	}
	var headings *surveyedColumn
	switch {
	case s.headingsAreDates:
		headings = s.column(s.unusedName("ts"))
		s.time, headings.isSureTime = headings, true
	case s.headingsAreDevices:
		headings = s.addText("device", maxPrimaryTagBytes/2)
	}
	if s.wish.TimeSeries {
		if err := s.chooseKey(&p, headings); err != nil {
			return p, err
		}
	} else if s.time != nil && s.wish.Files > 1 {
		if tags, needsFile := s.likelyTags(); len(tags) == 0 || needsFile {
			s.addFileName(&p, "file")
		}
	}
	if len(s.columns) > maxPostgresColumns && p.Table.Dialect == sqltext.PostgreSQL {
		return p, fmt.Errorf("the file has %d columns, and a table can have %d; leave some out with columns, or make rows of them with unpivot", len(s.columns), maxPostgresColumns)
	}
	for _, c := range s.columns {
		isTag := slices.Contains(p.Table.PrimaryKey, c.name)
		column := schema.Column{Name: c.name, Type: s.typeIn(p.Table, c, isTag), Tag: isTag, Nullable: !isTag && c != headings}
		if c == s.time && s.wish.TimeSeries {
			column.Nullable = false
			p.Table.Columns = slices.Insert(p.Table.Columns, 0, column)
		} else {
			p.Table.Columns = append(p.Table.Columns, column)
		}
	}
	p.Renames, p.NullValues = slices.Concat(s.wish.Renames, s.renames), s.wish.NullValues
	if found := s.nullValues(); found != nil {
		p.NullValues = lists.AppendNew(slices.Clone(p.NullValues), found...)
		p.Notes = append(p.Notes, fmt.Sprintf("null_values takes %s for missing values; leave out any that is a reading.", quotedList(found)))
	}
	return p, nil
}

// dropColumns also drops their renames, so that a value in such a column would be refused.
func (s *Survey) dropColumns(isDropped func(*surveyedColumn) bool) {
	for _, c := range lists.Filter(s.columns, isDropped) {
		s.renames = slices.DeleteFunc(s.renames, func(pair string) bool { return strings.HasSuffix(pair, "="+c.name) })
	}
	s.columns = slices.DeleteFunc(s.columns, isDropped)
}

func (s *Survey) unusedName(name string) string {
	names := nameSet{}
	for _, c := range s.columns {
		names[fold(c.name)] = true
	}
	return names.unused(name)
}

func (s *Survey) addText(name string, longest int) *surveyedColumn {
	c := s.column(s.unusedName(name))
	c.fits, c.longest = nil, longest
	return c
}

// nameUnnamed gives a column without a heading a better name than its number.
func (s *Survey) nameUnnamed(c *surveyedColumn, name string) {
	if c.isNamed {
		return
	}
	name = s.unusedName(name)
	for i, pair := range s.renames {
		if from, ok := strings.CutSuffix(pair, "="+c.name); ok {
			s.renames[i] = from + "=" + name
		}
	}
	c.name, c.isNamed = name, true
}

// chooseKey makes the proposal a time-series table. If no column tells devices apart, the file's name does.
func (s *Survey) chooseKey(p *Proposal, headings *surveyedColumn) error {
	if name := p.Table.Name; strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return fmt.Errorf("a time-series table cannot be called %.60q, as KWDB takes only ASCII names there; give table another", name)
	}
	if s.time == nil {
		isUnixTime := func(c *surveyedColumn) bool {
			f, ok := c.asTime()
			return ok && !c.isNamed && f.remarks[unixTime].line > 0
		}
		if s.time, _ = lists.Find(s.columns, func(c *surveyedColumn) bool { return s.isTime(c) || isUnixTime(c) }); s.time == nil {
			return fmt.Errorf(`no column of the file holds times throughout, and a time-series database takes no table without them. Map the headings of the time, as in columns: ["Day=ts", "Hour=ts"], or name a table in a relational database, such as defaultdb.%s`, sqltext.QuoteName(p.Table.Name))
		}
		s.nameUnnamed(s.time, "ts")
	}
	tags, needsFile := s.likelyTags()
	if len(tags) > 0 {
		s.nameUnnamed(tags[0], "device")
	}
	switch {
	case headings != nil && headings != s.time:
		tags = append(lists.First(tags, maxPrimaryTags-1), headings)
	case len(tags) == 0:
		tags = append(tags, s.addFileName(p, "device"))
	case needsFile:
		tags = append(tags, s.addFileName(p, "file"))
	}
	if len(s.columns) < len(tags)+2 {
		return errors.New("the file has no column of values, and a time-series table needs one")
	}
	p.Table.Type, p.Table.PrimaryKey = schema.TimeSeries, lists.Map(tags, func(c *surveyedColumn) string { return c.name })
	return nil
}

func (s *Survey) addFileName(p *Proposal, name string) *surveyedColumn {
	file := s.addText(name, s.longestFileName)
	p.Set = append(slices.Clone(p.Set), file.name+"={file}")
	p.Notes = append(p.Notes, fmt.Sprintf("No column tells the devices apart, so set gives %q the file's name. Put the device's own name there if you know it.", file.name))
	return file
}

func (c *surveyedColumn) asTime() (*field, bool) {
	f, ok := lists.Find(c.fits, func(f *field) bool { return f.Family == sqltype.Timestamp })
	return f, ok && c.values > c.marked
}

func (s *Survey) isTime(c *surveyedColumn) bool {
	return strings.HasPrefix(s.chosenType(c), "TIMESTAMP")
}

// chosenType is "" for text. Numbers are times only under a name that says so.
func (s *Survey) chosenType(c *surveyedColumn) string {
	asTime, fitsTime := c.asTime()
	switch {
	case c.isSureTime:
		return "TIMESTAMPTZ(3)"
	case c.values == 0 || len(c.fits) == 0:
		return ""
	case c.values == c.marked:
		return "FLOAT8"
	case fitsTime && (c == s.time || namesTime(c.name) || hasWord(c.name, "timestamp date epoch") || strings.HasSuffix(c.name, "_at")):
		return asTime.column.Type
	}
	return c.fits[0].column.Type
}

func (s *Survey) typeIn(table *schema.Table, c *surveyedColumn, isTag bool) string {
	chosen := s.chosenType(c)
	switch {
	case table.Type != schema.TimeSeries:
		return cmp.Or(strings.NewReplacer("(3)", "", "(6)", "", "TIMESTAMPTZ(9)", "TEXT").Replace(chosen), "TEXT")
	case chosen == "DECIMAL" && c.hasFraction: // a time-series table has no DECIMAL
		return "FLOAT8"
	case chosen != "" && chosen != "DECIMAL" && (!isTag || chosen == "INT8"):
		return chosen
	}
	const leastWidth = 32
	width := leastWidth
	for width < 2*c.longest && (!isTag || width < maxPrimaryTagBytes) {
		width *= 2
	}
	return fmt.Sprintf("VARCHAR(%d)", min(width, maxVarcharBytes))
}

// nullValues are the markers in the columns that are not text. One that text has too, where it may be a value, is given for each column.
func (s *Survey) nullValues() (items []string) {
	var inText []string
	for _, c := range s.columns {
		if s.chosenType(c) == "" {
			inText = lists.AppendNew(inText, c.markers...)
		}
	}
	for _, c := range s.columns {
		for _, marker := range c.markers {
			isNeverText := strings.EqualFold(marker, "nan") || marker == `\N` || marker[0] == '#'
			switch {
			case isNeverText || !slices.Contains(inText, marker):
				items = lists.AppendNew(items, marker)
			case s.chosenType(c) != "":
				items = append(items, c.name+"="+marker)
			}
		}
	}
	return items
}

// likelyTags adds the columns that tell apart the rows of one time, until none does. Text and the names of
// identifiers come before other whole numbers, which may be readings. needsFile says that the files' rows still meet.
func (s *Survey) likelyTags() (tags []*surveyedColumn, needsFile bool) {
	sampled := len(s.files)
	groups, count := regroup(make([]uint32, sampled), s.time.sample)
	tags = lists.First(lists.Filter(s.columns, func(c *surveyedColumn) bool { return c.isConstant && c != s.time && c.values > 0 }), maxPrimaryTags)
	if len(tags) > 0 && s.wish.Files > 1 {
		groups, count = regroup(groups, s.files)
	}
	candidates := lists.Filter(s.columns, func(c *surveyedColumn) bool {
		if kind := s.chosenType(c); kind != "" && kind != "INT8" || c.values < s.rows || c.longest > maxPrimaryTagBytes || c.isConstant || c.isUnpivoted || c.marked > 0 && kind != "" {
			return false
		}
		_, distinct := regroup(make([]uint32, sampled), c.sample)
		isRowNumber := distinct == sampled && count > 1
		return !isRowNumber || namesDevice(c.name) && (s.chosenType(c) == "" || c.name != "id")
	})
	slices.SortStableFunc(candidates, func(a, b *surveyedColumn) int { return cmp.Compare(s.tagLikelihood(b), s.tagLikelihood(a)) })
	hasRoom := func() bool { return len(tags) < min(maxPrimaryTags, len(s.columns)-2) }
	for _, c := range candidates {
		finer, finerCount := regroup(groups, c.sample)
		if hasRoom() && finerCount > count && s.explainsRepeats(c, finerCount-count, groups) {
			tags, groups, count = append(tags, c), finer, finerCount
		}
	}
	// A file of one device still needs its tag, or the next device's file would meet its rows.
	isDevice := s.looksLikeDevice
	if len(tags) > 0 {
		isDevice = func(c *surveyedColumn) bool { return namesDevice(c.name) }
	}
	if only, ok := lists.Find(candidates, isDevice); ok && !slices.ContainsFunc(tags, isDevice) && hasRoom() {
		tags = slices.Insert(tags, 0, only)
	}
	_, withFile := regroup(groups, s.files)
	return tags, withFile > count && len(tags) < maxPrimaryTags
}

// explainsRepeats keeps a reading from becoming a tag because a logger wrote a few times twice, or because several files cover the same times.
func (s *Survey) explainsRepeats(c *surveyedColumn, gain int, groups []uint32) bool {
	if s.looksLikeDevice(c) {
		return true
	}
	sampled := len(s.files)
	inFiles, before := regroup(groups, s.files)
	_, after := regroup(inFiles, c.sample)
	_, distinct := regroup(make([]uint32, sampled), c.sample)
	// Each of a tag's values comes back at most of the times, and a reading's does not.
	return 4*min(gain, after-before) >= sampled && distinct*before <= 4*sampled
}

// looksLikeDevice reports a column with such a name, or text with few values that starts the row or, with no heading, ends it.
func (s *Survey) looksLikeDevice(c *surveyedColumn) bool {
	const firstColumns = 3
	if namesDevice(c.name) {
		return true
	}
	at := slices.Index(s.columns, c)
	_, distinct := regroup(make([]uint32, len(s.files)), c.sample)
	return s.chosenType(c) == "" && (s.rows > 1 || !c.isNamed) && !namesQuality(c.name) && (at < firstColumns || at == len(s.columns)-1 && !c.isNamed) && 2*distinct <= len(s.files)+2
}

func (s *Survey) tagLikelihood(c *surveyedColumn) (points int) {
	if namesDevice(c.name) {
		points += 4
	}
	if s.chosenType(c) == "" {
		points += 2
	}
	if !namesQuality(c.name) {
		points++
	}
	return points
}

// regroup numbers the distinct pairs of a group and a value.
func regroup(groups, values []uint32) (finer []uint32, count int) {
	numbers := map[[2]uint32]uint32{}
	for i, group := range groups {
		pair := [2]uint32{group, lists.At(values, i)}
		if _, known := numbers[pair]; !known {
			numbers[pair] = uint32(len(numbers))
		}
		finer = append(finer, numbers[pair])
	}
	return finer, len(numbers)
}

// CreateStatement makes a proposed table.
func CreateStatement(table *schema.Table) string {
	var columns, tags []string
	for _, c := range table.Columns {
		definition := sqltext.QuoteName(c.Name) + " " + c.Type
		if !c.Nullable {
			definition += " NOT NULL"
		}
		if c.Tag {
			tags = append(tags, definition)
		} else {
			columns = append(columns, definition)
		}
	}
	statement := "CREATE TABLE " + sqltext.QuotePath(table.Database, table.Schema, table.Name) + " (" + strings.Join(columns, ", ") + ")"
	if tags != nil {
		statement += " TAGS (" + strings.Join(tags, ", ") + ") PRIMARY TAGS (" + schema.QuotedList(table.PrimaryKey) + ")"
	}
	return statement
}
