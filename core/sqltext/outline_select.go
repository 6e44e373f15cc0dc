package sqltext

import (
	"slices"

	"kwdb-mcp-server/core/internal/lists"
)

// Select is one SELECT, cut into its clauses. They come without their keywords, and those that it lacks are empty.
// TABLE t, and the FROM of an UPDATE, are a Select with no items.
type Select struct {
	// Range runs from the verb to the end of the last clause.
	Range
	Place Place
	// Combined says that it is a part of a UNION or the like, to which a last ORDER BY and LIMIT belong.
	Combined bool

	// Distinct is set for DISTINCT, and DistinctOn is the list of a DISTINCT ON.
	Distinct   bool
	DistinctOn Range
	Items      []Item
	Sources    []*Source
	// Tangled says that the joins are not a plain chain of inner and left ones.
	Tangled bool

	From, Where, GroupBy, Having, Window, OrderBy Range
	// Fill and Limit keep their keywords. Limit holds OFFSET and FETCH too.
	Fill, Limit Range
	// OuterOrderBy is that of the UNION or the brackets of which this is the first SELECT.
	OuterOrderBy Range
}

// Place says what becomes of a query's rows.
type Place uint8

// The places.
const (
	InStatement  Place = iota // they are the statement's answer, or the rows that it writes
	InFrom                    // a subquery in FROM, or the body of a CTE
	InExpression              // a value, or a list of them
	InMembership              // under IN or EXISTS, where repeated rows change nothing
)

// Item is one output of a SELECT.
type Item struct {
	// Range has the alias, and Value does not.
	Range
	Value Range
	Alias string
}

// IsStar reports * and t.*.
func (i Item) IsStar() bool { return i.Tokens.Symbol(i.Value.To-1) == '*' }

func (t *Tokens) beginsClause(i int) bool {
	switch t.Keyword(i) {
	case "from":
		return t.Keyword(i-1) != "distinct"
	case "group", "order":
		return t.Word(i+1) == "by"
	case "fill":
		return t.dialect == KWDB && t.Symbol(i+1) == '('
	case "where", "having", "window", "limit", "offset", "fetch":
		return true
	}
	return false
}

// cutClauses fills in the clauses, and gives what stands between SELECT and the first of them.
func (s *Select) cutClauses() (outputs Range) {
	t := s.Tokens
	none := t.Range(s.To, s.To)
	s.DistinctOn, s.From, s.Where, s.GroupBy, s.Having, s.Window, s.OrderBy, s.Fill, s.Limit = none, none, none, none, none, none, none, none, none
	clause, start := &outputs, s.Range.From+1
	for i := start; i < s.To; i = t.Next(i) {
		if !t.beginsClause(i) {
			continue
		}
		word := t.Word(i)
		if s.Combined && (word == "order" || word == "limit" || word == "offset" || word == "fetch") {
			s.To = i
			break
		}
		if clause == &s.Limit {
			continue
		}
		*clause = t.Range(start, i)
		switch start = i + 1; word {
		case "from":
			clause = &s.From
		case "where":
			clause = &s.Where
		case "group":
			clause, start = &s.GroupBy, i+2
		case "having":
			clause = &s.Having
		case "window":
			clause = &s.Window
		case "order":
			clause, start = &s.OrderBy, i+2
		case "fill":
			clause, start = &s.Fill, i
		default:
			clause, start = &s.Limit, i
		}
	}
	*clause = t.Range(start, s.To)
	return outputs
}

func (s *Select) readOutputs(outputs Range) {
	t := s.Tokens
	switch {
	case outputs.Begins("distinct", "on") && t.Symbol(outputs.From+2) == '(':
		s.DistinctOn, outputs = t.Inside(outputs.From+2), t.Range(t.Next(outputs.From+2), outputs.To)
	case outputs.Begins("distinct"):
		s.Distinct, outputs = true, outputs.After(1)
	}
	s.Items = lists.Map(outputs.Without("all").List(), newItem)
}

func newItem(r Range) Item {
	t, last := r.Tokens, r.To-1
	switch {
	case r.Len() > 2 && t.Keyword(last-1) == "as":
		return Item{r, t.Range(r.From, last-1), t.Name(last)}
	case r.Len() > 1 && t.isBareAlias(last):
		return Item{r, t.Range(r.From, last), t.Name(last)}
	}
	return Item{Range: r, Value: r}
}

// isBareAlias reports a name that follows a whole expression with no AS between them.
func (t *Tokens) isBareAlias(i int) bool {
	if !t.isOrdinaryName(i) {
		return false
	}
	switch t.Kind(i - 1) {
	case Symbol:
		return t.Symbol(i-1) == ')' || t.Symbol(i-1) == ']'
	case Number, String: // but not the unit of 1h or INTERVAL '1' DAY
		return !slices.Contains(timeUnits, t.Word(i))
	}
	const afterCast = ':'
	isOperator := slices.Contains([]string{"over", "zone", "escape"}, t.Keyword(i-1))
	return t.Keyword(i-1) == "end" || t.Symbol(i-2) == afterCast || t.Kind(i-1) == Placeholder || t.isOrdinaryName(i-1) && !isOperator
}

var timeUnits = []string{"ns", "us", "ms", "s", "m", "h", "d", "w", "mon", "y", "second", "minute", "hour", "day", "month", "year"}

// isOrdinaryName reports a name that cannot be a part of SQL's own grammar.
func (t *Tokens) isOrdinaryName(i int) bool {
	return t.IsName(i) && !t.IsReserved(i)
}

// IsReserved reports a word of SQL's own grammar, which cannot stand bare as a name.
func (t *Tokens) IsReserved(i int) bool { return isReserved(t.Keyword(i)) }

// Name is what the engine calls the item's column. It is "" where the engine makes a name up.
func (i Item) Name() string {
	if i.Alias != "" {
		return i.Alias
	}
	namer := i.Value.Namer()
	if name, _ := namer.WithoutWindow().Call(); name != "" {
		return name
	}
	if operation, _ := namer.Operation(); operation == Zoning {
		return "timezone"
	}
	return namer.LastName()
}

// Namer is the part of an expression after which its column is named: it lies within brackets, casts and an ELSE.
func (r Range) Namer() Range {
	for {
		r = r.Unbracketed()
		if value, typeName := r.Uncast(); typeName != "" && value.IsOperand() {
			r = value
		} else if otherwise := r.Find("else"); r.IsOperand() && r.Begins("case") && otherwise < r.To {
			r = r.Tokens.Range(otherwise+1, r.To-1)
		} else {
			return r
		}
	}
}
