package sqltext

import "slices"

func (o *Outline) outlineDelete(rest Range) {
	o.Action = Deletes
	if !rest.Begins("from") {
		o.markUnrecognised("it is a syntax error, as DELETE needs FROM")
	}
	o.outlineFiltered(rest.Without("from"), "using")
}

func (o *Outline) outlineUpdate(rest Range) {
	o.Action = Updates
	o.outlineFiltered(rest, "from")
}

func (o *Outline) outlineFiltered(fromTable Range, joinWord string) {
	t := fromTable.Tokens
	var rest, alias Range
	rest, o.Returning = o.target(fromTable).Cut("returning")
	o.Tail = t.Range(rest.Find("order", "limit"), rest.To)
	rest, o.Where = t.Range(rest.From, o.Tail.From).Cut("where")
	join := rest.Find(joinWord)
	for join < rest.To && t.Keyword(join-1) == "distinct" { // IS DISTINCT FROM
		join = t.Find(join+1, rest.To, joinWord)
	}
	o.Joined = t.Range(join+1, rest.To)
	alias, o.Set = t.Range(rest.From, join).Cut("set")
	o.Table = t.Range(fromTable.From, alias.To)
	if o.Where.Begins("current", "of") {
		o.markUnrecognised("it takes its row from a cursor")
	}
}

func (o *Outline) outlineInsert(rest Range) {
	t := rest.Tokens
	o.Action = Inserts
	if rest.Begins("without", "schema") {
		o.markUnrecognised("INSERT WITHOUT SCHEMA may add columns and tags, and overwrite readings")
		rest = rest.After(2)
	}
	if !rest.Begins("into") {
		o.markUnrecognised("it is a syntax error, as INSERT needs INTO")
		return
	}
	named := rest.After(1)
	rest = o.target(named)
	o.Table = t.Range(named.From, rest.From)
	if rest.Begins("as") {
		rest = rest.After(2)
	}
	if t.Symbol(rest.From) == '(' && !t.beginsRead(t.MainVerb(rest.From)) {
		for _, column := range t.Inside(rest.From).List() {
			o.Columns = append(o.Columns, t.Name(column.From))
		}
		rest = t.Range(t.Next(rest.From), rest.To)
	}
	if rest.Begins("overriding") {
		rest = rest.After(3) // OVERRIDING SYSTEM VALUE, or USER VALUE
	}
	o.Source, o.Returning = rest.Cut("returning")
	for on := o.Source.Find("on"); on < o.Source.To; on = t.Find(on+1, o.Source.To, "on") {
		if clause := t.Range(on+2, o.Source.To); t.Word(on+1) == "conflict" && clause.Has("do") {
			o.Source.To, o.Conflict = on, clause
		}
	}
	if o.Source.Empty() {
		o.markUnrecognised("it is a syntax error, as INSERT needs VALUES or a query")
	}
}

func (o *Outline) outlineImport(rest Range) {
	o.Action = Defines
	if rest.Begins("into") { // the other forms make what they fill
		o.Action = Imports
		o.target(rest.After(1))
	}
}

// Rows gives each row of INSERT … VALUES with its brackets, or nil for any other source.
func (c *Clauses) Rows() []Range {
	if !c.Source.Begins("values") {
		return nil
	}
	rows := c.Source.After(1).List()
	if slices.ContainsFunc(rows, func(row Range) bool { return !row.InBrackets() }) {
		return nil
	}
	return rows
}
