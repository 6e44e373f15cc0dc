package preview

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// conflictingRows selects the stored rows that have the key of a row of an UPSERT or ON CONFLICT DO UPDATE.
func (c *Change) conflictingRows(layout Layout) (Saving, error) {
	key, err := c.conflictKey(layout)
	if err != nil {
		return Saving{}, err
	}
	given, err := c.givenKeys(layout.Table, key)
	where := "(" + schema.QuotedList(key) + ") IN (" + given + ")"
	if layout.Table.NullsAreEqual(key) {
		where = "EXISTS (SELECT 1 FROM " + givenRows(given, key) + " WHERE " + sameKey(layout.Table, key) + ")"
	}
	return Saving{Layout: layout, with: c.withClause(), from: " FROM " + layout.source() + " AS stored WHERE " + where}, err
}

// AddedKeys selects the keys that an INSERT gives and the table lacks. They are values of the primary key or, if
// isAlone says that no other statement changes the table, of another unique one.
func (c *Change) AddedKeys(table *schema.Table, isAlone bool) (Saving, error) {
	layout, err := LayoutOf(table, false)
	if err != nil {
		return Saving{}, err
	}
	keys := [][]string{layout.Key}
	if isAlone {
		keys = append(keys, table.UniqueKeys()...)
	}
	for _, key := range keys {
		if given, err := c.givenKeys(table, key); err == nil {
			added := AbsentKeys(table, key, given)
			added.with = c.withClause()
			return added, nil
		}
	}
	return Saving{}, errKeyNotGiven
}

// AbsentKeys selects the values of a unique key that the query given has, and the table lacks.
func AbsentKeys(table *schema.Table, key []string, given string) Saving {
	return Saving{Layout: AddedLayout(table, key),
		from: " FROM " + givenRows(given, key) + " WHERE NOT EXISTS (SELECT 1 FROM " + table.Path() + " AS stored WHERE " + sameKey(table, key) + ")"}
}

func givenRows(query string, key []string) string {
	return "(" + query + ") AS given (" + schema.QuotedList(key) + ")"
}

func sameKey(table *schema.Table, key []string) string {
	equals := " = "
	if table.NullsAreEqual(key) {
		equals = " IS NOT DISTINCT FROM "
	}
	var conditions []string
	for _, name := range key {
		conditions = append(conditions, "stored."+sqltext.QuoteName(name)+equals+"given."+sqltext.QuoteName(name))
	}
	return strings.Join(conditions, " AND ")
}

// givenKeys is a query for the values that the INSERT's rows have for a key.
func (c *Change) givenKeys(table *schema.Table, key []string) (string, error) {
	given := c.outline.Columns
	if given == nil {
		given = table.ColumnNames()
	}
	var positions []int
	var types []string
	for _, name := range key {
		column, _ := table.Column(name)
		if column.Generation != "" && !c.Has("system") { // OVERRIDING SYSTEM VALUE
			return "", errKeyNotGiven
		}
		positions, types = append(positions, slices.Index(given, name)), append(types, column.Type)
	}
	if len(key) == 0 || slices.Contains(positions, -1) || c.Has("overriding") && !c.Has("system") {
		return "", errKeyNotGiven
	}
	return c.newKeys(positions, types)
}

// varies reports an expression that may have another value in the write than in a SELECT before it.
func varies(r sqltext.Range) bool {
	return isRandom(r) || readsRunningClock(r) || clocksIn(r) != nil || r.Calls(func(function string) bool { return strings.Contains(function, "uuid") })
}

var errKeyNotGiven = errors.New("not every row gives a plain value for a key of its table")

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
		if source := c.outline.Source; c.queryVaries(positions) || source.Begins("default") || source.Has("limit") {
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
		if len(values) <= last || slices.ContainsFunc(positions, func(i int) bool { return values[i].Begins("default") || varies(values[i]) }) {
			return "", errKeyNotGiven
		}
		rows = append(rows, "("+casts(func(position int) string { return values[position].String() })+")")
	}
	return "VALUES " + strings.Join(rows, ", "), nil
}

// queryVaries reports an INSERT … SELECT that may give other values at these positions each time.
func (c *Change) queryVaries(positions []int) bool {
	items := c.selectList().List()
	if !c.namesItsColumns() || len(items) <= slices.Max(positions) {
		return varies(c.outline.With) || varies(c.outline.Source)
	}
	return varies(c.outline.With) || varies(c.sourceAfterColumns()) || slices.ContainsFunc(positions, func(i int) bool { return varies(items[i]) })
}
