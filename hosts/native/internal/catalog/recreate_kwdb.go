package catalog

import (
	"maps"
	"slices"
	"strings"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// kwdbDrop is the objects that one DROP removes.
type kwdbDrop struct {
	*kwdbObjects
	doomed map[*kwdbObject]bool
	// sharedSequences are those that a doomed table takes values from. They may go with it, as a serial column's does.
	sharedSequences map[*kwdbObject]bool
	// sourceViews are those that a doomed view reads. The same DROP may take them with another table.
	sourceViews map[*kwdbObject]bool
	// inboundKeys are the foreign keys that the tables which stay will lose.
	inboundKeys []string
}

func (k *kwdbObjects) drop(targets []*kwdbObject, cascade bool) *kwdbDrop {
	d := &kwdbDrop{kwdbObjects: k, doomed: map[*kwdbObject]bool{}, sharedSequences: map[*kwdbObject]bool{}, sourceViews: map[*kwdbObject]bool{}}
	for _, o := range targets {
		d.doom(o, cascade)
	}
	for _, o := range k.inOrder {
		if d.doomed[o] {
			d.followUses(o)
			d.followUsers(o, cascade)
		}
	}
	if cascade {
		d.refuseStreams()
	}
	return d
}

// doom adds an object, the sequences that it owns and, with cascade, the views that read it.
func (d *kwdbDrop) doom(o *kwdbObject, cascade bool) {
	if d.doomed[o] {
		return
	}
	d.doomed[o] = true
	d.read(o.path[0])
	for _, other := range d.inOrder {
		if other.owner.id == o.id {
			d.doom(other, cascade)
		}
	}
	for _, user := range o.usedBy {
		// What an admin cannot see is a procedure, which stays.
		if view := d.byID[user.id]; cascade && user.kind == "view" && (view != nil || !d.isAdmin()) {
			d.doom(d.related(o, user), cascade)
		}
	}
}

// related is the object at the other end of a dependency.
func (k *kwdbObjects) related(o *kwdbObject, link dependency) *kwdbObject {
	other := k.byID[link.id]
	switch {
	case other == nil:
		k.refuse(o.name() + " is tied to something that this user cannot see")
		return o
	case link.kind == "fk" && other.path[0] != o.path[0]:
		k.refuse("a foreign key ties " + o.name() + " to another database")
	}
	k.read(other.path[0])
	return other
}

func (d *kwdbDrop) followUses(o *kwdbObject) {
	if o.owner.id != "" && !d.doomed[d.byID[o.owner.id]] {
		d.refuse("the sequence " + o.name() + " belongs to a table that stays")
	}
	for _, link := range o.uses {
		used := d.related(o, link)
		d.requireAll(used.path)
		if used.Kind == "sequence" {
			d.sharedSequences[used] = true
			if isSerial := used.Name == o.Name+"_"+link.column+"_seq"; isSerial {
				d.followUsers(used, false)
			}
		} else if used.Kind == "view" && !d.doomed[used] && !d.sourceViews[used] {
			d.sourceViews[used] = true
			d.followUses(used)
		}
	}
}

func (d *kwdbDrop) followUsers(o *kwdbObject, cascade bool) {
	for _, link := range o.usedBy {
		if link.kind == "view" || link.kind == "fk" && !cascade || d.doomed[d.byID[link.id]] {
			continue
		}
		user := d.related(o, link)
		if link.kind == "sequence" {
			d.refuse(user.name() + " takes values from the sequence " + o.name())
		}
		d.requireAll(user.path)
		for _, key := range user.foreignKeys {
			if key.references == o.path {
				d.inboundKeys = append(d.inboundKeys, key.statement)
			}
		}
	}
}

// refuseStreams goes by the names in a stream's query, and takes one without a database for any table of that name.
func (d *kwdbDrop) refuseStreams() {
	if !d.version.Has(release.Routines) {
		return
	}
	for _, r := range d.query("SELECT name, target_table_name, query FROM system.kwdb_internal.kwdb_streams ORDER BY name") {
		query, problem := sqltext.Tokenize(r[2], sqltext.KWDB)
		for o := range d.doomed {
			isNamed := func(path []string) bool {
				return path[len(path)-1] == o.Name && (len(path) == 1 || path[0] == o.path[0] || len(path) == 2 && path[0] == o.Schema)
			}
			isSource := o.isTimeSeries && (problem != nil || slices.ContainsFunc(query.Range(0, query.Len()).TableNames(), isNamed))
			if isSource || r[1] == strings.Join(o.path[:], ".") {
				d.refuse("the stream " + sqltext.QuoteName(r[0]) + " would be dropped too")
			}
		}
	}
}

// recreations gives the sequences, the tables, and then the views. A view waits for the rows if the same DROP may
// name more than this, since the tables of them all are back only then.
func (d *kwdbDrop) recreations(viewsWait bool) []schema.Recreation {
	var sequences, tables, views []schema.Recreation
	for _, o := range d.inOrder {
		switch {
		case d.sourceViews[o]:
			if o.obstacle == "" {
				views = append(views, schema.Recreation{Path: o.path, After: []string{d.definition(o).Statement(nil)}})
			}
		case !d.doomed[o] && !d.sharedSequences[o]:
		case o.Kind == "sequence":
			sequences = append(sequences, d.sequence(o))
		case o.Kind == "view" && viewsWait:
			views = append(views, schema.Recreation{Path: o.path, After: d.create(o).Before})
		case o.Kind == "view":
			views = append(views, d.create(o))
		default:
			tables = append(tables, d.table(o))
		}
	}
	if last := len(tables) - 1; last >= 0 {
		tables[last].After = append(tables[last].After, slices.Compact(d.inboundKeys)...)
	}
	return slices.Concat(sequences, tables, views)
}

func (k *kwdbObjects) isAdmin() bool { return slices.Contains(k.roles, "admin") }

// requireAll refuses unless the user holds ALL on each of these through one and the same role. A new object
// inherits that from its database, and no REVOKE that follows takes it away.
func (k *kwdbObjects) requireAll(paths ...[3]string) {
	if !slices.ContainsFunc(k.roles, func(role string) bool {
		return !slices.ContainsFunc(paths, func(path [3]string) bool { return !slices.Contains(k.grants[path][role], "ALL") })
	}) {
		var names []string
		for _, path := range paths {
			names = append(names, quotePath(path))
		}
		k.refuse("this user lacks the ALL privilege on " + strings.Join(slices.Compact(names), " or "))
	}
}

// regrant turns the privileges that a new object starts with into those that the dropped one had.
func regrant(target string, inherited, wanted privileges) (statements []string) {
	for _, grantee := range slices.Sorted(maps.Keys(inherited)) {
		if !slices.Equal(inherited[grantee], wanted[grantee]) {
			statements = append(statements, "REVOKE ALL ON "+target+" FROM "+sqltext.QuoteName(grantee))
		}
	}
	for _, grantee := range slices.Sorted(maps.Keys(wanted)) {
		if !slices.Equal(inherited[grantee], wanted[grantee]) {
			statements = append(statements, "GRANT "+strings.Join(wanted[grantee], ", ")+" ON "+target+" TO "+sqltext.QuoteName(grantee))
		}
	}
	return statements
}
