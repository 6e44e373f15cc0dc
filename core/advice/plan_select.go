package advice

import (
	"slices"

	"kwdb-mcp-server/core/sqltext"
)

// selectBlock is one SELECT of a query, cut into its clauses.
type selectBlock struct {
	sqltext.Range
	// clauses holds what follows each keyword, such as "where" or "order", up to the next.
	clauses    map[string]sqltext.Range
	sources    []source
	conditions []sqltext.Range // of WHERE
	// combined says that it is a part of a UNION or the like, to which a last ORDER BY belongs.
	combined bool
}

// source is an item of FROM. Its table is nil for a subquery, a function or a view.
type source struct {
	alias string
	table *PlanTable
}

// maxSelects bounds the work on a generated query.
const maxSelects = 200

var clauseKeywords = []string{"select", "from", "where", "group", "having", "window", "order", "limit", "offset", "fetch", "fill"}

func (r *review) findSelects(p sqltext.Range) {
	t := p.Tokens
	arms := p.Split(func(i int) bool {
		word := t.Keyword(i)
		return word == "union" || word == "intersect" || word == "except" || t.Symbol(i) == ';'
	})
	for _, arm := range arms {
		if start := arm.Find("select"); start < arm.To && len(r.selects) < maxSelects {
			r.selects = append(r.selects, r.newSelect(arm.Tokens.Range(start, arm.To), len(arms) > 1))
		}
	}
	for i := p.From; i < p.To; i = t.Next(i) {
		if t.Next(i) > i+1 {
			r.findSelects(t.Inside(i))
		}
	}
}

func (r *review) newSelect(p sqltext.Range, combined bool) *selectBlock {
	b := &selectBlock{Range: p, clauses: map[string]sqltext.Range{}, combined: combined}
	for _, clause := range p.After(1).Split(func(i int) bool {
		word := p.Tokens.Keyword(i)
		return slices.Contains(clauseKeywords, word) && (word != "from" || p.Tokens.Word(i-1) != "distinct")
	}) {
		b.clauses[p.Tokens.Word(clause.From-1)] = clause
	}
	b.conditions = conjunctsOf(b.clause("where"))
	for _, item := range b.clause("from").Split(func(i int) bool { return p.Tokens.Symbol(i) == ',' || p.Tokens.Keyword(i) == "join" }) {
		b.sources = append(b.sources, r.newSource(item))
	}
	return b
}

// clause is empty if the SELECT lacks it.
func (b *selectBlock) clause(keyword string) sqltext.Range {
	if clause, ok := b.clauses[keyword]; ok {
		return clause
	}
	return b.Tokens.Range(b.To, b.To)
}

var joinWords = []string{"on", "using", "inner", "left", "right", "full", "cross", "natural", "tablesample"}

func (r *review) newSource(item sqltext.Range) source {
	t := item.Tokens
	path, next := t.Path(item.From)
	if path == nil || t.Symbol(next) == '(' || len(path) == 1 && r.ctes[path[0]] {
		return source{}
	}
	s := source{path[len(path)-1], r.table(path...)}
	if t.Word(next) == "as" {
		next++
	}
	if next < item.To && t.IsName(next) && !slices.Contains(joinWords, t.Keyword(next)) {
		if s.alias = t.Name(next); t.Symbol(next+1) == '(' { // the columns are renamed
			s.table = nil
		}
	}
	return s
}

// cteNames lists the WITH queries of a text, at any depth. Each hides a table of its name.
func cteNames(sql string, dialect sqltext.Dialect) map[string]bool {
	names := map[string]bool{}
	verdict := sqltext.Classify(sql, dialect)
	var outlines []*sqltext.Outline
	if read, ok := verdict.Read(); ok {
		outlines = append(outlines, read.Outline())
	}
	script, _ := verdict.Script()
	for _, statement := range script.Statements {
		outlines = append(outlines, statement.Outline())
	}
	for _, outline := range outlines {
		for _, cte := range outline.CTEs {
			names[cte.Name] = true
		}
	}
	return names
}

// tableOfColumn is the table of the column that p names, or nil.
func (b *selectBlock) tableOfColumn(p sqltext.Range) (table *PlanTable) {
	path := pathOf(p)
	if path == nil {
		return nil
	}
	for _, s := range b.sources {
		namesAnotherSource := len(path) > 1 && path[len(path)-2] != s.alias
		if s.table == nil || namesAnotherSource || s.table.column(nameOf(p)).Name == "" {
			continue
		}
		if table != nil {
			return nil
		}
		table = s.table
	}
	return table
}
