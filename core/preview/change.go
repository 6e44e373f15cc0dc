// Package preview derives the SELECTs that show what a write would do, and says which writes a person
// should confirm. On KWDB neither ROLLBACK nor EXPLAIN holds a time-series write back, so a preview
// never involves the write itself.
package preview

import (
	"slices"

	"kwdb-mcp-server/core/sqltext"
)

// Change is a statement taken apart.
type Change struct {
	// Verb is the statement's main word, such as "delete".
	Verb string
	// Object is what a DROP drops: "table", "database", "schema", "index"…; or, in ALTER TABLE, "column" or "retention".
	Object string
	// Targets are the names of the tables, or of the databases or schemas, that it changes.
	Targets [][]string

	t              *sqltext.Tokens
	from, verb, to int
	// target is a table with its alias, joined the tables of USING or FROM, and tail ORDER BY and LIMIT.
	target, joined, where, tail span
	// columns are those that an INSERT names or an ALTER TABLE drops.
	columns           []string
	source            span
	updatesOnConflict bool
	retention         string
	// obstacle is why no SELECT can count the change.
	obstacle string
}

// span is the tokens [from, to).
type span struct{ from, to int }

func (s span) empty() bool { return s.from >= s.to }

func (c *Change) text(s span) string { return c.t.Text(s.from, s.to) }

// Parse takes a statement apart.
func Parse(s *sqltext.Statement) *Change { return parse(s.Tokens()) }

func parse(t *sqltext.Tokens, from, to int) *Change {
	c := &Change{t: t, from: from, verb: t.MainVerb(from), to: to}
	switch c.Verb = t.Word(c.verb); c.Verb {
	case "delete":
		c.parseFiltered(c.skip(c.verb+1, "from"), "using")
		if t.Word(c.verb+1) != "from" {
			c.obstacle = "it is a syntax error, as DELETE needs FROM"
		}
	case "update":
		c.parseFiltered(c.verb+1, "from")
	case "insert", "upsert":
		c.parseInsert()
	case "truncate":
		c.Object = "table"
		c.parseNames(c.skip(c.verb+1, "table"))
	case "drop":
		c.parseDrop()
	case "alter":
		c.parseAlter()
	}
	return c
}

// skip passes the words if they stand at i.
func (c *Change) skip(i int, words ...string) int {
	if c.t.Words(i, words...) {
		return i + len(words)
	}
	return i
}

// tableAt notes the table named at i, and returns the index after its name.
func (c *Change) tableAt(i int) int {
	if _, next := c.t.Path(i + 2); c.t.Word(i) == "only" && c.t.Symbol(i+1) == '(' && c.t.Symbol(next) == ')' {
		return c.tableAt(i+2) + 1
	}
	if c.t.Word(i) == "only" && c.t.IsName(i+1) {
		i++
	}
	path, next := c.t.Path(i)
	if path == nil {
		c.obstacle = "its table is not given by a plain name"
	} else {
		c.Targets = append(c.Targets, path)
	}
	return next
}

func (c *Change) parseFiltered(at int, joinWord string) {
	t, named := c.t, c.tableAt(at)
	end := t.Find(named, c.to, "returning")
	tail := t.Find(named, end, "order", "limit")
	where := t.Find(named, tail, "where")
	join := t.Find(named, where, joinWord)
	for join < where && t.Keyword(join-1) == "distinct" { // IS DISTINCT FROM
		join = t.Find(join+1, where, joinWord)
	}
	c.target, c.joined = span{at, t.Find(named, join, "set")}, span{join + 1, where}
	c.where, c.tail = span{where + 1, tail}, span{tail, end}
	if t.Words(where, "where", "current", "of") {
		c.obstacle = "it takes its row from a cursor"
	}
}

func (c *Change) parseInsert() {
	t := c.t
	if t.Word(c.verb+1) != "into" {
		c.obstacle = "INSERT WITHOUT SCHEMA may add columns and tags"
		return
	}
	i := c.tableAt(c.verb + 2)
	c.target = span{c.verb + 2, i}
	if t.Word(i) == "as" {
		i += 2
	}
	if first := t.Word(t.MainVerb(i)); t.Symbol(i) == '(' && !slices.Contains([]string{"select", "values", "table"}, first) {
		for _, column := range c.list(span{i + 1, t.Next(i) - 1}) {
			c.columns = append(c.columns, t.Name(column.from))
		}
		i = t.Next(i)
	}
	if t.Word(i) == "overriding" {
		i += 3
	}
	end := t.Find(i, c.to, "returning")
	c.source = span{i, end}
	for on := t.Find(i, end, "on"); on < end; on = t.Find(on+1, end, "on") {
		if do := t.Find(on, end, "do"); t.Word(on+1) == "conflict" && do < end {
			c.source.to, c.updatesOnConflict = on, t.Word(do+1) == "update"
			if t.Word(do+1) == "nothing" || t.Find(do, end, "where") < end {
				c.obstacle = "ON CONFLICT may pass over some of its rows"
			}
		}
	}
}

func (c *Change) parseDrop() {
	i := c.skip(c.skip(c.verb+1, "materialized"), "foreign")
	if c.Object = c.t.Word(i); c.Object == "table" || c.Object == "database" || c.Object == "schema" {
		c.parseNames(c.skip(i+1, "if", "exists"))
	}
}

func (c *Change) parseNames(at int) {
	for _, name := range c.list(span{at, c.to}) {
		c.tableAt(name.from)
	}
}

func (c *Change) parseAlter() {
	t := c.t
	if t.Word(c.verb+1) != "table" {
		return
	}
	for _, action := range c.list(span{c.tableAt(c.skip(c.verb+2, "if", "exists")), c.to}) {
		i := action.from + 1
		if amount := t.Find(i, action.to, "retentions") + 1; t.Word(action.from) == "set" && amount < action.to {
			if t.Symbol(amount) == '=' {
				amount++
			}
			if t.Kind(amount) == sqltext.Number && t.Text(amount, amount+1) != "0" { // 0 keeps everything
				c.Object, c.retention = "retention", t.Text(amount, amount+1)+" "+t.Word(amount+1)
			}
		}
		if t.Word(action.from) != "drop" || t.Word(i) == "constraint" {
			continue
		}
		if word := t.Word(i); i+1 < action.to && (word == "column" || word == "tag" || word == "attribute") {
			i++
		}
		c.Object, c.columns = "column", append(c.columns, t.Name(c.skip(i, "if", "exists")))
	}
}

// list cuts a span at its commas outside brackets.
func (c *Change) list(s span) (items []span) {
	start := s.from
	for i := s.from; i < s.to; i = c.t.Next(i) {
		if c.t.Symbol(i) == ',' {
			items, start = append(items, span{start, i}), i+1
		}
	}
	return append(items, span{start, s.to})
}

// literalRows gives each row of INSERT … VALUES with its brackets, or nil for any other source.
func (c *Change) literalRows() []span {
	if c.source.empty() || c.t.Word(c.source.from) != "values" {
		return nil
	}
	rows := c.list(span{c.source.from + 1, c.source.to})
	if slices.ContainsFunc(rows, func(row span) bool { return c.t.Symbol(row.from) != '(' || c.t.Next(row.from) != row.to }) {
		return nil
	}
	return rows
}

// Nested lists the DELETEs and UPDATEs that the statement holds: in brackets, or under EXPLAIN or PREPARE.
func (c *Change) Nested() (changes []*Change) {
	t := c.t
	add := func(from, to int) {
		verb := t.MainVerb(from)
		if _, next := t.Path(verb + 1); t.Symbol(from) != '(' &&
			(t.Words(verb, "delete", "from") || t.Word(verb) == "update" && next > verb+1 && t.Find(next, min(next+12, to), "set") < min(next+12, to)) {
			changes = append(changes, parse(t, from, to))
		}
	}
	switch c.Verb {
	case "explain":
		add(t.Find(c.verb, c.to, "with", "select", "insert", "delete", "update"), c.to)
	case "prepare":
		add(t.Find(c.verb, c.to, "as")+1, c.to)
	}
	for i := c.from; i < c.to; i++ {
		if t.Next(i) > i+1 {
			add(i+1, t.Next(i)-1)
		}
	}
	return changes
}

// Reads lists the names of the tables on whose rows the change's count depends.
func (c *Change) Reads() [][]string {
	if c.literalRows() != nil {
		return nil
	}
	return slices.Concat(c.Targets, c.t.TableNamesIn(c.from, c.to))
}

// RedirectsNames reports a setting after which a bare name may mean another table.
func (c *Change) RedirectsNames() bool {
	for i := c.from; i < c.to; i++ {
		if word := c.t.Name(i); word == "set_config" || (c.Verb == "set" || c.Verb == "reset") && slices.Contains([]string{"database", "search_path", "schema"}, word) {
			return true
		}
	}
	return c.Verb == "use"
}

// IsNeutral reports a statement that neither changes rows nor what a later one would match.
func (c *Change) IsNeutral() bool {
	return slices.Contains([]string{"begin", "start", "commit", "end", "savepoint", "release", "lock", "comment"}, c.Verb)
}
