package preview

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/schema"
)

// conflictingRowsQuery selects the stored rows that have the key of a row of an UPSERT or ON CONFLICT DO UPDATE.
func (c *Change) conflictingRowsQuery(layout Layout) (string, error) {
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
	return c.withClause() + layout.SelectAll() + " WHERE (" + schema.QuotedList(key) + ") IN (" + newKeys + ")", err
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
