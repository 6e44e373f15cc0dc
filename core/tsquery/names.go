package tsquery

import (
	"cmp"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/sqltext"
)

// nameIn is a source's column as its SELECT can name it.
func nameIn(block *sqltext.Select, source *sqltext.Source, column string) string {
	if len(block.Sources) == 1 {
		return sqltext.QuoteName(column)
	}
	return sqltext.QuotePath(source.Alias, column)
}

// shortenQualifiers turns db.t.column into t.column, since t is now the alias of a subquery.
func (r *rewriter) shortenQualifiers(scans []*scan) {
	t := r.statement.Tokens
	for _, s := range scans {
		if s.source.HasAlias || s.staysInEngine {
			continue
		}
		for i := s.block.Range.From + 1; i < s.block.To; i++ {
			path, next := t.Path(i)
			if path == nil {
				continue
			}
			table := next - len(".") - 2
			if t.Symbol(next) == '.' && t.Symbol(next+1) == '*' {
				table = next - 1
			}
			if table > i && t.Name(table) == s.source.Alias && t.Keyword(i-1) != "from" && t.Keyword(i-1) != "join" && !r.edits.Changes(t.Range(i, table)) {
				r.edits.Set(t.Range(i, table), "")
			}
			i = next - 1
		}
	}
}

// keepColumnNames gives an alias to each output whose name would change with what has been replaced in it.
func (r *rewriter) keepColumnNames() {
	for _, block := range r.reading.Selects {
		for _, item := range block.Items {
			name, namer := item.Name(), item.Value.Namer()
			if name == "" && namer == item.Value.Unbracketed() && !namer.IsOperand() && !item.IsStar() {
				name = "?column?"
			}
			if item.Alias == "" && name != "" && !picksEveryColumn(item) && r.edits.Changes(namer) {
				r.edits.Append(item.Range, " AS "+sqltext.QuoteName(name))
			}
		}
	}
}

// outputsByPlace is for a SELECT that becomes a subquery. It gives names for that subquery's columns, and the outputs that
// restore their own. It reports false for a star.
func outputsByPlace(block *sqltext.Select) (outputs string, places []string, ok bool) {
	var named []string
	for i, item := range block.Items {
		if item.IsStar() {
			return "", nil, false
		}
		places = append(places, "c"+strconv.Itoa(i+1))
		named = append(named, places[i]+" AS "+sqltext.QuoteName(cmp.Or(item.Name(), "?column?")))
	}
	return strings.Join(named, ", "), places, true
}
