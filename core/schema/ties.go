package schema

import (
	"fmt"
	"slices"

	"kwdb-mcp-server/core/sqltext"
)

// Trigger is a trigger or a rule, for one verb: "insert", "update", "delete" or "truncate".
type Trigger struct {
	Name, Verb string
	IsRule     bool
	// EditsRows says that it runs before each row is written, and so can change that row.
	EditsRows bool
	// Body is its SQL or PL/pgSQL, or "" if that cannot be had.
	Body string
}

// String names it in a sentence.
func (t Trigger) String() string {
	if t.IsRule {
		return "the rule " + t.Name
	}
	return "the trigger " + t.Name
}

// Reference is a foreign key, seen from the table that it refers to.
type Reference struct {
	// From is the table that has the key. Its Columns hold values of the Referenced ones.
	From                Entry
	Columns, Referenced []string
	OnDelete, OnUpdate  Reaction
}

// Reaction is what a foreign key does to its rows when those that they refer to change.
type Reaction uint8

// The reactions.
const (
	Blocks  Reaction = iota // NO ACTION and RESTRICT
	Follows                 // CASCADE
	Resets                  // SET NULL and SET DEFAULT
)

// On is the key's reaction to a "delete", or to an "update" of these columns.
func (r Reference) On(verb string, columns []string) Reaction {
	switch {
	case verb == "delete":
		return r.OnDelete
	case verb == "update" && slices.ContainsFunc(r.Referenced, func(name string) bool { return slices.Contains(columns, name) }):
		return r.OnUpdate
	}
	return Blocks
}

// ParseReference reads KWDB's definition of one of a table's foreign keys. referenced is the last part of the other table's name.
func ParseReference(from Entry, definition string) (key Reference, referenced string, err error) {
	t, problem := sqltext.Tokenize(definition, sqltext.KWDB)
	if problem != nil {
		return key, "", problem
	}
	references := t.Find(0, t.Len(), "references")
	path, next := t.Path(references + 1)
	if path == nil || t.Symbol(2) != '(' || t.Symbol(next) != '(' {
		return key, "", fmt.Errorf("the foreign key %.200q of %s cannot be read", definition, from.Path())
	}
	namesAt := func(bracket int) (names []string) {
		for _, name := range t.Inside(bracket).List() {
			names = append(names, t.Name(name.From))
		}
		return names
	}
	reactionTo := func(verb string) Reaction {
		return map[string]Reaction{"cascade": Follows, "set": Resets}[t.Word(t.Find(next, t.Len(), verb)+1)]
	}
	return Reference{from, namesAt(2), namesAt(next), reactionTo("delete"), reactionTo("update")}, path[len(path)-1], nil
}

// Ties are what binds a relational table's rows to more than its own definition.
type Ties struct {
	References []Reference
	// Unvalidated are the constraints that stored rows may break, so that they could not be stored again.
	Unvalidated []string
}

// NullsAreEqual reports a unique key that takes two NULLs for the same value.
func (t *Table) NullsAreEqual(key []string) bool {
	return slices.ContainsFunc(t.Indexes, func(index Index) bool {
		return index.NullsAreEqual && slices.Equal(slices.Sorted(slices.Values(index.Columns)), slices.Sorted(slices.Values(key)))
	})
}

// FullPath is the database, the schema and the name.
func (e Entry) FullPath() [3]string { return [3]string{e.Database, e.Schema, e.Name} }

// UniqueKeys lists the columns of each unique index, the primary key's first. A partial index lets the rows outside it repeat, so it is none.
func (t *Table) UniqueKeys() (keys [][]string) {
	if len(t.PrimaryKey) > 0 {
		keys = append(keys, t.PrimaryKey)
	}
	for _, index := range t.Indexes {
		if index.Unique && index.Condition == "" {
			keys = append(keys, index.Columns)
		}
	}
	return keys
}

// HasOwn reports a foreign key by which the rows of a table refer to each other.
func (t Ties) HasOwn(own Entry) bool {
	return slices.ContainsFunc(t.References, func(key Reference) bool { return key.From.FullPath() == own.FullPath() })
}
