// Package preview decides whether a write runs, asks a person first or is refused, and derives the
// SELECTs that show what it would do. On KWDB neither ROLLBACK nor EXPLAIN holds a time-series write
// back, so a preview never involves the write itself.
//
// A write flows one way. Its outline gives Steps, the host fills an Effect for each with facts from
// the database, and Decide reads the Report that adds them up.
package preview

import (
	"slices"

	"kwdb-mcp-server/core/sqltext"
)

// Change is a statement's outline, seen as a change to data.
type Change struct {
	// Verb is the statement's main word, such as "delete".
	Verb string
	// Object is what a DROP drops: "table", "database", "schema", "index"…; or, in ALTER TABLE, "column" or "retention".
	Object string
	// Targets are the names of the tables, or of the databases or schemas, that it changes.
	Targets [][]string

	outline *sqltext.Outline
	// rows are those of INSERT … VALUES.
	rows []sqltext.Range
}

// Parse reads a statement's outline.
func Parse(s *sqltext.Statement) *Change { return newChange(s.Outline()) }

func newChange(o *sqltext.Outline) *Change {
	c := &Change{Verb: o.Verb, Targets: o.Targets, outline: o, rows: o.Rows()}
	if o.Action == sqltext.Removes {
		c.Object = o.Object
	}
	return c
}

// Nested lists the writes that the statement holds: in WITH or [ ], or under EXPLAIN or PREPARE.
func (c *Change) Nested() (changes []*Change) {
	for _, nested := range c.outline.Nested {
		changes = append(changes, newChange(nested))
	}
	return changes
}

// IsRowChange reports whether the change has a Plan.
func (c *Change) IsRowChange() bool { return c.IsInsert() || c.Verb == "update" || c.Verb == "delete" }

// IsInsert reports an INSERT or UPSERT.
func (c *Change) IsInsert() bool { return c.Verb == "insert" || c.Verb == "upsert" }

// replacesByKey reports a relational write that takes the place of rows with the same key.
func (c *Change) replacesByKey() bool {
	_, action := c.outline.Conflict.Cut("do")
	return c.Verb == "upsert" || action.Begins("update")
}

// Reads lists the names of the tables on whose rows the change's count depends.
func (c *Change) Reads() [][]string {
	o := c.outline
	switch {
	case c.rows != nil:
		return nil
	case !c.IsInsert():
		return slices.Concat(c.Targets, o.TableNames())
	}
	return slices.Concat(o.With.TableNames(), o.Source.TableNames())
}

// redirectsNames reports a setting after which a bare name may mean another table.
func (c *Change) redirectsNames() bool {
	return c.Verb == "use" || c.mayChangeSetting("database", "search_path", "schema")
}

// mayChangeSetting reports a statement that may change one of the settings.
func (c *Change) mayChangeSetting(settings ...string) bool {
	o := c.outline
	if c.Verb == "set" || c.Verb == "reset" {
		return slices.ContainsFunc(settings, func(setting string) bool { return mentions(o.Range, setting) })
	}
	return c.Verb == "discard" || o.Calls(func(function string) bool { return function == "set_config" })
}

func mentions(r sqltext.Range, name string) bool {
	for i := r.From; i < r.To; i++ {
		if r.Tokens.Name(i) == name {
			return true
		}
	}
	return false
}

// IsNeutral reports a statement that neither changes rows nor what a later one would match.
func (c *Change) IsNeutral() bool {
	return slices.Contains([]string{"begin", "start", "commit", "end", "savepoint", "release", "lock", "comment"}, c.Verb)
}
