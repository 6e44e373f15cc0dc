package sqltext

import "slices"

// Source is one item of a FROM.
type Source struct {
	// Range runs from the name or bracket to the end of the alias.
	Range
	// Path names a table or view. It is nil for a CTE, a subquery, a function and a statement in [ ].
	Path []string
	// Table is the name with any hint about an index.
	Table Range
	// Query is the first SELECT of a subquery or CTE, which names its columns.
	Query *Select
	// Alias is the name by which the SELECT knows the source: its own, if it is given no other.
	Alias string
	// HasAlias, Numbered and Renamed say that it has an alias, WITH ORDINALITY and a list of column names.
	HasAlias, Numbered, Renamed bool
	// Optional says that it is the right side of a LEFT JOIN.
	Optional bool
	// Merged says that it is joined by USING or NATURAL.
	Merged bool
	// On and Using are the condition of its join, and Arguments those of a function.
	On, Using, Arguments Range
}

var joinWords = []string{"natural", "inner", "left", "right", "full", "outer", "cross", "hash", "merge", "lookup"}

// readFrom adds the sources of a FROM, or of joins in brackets.
func (w *queryWalk) readFrom(s *Select, from Range, at scope) {
	t := from.Tokens
	for i := from.From; i < from.To; i = t.Next(i) {
		if t.Keyword(i) == "as" && t.Words(i+1, "of", "system", "time") {
			from.To = i
		}
	}
	joinedBy := t.Range(from.From, from.From)
	for _, piece := range from.Split(func(i int) bool { return t.Symbol(i) == ',' || t.Keyword(i) == "join" }) {
		end := piece.To
		for t.Keyword(piece.To) == "join" && end > piece.From+1 && slices.Contains(joinWords, t.Keyword(end-1)) {
			end--
		}
		source := &Source{Optional: joinedBy.Has("left"), Merged: joinedBy.Has("natural")}
		s.Tangled = s.Tangled || joinedBy.Has("right", "full")
		w.readSource(s, source, t.Range(piece.From, end), at)
		joinedBy = t.Range(end, piece.To)
	}
}

func (w *queryWalk) readSource(s *Select, source *Source, piece Range, at scope) {
	t := piece.Tokens
	condition := piece.Find("on", "using")
	source.Range, source.On = t.Range(piece.From, condition).Without("lateral"), t.Range(condition+1, piece.To)
	s.Tangled = s.Tangled || source.On.Has("on", "using")
	w.walk(source.On, at.inside(InExpression))
	source.Using, source.Arguments, source.Table = t.Range(piece.To, piece.To), t.Range(piece.To, piece.To), t.Range(piece.To, piece.To)
	if condition < piece.To && t.Keyword(condition) == "using" {
		source.Merged, source.On, source.Using = true, source.Using, source.On
	}
	rest := w.readRows(s, source, at)
	if rest.Begins("with", "ordinality") {
		source.Numbered, rest = true, rest.After(2)
	}
	if rest = rest.Without("as"); !rest.Empty() && t.IsName(rest.From) {
		source.Alias, source.HasAlias, rest = t.Name(rest.From), true, rest.After(1)
	}
	source.Renamed = source.Renamed || rest.InBrackets()
	if !rest.Empty() && !rest.InBrackets() {
		w.doubt("its FROM holds " + t.display(rest.From) + " where an alias or a join should be")
	}
	s.Sources = append(s.Sources, source)
}

// readRows reads what gives a source its rows, and returns what follows that.
func (w *queryWalk) readRows(s *Select, source *Source, at scope) Range {
	t, start := source.Tokens, source.From
	after := func(i int) Range { return t.Range(i, source.To) }
	switch {
	case source.Empty():
		w.doubt("its FROM lacks a table")
		return source.Range
	case t.Symbol(start) == '[' && t.Kind(start+1) == Number:
		w.doubt("it names a table by its number")
		return after(t.Next(start))
	case t.Symbol(start) == '(' && isJoin(t.Inside(start).Unbracketed()):
		s.Tangled = true
		w.readFrom(s, t.Inside(start).Unbracketed(), at)
		return after(t.Next(start))
	case t.Symbol(start) == '(' || t.Symbol(start) == '[':
		source.Query = w.walk(t.Inside(start), at.inside(InFrom))
		return after(t.Next(start))
	case source.Begins("rows", "from"):
		source.Arguments = t.Inside(start + 2)
		w.walk(source.Arguments, at.inside(InExpression))
		return after(t.Next(start + 2))
	}
	named := source.Without("only")
	path, next := t.Path(named.From)
	if path == nil {
		w.doubt("its FROM holds " + t.display(named.From) + " where a table should be")
		return after(source.To)
	}
	source.Alias = path[len(path)-1]
	if t.Symbol(next) == '(' && next < source.To {
		source.Arguments = t.Inside(next)
		w.walk(source.Arguments, at.inside(InExpression))
		return after(t.Next(next))
	}
	next = min(t.afterIndexHint(next), source.To)
	source.Table = t.Range(start, next)
	if cte := at.ctes.find(path); cte != nil {
		source.Query, source.Renamed = cte.first, cte.renames
		w.cteUses[start] = cte.definedAt
	} else {
		source.Path = path
	}
	return after(next)
}

func isJoin(r Range) bool {
	return r.Has("join") && !r.Has("select") && !r.Begins("with")
}

// afterIndexHint passes KWDB's @index and @{…}, and the * that asks for a table's heirs.
func (t *Tokens) afterIndexHint(i int) int {
	if t.Symbol(i) == '*' {
		i++
	}
	switch {
	case t.Symbol(i) != '@':
		return i
	case t.Symbol(i+1) != '{':
		return t.Next(i + 1)
	}
	for t.Kind(i) != EndOfText && t.Symbol(i) != '}' {
		i++
	}
	return i + 1
}
