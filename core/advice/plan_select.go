package advice

import "slices"

// selectBlock is one SELECT of a query, cut into its clauses.
type selectBlock struct {
	phrase
	// clauses holds what follows each keyword, such as "where" or "order", up to the next.
	clauses    map[string]phrase
	sources    []source
	conditions []phrase // of WHERE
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

func (r *review) findSelects(p phrase) {
	t := p.t
	arms := p.split(func(i int) bool {
		word := t.Keyword(i)
		return word == "union" || word == "intersect" || word == "except" || t.Symbol(i) == ';'
	})
	for _, arm := range arms {
		if start := t.Find(arm.from, arm.to, "select"); start < arm.to && len(r.selects) < maxSelects {
			r.selects = append(r.selects, r.newSelect(arm.part(start, arm.to), len(arms) > 1))
		}
	}
	for i := p.from; i < p.to; i = t.Next(i) {
		if t.Next(i) > i+1 {
			r.findSelects(p.part(i+1, t.Next(i)-1))
		}
	}
}

func (r *review) newSelect(p phrase, combined bool) *selectBlock {
	b := &selectBlock{phrase: p, clauses: map[string]phrase{}, combined: combined}
	for _, clause := range p.after(1).split(func(i int) bool {
		word := p.t.Keyword(i)
		return slices.Contains(clauseKeywords, word) && (word != "from" || p.t.Word(i-1) != "distinct")
	}) {
		b.clauses[p.t.Word(clause.from-1)] = clause
	}
	b.conditions = b.clause("where").conjuncts()
	for _, item := range b.clause("from").split(func(i int) bool { return p.t.Symbol(i) == ',' || p.t.Keyword(i) == "join" }) {
		b.sources = append(b.sources, r.newSource(item))
	}
	return b
}

// clause is empty if the SELECT lacks it.
func (b *selectBlock) clause(keyword string) phrase {
	if clause, ok := b.clauses[keyword]; ok {
		return clause
	}
	return b.part(b.to, b.to)
}

var joinWords = []string{"on", "using", "inner", "left", "right", "full", "cross", "natural", "tablesample"}

func (r *review) newSource(item phrase) source {
	t := item.t
	path, next := t.Path(item.from)
	if path == nil || t.Symbol(next) == '(' || len(path) == 1 && r.definesCTE(path[0]) {
		return source{}
	}
	s := source{path[len(path)-1], r.table(path...)}
	if t.Word(next) == "as" {
		next++
	}
	if next < item.to && t.IsName(next) && !slices.Contains(joinWords, t.Keyword(next)) {
		if s.alias = t.Name(next); t.Symbol(next+1) == '(' { // the columns are renamed
			s.table = nil
		}
	}
	return s
}

func (r *review) definesCTE(name string) bool {
	if r.ctes == nil {
		r.ctes = map[string]bool{}
		for t, i := r.sql.t, 0; i < t.Len(); i++ {
			as := i + 1
			if t.Symbol(as) == '(' {
				as = t.Next(as)
			}
			if t.Word(as) == "as" && (t.Symbol(as+1) == '(' || t.Word(as+1) == "materialized" || t.Word(as+1) == "not") {
				r.ctes[t.Name(i)] = true
			}
		}
	}
	return r.ctes[name]
}

// owner is the table of the column that p names, or nil.
func (b *selectBlock) owner(p phrase) (table *PlanTable) {
	path := p.path()
	if path == nil {
		return nil
	}
	for _, s := range b.sources {
		if s.table == nil || len(path) > 1 && path[len(path)-2] != s.alias || s.table.column(p.name()).Name == "" {
			continue
		}
		if table != nil {
			return nil
		}
		table = s.table
	}
	return table
}
