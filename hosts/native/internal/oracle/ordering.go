package oracle

import (
	"slices"
	"strconv"
)

func newSortKey(e expression, written *part, isDescending bool) sortKey {
	return sortKey{expression: e, written: sorted(written, isDescending), isDescending: isDescending}
}

// finish gives the outermost query its ORDER BY, LIMIT and OFFSET. Its order may leave ties.
func (g *generator) finish(q *query) {
	if q.isFinished {
		return
	}
	if q.order == nil && g.chance(70) {
		for _, e := range g.sortExpressions(q) {
			key := newSortKey(e, g.referenceTo(q, e), g.chance(40))
			if !key.isDescending && g.chance(15) {
				key.written = dialects("{0} ASC", "{0}", key.written)
			}
			key.written = optional(key.written)
			q.order = append(q.order, key)
		}
	}
	if g.chance(35) {
		q.limit = g.count("LIMIT", pick(g.dice, 1, 1, 2, 3, 5, 5, 10, 10, 10, 20, 24, 50, 100, 100, 500))
	}
	if g.chance(onlyIf(q.limit != nil, 15) + 4) {
		q.offset = g.count("OFFSET", pick(g.dice, 0, 1, 2, 5, 10, 20))
	}
}

func (g *generator) count(keyword string, rows int) *count {
	return &count{optional(sql(" "+keyword+" {0}", g.constant(strconv.Itoa(rows)))), rows}
}

func (g *generator) sortExpressions(q *query) []expression {
	outputs := mapped(q.outputs, func(o *output) expression { return o.expression })
	switch g.weighted(onlyIf(len(q.uniqueBy) > 0, 40), onlyIf(len(q.uniqueBy) > 0, 25), 25, 10) {
	case 0:
		return q.uniqueBy[:1]
	case 1:
		return pickSome(g.dice, len(q.uniqueBy), q.uniqueBy)
	case 2:
		return pickSome(g.dice, g.between(1, 2), outputs)
	default:
		last := outputs[len(outputs)-1:]
		return slices.Concat(last, without(q.uniqueBy, last))
	}
}

// referenceTo names a sort key by its alias or position if it is an output, or else spells it out.
func (g *generator) referenceTo(q *query, e expression) *part {
	at := slices.IndexFunc(q.outputs, func(o *output) bool { return o.part == e.part && o.item != nil })
	if at < 0 {
		return e.part
	}
	o := q.outputs[at]
	switch g.weighted(onlyIf(o.alias != "", 70), 15, onlyIf(o.isColumn, 60)+15) {
	case 0:
		return reference(o, o.label)
	case 1:
		return q.position(o)
	default:
		return e.part
	}
}

// maybeTop keeps only the first rows of a nested query. Its order leaves no ties, so that they are certain.
func (g *generator) maybeTop(q *query) *query {
	if len(q.uniqueBy) == 0 || q.order != nil || !g.chance(25) {
		return q
	}
	keys := q.uniqueBy
	if leader := pick(g.dice, q.outputs...).expression; leader.exactness != approximate && g.chance(40) {
		keys = slices.Concat([]expression{leader}, without(keys, []expression{leader}))
	}
	for _, e := range keys {
		q.order = append(q.order, newSortKey(e, g.referenceTo(q, e), g.chance(60)))
	}
	q.limit = g.count("LIMIT", pick(g.dice, 1, 3, 10, 50))
	return q
}
