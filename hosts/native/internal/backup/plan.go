package backup

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/catalog"
)

// plan is a restore of some parts of a backup into one database. Both tools run one.
type plan struct {
	*cluster
	*manifest
	at   place
	into string
	// chosen are the parts to make, in order, and isWhole says that none was left out by choice.
	chosen  []part
	isWhole bool
	// exists has the names that the database held before, and isMade those that the run has added.
	exists, isMade map[[2]string]bool
	// leftOut says what is tied to the chosen parts and does not come back with them.
	leftOut []string
}

// newPlan only reads. It refuses if a chosen table or view exists. With no names typed, it chooses all.
func (c *cluster) newPlan(ctx context.Context, m *manifest, at place, into string, typed []string) (*plan, error) {
	p := &plan{cluster: c, manifest: m, at: at, into: into, isWhole: len(typed) == 0, exists: map[[2]string]bool{}, isMade: map[[2]string]bool{}}
	if c.has(into) {
		if c.isTimeSeries[into] != m.TimeSeries {
			kinds := map[bool]string{true: "time-series", false: "relational"}
			return nil, fmt.Errorf("the backup is of a %s database, and %s is a %s one; give another name as into", kinds[m.TimeSeries], sqltext.QuoteName(into), kinds[!m.TimeSeries])
		}
		objects, err := catalog.Objects(ctx, c.tenant, into)
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			p.exists[[2]string{o.Schema, o.Name}] = true
		}
	}
	isNamed := map[[2]string]bool{}
	for _, name := range typed {
		found, err := m.find(name)
		if err != nil {
			return nil, err
		}
		isNamed[found] = true
	}
	p.choose(isNamed)
	return p, p.refuseToReplace()
}

// find takes a name as it is, as SQL writes it, or in another case. Without a schema, public comes first.
func (m *manifest) find(typed string) ([2]string, error) {
	typed = strings.TrimSpace(typed)
	asSQL := pathOf(typed)
	for _, fits := range []func(path []string) bool{
		func(path []string) bool { return strings.Join(path, ".") == typed },
		func(path []string) bool { return slices.Equal(path, asSQL) },
		func(path []string) bool { return strings.EqualFold(strings.Join(path, "."), unquoted(typed)) },
	} {
		var found []string
		var name [2]string
		for _, p := range m.Parts {
			full := []string{m.Database, p.Name[0], p.Name[1]}
			if fits(full) || fits(full[1:]) || fits(full[2:]) || fits([]string{m.Database, p.Name[1]}) {
				if name, found = p.Name, append(found, label(p.Name)); name[0] == "public" {
					return name, nil
				}
			}
		}
		if len(found) == 1 {
			return name, nil
		} else if len(found) > 1 {
			return name, fmt.Errorf("%.100q may be %s; give its schema too", typed, strings.Join(found, " or "))
		}
	}
	var names []string
	for _, p := range m.Parts {
		names = append(names, strings.TrimPrefix(label(p.Name), "public."))
	}
	return [2]string{}, fmt.Errorf("the backup has no table %.100q; %s", typed, suggestion(unquoted(typed), names))
}

// pathOf is nil unless the text is one dotted name of SQL.
func pathOf(text string) []string {
	if t, problem := sqltext.Tokenize(text, sqltext.KWDB); problem == nil {
		if path, end := t.Path(0); end == t.Len() {
			return path
		}
	}
	return nil
}

// choose takes the named parts with the sequences that they use or own. A sequence that exists stays as it is.
func (p *plan) choose(isNamed map[[2]string]bool) {
	isNeeded := map[[2]string]bool{}
	for _, candidate := range p.Parts {
		for _, name := range candidate.Needs {
			isNeeded[name] = isNeeded[name] || isNamed[candidate.Name]
		}
	}
	isOfNamed := func(name [2]string) bool { return isNamed[name] }
	for _, candidate := range p.Parts {
		isWanted := p.isWhole || isNamed[candidate.Name]
		if candidate.Kind == "sequence" {
			isWanted = isWanted || isNeeded[candidate.Name] || slices.ContainsFunc(candidate.Links, func(l catalog.Link) bool { return isNamed[l.To] })
		}
		switch {
		case isWanted && candidate.Kind == "sequence" && p.exists[candidate.Name]:
			p.leftOut = append(p.leftOut, "The sequence "+label(candidate.Name)+" exists, and keeps its value.")
		case isWanted:
			p.chosen = append(p.chosen, candidate)
		case candidate.Kind == "view" && !p.exists[candidate.Name] && slices.ContainsFunc(candidate.Needs, isOfNamed):
			p.leftOut = append(p.leftOut, "The view "+label(candidate.Name)+" comes back if tables names it.")
		case candidate.Kind == "table" && p.exists[candidate.Name]:
			for _, link := range candidate.Links {
				if isNamed[link.To] {
					p.leftOut = append(p.leftOut, "A table that exists had this foreign key: "+p.moved(strings.Join(link.Statements, "; "), p.into))
				}
			}
		}
	}
}

func (p *plan) refuseToReplace() error {
	var taken, free []string
	for _, chosen := range p.chosen {
		if p.exists[chosen.Name] {
			taken = append(taken, label(chosen.Name))
		} else {
			free = append(free, label(chosen.Name))
		}
	}
	if taken == nil {
		return nil
	}
	advice := fmt.Sprintf("To restore beside what is there, add into: %q", p.into+"_restored")
	if names, err := json.Marshal(free); free != nil && err == nil {
		advice += ". To restore only what is missing, give tables: " + string(names)
	}
	return fmt.Errorf("a restore never replaces, and %s already has %s. Nothing was changed. %s", sqltext.QuoteName(p.into), listed(taken), advice)
}

// opening makes the database and the schemas, as far as they are missing.
func (p *plan) opening() (scripts []string) {
	if !p.has(p.into) {
		for _, statement := range p.Create {
			scripts = append(scripts, p.moved(statement, p.into))
		}
	}
	for _, name := range p.Schemas {
		if p.isWhole || slices.ContainsFunc(p.chosen, func(chosen part) bool { return chosen.Name[0] == name }) {
			scripts = append(scripts, createSchema(p.into, name))
		}
	}
	return scripts
}

// scripts are the statements of a part, as they are sent.
func (p *plan) scripts(of part, statements ...string) (scripts []string) {
	for _, statement := range statements {
		scripts = append(scripts, inSchema(p.into, of.Name[0], p.moved(statement, p.into)))
	}
	return scripts
}

// asSQL is what run sends, for a person who has no restore-backup. It is nil if SQL alone cannot do it.
func (p *plan) asSQL() []string {
	scripts, usesStaging := p.opening(), false
	for _, chosen := range p.chosen {
		scripts = append(scripts, p.scripts(chosen, chosen.Create)...)
		if rows := chosen.Rows; rows != nil && (p.TimeSeries && rows.Count > 0 || rows.Files != nil) {
			if rows.FineTimes {
				return nil
			}
			before, target, after := p.route(chosen)
			scripts, usesStaging = slices.Concat(scripts, before, []string{p.importInto(target, rows, rows.Files)}, after), usesStaging || before != nil
		}
		scripts = append(scripts, p.scripts(chosen, chosen.Finish...)...)
	}
	for _, chosen := range p.chosen {
		for _, link := range chosen.Links {
			scripts = append(scripts, p.scripts(chosen, link.Statements...)...)
		}
	}
	if usesStaging {
		scripts = append(scripts, "DROP DATABASE "+p.scratchName(forRows)+" CASCADE")
	}
	return scripts
}
