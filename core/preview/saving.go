package preview

import (
	"errors"
	"slices"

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
// time-series INSERT does so only where it overwrites.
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
	case s.mayLoseOtherRows:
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

// Savings derives the SELECTs for one of the targets of a statement that LosesRows and is not Unsavable.
// An error says why its rows cannot be saved.
func (c *Change) Savings(table *schema.Table) ([]Saving, error) {
	o, isTimeSeries := c.outline, table.Type == schema.TimeSeries
	layout, err := LayoutOf(table, isTimeSeries && c.Verb == "update")
	switch {
	case err != nil:
		return nil, err
	case c.Verb == "truncate":
		return []Saving{{Layout: layout, SQL: layout.SelectAll()}}, nil
	case c.IsInsert():
		sql, err := c.conflictingRowsQuery(layout)
		return []Saving{{Layout: layout, SQL: sql}}, err
	case setsAny(o.Set, layout.Key, nil):
		return nil, errChangesKey
	case layout.Devices:
		return []Saving{{layout, layout.SelectAll() + c.whereOfDevices(), true}}, nil
	}
	rows := Saving{layout, c.withClause() + layout.Select() + c.fromAndWhere() + " " + o.Tail.String(), true}
	if !o.Tail.Empty() && !c.ordersBy(layout.Key) {
		return nil, errors.New("its LIMIT may pick other rows each time; order them by the primary key")
	}
	if removesDevices := isTimeSeries && c.Verb == "delete" && !o.Where.Empty() && !mentions(o.Where, table.TimeColumn()); removesDevices {
		devices, err := LayoutOf(table, true)
		return []Saving{rows, {Layout: devices, SQL: devices.SelectAll() + c.whereOfDevices()}}, err
	}
	return []Saving{rows}, nil
}

var errChangesKey = errors.New("it changes the primary key, by which a row is found again")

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

// setsAny reports an assignment to one of the columns. Setting one of unchanged to its excluded value is none.
func setsAny(assignments sqltext.Range, columns, unchanged []string) bool {
	t := assignments.Tokens
	for _, assignment := range assignments.List() {
		sides := assignment.Split(func(i int) bool { return t.Symbol(i) == '=' })
		if len(sides) == 0 {
			continue
		}
		value := assignment.After(sides[0].Len() + 1)
		for _, target := range sides[0].Unbracketed().List() {
			name := t.Name(target.From)
			keepsValue := slices.Contains(unchanged, name) && value.Len() == 3 && t.Name(value.From) == "excluded" && t.Name(value.To-1) == name
			if slices.Contains(columns, name) && !keepsValue {
				return true
			}
		}
	}
	return false
}
