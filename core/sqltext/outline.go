package sqltext

import (
	"cmp"
	"slices"
)

// Action is what a statement does to stored data.
type Action uint8

// The actions. The zero value is the one about which nothing may be assumed.
const (
	Unrecognised Action = iota
	Queries             // SELECT, SHOW, EXPLAIN: any change that it makes is among its nested writes
	Inserts             // INSERT and UPSERT
	Updates
	Deletes
	Imports    // IMPORT INTO a table that exists
	Removes    // DROP, TRUNCATE, a dropped column, a retention
	Converts   // a column's new type
	StoresCode // a function, trigger or the like, which acts later and unseen
	SendsOut   // a pipe, publication or changefeed, which passes later changes to others
	Defines    // adds or changes a definition or a privilege, and keeps every value
	Maintains  // EXPORT, VACUUM, CANCEL, SET CLUSTER SETTING…
	SetsUp     // acts on the connection or its transaction
)

// Outline is the shape of one statement. Whatever judges, previews or advises on SQL reads this, so
// that all agree with the classifier on what the text holds.
type Outline struct {
	// Range is the whole statement.
	Range
	// Verb is the main word in lower case: for WITH … DELETE it is "delete".
	Verb   string
	Action Action
	// Doubt says what was not recognised, if that is the Action.
	Doubt string
	// Object is what DDL makes or removes: "table", "database", "function"…; in ALTER, "column" or "retention".
	Object string
	// Targets are the names of the tables, or of the databases or schemas, that it changes.
	Targets [][]string

	// With is the WITH list before the verb. CTEs are all that the statement defines, at any depth.
	With Range
	CTEs []CTE
	// Nested are the writes that it holds: in WITH or [ ], or under EXPLAIN or PREPARE.
	Nested []*Outline
	// Explained is the statement under an EXPLAIN, past any further EXPLAINs.
	Explained Range

	Clauses
}

// CTE is one query of a WITH list.
type CTE struct {
	Name string
	Body Range
}

// Clauses are the parts of a write, without their keywords. Those that it lacks are empty.
type Clauses struct {
	// Table is the target with its alias, Joined the tables of USING or FROM, and Tail ORDER BY and
	// LIMIT, which keep their keywords.
	Table, Set, Joined, Where, Tail, Returning Range
	// Source is an INSERT's VALUES or query, and Conflict what follows ON CONFLICT.
	Source, Conflict Range
	// Columns are those that an INSERT names or an ALTER TABLE drops.
	Columns []string
	// Definition follows the name in CREATE TABLE. Retention is a new one's amount and unit.
	Definition, Retention Range
}

// MaxNestedWrites bounds the work on a statement. One that holds more is not recognised.
const MaxNestedWrites = 100

// Outline gives the statement's shape.
func (s *Statement) Outline() *Outline {
	n := s.inspection
	o := newOutline(s.whole)
	o.CTEs = n.ctes
	if o.Action == StoresCode || o.Action == Defines && o.Object == "procedure" { // its body does not run now
		return o
	}
	verb := n.MainVerb(s.whole.From)
	for _, at := range slices.Compact(slices.Sorted(slices.Values(n.writes))) {
		if at == verb {
			continue
		}
		if len(o.Nested) == MaxNestedWrites {
			o.markUnrecognised("it holds over 100 other writes")
			break
		}
		o.Nested = append(o.Nested, newOutline(n.Range(at, n.groupEnd(at, s.whole.To))))
	}
	if n.opaqueCall != "" {
		o.markUnrecognised("what " + n.opaqueCall + "() changes cannot be seen")
	}
	return o
}

// Outline gives the read's shape.
func (r Read) Outline() *Outline { return r.statement.Outline() }

// groupEnd is the bracket that closes the group in which i stands, or end.
func (t *Tokens) groupEnd(i, end int) int {
	for i < end && t.Symbol(i) != ')' && t.Symbol(i) != ']' {
		i = t.Next(i)
	}
	return min(i, end)
}

func newOutline(whole Range) *Outline {
	t := whole.Tokens
	verb := t.MainVerb(whole.From)
	o := &Outline{Range: whole, Verb: t.Word(verb), With: t.Range(whole.From, verb)}
	rest := t.Range(verb+1, whole.To)
	switch o.Verb {
	case "select", "values", "table", "show", "describe":
		o.Action = Queries
	case "explain":
		o.Action, o.Explained = Queries, t.Range(t.afterExplains(verb), whole.To)
	case "insert", "upsert":
		o.outlineInsert(rest)
	case "update":
		o.outlineUpdate(rest)
	case "delete":
		o.outlineDelete(rest)
	case "import":
		o.outlineImport(rest)
	case "truncate":
		o.Action, o.Object = Removes, "table"
		o.targetEach(rest.Without("table"))
	case "drop":
		o.outlineDrop(rest)
	case "create":
		o.outlineCreate(rest)
	case "alter":
		o.outlineAlter(rest)
	case "grant", "revoke", "comment", "reassign", "security":
		o.Action = Defines
	case "export", "backup", "cancel", "pause", "resume", "vacuum", "analyze", "analyse", "cluster", "rebalance",
		"reindex", "checkpoint", "notify", "refresh", "execute": // what EXECUTE runs is judged at its PREPARE
		o.Action = Maintains
	case "set", "reset":
		o.Action = SetsUp
		if rest.Begins("cluster", "setting") {
			o.Action = Maintains
		}
	case "begin", "start", "commit", "end", "savepoint", "release", "use", "discard", "prepare", "deallocate",
		"declare", "fetch", "move", "close", "listen", "unlisten", "lock":
		o.Action = SetsUp
	default:
		o.markUnrecognised("what " + t.display(verb) + " changes cannot be told from its text")
	}
	return o
}

func (t *Tokens) afterExplains(i int) int {
	for t.Word(i) == "explain" {
		_, i = t.explainParts(i)
	}
	return i
}

// markUnrecognised keeps the first reason that it is given.
func (o *Outline) markUnrecognised(reason string) {
	o.Action = Unrecognised
	o.Doubt = cmp.Or(o.Doubt, reason)
}

// target notes the table that r begins with, and returns what follows its name.
func (o *Outline) target(r Range) Range {
	t := r.Tokens
	if r.Begins("only") && t.Symbol(r.From+1) == '(' && o.target(t.Inside(r.From+1)).Empty() {
		return t.Range(t.Next(r.From+1), r.To)
	}
	if t.IsName(r.From + 1) {
		r = r.Without("only")
	}
	path, next := t.Path(r.From)
	if path == nil || r.Empty() {
		o.markUnrecognised("its table is not given by a plain name")
		return r
	}
	o.Targets = append(o.Targets, path)
	return t.Range(next, r.To)
}

func (o *Outline) targetEach(names Range) {
	for _, name := range names.List() {
		o.target(name)
	}
}

// TagCountsChanges reports whether the number in the command tag covers every row that the statement changes.
func (o *Outline) TagCountsChanges() bool {
	switch o.Verb {
	case "prepare": // it changes nothing, but its EXECUTE has the tag of the outermost write alone
		return len(o.Nested) == 0 || len(o.Nested) == 1 && o.Nested[0].To == o.To
	case "import", "restore", "do", "call":
		return false
	}
	return len(o.Nested) == 0
}
