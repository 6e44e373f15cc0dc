package oracle

import (
	"encoding/json"
	"slices"
	"strconv"
)

// query is a SELECT, or several under UNION and the like.
type query struct {
	// head runs to the end of the select list, and tail from there to the ORDER BY.
	head, tail *part
	outputs    []*output
	hasStar    bool
	// uniqueBy, if any are known, tell every result row from the others.
	uniqueBy      []expression
	order         []sortKey
	limit, offset *count
	// isFinished says that KWDB's grammar allows no ORDER BY or LIMIT after the tail.
	isFinished bool
}

// output is an item of a select list.
type output struct {
	expression
	alias string
	// item is what the list prints. It is nil for a column that comes by *.
	item *part
}

func (o *output) label() string {
	if o.alias != "" {
		return o.alias
	}
	return o.name
}

// keep stops the shrinker from leaving an output out.
func (o *output) keep() { o.item.simpler = nil }

type sortKey struct {
	expression
	// written is the key as KWDB gets it, which may be an alias or a position.
	written      *part
	isDescending bool
}

// count is a LIMIT or an OFFSET.
type count struct {
	*part
	rows int
}

func (c *count) isSet() bool { return c != nil && !c.isShrunk }

// selectList prints the outputs, which may still be added to.
func (q *query) selectList() *part {
	return &part{print: func(p *printer) string {
		return p.text(commas(mapped(q.outputs, func(o *output) *part { return o.item })...))
	}}
}

// position refers to an output by its place in the list, which shrinking may change.
func (q *query) position(o *output) *part {
	return reference(o, func() string {
		return strconv.Itoa(1 + slices.Index(filtered(q.outputs, func(o *output) bool { return !o.item.isShrunk }), o))
	})
}

// reference is a short name for an output. PostgreSQL gets the expression, as does KWDB once the output is gone.
func reference(o *output, name func() string) *part {
	return &part{print: func(p *printer) string {
		if p.isPostgres || o.item.isShrunk {
			return p.text(o.part)
		}
		return name()
	}}
}

// sorted is a sort key with KWDB's place for NULLs.
func sorted(key *part, isDescending bool) *part {
	if isDescending {
		return dialects("{0} DESC", "{0} DESC NULLS LAST", key)
	}
	return dialects("{0}", "{0} NULLS FIRST", key)
}

// whole is the query as KWDB gets it, and as both engines get it inside another.
func (q *query) whole() *part {
	pieces := []*part{q.head, q.tail, clause("ORDER BY", commas(mapped(q.order, func(key sortKey) *part { return key.written })...))}
	for _, c := range []*count{q.limit, q.offset} {
		if c != nil {
			pieces = append(pieces, c.part)
		}
	}
	return joined("", pieces...)
}

// statement is a query in print.
type statement struct {
	sql    string
	params []json.RawMessage
	// truthSQL asks PostgreSQL for every row, before LIMIT and OFFSET, with sortKeys more columns at the
	// end that show which rows tie.
	truthSQL string
	sortKeys int
	// limit is noLimit if the query has none of its own.
	limit, offset int
	// hasStar says that columns are matched by name, since KWDB's * moves tags to the end.
	hasStar       bool
	isApproximate bool
}

const noLimit = -1

func (q *query) statement() statement {
	var kwdb printer
	s := statement{sql: kwdb.text(q.whole()), limit: noLimit, hasStar: q.hasStar}
	s.params, s.isApproximate = kwdb.params, kwdb.isApproximate
	if q.limit.isSet() {
		s.limit = q.limit.rows
	}
	if q.offset.isSet() {
		s.offset = q.offset.rows
	}
	items, order := []*part{q.head}, []*part{}
	for _, key := range filtered(q.order, func(key sortKey) bool { return !key.written.isShrunk }) {
		s.sortKeys++
		items, order = append(items, sql("{0} AS sort_key", key.part)), append(order, sorted(key.part, key.isDescending))
		if key.exactness == approximate {
			break // the engines need not agree on which rows tie, so later keys decide nothing
		}
	}
	s.truthSQL = (&printer{isPostgres: true}).text(joined("", commas(items...), q.tail, clause("ORDER BY", commas(order...))))
	return s
}
