package preview

import (
	"strings"

	"kwdb-mcp-server/core/sqltext"
)

const mayOverwrite = "A row for an existing device and timestamp overwrites that reading"

// Wording is a fact about a statement, which is worded only once it is known whether its rows are saved.
type Wording struct {
	// ifSaved is "" where saving changes nothing.
	plain, ifSaved string
}

var (
	timeSeriesDelete = Wording{"A time-series DELETE is not reversible, even in a transaction.", "A time-series DELETE takes effect at once, even in a transaction."}
	timeSeriesWrite  = Wording{"A time-series write is not reversible, even in a transaction.", "A time-series write takes effect at once, even in a transaction."}
	truncation       = Wording{"TRUNCATE is not reversible.", "TRUNCATE removes every row."}
)

func (w Wording) text(saved bool) string {
	if saved && w.ifSaved != "" {
		return w.ifSaved
	}
	return w.plain
}

// danger says why a person should confirm the change, or is empty. mayBeTimeSeries is asked only where
// it matters. A plain INSERT is dangerous only if it overwrites, which Effect.AddOverlap records.
func (c *Change) danger(mayBeTimeSeries func(table []string) bool) Wording {
	for _, nested := range c.Nested() {
		if danger := nested.nestedDanger(mayBeTimeSeries); danger.plain != "" {
			return danger
		}
	}
	return c.ownDanger(mayBeTimeSeries)
}

// nestedDanger is stricter than ownDanger, since nothing counts a write inside another statement.
func (c *Change) nestedDanger(mayBeTimeSeries func([]string) bool) Wording {
	if danger := c.ownDanger(mayBeTimeSeries); danger.plain != "" {
		return danger
	}
	switch c.outline.Action {
	case sqltext.Updates, sqltext.Deletes:
		return Wording{plain: "It holds " + c.withArticle() + " inside another statement, whose rows cannot be counted."}
	case sqltext.Inserts:
		if mayBeTimeSeries(c.Targets[0]) {
			return Wording{plain: mayOverwrite + ", and those of an INSERT inside another statement cannot be counted."}
		}
	}
	return Wording{}
}

func (c *Change) withArticle() string {
	verb := strings.ToUpper(c.Verb)
	if strings.IndexAny(verb, "AEIOU") == 0 && verb != "USE" {
		return "an " + verb
	}
	return "a " + verb
}

func (c *Change) ownDanger(mayBeTimeSeries func([]string) bool) Wording {
	switch o := c.outline; o.Action {
	case sqltext.Queries, sqltext.Inserts, sqltext.Defines, sqltext.Maintains, sqltext.SetsUp:
		return Wording{}
	case sqltext.Updates, sqltext.Deletes:
		return c.filterDanger(mayBeTimeSeries)
	case sqltext.Imports:
		if mayBeTimeSeries(c.Targets[0]) {
			return Wording{plain: mayOverwrite + ", and those of an IMPORT cannot be counted."}
		}
		return Wording{}
	case sqltext.Removes:
		if c.Verb == "truncate" {
			return truncation
		}
		return c.removalDanger()
	case sqltext.Converts:
		return Wording{plain: "A new type rewrites the column's values, and may round or lose them."}
	case sqltext.StoresCode:
		if o.Object == "function" {
			return Wording{plain: "CREATE FUNCTION stores code that a later read can run; before 3.2.2, KWDB runs Lua with no sandbox."}
		}
		return Wording{plain: "CREATE " + strings.ToUpper(o.Object) + " stores code that can change data later, with nobody asked."}
	case sqltext.SendsOut:
		return Wording{plain: "Data leaves the cluster through a " + o.Object + ": from now on its tables' rows can go to another system, and cannot be called back."}
	}
	return Wording{plain: "It may remove or replace data: " + c.outline.Doubt + "."}
}

func (c *Change) filterDanger(mayBeTimeSeries func([]string) bool) Wording {
	o, verb := c.outline, strings.ToUpper(c.Verb)
	switch {
	case o.Where.Empty() && o.Tail.Has("limit"):
		return Wording{plain: "The " + verb + " has no WHERE, so it may apply to any row."}
	case o.Where.Empty():
		return Wording{plain: "The " + verb + " has no WHERE, so it applies to every row."}
	case o.Action == sqltext.Deletes && mayBeTimeSeries(c.Targets[0]):
		return timeSeriesDelete
	}
	return Wording{}
}

func (c *Change) removalDanger() Wording {
	switch c.Object {
	case "column":
		return Wording{"Dropping a column or tag is not reversible.", "Dropping a column or tag removes all of its values."}
	case "retention":
		return Wording{plain: "A retention deletes the older readings, which is not reversible."}
	}
	return Wording{strings.ToUpper(c.Verb) + " is not reversible.", "DROP removes it with all that it holds."}
}

// ManagesFunctions reports CREATE or DROP FUNCTION anywhere in the statement, a stored body included.
// KWDB checks no privilege for them, and before 3.2.2 a Lua function can do whatever the node's process can.
func (c *Change) ManagesFunctions() bool {
	o, t := c.outline, c.outline.Tokens
	for i := o.From; i < o.To; i++ {
		if word := t.Word(i); (word == "create" || word == "replace" || word == "drop") && t.Word(i+1) == "function" {
			return true
		}
	}
	if o.Object == "schedule" || o.Object == "procedure" || o.Object == "trigger" { // whose body may be a string
		return strings.Contains(strings.ToLower(o.String()), "function")
	}
	return false
}
