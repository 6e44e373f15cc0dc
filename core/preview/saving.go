package preview

import (
	"errors"
	"slices"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// Saving is a SELECT of rows that a write would remove or replace, or of the keys of those that it would add. It keeps
// the statement's placeholders until Bind.
type Saving struct {
	Layout
	// Counted says that the statement's command tag should give the number of these rows.
	Counted bool
	// IsWhole says that it is every row of the table.
	IsWhole bool
	// with and from are what stands before and after the select list.
	with, from string
}

// SQL is the SELECT.
func (s Saving) SQL() string { return s.with + s.Select() + s.from }

// Any is a query that has a row if the SELECT has one.
func (s Saving) Any() string {
	return s.with + "SELECT 1 FROM (SELECT 1" + s.from + ") AS picked LIMIT 1"
}

// Count is a query for the number of its rows.
func (s Saving) Count() string {
	return s.with + "SELECT count(*) FROM (SELECT 1" + s.from + ") AS picked"
}

// Whole saves every row in a layout.
func Whole(layout Layout) Saving {
	return Saving{Layout: layout, IsWhole: true, from: " FROM " + layout.source()}
}

// Dependents are the rows, in the layout of the key's table, that refer to the saved ones.
func (s Saving) Dependents(key schema.Reference, layout Layout) Saving {
	return Saving{Layout: layout, with: s.with,
		from: " FROM " + layout.source() + " WHERE (" + schema.QuotedList(key.Columns) + ") IN (SELECT " + schema.QuotedList(key.Referenced) + s.from + ")"}
}

// ColumnValues saves the values of one column or tag, each with the key of its row.
func ColumnValues(table *schema.Table, column schema.Column) (Saving, error) {
	layout, err := LayoutOf(table, column.Tag)
	if err == nil {
		err = layout.CanUpdate([]string{column.Name})
	}
	layout.Role, layout.Columns = ValuesOnly, append(slices.Clone(layout.Key), column.Name)
	return Saving{Layout: layout, from: " FROM " + layout.source() + " WHERE " + sqltext.QuoteName(column.Name) + " IS NOT NULL"}, err
}

// WhyNotSelectable is why no SELECT before the script gives the rows of a step that TakesRows, or "".
func (s *Step) WhyNotSelectable() string {
	switch {
	case s.Verb == "truncate":
	case s.Obstacle() != "" && !s.maySkipConflicts(): // the rows that it passes over are saved too, which does no harm
		return s.Obstacle()
	case slices.ContainsFunc(s.pickingParts(), readsRunningClock):
		return "the clock picks other rows each time; use now()"
	}
	if s.mayLoseOtherRows {
		return DependsOnEarlier
	}
	return ""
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

// PicksByOrder reports an ORDER BY or a LIMIT.
func (c *Change) PicksByOrder() bool { return !c.outline.Tail.Empty() }

// Saving derives the SELECT for one of the targets of a statement that TakesRows. An error says why its rows cannot be saved.
func (c *Change) Saving(table *schema.Table) (Saving, error) {
	o := c.outline
	layout, err := LayoutOf(table, table.Type == schema.TimeSeries && c.Verb == "update")
	if changed := c.ChangedColumns(layout); err == nil && (c.Verb == "update" || c.IsInsert()) {
		err = layout.CanUpdate(changed)
	}
	switch {
	case err != nil:
		return Saving{}, err
	case c.Verb == "truncate":
		return Whole(layout), nil
	case c.IsInsert():
		return c.conflictingRows(layout)
	case layout.Devices:
		return Saving{Layout: layout, Counted: true, from: " FROM " + layout.source() + c.whereOfDevices()}, nil
	case c.PicksByOrder() && !c.ordersBy(layout.Key):
		return Saving{}, errors.New("its LIMIT may pick other rows each time; order them by the primary key")
	}
	return Saving{Layout: layout, Counted: true, with: c.withClause(), from: c.fromAndWhere() + " " + o.Tail.String()}, nil
}

// RemovedDevices selects the tags that a time-series DELETE takes with the readings. It reports false if that takes none.
func (c *Change) RemovedDevices(table *schema.Table) (Saving, bool) {
	where := c.outline.Where
	if table.Type != schema.TimeSeries || c.Verb != "delete" || where.Empty() || mentions(where, table.TimeColumn()) {
		return Saving{}, false
	}
	layout, err := LayoutOf(table, true)
	return Saving{Layout: layout, from: " FROM " + layout.source() + c.whereOfDevices()}, err == nil
}

// ordersBy reports an ORDER BY that leaves no ties, as each column of the key is one of its terms.
func (c *Change) ordersBy(key []string) bool {
	order, _ := c.outline.Tail.Cut("limit")
	terms := order.Without("order", "by").List()
	return !slices.ContainsFunc(key, func(column string) bool {
		return !slices.ContainsFunc(terms, func(term sqltext.Range) bool {
			direction := term.After(1)
			return term.Tokens.Name(term.From) == column && direction.Without("asc").Without("desc").Empty()
		})
	})
}

// ChangedColumns are those to which an UPDATE or an upsert may give other values.
func (c *Change) ChangedColumns(layout Layout) []string {
	o := c.outline
	switch {
	case !c.IsInsert():
		return assigned(o.Set, nil)
	case o.Conflict.Empty():
		return layout.Columns[len(layout.Key):]
	}
	_, action := o.Conflict.Cut("do")
	assignments, _ := action.Without("update", "set").Cut("where")
	key, _ := c.conflictKey(layout)
	return assigned(assignments, key)
}

// assigned lists the columns that are set. Setting one of unchanged to its excluded value does not count.
func assigned(assignments sqltext.Range, unchanged []string) (columns []string) {
	t := assignments.Tokens
	for _, assignment := range assignments.List() {
		sides := assignment.Split(func(i int) bool { return t.Symbol(i) == '=' })
		if len(sides) == 0 {
			continue
		}
		value := assignment.After(sides[0].Len() + 1)
		for _, target := range sides[0].Unbracketed().List() {
			name := t.Name(target.From)
			if keepsValue := slices.Contains(unchanged, name) && value.Len() == 3 && t.Name(value.From) == "excluded" && t.Name(value.To-1) == name; !keepsValue {
				columns = append(columns, name)
			}
		}
	}
	return columns
}
