package sqltext

import (
	"slices"
	"strings"
)

// createModifiers stand between CREATE and the kind of thing that it makes.
var createModifiers = strings.Fields("or replace ts sparse temp temporary global local unlogged unique inverted materialized recursive constraint")

func (o *Outline) outlineCreate(rest Range) {
	t := rest.Tokens
	for !rest.Empty() && slices.Contains(createModifiers, t.Word(rest.From)) {
		rest = rest.After(1)
	}
	o.Action, o.Object = Defines, t.Word(rest.From)
	switch o.Object {
	case "table":
		o.Definition = o.target(rest.After(1).Without("if", "not", "exists"))
	case "database", "schema", "view", "sequence", "index", "statistics", "type", "domain", "collation", "user", "role", "group",
		"audit", "policy", "procedure": // a procedure is judged at its CALL
	case "function", "trigger", "rule", "schedule", "stream":
		o.Action = StoresCode
	case "pipe", "publication", "changefeed":
		o.Action = SendsOut
	default:
		o.markUnrecognised("what CREATE " + t.display(rest.From) + " changes cannot be told from its text")
	}
}

func (o *Outline) outlineDrop(rest Range) {
	rest = rest.Without("materialized").Without("foreign")
	o.Action, o.Object = Removes, rest.Tokens.Word(rest.From)
	if o.Object == "table" || o.Object == "database" || o.Object == "schema" {
		o.targetEach(rest.After(1).Without("if", "exists"))
	}
}

func (o *Outline) outlineAlter(rest Range) {
	t := rest.Tokens
	rest = rest.Without("ts").Without("materialized")
	o.Action = Defines
	switch t.Word(rest.From) {
	case "table":
		changes := o.target(rest.After(1).Without("if", "exists"))
		if t.Symbol(changes.From) == '*' {
			changes = changes.After(1)
		}
		for _, change := range commandsOf(changes) {
			o.outlineTableChange(change)
		}
	case "database":
		if o.outlineRetention(rest) {
			o.markUnrecognised("a database's retention deletes the older readings of the tables that take it")
		}
	case "pipe", "publication":
		if change := t.Word(rest.From + 2); change != "rename" && change != "owner" {
			o.Action, o.Object = SendsOut, t.Word(rest.From)
		}
	case "user", "role", "group", "default", "index", "view", "sequence", "schema", "range", "partition", "audit", "policy", "statistics":
	default:
		if !rest.Has("rename", "owner", "add") || rest.Has("drop") {
			o.markUnrecognised("what ALTER " + t.display(rest.From) + " changes cannot be told from its text")
		}
	}
}

// commandsOf cuts ALTER TABLE's list of changes. The commas of these forms are their own.
func commandsOf(changes Range) []Range {
	if changes.Begins("configure") || changes.Begins("split") || changes.Begins("unsplit") {
		return []Range{changes}
	}
	return changes.List()
}

// valueKeepingChanges begin the changes of a table that leave every value in it.
var valueKeepingChanges = strings.Fields("add rename validate owner enable disable force no reset attach cluster replica " +
	"configure split unsplit scatter inject partition")

func (o *Outline) outlineTableChange(change Range) {
	t := change.Tokens
	switch word := t.Word(change.From); {
	case change.Begins("drop", "constraint"), slices.Contains(valueKeepingChanges, word):
	case word == "drop":
		o.keepGravest(Removes)
		o.Object = "column"
		o.Columns = append(o.Columns, t.Name(columnNamedIn(change).Without("if", "exists").From))
	case word == "alter":
		if setting := columnNamedIn(change).After(1); setting.Without("set", "data").Begins("type") {
			o.keepGravest(Converts)
		} else if setting.Begins("set", "expression") {
			o.markUnrecognised("a new expression replaces every value of the column")
		}
	case word == "set":
		if o.outlineRetention(change) {
			o.keepGravest(Removes)
			o.Object = "retention"
		}
	default:
		o.markUnrecognised("what ALTER TABLE … " + t.display(change.From) + " changes cannot be told from its text")
	}
}

// columnNamedIn is a DROP or ALTER of a column or tag, from its name on.
func columnNamedIn(change Range) Range {
	rest := change.After(1)
	if rest.Len() > 1 && (rest.Begins("column") || rest.Begins("tag") || rest.Begins("attribute")) {
		return rest.After(1)
	}
	return rest
}

// keepGravest keeps the gravest action of an ALTER TABLE's changes.
func (o *Outline) keepGravest(action Action) {
	if o.Action != Unrecognised && o.Action != Removes {
		o.Action = action
	}
}

// outlineRetention reports a new retention that can delete readings, as one of 0 cannot.
func (o *Outline) outlineRetention(change Range) bool {
	t := change.Tokens
	if !change.Has("retentions") {
		return false
	}
	_, retention := change.Cut("retentions")
	if t.Symbol(retention.From) == '=' {
		retention = retention.After(1)
	}
	if t.Kind(retention.From) == Number && t.Text(retention.From, retention.From+1) == "0" {
		return false
	}
	o.Retention = retention
	return true
}
