package tsquery

import (
	"cmp"
	"slices"
	"strconv"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// storedQuery is the query of a view, as it is being changed.
type storedQuery struct {
	outline *sqltext.Outline
	reading sqltext.Reading
	// first is the SELECT that names its columns. It is nil if there is none.
	first *sqltext.Select
	edits sqltext.Edits
}

func (q *storedQuery) String() string { return q.edits.Text(q.outline.Range) }

func uncheckable(view *schema.Table, reason string) Refusal {
	return Refusal("the view " + sqltext.QuoteName(view.Name) + " may read a time-series table, and cannot be checked, as its query " + reason +
		". Query the table itself")
}

func parseStoredQuery(view *schema.Table) (*storedQuery, error) {
	statement, err := sqltext.ParseStatement(view.Definition, sqltext.KWDB)
	if err == nil {
		statement, err = sqltext.ParseStatement(withoutAnnotations(statement.Outline().Range), sqltext.KWDB)
	}
	if err != nil || statement.Outline().Action != sqltext.Queries {
		return nil, uncheckable(view, "is not understood")
	}
	q := &storedQuery{outline: statement.Outline(), reading: statement.Outline().Reading()}
	q.first, _ = lists.Find(q.reading.Selects, func(block *sqltext.Select) bool { return block.Place == sqltext.InStatement })
	// KWDB stores whole names. A shorter one could mean another table, or a CTE, where the view is used.
	isRelative := func(source *sqltext.Source) bool { return source.Path != nil && len(source.Path) < 3 }
	for _, block := range q.reading.Selects {
		if q.reading.Doubt != "" || slices.ContainsFunc(block.Sources, isRelative) {
			return nil, uncheckable(view, "does not name each table by its database, schema and name")
		}
	}
	return q, nil
}

// withoutAnnotations undoes what KWDB adds to a query that it stores, as in now():::TIMESTAMPTZ and IN (1:::INT8,).
// A type that goes without saying is dropped, so that the constant is known for one. Any other becomes a cast.
func withoutAnnotations(query sqltext.Range) string {
	var edits sqltext.Edits
	t := query.Tokens
	isAnnotation := func(i int) bool { return t.Symbol(i) == ':' && t.Symbol(i+1) == ':' && t.Symbol(i+2) == ':' }
	endsListedValue := map[int]bool{}
	for i := query.From; i < query.To; i++ {
		switch {
		case t.Keyword(i) == "in" && t.Symbol(i+1) == '(' && !t.Inside(i+1).IsQuery():
			list := t.Inside(i + 1)
			for _, value := range list.List() {
				endsListedValue[value.To] = isNumber(t.Range(value.From, value.To-len(":::")-1))
			}
			if t.Symbol(list.To-1) == ',' {
				edits.Set(t.Range(list.To-1, list.To), "")
			}
		case isAnnotation(i):
			typeName, end := t.Word(i+3), i+4
			isUsual := typeName == "string" && t.Kind(i-1) == sqltext.String || typeName == "timestamptz" && t.Text(max(i-3, 0), i) == "now()"
			if hasModifier := t.Symbol(end) == '(' || t.Symbol(end) == '['; endsListedValue[end] || isUsual && !hasModifier {
				edits.Set(t.Range(i, end), "")
			} else {
				edits.Set(t.Range(i, i+3), "::")
			}
		}
	}
	return edits.Text(query)
}

func isNumber(value sqltext.Range) bool {
	if value = value.Unbracketed(); value.Tokens.Symbol(value.From) == '-' {
		value = value.After(1)
	}
	return value.Len() == 1 && value.Tokens.Kind(value.From) == sqltext.Number
}

// nameOutputs gives each of the query's columns a name of its own. It reports false if they are not listed.
func (q *storedQuery) nameOutputs() (names []string, ok bool) {
	if q.first == nil || slices.ContainsFunc(q.first.Items, sqltext.Item.IsStar) {
		return nil, false
	}
	words, taken := map[string]bool{}, map[string]bool{}
	for i := q.outline.From; i < q.outline.To; i++ {
		words[q.outline.Tokens.Name(i)] = true
	}
	for n, item := range q.first.Items {
		name := item.Name()
		if name == "" || taken[name] {
			for name = "column" + strconv.Itoa(n+1); words[name]; {
				name += "_"
			}
		}
		if name != cmp.Or(item.Alias, item.Value.LastName()) {
			q.edits.Set(item.Range, item.Value.String()+" AS "+sqltext.QuoteName(name))
		}
		names, taken[name] = append(names, name), true
	}
	return names, true
}
