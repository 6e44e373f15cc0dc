package preview

import (
	"slices"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// Step is a statement of a script, with what the earlier ones do to the names and rows that it finds.
// Facts are gathered before any of them runs, so those that it would outdate must not be used.
type Step struct {
	*Change
	// Stale says that the rows which it reads may be other than they are now.
	Stale bool
	// Follows says that an earlier statement changes rows, which a view may show.
	Follows bool
	// Disturbed is why the readings that its INSERT meets cannot be told from the table as it is now, or "".
	Disturbed string
	// TagsChanged says that an earlier statement updates its table.
	TagsChanged bool

	names namespace
	// findsOtherRows says that the rows which it loses cannot be selected before the script.
	findsOtherRows bool
}

// namespace is what names mean at one step.
type namespace struct {
	// connected is the connection's database, and used the one that USE has chosen since, or "".
	connected, used string
	// unknown says that a name may mean any table.
	unknown bool
	// made are the tables that earlier statements create. Steps share its array, each with its own length.
	made []madeTable
}

type madeTable struct {
	key [2]string
	// table is nil once it is dropped.
	table *schema.Table
	// ifMissing says IF NOT EXISTS.
	ifMissing bool
}

// Target is a table as a step finds it.
type Target struct {
	// Path finds it from a fresh connection, and Key is the same for every spelling of it.
	Path []string
	Key  [2]string
	// Unknown says that the name may mean another table by then.
	Unknown bool
	// Made is its definition if an earlier statement creates it. With IfMissing, one that exists now stays.
	Made      *schema.Table
	IfMissing bool
}

// Target resolves a name in the step's statement.
func (s *Step) Target(path []string) Target {
	target := s.names.resolve(path)
	for _, made := range slices.Backward(s.names.made) {
		if made.key != target.Key {
			continue
		}
		if made.table == nil {
			target.IfMissing = false
			break
		}
		if target.Made, target.IfMissing = made.table, made.ifMissing; !made.ifMissing {
			break
		}
	}
	return target
}

// resolve relies on time-series tables being in the schema public of their database.
func (n namespace) resolve(path []string) Target {
	name, database := path[len(path)-1], path[0]
	if len(path) == 1 || len(path) == 2 && path[0] == "public" {
		if database = n.connected; n.used != "" {
			database, path = n.used, []string{n.used, name}
		}
	}
	return Target{Path: path, Key: [2]string{database, name}, Unknown: n.unknown}
}

// Steps follows a script that runs on a connection to database.
func Steps(script sqltext.Script, database string) []Step {
	past := past{names: namespace{connected: database}, changed: map[string]bool{}, disturbed: map[string]bool{},
		widened: map[string]bool{}, updated: map[string]bool{}}
	steps := make([]Step, len(script.Statements))
	for i := range steps {
		change := Parse(&script.Statements[i])
		steps[i] = past.step(change)
		if i+1 < len(steps) && !change.IsNeutral() {
			past.add(change)
		}
	}
	return steps
}

// past is what a script has done so far. Its maps go by the last part of a name, so they err on the safe side.
type past struct {
	names namespace
	// unsettled says that any SELECT may give other rows, and settingsChanged that any INSERT may store others.
	unsettled, settingsChanged bool
	// changed tables have other rows, disturbed ones by more than INSERT and UPDATE. widened ones have new columns.
	changed, disturbed, widened, updated map[string]bool
}

func lastPart(path []string) string { return path[len(path)-1] }

func (p *past) step(c *Change) Step {
	s := Step{Change: c, names: p.names, Follows: len(p.changed) > 0, findsOtherRows: p.findsOtherRows(c)}
	if s.Follows || p.unsettled || len(p.widened) > 0 {
		reads := c.Reads()
		s.Stale = p.unsettled && c.rows == nil || slices.ContainsFunc(reads, func(path []string) bool {
			return p.changed[lastPart(path)] || p.widened[lastPart(path)] && !c.namesItsColumns()
		})
	}
	if !c.IsInsert() || c.Targets == nil {
		return s
	}
	name := lastPart(c.Targets[0])
	s.TagsChanged = p.updated[name]
	switch {
	case p.settingsChanged:
		s.Disturbed = "an earlier statement of the script changes how its rows are read or stored; put the setting in the connection string, or send it by itself"
	case s.Stale, p.disturbed[name], p.widened[name] && c.outline.Columns == nil:
		s.Disturbed = DependsOnEarlier
	}
	return s
}

// DependsOnEarlier is why a Stale step has no count.
const DependsOnEarlier = "an earlier statement of the script may change what a later one finds; send them one a call"

// namesItsColumns reports an INSERT … SELECT whose rows a new column cannot change.
func (c *Change) namesItsColumns() bool {
	items := c.selectList().List()
	return len(items) > 0 && !slices.ContainsFunc(items, func(item sqltext.Range) bool { return item.Tokens.Symbol(item.To-1) == '*' })
}

func (p *past) add(c *Change) {
	o := c.outline
	for _, nested := range o.Nested {
		p.unsettled = true
		p.mark(nested.Targets, p.changed, p.disturbed)
		p.names.unknown = p.names.unknown || nested.Action == sqltext.Unrecognised
	}
	p.addSettings(c)
	switch {
	case o.Action == sqltext.Inserts:
		p.mark(o.Targets, p.changed)
	case o.Action == sqltext.Updates:
		p.mark(o.Targets, p.changed, p.updated)
	case o.Action == sqltext.Deletes, o.Action == sqltext.Imports, c.Verb == "truncate" && !c.Cascades():
		p.mark(o.Targets, p.changed, p.disturbed)
	case c.Verb == "create" && o.Action == sqltext.Defines && o.Object != "view":
		p.addCreated(o)
	case c.Verb == "drop" && c.Object == "table":
		p.addDropped(c)
	case c.Verb == "alter" && o.Action == sqltext.Defines && o.Has("add") && !o.Has("rename"):
		p.mark(o.Targets, p.widened)
	case c.Verb == "grant", c.Verb == "revoke", c.Verb == "export":
	default:
		p.unsettled = true
		p.mark(o.Targets, p.disturbed)
		makesOrRenames := c.Verb == "import" || c.Verb == "alter" && o.Has("rename")
		p.names.unknown = p.names.unknown || makesOrRenames || o.Action == sqltext.Unrecognised
	}
}

func (p *past) mark(paths [][]string, sets ...map[string]bool) {
	for _, path := range paths {
		for _, set := range sets {
			set[lastPart(path)] = true
		}
	}
}

func (p *past) addSettings(c *Change) {
	if database, ok := c.usedDatabase(); ok {
		p.names.used = database
	} else if c.RedirectsNames() {
		p.names.unknown, p.unsettled = true, true
	}
	p.settingsChanged = p.settingsChanged || c.sets("timezone", "zone", "datestyle", "dedup")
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

func (p *past) addCreated(o *sqltext.Outline) {
	if o.Object != "table" {
		return
	}
	p.mark(o.Targets, p.changed)
	target := p.names.resolve(o.Targets[0])
	ifMissing := o.Tokens.Range(o.From, o.Definition.From).Has("exists")
	p.names.made = append(p.names.made, madeTable{target.Key, schema.Defined(o, target.Path), ifMissing})
	if !ifMissing { // it starts empty, whatever became of an earlier table of its name
		delete(p.disturbed, lastPart(target.Path))
	}
}

func (p *past) addDropped(c *Change) {
	p.mark(c.Targets, p.changed, p.disturbed)
	p.unsettled = p.unsettled || c.Cascades()
	for _, path := range c.Targets {
		p.names.made = append(p.names.made, madeTable{key: p.names.resolve(path).Key})
	}
}
