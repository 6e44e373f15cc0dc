package tsquery

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// fence puts the table's readings, narrowed by the proved conditions, in the table's place.
func (s *scan) fence() {
	s.method = Fenced
	s.explainFence()
	columns := s.neededColumns()
	s.replaceTable(s.numbered("SELECT "+schema.QuotedList(columns)+s.provedFrom(), columns))
}

func (s *scan) provedFrom() string { return " FROM " + s.source.Table.String() + whereOf(s.proved) }

// numbered is a query behind the fence. Its outputs must have the names of columns.
func (s *scan) numbered(query string, columns []string) string {
	source := "(" + query + ") WITH ORDINALITY"
	// The fence's own column must not show, and in a view's stored query isBehindOwnFence must know the fence again.
	if s.usesEveryColumn() || s.mentions("ordinality") || s.statement.Object == "view" {
		names := schema.QuotedList(columns)
		return "(SELECT " + names + " FROM " + source + " AS readings (" + names + ", " + sqltext.QuoteName(s.unusedName("place")) + "))"
	}
	return source
}

// fencedGroups is numbered for a query that aggregates. WITH ORDINALITY makes KWDB plan the whole statement for one node,
// and such a plan fetches every reading even for a proved aggregate. So where it can, this puts up another fence, of two
// clauses that change no row: nothing above a UNION runs in the engine, and no condition passes a LIMIT. KWDB drops
// a LIMIT that it knows to be out of reach, as for one device, but it cannot tell how many rows a function gives.
// The EXCEPT hides that function from the planner of joins, which fails on one.
func (s *scan) fencedGroups(query string, columns []string) string {
	isOnlyRead := len(s.scans) == 1 && (s.block.Place == sqltext.InStatement || s.block.Place == sqltext.InFrom)
	if !isOnlyRead || !s.db.Release.Has(release.FastSummaries) {
		return s.numbered(query, columns)
	}
	nulls := strings.Join(slices.Repeat([]string{"NULL"}, len(columns)), ", ")
	return "(" + query + " UNION ALL SELECT " + nulls + " FROM (SELECT generate_series(1, 0) EXCEPT SELECT 0) AS no_rows LIMIT 1000000000000)"
}

// isBehindOwnFence reports a SELECT that numbered or fencedGroups wrote, by the names that they give. A fence
// that someone else wrote says nothing of the query inside it.
func isBehindOwnFence(block *sqltext.Select) bool {
	t, end := block.Tokens, block.To
	if t.Words(end+1, "with", "ordinality", "as", "readings") && t.Symbol(end+5) == '(' {
		return strings.TrimRight(t.Name(t.Inside(end+5).To-1), "_") == "place"
	}
	return t.Words(end, "union", "all", "select", "null") && t.Words(t.Find(end, t.Len(), "as"), "as", "no_rows")
}

// replaceTable makes a subquery stand for the table.
func (s *scan) replaceTable(replacement string) {
	if !s.source.HasAlias && !s.source.Numbered {
		replacement += " AS " + sqltext.QuoteName(s.source.Alias)
	}
	if s.block.Begins("table") {
		s.edits.Set(s.block.Tokens.Range(s.block.Range.From, s.block.Range.From+1), "SELECT * FROM")
	}
	s.edits.Set(s.source.Table, replacement)
	s.dropMovedConditions()
}

// dropMovedConditions takes out what the engine now tests, which lets a LIMIT reach it too.
func (s *scan) dropMovedConditions() {
	for _, c := range s.exact() {
		s.moved[c.written] = true
	}
	s.dropMovedFrom(s.block.Where, "WHERE ", "")
	for _, source := range s.block.Sources {
		s.dropMovedFrom(source.On, "ON ", "ON true")
	}
}

func (s *scan) dropMovedFrom(clause sqltext.Range, keyword, ifEmpty string) {
	hasMoved := slices.ContainsFunc(s.exact(), func(c condition) bool { return clause.Holds(c.written) })
	if withKeyword := clause.Tokens.Range(clause.From-1, clause.To); hasMoved && !s.edits.Changes(withKeyword) {
		s.edits.Replace(withKeyword, func() string {
			kept := lists.Filter(clause.Conjuncts(), func(test sqltext.Range) bool { return !s.moved[test] })
			return prefixed(keyword, strings.Join(lists.Map(kept, s.edits.Text), " AND "), ifEmpty)
		})
	}
}

func prefixed(prefix, text, ifEmpty string) string {
	if text == "" {
		return ifEmpty
	}
	return prefix + text
}

// neededColumns are the time and all that the statement may name, in the order of SELECT *.
func (s *scan) neededColumns() (names []string) {
	all := s.usesEveryColumn()
	for _, o := range outputsOfTable(s.table) {
		if all || o.isReadingTime || s.mentions(o.name) {
			names = append(names, o.name)
		}
	}
	return names
}

// usesEveryColumn reports a way to reach columns without their names.
func (s *scan) usesEveryColumn() bool {
	block, t := s.block, s.block.Tokens
	if len(block.Items) == 0 || s.source.Renamed || s.source.Numbered || block.From.Has("natural") || block.Tangled {
		return true
	}
	if slices.ContainsFunc(block.Items, func(item sqltext.Item) bool { return item.Value.String() == "*" }) {
		return true
	}
	for i := block.Range.From; i < block.To; i++ {
		isOwnName := t.Name(i) == s.source.Alias && !s.source.Holds(t.Range(i, i+1))
		isWholeRow := t.Symbol(i+1) != '.' && t.Symbol(i-1) != '.' && t.Keyword(i-1) != "from"
		if isOwnName && (isWholeRow || t.Symbol(i+2) == '*') {
			return true
		}
	}
	return false
}

// unusedName is one that neither the statement nor the table has.
func (s *scan) unusedName(name string) string {
	for {
		if _, isColumn := s.table.Column(name); !isColumn && !s.mentions(name) {
			return name
		}
		name += "_"
	}
}

const maxQuotedBytes = 120

func quoted(part sqltext.Range) string { return result.Cut(part.String(), maxQuotedBytes) }

// explainFence notes what would have let the engine do more.
func (s *scan) explainFence() {
	for _, test := range s.unproved {
		if slices.ContainsFunc(test.Names(), func(name sqltext.Range) bool {
			column, ok := s.column(name)
			return ok && (len(s.block.Sources) == 1 || !column.Tag)
		}) {
			s.tip("The engine is not trusted with " + quoted(test) + ": it takes bare columns compared with constants of their type, joined by AND.")
		}
	}
	if from, to := spanOf(s.proved); from.IsZero() && to.IsZero() {
		s.tip("To fetch fewer, compare " + sqltext.QuoteName(s.table.TimeColumn()) + " with constants, and name devices by = or IN on " +
			schema.QuotedList(s.table.PrimaryKey) + ", outside any OR.")
	}
}
