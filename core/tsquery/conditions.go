package tsquery

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/sqltype"
)

// condition is a test of one column against constants, in a form that the engine gets right.
type condition struct {
	// written is the caller's condition, which sql says again with the column's bare name.
	written sqltext.Range
	column  schema.Column
	sql     string
	// isReworded says that sql is in another form than written.
	isReworded bool
	// onlyNarrows says that written must still be tested: sql may keep more rows.
	onlyNarrows bool
	// values are those of = or IN.
	values []string
	// keepsNulls is set for IS NULL.
	keepsNulls bool
	// from and to are the first and last time that it keeps, where it has such a bound and that is known.
	from, to time.Time
	// listsTimes is set for an IN on the time column.
	listsTimes bool
	// usesClock is set for a bound such as now() - 1h, whose value is not known.
	usesClock bool
}

// readConditions sorts the conditions that apply to the table's rows into proved and unproved.
func (s *scan) readConditions() {
	s.proved, s.unproved = nil, nil
	// Rows that an outer join makes up are not the table's, so a WHERE over them can only narrow it.
	s.addConditions(s.block.Where, !s.block.Tangled && !s.source.Optional)
	for _, joined := range s.block.Sources {
		appliesToTable := joined == s.source || !joined.Optional && !s.source.Optional
		if appliesToTable && !s.block.Tangled {
			s.addConditions(joined.On, true)
		}
	}
	s.dropPairedLists()
	s.widenInstant()
	s.distrustEnds()
}

// giveUp takes conditions away from the engine.
func (s *scan) giveUp(isDoubtful func(condition) bool) {
	for _, c := range s.exact() {
		if isDoubtful(c) {
			s.unproved = append(s.unproved, c.written)
		}
	}
	s.proved = slices.DeleteFunc(s.proved, isDoubtful)
}

// maxProved bounds the conditions that the engine gets. Any further ones are tested behind the fence.
const maxProved = 100

func (s *scan) addConditions(clause sqltext.Range, isExact bool) {
	for _, written := range clause.Conjuncts() {
		var found []condition
		if len(s.proved) < maxProved {
			found = s.conditionsIn(written)
		}
		isProved := false
		for _, c := range found {
			c.written, c.onlyNarrows = written, c.onlyNarrows || !isExact
			if c.keepsNulls && !isExact || s.repeatsLookup(c) {
				continue
			}
			s.proved, isProved = append(s.proved, c), !c.onlyNarrows
		}
		if !isProved {
			s.unproved = append(s.unproved, written)
		}
	}
}

// repeatsLookup reports a second list for one tag, which KWDB joins to the first where it should intersect them.
func (s *scan) repeatsLookup(c condition) bool {
	_, hasList := listFor(c.column.Name, s.proved)
	return c.column.Tag && c.values != nil && hasList
}

// listFor finds the condition that gives a column's values, by = or IN.
func listFor(column string, conditions []condition) (condition, bool) {
	return lists.Find(conditions, func(c condition) bool { return c.column.Name == column && c.values != nil })
}

// dropPairedLists gives one list up if every primary tag has one. KWDB would pair them by position, so that
// a IN (1, 2) AND b IN (3, 4) finds two devices of four.
func (s *scan) dropPairedLists() {
	var shortest condition
	for _, tag := range s.table.PrimaryKey {
		lookup, ok := listFor(tag, s.proved)
		if !ok || len(lookup.values) == 1 {
			return
		}
		if shortest.values == nil || len(lookup.values) < len(shortest.values) {
			shortest = lookup
		}
	}
	if len(s.table.PrimaryKey) > 1 {
		s.giveUp(func(c condition) bool { return c.sql == shortest.sql })
	}
}

// conditionsIn gives the one condition that says the same as written, or some that only narrow the rows, or none.
func (s *scan) conditionsIn(written sqltext.Range) []condition {
	if alternatives := written.Alternatives(); len(alternatives) > 1 {
		return s.commonConditions(alternatives)
	}
	if c, ok := s.booleanCondition(written); ok {
		return []condition{c}
	}
	left, operator, right := written.Comparison()
	if operator == "in" && len(left.Unbracketed().List()) > 1 {
		return s.tupleConditions(left, right)
	}
	if c, ok := s.comparison(left, operator, right); ok {
		return []condition{c}
	}
	if c, ok := s.comparison(right, sqltext.Mirrored(operator), left); ok {
		return []condition{c}
	}
	return nil
}

// booleanCondition rewords a bare boolean, for which KWDB at times keeps the NULLs too.
func (s *scan) booleanCondition(written sqltext.Range) (condition, bool) {
	named, wanted := written.Unbracketed(), " IS TRUE"
	if named.Begins("not") {
		named, wanted = named.After(1), " IS FALSE"
	}
	column, ok := s.column(named)
	return condition{column: column, sql: sqltext.QuoteName(column.Name) + wanted, isReworded: true}, ok && column.Family() == sqltype.Boolean
}

func (s *scan) comparison(left sqltext.Range, operator string, right sqltext.Range) (condition, bool) {
	column, ok := s.column(left)
	switch {
	case operator == "":
		return condition{}, false
	case !ok:
		return s.periodCondition(left, operator, right)
	case s.isTime(column):
		return s.timeCondition(column, operator, right)
	}
	c := condition{column: column, sql: sqltext.QuoteName(column.Name) + " " + strings.ToUpper(operator) + " " + right.String()}
	operands := operandsOf(operator, right)
	if column.Family().IsFraction() && operator != "is" {
		return s.floatCondition(c, operator, operands)
	}
	switch operator {
	case "is":
		c.keepsNulls = right.Len() == 1 && right.Begins("null")
		isTruth := column.Family() == sqltype.Boolean && s.fits(column, right)
		return c, c.keepsNulls || right.Len() == 2 && right.Begins("not", "null") || isTruth
	case "=", "in":
		c.values = lists.Map(operands, sqltext.Range.String)
	case "<", "<=", ">", ">=", "between":
		if column.Family() != sqltype.Integer {
			return c, false
		}
	case "like":
		return s.likeCondition(c, right)
	case "<>", "!=", "not in":
	default:
		return c, false
	}
	return c, len(operands) > 0 && !slices.ContainsFunc(operands, func(operand sqltext.Range) bool { return !s.fits(column, operand) })
}

// likeCondition narrows the devices by a pattern of plain characters. The engine takes _ for one byte, so it gets a % there.
func (s *scan) likeCondition(c condition, pattern sqltext.Range) (condition, bool) {
	given, ok := s.constantOf(pattern)
	isSpecial := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_%", r)
	}
	c.sql = sqltext.QuoteName(c.column.Name) + " LIKE " + sqltext.QuoteString(strings.ReplaceAll(given.text, "_", "%"))
	c.onlyNarrows = true
	isVarchar := strings.HasPrefix(strings.ToLower(c.column.Type), "varchar") // CHAR has padding
	return c, ok && given.isString && c.column.Tag && isVarchar && strings.Trim(given.text, "%_") != "" && !strings.ContainsFunc(given.text, isSpecial)
}

// floatCondition makes a comparison exact. The engine takes floats within 5e-7 of each other for equal, so it
// is given their difference, enlarged. The plain comparison beside that still lets it skip whole blocks.
func (s *scan) floatCondition(c condition, operator string, operands []sqltext.Range) (condition, bool) {
	if len(operands) == 0 || slices.ContainsFunc(operands, func(operand sqltext.Range) bool { return !s.fits(c.column, operand) }) {
		return c, false
	}
	name := sqltext.QuoteName(c.column.Name)
	exactly := func(operator string, operand sqltext.Range) string {
		return "(" + name + " - " + operand.String() + ") * 1e30 " + operator + " 0"
	}
	switch c.isReworded = true; operator {
	case "<", ">":
		c.sql = name + " " + operator + "= " + operands[0].String() + " AND " + exactly(operator, operands[0])
	case "=", "<=", ">=":
		c.sql += " AND " + exactly(operator, operands[0])
	case "<>", "!=":
		c.sql = exactly(operator, operands[0])
	case "between":
		c.sql += " AND " + exactly(">=", operands[0]) + " AND " + exactly("<=", operands[1])
	default:
		return c, false
	}
	return c, true
}

// operandsOf is what a column is compared with. It is nil if the right side is not as the operator needs.
func operandsOf(operator string, right sqltext.Range) []sqltext.Range {
	switch operator {
	case "in", "not in":
		if !right.InBrackets() || right.Unbracketed().IsQuery() {
			return nil
		}
		return right.Tokens.Inside(right.From).List()
	case "between":
		low, high := right.Cut("and")
		return []sqltext.Range{low, high}
	}
	return []sqltext.Range{right}
}

// exact are the proved conditions that can take the place of what the caller wrote.
func (s *scan) exact() []condition {
	return lists.Filter(s.proved, func(c condition) bool { return !c.onlyNarrows })
}
