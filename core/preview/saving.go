package preview

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// Saving is a SELECT of rows that a statement would remove or replace. It keeps the statement's
// placeholders until Bind.
type Saving struct {
	Layout
	SQL string
	// Counted says that the statement's command tag should give the number of these rows.
	Counted bool
}

// LosesRows reports a statement that removes or replaces rows of its targets, whatever they hold. A
// time-series INSERT does so only by what its rows meet.
func (c *Change) LosesRows() bool {
	return c.Verb == "delete" || c.Verb == "update" || c.Verb == "truncate" || c.IsInsert() && c.replacesByKey()
}

// Unsavable is why no SELECT gives what the statement loses, whatever its table is. It is "" if one may,
// and for a statement that loses nothing.
func (s *Step) Unsavable() string {
	o := s.outline
	switch {
	case o.Action == sqltext.Unrecognised:
		return o.Doubt
	case slices.ContainsFunc(s.Nested(), func(c *Change) bool { return c.LosesRows() || c.outline.Action == sqltext.Unrecognised }):
		return s.Obstacle()
	case o.Action == sqltext.Converts, o.Action == sqltext.Removes && s.Verb != "truncate":
		return "it changes a definition, and only rows are saved"
	case !s.LosesRows():
		return ""
	case s.Obstacle() != "":
		return s.Obstacle()
	case s.findsOtherRows:
		return DependsOnEarlier
	}
	return ""
}

// findsOtherRows reports that a SELECT before the script may miss a row of which c is the first change.
// Earlier changes to its own table do no harm while its WHERE looks at each row alone: a row that they
// left as it was matches then as it does now.
func (p *past) findsOtherRows(c *Change) bool {
	o := c.outline
	if !c.LosesRows() || c.Targets == nil {
		return false
	}
	if p.unsettled || p.settingsChanged || slices.ContainsFunc(c.Targets, func(path []string) bool { return p.widened[lastPart(path)] }) {
		return true
	}
	if p.names.used != "" && c.ReadsOtherRows() {
		return true
	}
	return len(p.changed) > 0 && (c.ReadsOtherRows() && p.changesWhatItReads(c) || !o.Tail.Empty() && p.changed[lastPart(c.Targets[0])])
}

func (p *past) changesWhatItReads(c *Change) bool {
	o := c.outline
	for i := o.From; i < o.To; i++ {
		if inTarget := i >= o.Table.From && i < o.Table.To; !inTarget && p.changed[o.Tokens.Name(i)] && o.Tokens.Symbol(i+1) != '.' {
			return true
		}
	}
	return false
}

// ReadsOtherRows reports a join or a query among what picks the statement's rows.
func (c *Change) ReadsOtherRows() bool {
	o := c.outline
	for i := o.From; i < o.To && c.Verb != "truncate"; i++ {
		if word := o.Tokens.Word(i); word == "select" || word == "table" {
			return true
		}
	}
	return !o.Joined.Empty()
}

// Savings derives the SELECTs for one of the targets of a statement that LosesRows and is not Unsavable.
// An error says why its rows cannot be saved.
func (c *Change) Savings(table *schema.Table, params [][]byte) ([]Saving, error) {
	o, isTimeSeries := c.outline, table.Type == schema.TimeSeries
	layout, err := LayoutOf(table, isTimeSeries && c.Verb == "update")
	switch {
	case err != nil:
		return nil, err
	case c.Verb == "truncate":
		return []Saving{{Layout: layout, SQL: layout.Select() + " FROM " + table.Path()}}, nil
	case c.IsInsert():
		sql, err := c.conflicting(layout)
		return []Saving{{Layout: layout, SQL: sql}}, err
	case isTimeSeries && c.HasFinerBound(table, params):
		return nil, errors.New("a time in its WHERE has more digits than the column keeps")
	case setsAny(o.Set, layout.Key, nil):
		return nil, errChangesKey
	}
	rows := Saving{layout, c.with() + layout.Select() + c.matching() + " " + o.Tail.String(), true}
	if !o.Tail.Empty() && !c.ordersBy(layout.Key) {
		return nil, errors.New("its LIMIT may pick other rows each time; order them by the primary key")
	}
	if removesDevices := isTimeSeries && c.Verb == "delete" && !o.Where.Empty() && !names(o.Where, table.TimeColumn()); removesDevices {
		devices, err := LayoutOf(table, true)
		return []Saving{rows, {Layout: devices, SQL: c.with() + devices.Select() + c.matching()}}, err
	}
	return []Saving{rows}, nil
}

var errChangesKey = errors.New("it changes the primary key, by which a row is found again")

// ordersBy reports an ORDER BY that leaves no ties, as each column of the key is one of its terms.
func (c *Change) ordersBy(key []string) bool {
	tail := c.outline.Tail
	terms := tail.Tokens.Range(tail.From, tail.Find("limit")).Without("order", "by").List()
	return !slices.ContainsFunc(key, func(column string) bool {
		return !slices.ContainsFunc(terms, func(term sqltext.Range) bool {
			direction := term.After(1)
			return term.Tokens.Name(term.From) == column && direction.Without("asc").Without("desc").Empty()
		})
	})
}

// setsAny reports an assignment to one of the columns. Setting one of unchanged to its excluded value is none.
func setsAny(assignments sqltext.Range, columns, unchanged []string) bool {
	t := assignments.Tokens
	for _, assignment := range assignments.List() {
		left := assignment.Split(func(i int) bool { return t.Symbol(i) == '=' })
		if len(left) == 0 {
			continue
		}
		value := assignment.After(left[0].Len() + 1)
		for _, target := range left[0].Unbracketed().List() {
			name := t.Name(target.From)
			keepsValue := slices.Contains(unchanged, name) && value.Len() == 3 && t.Name(value.From) == "excluded" && t.Name(value.To-1) == name
			if slices.Contains(columns, name) && !keepsValue {
				return true
			}
		}
	}
	return false
}

// conflicting selects the stored rows that have the key of a row of an UPSERT or ON CONFLICT DO UPDATE.
func (c *Change) conflicting(layout Layout) (string, error) {
	key, err := c.conflictKey(layout)
	if err != nil {
		return "", err
	}
	given := c.outline.Columns
	if given == nil {
		given = layout.Table.ColumnNames()
	}
	var positions []int
	var types []string
	for _, name := range key {
		column, _ := layout.Table.Column(name)
		positions, types = append(positions, slices.Index(given, name)), append(types, column.Type)
	}
	if slices.Contains(positions, -1) {
		return "", errKeyNotGiven
	}
	newKeys, err := c.newKeys(positions, types)
	return c.with() + layout.Select() + " FROM " + layout.Table.Path() + " WHERE (" + schema.QuotedList(key) + ") IN (" + newKeys + ")", err
}

var errKeyNotGiven = errors.New("not every row gives a plain value for the key on which it may conflict")

func (c *Change) conflictKey(layout Layout) (key []string, err error) {
	conflict := c.outline.Conflict
	if conflict.Empty() {
		return layout.Key, nil
	}
	t, action := conflict.Tokens, conflict.Find("do")
	switch target := t.Range(conflict.From, action); {
	case target.InBrackets():
		for _, column := range target.Unbracketed().List() {
			if column.Len() != 1 {
				return nil, errKeyNotGiven
			}
			key = append(key, t.Name(column.From))
		}
	case target.Begins("on", "constraint"):
		for _, index := range layout.Table.Indexes {
			if index.Name == t.Name(target.To-1) {
				key = index.Columns
			}
		}
	}
	if key == nil {
		return nil, errors.New("its ON CONFLICT names no plain list of columns")
	}
	if setsAny(t.Range(action, conflict.To).Without("do", "update", "set"), layout.Key, key) {
		return nil, errChangesKey
	}
	return key, nil
}

// newKeys is a query for the values at these positions of the INSERT's rows, as the table would store them.
func (c *Change) newKeys(positions []int, types []string) (string, error) {
	casts := func(valueAt func(position int) string) string {
		var list []string
		for i, position := range positions {
			list = append(list, "("+valueAt(position)+")::"+types[i])
		}
		return strings.Join(list, ", ")
	}
	last := slices.Max(positions)
	if c.rows == nil {
		if isRandom(c.outline.Source) || c.outline.Source.Begins("default") || c.outline.Source.Has("limit") {
			return "", errors.New("its query may give other rows each time")
		}
		alias := func(position int) string { return "c" + strconv.Itoa(position) }
		var aliases []string
		for position := range last + 1 {
			aliases = append(aliases, alias(position))
		}
		return "SELECT " + casts(alias) + " FROM (" + c.outline.Source.String() + ") AS new_rows (" + strings.Join(aliases, ", ") + ")", nil
	}
	var rows []string
	for _, row := range c.rows {
		values := row.Unbracketed().List()
		if len(values) <= last || slices.ContainsFunc(positions, func(i int) bool { return values[i].Begins("default") || isRandom(values[i]) }) {
			return "", errKeyNotGiven
		}
		rows = append(rows, "("+casts(func(position int) string { return values[position].String() })+")")
	}
	return "VALUES " + strings.Join(rows, ", "), nil
}
