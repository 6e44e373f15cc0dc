package preview

import (
	"slices"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// Step is a statement of a script, with what the earlier ones do to its names and rows. Facts are
// gathered before any statement runs, so a step must not use those that an earlier one outdates.
type Step struct {
	*Change
	// RowsMayDiffer says that the rows which it reads may be other than they are now.
	RowsMayDiffer bool
	// AfterRowChange says that an earlier statement changes rows, which a view may show.
	AfterRowChange bool
	// WhyNotComparable is why its INSERT cannot be compared with the table as it is now, or "".
	WhyNotComparable string
	// TagsChanged says that an earlier statement updates its table, and AfterDelete that one deletes from it.
	TagsChanged, AfterDelete bool

	names namespace
	// widened are the tables that it inserts into, and to which an earlier statement adds a column.
	widened []string
	// prepared is the PREPARE that an EXECUTE runs.
	prepared *Step
	// mayLoseOtherRows says that the rows which it loses cannot be selected before the script.
	mayLoseOtherRows bool
	// afterStoredCode says that an earlier statement makes a trigger, a function or the like.
	afterStoredCode bool
	// filled are the tables to which earlier statements add rows.
	filled []string
}

// Steps follows a script that runs on a connection to database.
func Steps(script sqltext.Script, database string) []Step {
	state := scriptState{names: namespace{connected: database}, changed: map[string]bool{}, disturbed: map[string]bool{}, thinned: map[string]bool{},
		widened: map[string]bool{}, updated: map[string]bool{}}
	steps, prepared := make([]Step, len(script.Statements)), map[string]*Step{}
	for i := range steps {
		change := Parse(&script.Statements[i])
		steps[i] = state.step(change)
		switch name := change.outline.Tokens.Name(change.outline.From + 1); change.Verb {
		case "prepare":
			prepared[name] = &steps[i]
		case "execute":
			steps[i].prepared = prepared[name]
		}
		if i+1 < len(steps) && !change.IsNeutral() {
			state.add(change)
		}
	}
	return steps
}

// scriptState is what a script has done so far. Its maps go by the last part of a name, so they err on the safe side.
type scriptState struct {
	names namespace
	// allRowsUnknown says that no table can be taken to have the rows that it has now.
	allRowsUnknown bool
	// settingsChanged says that the same literals may now be stored as other values.
	settingsChanged bool
	// changed tables have other rows than before the script. Of those, updated ones had an UPDATE, and thinned ones a DELETE.
	changed, updated, thinned map[string]bool
	// disturbed tables were changed by something other than an INSERT, UPDATE or DELETE.
	disturbed map[string]bool
	// widened tables have new columns.
	widened map[string]bool
	// hasStoredCode and filled are for the Step's fields.
	hasStoredCode bool
	filled        []string
}

func lastPart(path []string) string { return path[len(path)-1] }

func (s *scriptState) step(c *Change) Step {
	step := Step{Change: c, names: s.names, AfterRowChange: len(s.changed) > 0, mayLoseOtherRows: s.mayLoseOtherRows(c),
		afterStoredCode: s.hasStoredCode, filled: s.filled}
	if step.AfterRowChange || s.allRowsUnknown || len(s.widened) > 0 {
		reads := c.Reads()
		step.RowsMayDiffer = s.allRowsUnknown && c.rows == nil || slices.ContainsFunc(reads, func(path []string) bool {
			return s.changed[lastPart(path)] || s.widened[lastPart(path)] && !c.namesItsColumns()
		})
	}
	for _, change := range append(c.Nested(), c) {
		if change.IsInsert() && change.Targets != nil && s.widened[lastPart(change.Targets[0])] {
			step.widened = append(step.widened, lastPart(change.Targets[0]))
		}
	}
	if !c.IsInsert() || c.Targets == nil {
		return step
	}
	name := lastPart(c.Targets[0])
	step.TagsChanged, step.AfterDelete = s.updated[name], s.thinned[name]
	switch {
	case s.settingsChanged:
		step.WhyNotComparable = "an earlier statement of the script changes how its rows are read or stored; put the setting in the connection string, or send it by itself"
	case step.RowsMayDiffer, s.disturbed[name], s.widened[name] && c.outline.Columns == nil:
		step.WhyNotComparable = DependsOnEarlier
	}
	return step
}

// DependsOnEarlier is why a step whose rows may differ has no count.
const DependsOnEarlier = "an earlier statement of the script may change what a later one finds; send them one a call"

// namesItsColumns reports an INSERT … SELECT whose rows a new column cannot change.
func (c *Change) namesItsColumns() bool {
	items := c.selectList().List()
	return len(items) > 0 && !slices.ContainsFunc(items, func(item sqltext.Range) bool { return item.Tokens.Symbol(item.To-1) == '*' })
}

func (s *scriptState) add(c *Change) {
	o := c.outline
	for _, nested := range o.Nested {
		s.allRowsUnknown = true
		mark(nested.Targets, s.changed, s.disturbed)
		s.names.unknown = s.names.unknown || nested.Action == sqltext.Unrecognised
	}
	s.addSettings(c)
	s.hasStoredCode = s.hasStoredCode || o.Action == sqltext.StoresCode
	if addsRows := o.Action == sqltext.Inserts || o.Action == sqltext.Imports; addsRows && !slices.Contains(s.filled, lastPart(o.Targets[0])) {
		s.filled = append(s.filled, lastPart(o.Targets[0]))
	}
	switch {
	case o.Action == sqltext.Inserts:
		mark(o.Targets, s.changed)
	case o.Action == sqltext.Updates:
		mark(o.Targets, s.changed, s.updated)
	case o.Action == sqltext.Deletes:
		mark(o.Targets, s.changed, s.thinned)
	case o.Action == sqltext.Imports, c.Verb == "truncate" && !c.Cascades():
		mark(o.Targets, s.changed, s.disturbed)
	case c.Verb == "create" && o.Action == sqltext.Defines && o.Object != "view":
		s.addCreated(o)
	case c.Verb == "drop" && c.Object == "table":
		s.addDropped(c)
	case c.Verb == "alter" && o.Action == sqltext.Defines && o.Has("add") && !o.Has("rename"):
		mark(o.Targets, s.widened)
	case c.Verb == "grant", c.Verb == "revoke", c.Verb == "export", c.onlyLooks():
	default:
		s.allRowsUnknown = true
		mark(o.Targets, s.disturbed)
		makesOrRenames := c.Verb == "import" || c.Verb == "alter" && o.Has("rename", "schema", "attach")
		s.names.unknown = s.names.unknown || makesOrRenames || o.Action == sqltext.Unrecognised
	}
}

// onlyLooks reports a SELECT that holds no write, and calls no function that could be one.
func (c *Change) onlyLooks() bool {
	o, harmless := c.outline, []string{"", "in", "exists", "from", "count", "min", "max", "sum", "avg"}
	return c.Verb == "select" && o.Action == sqltext.Queries && len(o.Nested) == 0 && !o.Has("into") &&
		!o.Calls(func(function string) bool { return !slices.Contains(harmless, function) })
}

func mark(paths [][]string, sets ...map[string]bool) {
	for _, path := range paths {
		for _, set := range sets {
			set[lastPart(path)] = true
		}
	}
}

func (s *scriptState) addSettings(c *Change) {
	if database, ok := c.usedDatabase(); ok {
		s.names.used = database
	} else if c.redirectsNames() {
		s.names.unknown, s.allRowsUnknown = true, true
	}
	s.settingsChanged = s.settingsChanged || c.mayChangeSetting("timezone", "zone", "datestyle", "dedup")
}

// usedDatabase is the name in USE name, or SET database = name.
func (c *Change) usedDatabase() (string, bool) {
	o := c.outline
	isUse := c.Verb == "use" && o.Len() == 2 || o.Begins("set", "database") && o.Len() == 4
	if name := o.Tokens.Range(o.To-1, o.To); isUse && !name.Begins("default") {
		if text, ok := name.PlainString(); ok {
			return text, true
		}
		return o.Tokens.Name(name.From), o.Tokens.IsName(name.From)
	}
	return "", false
}

func (s *scriptState) addCreated(o *sqltext.Outline) {
	if o.Object != "table" {
		return
	}
	mark(o.Targets, s.changed)
	target := s.names.resolve(o.Targets[0])
	ifMissing := o.Tokens.Range(o.From, o.Definition.From).Has("exists")
	s.names.made = append(s.names.made, madeTable{target.Key, schema.Defined(o, target.Path), ifMissing})
	if !ifMissing { // it starts empty, whatever became of an earlier table of its name
		delete(s.disturbed, lastPart(target.Path))
	}
}

func (s *scriptState) addDropped(c *Change) {
	mark(c.Targets, s.changed, s.disturbed)
	s.allRowsUnknown = s.allRowsUnknown || c.Cascades()
	for _, path := range c.Targets {
		s.names.made = append(s.names.made, madeTable{key: s.names.resolve(path).Key})
	}
}

// mayLoseOtherRows reports that a SELECT before the script may miss a row that c is the first to change.
// Earlier changes to its own table do no harm while its WHERE looks at each row alone: a row that they
// left as it was matches then as it does now.
func (s *scriptState) mayLoseOtherRows(c *Change) bool {
	switch {
	case !c.LosesRows() || c.Targets == nil:
		return false
	case s.allRowsUnknown, s.settingsChanged, slices.ContainsFunc(c.Targets, func(path []string) bool { return s.widened[lastPart(path)] }):
		return true
	case c.ReadsOtherRows() && (s.names.used != "" || len(s.changed) > 0 && s.changesWhatItReads(c)):
		return true
	}
	hasOrderOrLimit := !c.outline.Tail.Empty()
	return hasOrderOrLimit && s.changed[lastPart(c.Targets[0])]
}

func (s *scriptState) changesWhatItReads(c *Change) bool {
	o := c.outline
	for i := o.From; i < o.To; i++ {
		if inTarget := i >= o.Table.From && i < o.Table.To; !inTarget && s.changed[o.Tokens.Name(i)] && o.Tokens.Symbol(i+1) != '.' {
			return true
		}
	}
	return false
}
