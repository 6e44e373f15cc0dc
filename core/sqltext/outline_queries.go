package sqltext

import (
	"cmp"
	"slices"

	"kwdb-mcp-server/core/internal/lists"
)

// Reading is how a statement reads tables.
type Reading struct {
	// Selects are all of its SELECTs at any depth, in the order of the text.
	Selects []*Select
	// Doubt says what was not recognised. A table may then be read that no Source names.
	Doubt string

	// cteUses has, for each token that names a CTE, the token at which that is defined.
	cteUses map[int]int
}

// Reading finds the queries that the statement runs. Those that it only stores, as a view or a stream does, are left out.
func (o *Outline) Reading() Reading {
	w := queryWalk{Reading{cteUses: map[int]int{}}, o.Tokens}
	if o.runsQueries() {
		w.walk(o.Range, scope{})
	}
	slices.SortFunc(w.Selects, func(a, b *Select) int { return a.Range.From - b.Range.From })
	return w.Reading
}

func (o *Outline) runsQueries() bool {
	switch o.Verb {
	case "create":
		return o.Object == "table" || o.Object == "view" && o.Has("materialized")
	case "grant", "revoke", "comment", "drop", "alter":
		return false
	}
	return true
}

// UsesOuterCTE reports whether part names a CTE that is defined outside it.
func (r Reading) UsesOuterCTE(part Range) bool {
	for i := part.From; i < part.To && len(r.cteUses) > 0; i++ {
		if definedAt, uses := r.cteUses[i]; uses && (definedAt < part.From || definedAt >= part.To) {
			return true
		}
	}
	return false
}

type queryWalk struct {
	Reading
	tokens *Tokens
}

func (w *queryWalk) doubt(reason string) { w.Doubt = cmp.Or(w.Doubt, reason) }

// scope is where a part of a statement stands.
type scope struct {
	place Place
	ctes  *visibleCTE
}

func (s scope) inside(place Place) scope { return scope{place, s.ctes} }

// visibleCTE is a list of the CTEs that hide a table of their name, the innermost first.
type visibleCTE struct {
	name      string
	definedAt int
	first     *Select
	renames   bool
	earlier   *visibleCTE
}

func (c *visibleCTE) find(path []string) *visibleCTE {
	for ; c != nil && len(path) == 1; c = c.earlier {
		if c.name == path[0] {
			return c
		}
	}
	return nil
}

// walk visits every query in r, and returns the first that is not the body of a CTE.
func (w *queryWalk) walk(r Range, at scope) (first *Select) {
	t := r.Tokens
	verb := t.MainVerb(r.From)
	if t.Symbol(r.From) == '(' { // MainVerb has looked into the bracket
		verb = r.From
	}
	verb = t.afterExplains(verb)
	for i := r.From; i < r.To; {
		var found *Select
		next := t.Next(i)
		switch word := t.Word(i); {
		case next > i+1:
			inner := at
			if at.place == InExpression && (t.Keyword(i-1) == "in" || t.Keyword(i-1) == "exists") {
				inner.place = InMembership
			} else if at.place == InMembership && i > r.From {
				inner.place = InExpression
			}
			found = w.walk(t.Inside(i), inner)
		case t.Symbol(i-1) == '.':
		case word == "with" && t.afterWith(i, nil) > i:
			next, at = w.readCTEs(i, at)
			verb = next
		case word == "select",
			word == "table" && (i == verb || t.followsSetOperator(i) || t.Word(i-1) == "as" || t.isInsert(verb)):
			found = w.readSelect(t.Range(i, t.endOfSelect(i, r.To)), at)
			next = found.To
		case first != nil && t.Words(i, "order", "by"):
			first.OuterOrderBy = t.Range(i+2, t.Find(i, r.To, "limit", "offset", "fetch", "for", "on", "returning"))
		case (i == verb || t.Word(i-1) == "as") && isUpdateOrDelete(t.Range(i, r.To)):
			w.readJoinedWrite(newOutline(t.Range(i, r.To)), at)
			next = r.To
		}
		first = cmp.Or(first, found)
		i = next
	}
	return first
}

// isUpdateOrDelete tells the statements from a column of their name.
func isUpdateOrDelete(r Range) bool {
	return r.Begins("delete", "from") || r.Begins("update") && (r.Tokens.isOrdinaryName(r.From+1) || r.Begins("update", "only")) && r.After(2).Has("set")
}

func (t *Tokens) isInsert(verb int) bool { return t.Word(verb) == "insert" || t.Word(verb) == "upsert" }

func (t *Tokens) isSetOperator(i int) bool {
	word := t.Keyword(i)
	return word == "union" || word == "intersect" || word == "except"
}

func (t *Tokens) followsSetOperator(i int) bool {
	return t.isSetOperator(i-1) || t.isSetOperator(i-2) && (t.Keyword(i-1) == "all" || t.Keyword(i-1) == "distinct")
}

// endOfSelect is where the next query begins, or the rest of the statement that holds this one.
func (t *Tokens) endOfSelect(from, to int) int {
	for i := from + 1; i < to; i = t.Next(i) {
		word, following := t.Keyword(i), t.Word(i+1)
		switch {
		case t.isSetOperator(i), word == "returning", word == "select",
			word == "on" && (following == "conflict" || following == "commit") && t.Symbol(i+2) != '.',
			word == "with" && following != "ordinality" && following != "time" && following != "ties":
			return i
		}
	}
	return to
}

func (w *queryWalk) readCTEs(with int, at scope) (body int, inner scope) {
	t := w.tokens
	isRecursive := t.Word(with+1) == "recursive"
	body = t.afterWith(with, func(name int, query Range) {
		cte := &visibleCTE{name: t.Name(name), definedAt: name, renames: t.Symbol(name+1) == '(', earlier: at.ctes}
		if isRecursive {
			at.ctes = cte
		}
		// A recursive use leaves its Query nil, so that nothing follows it in circles.
		cte.first = w.walk(query, at.inside(InFrom))
		at.ctes = cte
	})
	return body, at
}

func (w *queryWalk) newSelect(r Range, at scope) *Select {
	t := r.Tokens
	s := &Select{Range: r, Place: at.place, Combined: t.followsSetOperator(r.From) || t.isSetOperator(r.To)}
	w.Selects = append(w.Selects, s)
	return s
}

// readSelect reads a SELECT, or TABLE t.
func (w *queryWalk) readSelect(r Range, at scope) *Select {
	s := w.newSelect(r, at)
	if afterVerb := s.cutClauses(); r.Begins("table") {
		s.From = afterVerb
	} else {
		s.readOutputs(afterVerb)
	}
	w.readFrom(s, s.From, at)
	for _, part := range s.Expressions() {
		w.walk(part, at.inside(InExpression))
	}
	return s
}

// readJoinedWrite reads an UPDATE or DELETE, whose FROM or USING can name tables as a SELECT does.
func (w *queryWalk) readJoinedWrite(o *Outline, at scope) {
	s := w.newSelect(o.Tokens.Range(o.From, o.From+1), at)
	s.cutClauses()
	s.Range, s.From, s.Where = o.Range, o.Joined, o.Where
	s.Tangled = true // the table that it changes takes part too
	w.readFrom(s, s.From, at)
	for _, part := range []Range{o.Set, o.Where, o.Tail, o.Returning} {
		w.walk(part, at.inside(InExpression))
	}
}

// Expressions are the parts of the SELECT outside its FROM that can hold a value.
func (s *Select) Expressions() []Range {
	parts := lists.Map(s.Items, func(item Item) Range { return item.Value })
	return append(parts, s.DistinctOn, s.Where, s.GroupBy, s.Having, s.Window, s.OrderBy, s.Fill, s.Limit)
}
