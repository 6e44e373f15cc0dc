package tabular

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"kwdb-mcp-server/core/internal/decimal"
	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/sqltype"
)

const (
	// maxDistinct bounds the values that are remembered of a column, and so the devices that are recognised.
	maxDistinct = 10000
	// KWDB's bounds on a table's primary tags, and on the width of one.
	maxPrimaryTags, maxPrimaryTagBytes = 4, 128
	// keySampleRows is how many rows are kept to try primary tags on.
	keySampleRows = 20000
)

// candidateTypes are tried in order. A column gets the first that takes all of its values.
var candidateTypes = []string{"INT8", "FLOAT8", "DECIMAL", "BOOL", "TIMESTAMPTZ(3)", "TIMESTAMPTZ(6)", "TIMESTAMPTZ(9)"}

func proposedName(heading string, position int) string {
	words := strings.FieldsFunc(strings.ToLower(heading), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
	return cmp.Or(strings.Join(words, "_"), fmt.Sprintf("column_%d", position+1))
}

// Survey looks at a file's records, to propose a table for them.
type Survey struct {
	columns []*surveyedColumn
	rows    int
}

type surveyedColumn struct {
	name     string
	position int
	// fits are the candidate types that have taken every value so far.
	fits            []*field
	values, longest int
	distinct        map[string]int
	// sample numbers the values of the first rows, equal ones alike.
	sample []int
}

// NewSurvey surveys the columns that mapping names.
func NewSurvey(mapping []Mapped, conventions Conventions) *Survey {
	s := &Survey{}
	for position, m := range mapping {
		if m.Column == "" {
			continue
		}
		column := &surveyedColumn{name: m.Column, position: position, distinct: map[string]int{}}
		for _, candidate := range candidateTypes {
			table := &schema.Table{Columns: []schema.Column{{Name: m.Column, Type: candidate, Nullable: true}}}
			column.fits = append(column.fits, NewConverter(table, []Mapped{m}, conventions).fields[0])
		}
		s.columns = append(s.columns, column)
	}
	return s
}

// Add takes one record.
func (s *Survey) Add(r Record) {
	s.rows++
	for _, c := range s.columns {
		c.add(lists.At(r.Cells, c.position), r.Line)
	}
}

func (c *surveyedColumn) add(cell Cell, line int) {
	text := trimSpace(cell.Text)
	id, known := c.distinct[string(text)]
	if !known && len(c.distinct) < keySampleRows && len(text) <= maxPrimaryTagBytes {
		id = len(c.distinct)
		c.distinct[string(text)] = id
	}
	if len(c.sample) < keySampleRows {
		c.sample = append(c.sample, id)
	}
	if len(text) == 0 {
		return
	}
	c.values, c.longest = c.values+1, max(c.longest, len(cell.Text), int(cell.Digits))
	isCode := len(text) > 1 && text[0] == '0' && decimal.IsDigit(text[1]) || cell.Digits > 1 // such as 007
	c.fits = slices.DeleteFunc(c.fits, func(f *field) bool {
		f.line, f.neededMark, f.neededOrder = line, false, false
		_, err := f.value(cell)
		isAmbiguous := f.neededOrder || f.neededMark && f.Family != sqltype.Integer
		isNumeric := f.Family.IsNumber()
		return err != nil && !isAmbiguous || isCode && isNumeric || f.remarks[lostDigits].line > 0
	})
}

// chosenType is "" for text. Numbers are times only under a name that says so.
func (c *surveyedColumn) chosenType() string {
	isTimeName := c.name == "ts" || slices.ContainsFunc([]string{"time", "date", "epoch", "时间", "日期"}, func(word string) bool { return strings.Contains(c.name, word) })
	switch asTime, fitsTime := lists.Find(c.fits, func(f *field) bool { return f.Family == sqltype.Timestamp }); {
	case c.values == 0 || len(c.fits) == 0:
		return ""
	case fitsTime && isTimeName:
		return asTime.column.Type
	}
	return c.fits[0].column.Type
}

// Table is the proposal. It is a time-series table if that is wanted, and the file has times and something to tell devices by.
func (s *Survey) Table(entry schema.Entry, wantTimeSeries bool) *schema.Table {
	table := &schema.Table{Entry: entry}
	table.Type = schema.BaseTable
	timeAt := slices.IndexFunc(s.columns, func(c *surveyedColumn) bool {
		return c.values == s.rows && strings.HasPrefix(c.chosenType(), "TIMESTAMP")
	})
	if wantTimeSeries && timeAt >= 0 {
		if table.PrimaryKey = s.likelyTags(s.columns[timeAt]); table.PrimaryKey != nil {
			table.Type = schema.TimeSeries
		}
	}
	for i, c := range s.columns {
		isTag := slices.Contains(table.PrimaryKey, c.name)
		column := schema.Column{Name: c.name, Type: c.typeIn(table, isTag), Tag: isTag, Nullable: !isTag}
		if i == timeAt && table.Type == schema.TimeSeries {
			column.Nullable = false
			table.Columns = slices.Insert(table.Columns, 0, column)
		} else {
			table.Columns = append(table.Columns, column)
		}
	}
	return table
}

func (c *surveyedColumn) typeIn(table *schema.Table, isTag bool) string {
	chosen := c.chosenType()
	if table.Type != schema.TimeSeries {
		return cmp.Or(strings.NewReplacer("(3)", "", "(6)", "", "TIMESTAMPTZ(9)", "TEXT").Replace(chosen), "TEXT")
	}
	if chosen != "" && chosen != "DECIMAL" { // which a time-series table does not have
		return chosen
	}
	const leastWidth = 32
	width := leastWidth
	for width < 2*c.longest && (!isTag || width < maxPrimaryTagBytes) {
		width *= 2
	}
	return fmt.Sprintf("VARCHAR(%d)", width)
}

// likelyTags adds the column that best tells apart the rows of one time, until none does. Text and
// the names of identifiers come before other whole numbers, which may be readings.
func (s *Survey) likelyTags(times *surveyedColumn) (tags []string) {
	candidates := lists.Filter(s.columns, func(c *surveyedColumn) bool {
		isRowNumber := len(c.distinct) == s.rows && len(times.distinct) > 1
		fitsATag := c.values >= s.rows && len(c.distinct) <= maxDistinct && c.longest <= maxPrimaryTagBytes
		isTextOrInteger := c.chosenType() == "" || c.chosenType() == "INT8"
		return fitsATag && isTextOrInteger && (!isRowNumber || c.namesDevice())
	})
	slices.SortStableFunc(candidates, func(a, b *surveyedColumn) int { return cmp.Compare(b.tagLikelihood(), a.tagLikelihood()) })
	groups, count := regroup(times.sample, times.sample)
	for _, c := range candidates {
		finer, finerCount := regroup(groups, c.sample)
		if len(tags) < min(maxPrimaryTags, len(s.columns)-2) && finerCount > count {
			tags, groups, count = append(tags, c.name), finer, finerCount
		}
	}
	if tags == nil && len(candidates) > 0 && len(s.columns) > 2 && candidates[0].tagLikelihood() > 0 {
		tags = []string{candidates[0].name}
	}
	return tags
}

func (c *surveyedColumn) namesDevice() bool {
	return slices.ContainsFunc([]string{"id", "device", "sensor", "meter", "station", "host", "serial", "设备", "编号"}, func(word string) bool {
		return strings.HasSuffix(c.name, "_"+word) || c.name == word || len(word) > len("id") && strings.Contains(c.name, word)
	})
}

func (c *surveyedColumn) tagLikelihood() (points int) {
	if c.namesDevice() {
		points += 2
	}
	if c.chosenType() == "" {
		points++
	}
	return points
}

// regroup numbers the distinct pairs of a group and a value.
func regroup(groups, values []int) (finer []int, count int) {
	numbers := map[[2]int]int{}
	for i, group := range groups {
		pair := [2]int{group, values[i]}
		if _, known := numbers[pair]; !known {
			numbers[pair] = len(numbers)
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
