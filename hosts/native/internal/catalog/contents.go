package catalog

import (
	"context"
	"slices"
	"strings"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// Contents is the SQL that makes a database of KWDB again from a backup, part by part. Unlike what RecreateContents
// gives, it leaves out what ties the database to its cluster: grants, zones, triggers and procedures.
type Contents struct {
	Create  []string
	Schemas []string
	// Parts has the sequences, the tables and then the views, each after those that it needs.
	Parts []*Part

	reader *kwdbObjects
}

// Part is a table, a view or a sequence. Its statements name everything in full. Backups store it as JSON.
type Part struct {
	Kind string `json:"kind"`
	// Name is the schema and the name.
	Name [2]string `json:"name"`
	// Needs are the parts that must exist first.
	Needs [][2]string `json:"needs,omitempty"`
	// Create gives a relational table no defaults, which IMPORT refuses, and no checks, which it marks as not valid.
	Create string `json:"create"`
	// Finish runs once the rows are in.
	Finish []string `json:"finish,omitempty"`
	Links  []Link   `json:"links,omitempty"`

	Columns []schema.Column `json:"-"`
}

// Link ties a part to a table, once both are whole: by a foreign key, or as a sequence that the table owns.
type Link struct {
	To         [2]string `json:"to"`
	Statements []string  `json:"statements"`
}

// Contents reads the definitions of a database of KWDB, for an admin.
func (l *Lookup) Contents(ctx context.Context, databaseName string) (*Contents, error) {
	b := l.batch(ctx)
	k := l.kwdbObjects(b)
	k.read(databaseName)
	c := &Contents{reader: k, Create: slices.DeleteFunc(k.database(databaseName).Before, isOfTheCluster), Schemas: k.schemaNames(databaseName)}
	isAdded := map[*kwdbObject]bool{}
	var add func(o *kwdbObject)
	add = func(o *kwdbObject) {
		if isAdded[o] {
			return
		}
		isAdded[o] = true
		var needs [][2]string
		for _, link := range o.uses {
			if used := k.byID[link.id]; link.kind != "fk" && used != nil && used.path[0] == databaseName {
				add(used)
				needs = append(needs, [2]string(used.path[1:]))
			}
		}
		c.Parts = append(c.Parts, k.part(o, slices.Compact(needs)))
	}
	for _, kind := range []string{"sequence", "table", "view"} {
		for _, o := range k.inOrder {
			if o.path[0] == databaseName && o.Kind == kind {
				add(o)
			}
		}
	}
	return c, b.recreationError()
}

func isOfTheCluster(statement string) bool {
	return !strings.HasPrefix(statement, "CREATE ") && !strings.HasPrefix(statement, "COMMENT ")
}

// ReadSequences adds where each sequence stands now, and its owner. It is apart from the definitions because a
// position that is read before the rows may be behind them.
func (c *Contents) ReadSequences(databaseName string) error {
	k := c.reader
	for _, part := range c.Parts {
		o := k.byPath[[3]string{databaseName, part.Name[0], part.Name[1]}]
		if part.Kind != "sequence" || strings.HasSuffix(o.Definition, " VIRTUAL") { // which has no position
			continue
		}
		start, setValue := k.position(o)
		part.Finish = append(part.Finish, setValue)
		if owner := k.byID[o.owner.id]; owner != nil && owner.path[0] == databaseName {
			part.Links = []Link{{[2]string(owner.path[1:]), []string{giveToOwner(o, start, owner), setValue}}}
		}
	}
	return k.recreationError()
}

func (k *kwdbObjects) part(o *kwdbObject, needs [][2]string) *Part {
	o.obstacle = "" // a backup takes every kind of table, and its proof shows whether it comes back
	part := &Part{Kind: o.Kind, Name: [2]string(o.path[1:]), Needs: needs, Columns: o.Columns}
	var setDefaults, checks []string
	definition := k.definitionWith(o, func(column schema.Column) string {
		if o.isTimeSeries {
			return *column.Default
		}
		setDefaults = append(setDefaults, "ALTER COLUMN "+sqltext.QuoteName(column.Name)+" SET DEFAULT "+k.defaultInFull(o, column))
		return "NULL"
	})
	if setDefaults != nil {
		part.Finish = []string{"ALTER TABLE " + o.name() + " " + strings.Join(setDefaults, ", ")}
	}
	addChecks := definition.AddChecks(o.notValid, func(name string, _ sqltext.Range) bool {
		checks = append(checks, name)
		return true
	})
	part.Create, part.Finish = k.mended(o, definition.Statement(checks)), slices.Concat(part.Finish, addChecks, o.tagIndexes, k.viewIndexes(o))
	for _, s := range o.settings {
		if !isOfTheCluster(s.statement) {
			part.Finish = append(part.Finish, s.statement)
		}
	}
	for _, key := range o.foreignKeys {
		part.Links = append(part.Links, Link{[2]string(key.references[1:]), []string{key.statement}})
	}
	return part
}

// defaultInFull leaves a default with several sequences as it was typed.
func (k *kwdbObjects) defaultInFull(o *kwdbObject, column schema.Column) string {
	sequences := slices.DeleteFunc(slices.Clone(o.uses), func(link dependency) bool { return link.column != column.Name })
	if len(sequences) != 1 {
		return *column.Default
	}
	return schema.WithSequence(*column.Default, k.related(o, sequences[0]).name())
}

func isMaterialized(o *kwdbObject) bool {
	return strings.HasPrefix(o.Definition, "CREATE MATERIALIZED VIEW ")
}

// mended puts right what KWDB shows for the kinds of object that undo does not take.
func (k *kwdbObjects) mended(o *kwdbObject, create string) string {
	if o.isTimeSeries {
		return create + k.hashClause(o)
	}
	t, problem := sqltext.Tokenize(create, sqltext.KWDB)
	if problem != nil {
		return create
	}
	var edits sqltext.Edits
	_, columns := t.Path(t.Find(0, t.Len(), "table", "view") + 1)
	if interleave := t.Next(columns); t.Words(interleave, "interleave", "in", "parent") { // which lacks its database
		typed, end := t.Path(interleave + 3)
		for _, link := range o.uses {
			if parent := k.byID[link.id]; link.kind == "interleave" && parent != nil && parent.path[2] == typed[len(typed)-1] {
				edits.Set(t.Range(interleave+3, end), parent.name())
			}
		}
	} else if isMaterialized(o) { // whose list of columns ends with its hidden key
		if names := t.Inside(columns).List(); len(names) > len(o.Columns) {
			edits.Set(t.Range(names[len(o.Columns)].From-1, names[len(names)-1].To), "")
		}
	}
	return edits.Text(t.Range(0, t.Len()))
}

// viewIndexes are those of a materialized view, which its definition lacks.
func (k *kwdbObjects) viewIndexes(o *kwdbObject) (statements []string) {
	if !isMaterialized(o) {
		return nil
	}
	for _, r := range k.query("SELECT indexdef FROM "+sqltext.QuoteName(o.path[0])+`.pg_catalog.pg_indexes
WHERE schemaname = $1 AND tablename = $2 AND indexname <> 'primary' ORDER BY indexname`, o.path[1], o.path[2]) {
		statements = append(statements, r[0])
	}
	return statements
}
