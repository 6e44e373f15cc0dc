package preview

import (
	"slices"
	"strings"

	"kwdb-mcp-server/core/sqltext"
)

// Takes is what a statement takes from the database, as far as its text tells.
type Takes uint8

// What a statement can take. The zero value is the safest.
const (
	TakesUnknown  Takes = iota // something that cannot be saved
	TakesNothing               // though a time-series INSERT may overwrite, and a trigger may do more
	TakesRows                  // DELETE, UPDATE, TRUNCATE, an upsert
	TakesTables                // DROP TABLE
	TakesContents              // DROP DATABASE, DROP SCHEMA
	TakesColumns               // ALTER TABLE that only drops columns or tags
	TakesValues                // another ALTER TABLE, which harms only a table that has rows
)

// Takes says what the step takes. why is the reason for TakesUnknown and TakesValues, which are not saved.
func (s *Step) Takes() (_ Takes, why string) {
	o := s.outline
	switch {
	case o.Action == sqltext.Unrecognised:
		return TakesUnknown, o.Doubt
	case slices.ContainsFunc(s.Nested(), (*Change).mayTake):
		return TakesUnknown, s.Obstacle()
	case o.Action == sqltext.StoresCode && o.Object == "schedule" && s.quotesALoss():
		return TakesUnknown, "the schedule removes or replaces rows later, with nobody asked"
	case s.afterStoredCode && (s.IsInsert() || o.Action == sqltext.Queries):
		return TakesUnknown, "it may set off code that an earlier statement of the script stores; send them one a call"
	case s.LosesRows():
		return TakesRows, ""
	case o.Action == sqltext.Converts:
		return TakesValues, "the values that a new type rewrites are not saved"
	case o.Action == sqltext.Removes:
		return s.removes()
	}
	return TakesNothing, ""
}

func (c *Change) mayTake() bool {
	return c.LosesRows() || slices.Contains([]sqltext.Action{sqltext.Unrecognised, sqltext.Removes, sqltext.Converts}, c.outline.Action)
}

func (c *Change) quotesALoss() bool {
	for _, literal := range c.outline.Literals() {
		if literal.Tokens.Kind(literal.From) == sqltext.String && ReadCode(strings.Trim(literal.String(), "'$")).MayLose {
			return true
		}
	}
	return false
}

func (c *Change) removes() (Takes, string) {
	o := c.outline
	switch {
	case c.Object == "table":
		return TakesTables, ""
	case c.Object == "database", c.Object == "schema":
		return TakesContents, ""
	case c.Object == "column" && c.Cascades():
		return TakesUnknown, "what CASCADE takes with a column is not saved"
	case c.Object == "column" && len(o.List()) > len(o.Columns):
		return TakesValues, "it drops a column among other changes; send the drop by itself"
	case c.Object == "column":
		return TakesColumns, ""
	case c.Object == "retention":
		return TakesUnknown, "a retention goes on deleting readings as they age"
	case c.Object == "index", c.Object == "statistics", c.Object == "view" && !o.Has("materialized"):
		return TakesNothing, ""
	}
	return TakesUnknown, "what DROP " + strings.ToUpper(c.Object) + " removes is not saved"
}

// LosesRows reports a statement that removes or replaces rows of its targets, whatever they hold. A
// time-series INSERT does so only where it overwrites.
func (c *Change) LosesRows() bool {
	return c.Verb == "delete" || c.Verb == "update" || c.Verb == "truncate" || c.IsInsert() && c.replacesByKey()
}

// DroppedColumns are those of a statement that TakesColumns.
func (c *Change) DroppedColumns() []string { return c.outline.Columns }

// Has reports whether one of the keywords stands outside brackets.
func (c *Change) Has(keywords ...string) bool { return c.outline.Has(keywords...) }

// Redefines reports a statement after which rows may no longer fit one of the changed tables, or that takes the
// name of something dropped. It goes by the last part of a name, so it errs on the safe side.
func (c *Change) Redefines(changed, dropped []string) bool {
	o := c.outline
	if o.Action == sqltext.StoresCode || c.Verb == "alter" && c.Object != "column" || o.Begins("create", "unique") {
		return slices.ContainsFunc(slices.Concat(changed, dropped), func(name string) bool { return mentions(o.Range, name) })
	}
	if c.Verb != "create" && c.Verb != "import" {
		return false
	}
	_, named := o.Cut(o.Object, "table", "database")
	made, _ := o.Tokens.Path(named.Without("if", "not", "exists").From)
	return len(dropped) > 0 && (made == nil || slices.Contains(dropped, lastPart(made)))
}
