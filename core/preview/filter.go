package preview

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// maxSelections bounds the work on a WHERE, whose ORs multiply under AND.
const maxSelections = 1000

var errTooManySelections = fmt.Errorf("its WHERE has over %d alternatives", maxSelections)

// filter reads the WHERE of a write to a time-series table, as the selections that together are the
// readings which a SELECT finds with it.
type filter struct {
	table  *schema.Table
	params [][]byte
	zone   *time.Location

	// flaw is the first thing that was met which KWDB may carry out wrongly, or refuses.
	flaw string
	// bounded has the primary tags, and the ends of the time, that a condition has named.
	bounded []string
}

const firstTime, lastTime = "\x00first", "\x00last" // no tag has these names

func (f *filter) noteFlaw(flaw string) { f.flaw = cmp.Or(f.flaw, flaw) }

// noteBounded allows one condition for each. KWDB takes two that exclude each other for no condition,
// so a third would stand alone. With two at most, nothing is removed even if this code misjudges them.
func (f *filter) noteBounded(column string, ends ...string) {
	for _, end := range ends {
		if slices.Contains(f.bounded, end) {
			f.noteFlaw("it has overlapping conditions on " + sqltext.QuoteName(column))
			return
		}
		f.bounded = append(f.bounded, end)
	}
}

func (f *filter) read(where sqltext.Range) ([]selection, error) {
	where = where.Unbracketed()
	t := where.Tokens
	if where.Empty() || slices.Contains([]string{"and", "or"}, t.Keyword(where.To-1)) {
		return nil, errors.New("its WHERE is incomplete")
	}
	if alternatives := where.Split(func(i int) bool { return t.Keyword(i) == "or" }); len(alternatives) > 1 {
		f.noteFlaw("it has an OR")
		return f.readAny(alternatives)
	}
	inBetween := false
	conditions := where.Split(func(i int) bool {
		word := t.Keyword(i)
		separates := word == "and" && !inBetween
		inBetween = word == "between" || inBetween && word != "and"
		return separates
	})
	if len(conditions) == 1 {
		return f.readCondition(where)
	}
	return f.readAll(conditions)
}

func (f *filter) readAny(alternatives []sqltext.Range) (all []selection, _ error) {
	for _, alternative := range alternatives {
		found, err := f.read(alternative)
		if err != nil {
			return nil, err
		}
		if all = append(all, found...); len(all) > maxSelections {
			return nil, errTooManySelections
		}
	}
	return all, nil
}

func (f *filter) readAll(conditions []sqltext.Range) ([]selection, error) {
	all := []selection{{}}
	for _, condition := range conditions {
		found, err := f.read(condition)
		if err != nil {
			return nil, err
		}
		if len(all)*len(found) > maxSelections {
			return nil, errTooManySelections
		}
		all = intersect(all, found)
	}
	return all, nil
}

func intersect(left, right []selection) (all []selection) {
	for _, a := range left {
		for _, b := range right {
			if both, possible := a.and(b); possible {
				all = append(all, both)
			}
		}
	}
	return all
}

func (f *filter) readCondition(condition sqltext.Range) ([]selection, error) {
	if condition.Len() == 1 && condition.Begins("true") {
		f.noteBounded(f.table.TimeColumn(), firstTime, lastTime)
		return []selection{{}}, nil
	}
	if condition.Len() == 1 && condition.Begins("false") {
		return nil, nil
	}
	c, ok := parseComparison(condition)
	if !ok {
		return nil, fmt.Errorf("%.60s is no comparison of a column with a plain value", condition)
	}
	column, _ := f.table.Column(c.column)
	isTime := c.column == f.table.TimeColumn()
	if !isTime && !f.table.InKey(column) {
		return nil, fmt.Errorf("%.60s is neither the time nor a primary tag", sqltext.QuoteName(c.column))
	}
	values := make([][]byte, len(c.values))
	for i, value := range c.values {
		if values[i], ok = plainValue(value.Unbracketed(), f.params); !ok || value.Begins("default") {
			return nil, fmt.Errorf("%.60s is not a plain literal, or a parameter with a value", value)
		}
		if values[i] == nil {
			f.noteFlaw(value.String() + " is NULL")
		}
	}
	if isTime {
		return f.readTimes(c.operator, values)
	}
	return f.readTag(column, c, values)
}

// comparison is a column, an operator such as <= or "not in", and the values on its other side.
type comparison struct {
	column, operator string
	values           []sqltext.Range
}

var mirrored = map[string]string{"=": "=", "!=": "!=", "<>": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

func parseComparison(condition sqltext.Range) (c comparison, ok bool) {
	t := condition.Tokens
	isOperator := func(i int) bool { return slices.Contains([]byte("<>=!"), t.Symbol(i)) }
	from := condition.From
	for from < condition.To && !isOperator(from) && !slices.Contains([]string{"not", "in", "between"}, t.Keyword(from)) {
		from = t.Next(from)
	}
	to := from
	for to < condition.To && isOperator(to) {
		to++
	}
	left, right := t.Range(condition.From, from), t.Range(to, condition.To)
	if operator := mirrored[t.Text(from, to)]; operator != "" {
		if column, ok := columnName(left); ok {
			return comparison{column, mirrored[operator], []sqltext.Range{right}}, true
		}
		column, ok := columnName(right)
		return comparison{column, operator, []sqltext.Range{left}}, ok
	}
	if c.column, ok = columnName(left); right.Begins("not") {
		c.operator, right = "not ", right.After(1)
	}
	switch rest := right.After(1); {
	case to > from:
	case right.Begins("in") && rest.InBrackets():
		c.operator, c.values = c.operator+"in", t.Inside(rest.From).List()
	case right.Begins("between"):
		low, high := rest.Cut("and")
		c.operator, c.values = c.operator+"between", []sqltext.Range{low, high}
	}
	return c, ok && c.values != nil
}

func columnName(r sqltext.Range) (string, bool) {
	isConstant := slices.Contains([]string{"true", "false", "null"}, r.Tokens.Keyword(r.Unbracketed().From))
	return r.LastName(), r.Path() != nil && !isConstant
}
