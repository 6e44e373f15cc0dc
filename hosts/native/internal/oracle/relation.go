package oracle

import (
	"slices"
	"strconv"
)

// exactness says how far two engines must agree on a number.
type exactness uint8

const (
	// exact values are the same in both, and so are their sums.
	exact exactness = iota
	// rounded values are the same in both, but their sums depend on the order of the rows.
	rounded
	// approximate values may differ in their last digits, so nothing may depend on their being equal.
	approximate
)

// expression is a part with a value.
type expression struct {
	*part
	// name is a column's name, or the alias that suits any other expression.
	name      string
	isColumn  bool
	kind      kind
	role      role
	exactness exactness
	// isFloat4 makes PostgreSQL widen the value before it computes, as KWDB does.
	isFloat4 bool
	isHuge   bool
	// isNeverNull is known only of times. KWDB's time_bucket refuses a NULL, on any table.
	isNeverNull bool
	// samples are literals to compare it with. A column's are its values, row by row.
	samples []string
}

func (e expression) isNumber() bool { return e.kind <= decimalKind }
func (e expression) isTag() bool    { return e.role == tagRole || e.role == primaryTagRole }

// as is another expression with values like this one's.
func (e expression) as(name string, x *part) expression {
	e.part, e.name, e.isColumn, e.role = x, name, false, valueRole
	return e
}

// widened is the value as an operand of arithmetic.
func (e expression) widened() *part {
	if e.isFloat4 {
		return dialects("{0}", "{0}::float8", e.part)
	}
	return e.part
}

func partsOf(expressions []expression) []*part {
	return mapped(expressions, func(e expression) *part { return e.part })
}

// relation is a FROM clause, with the columns that it offers.
type relation struct {
	from    *part
	columns []expression
	// table is the time-series table whose readings the rows are, if they are. Its columns come first.
	table *table
	// qualifier, if there is one, is the name by which the table's columns can be qualified.
	qualifier string
	// required are conditions that the WHERE must keep.
	required []*part
	// uniqueBy, if any are known, tell every row from the others.
	uniqueBy []expression
	// hasFirstAndLast says that first() and its family know which time to go by.
	hasFirstAndLast bool
	isJoin          bool
}

func (r relation) where(keep func(expression) bool) []expression { return filtered(r.columns, keep) }

func (r relation) time() expression { return r.columns[0] }

func (r relation) primaryTags() []expression {
	return mapped(r.table.primaryTags, func(at int) expression { return r.columns[at] })
}

func (r relation) named(name string) expression {
	return r.columns[slices.IndexFunc(r.columns, func(e expression) bool { return e.name == name })]
}

// measurements are the numbers that are worth adding up.
func (r relation) measurements() []expression {
	return r.where(func(e expression) bool { return e.isNumber() && e.role == valueRole && !e.isHuge })
}

// anyTable is mostly a small one, since those are quick.
func (g *generator) anyTable() *table { return g.world.series[g.weighted(3, 3, 2, 2)] }

func (g *generator) smallTable() *table { return g.world.series[g.IntN(3)] }

// source reads a table, with its columns named in any of the usual ways.
func (g *generator) source(t *table) relation {
	switch g.weighted(80, 4, 4, 12) {
	case 0:
		return g.relationOf(t, "", "")
	case 1:
		return g.relationOf(t, "", t.name+".")
	case 2:
		return g.relationOf(t, g.newAlias(), "")
	default:
		return g.aliased(t)
	}
}

// aliased reads a table under an alias that qualifies every column.
func (g *generator) aliased(t *table) relation {
	alias := g.newAlias()
	return g.relationOf(t, alias, alias+".")
}

func (g *generator) newAlias() string {
	g.tableAliasCount++
	return pick(g.dice, "t", "r", "a") + strconv.Itoa(g.tableAliasCount)
}

func (g *generator) relationOf(t *table, alias, prefix string) relation {
	r := relation{from: g.tableName(t), qualifier: t.name}
	if alias != "" {
		r.from, r.qualifier = sql("{0}"+pick(g.dice, " ", " AS ")+alias, r.from), alias
	}
	for i, c := range t.columns {
		e := expression{
			part: raw(prefix + c.name), name: c.name, isColumn: true, kind: c.kind, role: c.role,
			isFloat4: c.sqlType == "FLOAT4", isHuge: c.name == hugeColumn, isNeverNull: c.role == timeRole, samples: t.samples(i),
		}
		if c.isDecimalFraction {
			e.exactness = rounded
		}
		r.columns = append(r.columns, e)
	}
	if t != g.world.devices {
		r.table, r.hasFirstAndLast = t, true
		r.uniqueBy = append([]expression{r.time()}, r.primaryTags()...)
	}
	return r
}

func (g *generator) tableName(t *table) *part {
	database := g.world.seriesDatabase()
	if t == g.world.devices {
		database = g.world.relationalDatabase()
	}
	full := dialects(database+pick(g.dice, ".", ".", ".", ".public.")+t.name, t.name)
	if database != g.world.homeDatabase() {
		return full
	}
	if g.chance(20) {
		return shrinksTo(raw(t.name), full)
	}
	return raw(t.name)
}

// derived offers a nested query's results as columns, under the name that from gives it.
func derived(q *query, from *part, qualifier, prefix string) relation {
	r := relation{from: from, qualifier: qualifier}
	for _, o := range q.outputs {
		e := o.expression
		e.part, e.name, e.isColumn = raw(prefix+o.label()), o.label(), true
		r.columns = append(r.columns, e)
	}
	return r
}
