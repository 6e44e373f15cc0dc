package tsquery

import (
	"slices"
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
func (r *rewriter) shortenQualifiers() {
	t := r.statement.Tokens
	for _, s := range r.scans {
		if s.source.HasAlias || s.staysInEngine {
			continue
		}
		for i := s.block.Range.From; i < s.block.To; i++ {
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

// keepColumnNames gives an alias to each output that was named after a function which has been replaced.
func (r *rewriter) keepColumnNames() {
	for _, block := range r.reading.Selects {
		for _, item := range block.Items {
			if item.Alias == "" && item.Name() != "" && r.edits.Changes(item.Value.Namer()) {
				r.edits.Append(item.Range, " AS "+sqltext.QuoteName(item.Name()))
			}
		}
	}
}

// keepColumnOrder spells a star out where KWDB would move the tags behind the other columns. Under a UNION or an
// INSERT, that puts values into the wrong places.
func (r *rewriter) keepColumnOrder(block *sqltext.Select) error {
	isAnswer := block.Place == sqltext.InStatement && !block.Combined && block.To == r.statement.Unbracketed().To
	if isAnswer && r.statement.Action == sqltext.Queries { // there each value comes with its name
		return nil
	}
	for _, item := range block.Items {
		if !item.IsStar() || block.Place == sqltext.InMembership && block.Tokens.Keyword(block.Range.From-2) == "exists" {
			continue
		}
		var names []string
		var known []output
		for _, source := range starredSources(block, item) {
			for _, o := range r.outputs(source) {
				names, known = append(names, nameIn(block, source, o.name)), append(known, o)
			}
		}
		firstTag := slices.IndexFunc(known, func(o output) bool { return o.isTag })
		if firstTag < 0 || !slices.ContainsFunc(known[firstTag:], func(o output) bool { return !o.isTag }) {
			continue
		}
		isMerged := item.Len() == 1 && slices.ContainsFunc(block.Sources, func(source *sqltext.Source) bool { return source.Merged })
		isNameless := slices.ContainsFunc(known, func(o output) bool { return o.name == "" }) || len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names) ||
			len(block.Sources) > 1 && slices.ContainsFunc(block.Sources, func(source *sqltext.Source) bool { return source.Alias == "" })
		switch goesByPosition := block.Combined || block.Place != sqltext.InFrom; {
		case !isMerged && !isNameless:
			r.edits.Set(item.Range, strings.Join(names, ", "))
		case goesByPosition:
			return Refusal("here KWDB's * moves the tags behind the other columns, so values would change places. Name the columns instead")
		}
	}
	return nil
}

func starredSources(block *sqltext.Select, star sqltext.Item) []*sqltext.Source {
	return slices.DeleteFunc(slices.Clone(block.Sources), func(source *sqltext.Source) bool {
		return star.Len() > 1 && star.Tokens.Name(star.Range.To-3) != source.Alias
	})
}
