package tsquery

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/sqltext"
)

// starred is a column that a star stands for.
type starred struct {
	output
	// source is nil for a column that USING has merged from both sides of a RIGHT or FULL JOIN.
	source *sqltext.Source
}

// columnsOfStar are in the order that SQL gives them: the sources' in turn, but those of a USING first and once.
func (r *rewriter) columnsOfStar(block *sqltext.Select, star sqltext.Item) (columns []starred) {
	for _, source := range block.Sources {
		if star.Len() > 1 && star.Tokens.Name(star.To-3) != source.Alias || len(columns) > maxOutputs {
			continue
		}
		for _, o := range r.outputs(source) {
			columns = append(columns, starred{o, source})
		}
		if star.Len() == 1 && source.Merged {
			columns = mergeJoined(columns, block, source)
		}
	}
	return columns
}

// maxOutputs keeps stars over joins of joins from multiplying without end.
const maxOutputs = 50_000

func mergeJoined(columns []starred, block *sqltext.Select, joined *sqltext.Source) (merged []starred) {
	if joined.Using.Empty() || len(block.From.List()) > 1 {
		return append(columns, starred{source: joined}) // which are merged is not known
	}
	for _, name := range joined.Using.Unbracketed().List() {
		isNamed := func(c starred) bool { return c.name == name.LastName() }
		if column, ok := lists.Find(columns, isNamed); ok {
			if block.Tangled {
				column.source = nil
			}
			merged, columns = append(merged, column), slices.DeleteFunc(columns, isNamed)
		}
	}
	return append(merged, columns...)
}

// keepColumnOrder spells a star out where KWDB would move the tags behind the other columns. Under a UNION or an
// INSERT, that puts values into the wrong places.
func (r *rewriter) keepColumnOrder(block *sqltext.Select) error {
	if block.Tokens.Keyword(block.Range.From-2) == "exists" {
		return nil
	}
	for _, item := range block.Items {
		if !item.IsStar() {
			continue
		}
		columns := r.columnsOfStar(block, item)
		firstTag := slices.IndexFunc(columns, func(c starred) bool { return c.isTag })
		if firstTag < 0 || !slices.ContainsFunc(columns[firstTag:], func(c starred) bool { return !c.isTag }) {
			continue
		}
		if names, ok := namesOf(block, columns); ok {
			r.edits.Set(item.Range, strings.Join(names, ", "))
		} else if r.goesByPosition(block) {
			return Refusal("here KWDB's * moves the tags behind the other columns, so values would change places. Name the columns instead")
		}
	}
	return nil
}

// namesOf reports false if one of the columns cannot be named.
func namesOf(block *sqltext.Select, columns []starred) (names []string, ok bool) {
	for _, c := range columns {
		switch {
		case c.name == "", c.source != nil && c.source.Alias == "" && len(block.Sources) > 1:
			return nil, false
		case c.source == nil:
			names = append(names, sqltext.QuoteName(c.name))
		default:
			names = append(names, nameIn(block, c.source, c.name))
		}
	}
	return names, len(slices.Compact(slices.Sorted(slices.Values(names)))) == len(names)
}

// goesByPosition is false for a subquery in FROM and for a read's answer, whose values come with their names.
func (r *rewriter) goesByPosition(block *sqltext.Select) bool {
	isAnswer := block.Place == sqltext.InStatement && r.statement.Action == sqltext.Queries && block.To == r.statement.Unbracketed().To
	return block.Combined || block.Place != sqltext.InFrom && !isAnswer
}
