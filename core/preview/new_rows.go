package preview

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/overlap"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// Select runs a derived SELECT, and gives each row to add as wire text, in which nil is NULL.
type Select func(sql string, add func(row [][]byte) error) error

// maxExpressionsPerQuery stays under the number of columns that a SELECT may have.
const maxExpressionsPerQuery = 500

// AddRows puts the rows that an INSERT would write to a time-series table into batch. Plain
// literals are read here; the database is asked for the rest. After an error, batch has none of them.
func (c *Change) AddRows(batch *overlap.Batch, table *schema.Table, params [][]byte, query Select) error {
	if obstacle := c.Obstacle(); obstacle != "" {
		return errors.New(obstacle)
	}
	if c.rows == nil && c.isValuesClause() {
		return errors.New("KWDB ignores the WITH, ORDER BY or LIMIT of its VALUES; leave that out")
	}
	names := c.filledColumns(table)
	columns := make([]schema.Column, len(names))
	for i, name := range names {
		columns[i], _ = table.Column(name)
	}
	if c.picksKeysAtRandom(table, columns) {
		return errors.New("random() picks other devices or times each time")
	}
	insert, err := batch.Insert(names)
	if err != nil {
		return err
	}
	if c.rows != nil {
		rows := literalRows{change: c, columns: columns, readers: lists.Map(columns, batch.Reader), params: params, time: slices.Index(names, table.TimeColumn())}
		err = rows.addTo(insert, query)
	} else {
		err = query(c.sourceQuery(), insert.Add)
	}
	if err != nil {
		batch.DropLastInsert()
	}
	return err
}

func (c *Change) picksKeysAtRandom(table *schema.Table, columns []schema.Column) bool {
	hasRandomKey := func(values sqltext.Range) bool {
		if !isRandom(values) {
			return false
		}
		items := values.List()
		if len(items) != len(columns) { // a * stands for several
			return true
		}
		for i, column := range columns {
			if isRandom(items[i]) && (column.Name == table.TimeColumn() || table.InKey(column)) {
				return true
			}
		}
		return false
	}
	return isRandom(c.outline.With) || hasRandomKey(c.selectList()) ||
		slices.ContainsFunc(c.rows, func(row sqltext.Range) bool { return hasRandomKey(row.Tokens.Inside(row.From)) })
}

// literalRows reads INSERT … VALUES.
type literalRows struct {
	change  *Change
	columns []schema.Column
	readers []func(text []byte) bool
	// time is the position of the time column.
	time   int
	params [][]byte
}

func (l literalRows) addTo(insert *overlap.Insert, query Select) error {
	// computed has the value of each expression that only the database can read. A row waits for it,
	// and so do all later ones, as their order decides which survives.
	computed := map[string][]byte{}
	var waiting []sqltext.Range
	values := make([][]byte, len(l.columns))
	for _, row := range l.change.rows {
		l.read(row, values, computed)
		if len(computed) > 0 {
			waiting = append(waiting, row)
		} else if err := insert.Add(values); err != nil {
			return err
		}
	}
	if err := l.compute(computed, query); err != nil {
		return err
	}
	for _, row := range waiting {
		l.read(row, values, computed)
		if err := insert.Add(values); err != nil {
			return err
		}
	}
	return nil
}

// read fills values from one row. An expression that computed lacks is put there.
func (l literalRows) read(row sqltext.Range, values [][]byte, computed map[string][]byte) {
	clear(values)
	for i, expression := range row.Tokens.Inside(row.From).List() {
		if i == len(values) {
			return
		}
		switch value, plain := plainValue(expression, l.params); {
		case plain && (value == nil || l.readers[i] == nil || l.readers[i](value)):
			values[i] = value
		case l.readers[i] == nil:
			values[i] = notNull
		case i == l.time && isNow(expression):
			values[i] = []byte(overlap.Now)
		default:
			cast := "(" + expression.String() + ")::" + l.columns[i].Type
			values[i] = computed[cast]
			computed[cast] = values[i]
		}
	}
}

// notNull stands for a value that is not NULL, and is not looked at.
var notNull = []byte{}

func (l literalRows) compute(computed map[string][]byte, query Select) error {
	for casts := range slices.Chunk(slices.Sorted(maps.Keys(computed)), maxExpressionsPerQuery) {
		sql := l.change.withClause() + "SELECT " + strings.Join(casts, ", ")
		if err := query(sql, func(row [][]byte) error {
			for i, cast := range casts {
				computed[cast] = slices.Clone(row[i])
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

func isNow(expression sqltext.Range) bool {
	return expression.Len() == 3 && expression.Begins("now") && expression.After(1).InBrackets()
}

// plainValue is the wire text of a lone literal or placeholder; nil is NULL, or no value.
func plainValue(expression sqltext.Range, params [][]byte) (value []byte, plain bool) {
	t, text := expression.Tokens, expression.String()
	if expression.Len() == 2 && t.Symbol(expression.From) == '-' && t.Kind(expression.From+1) == sqltext.Number {
		return []byte("-" + expression.After(1).String()), true
	}
	if expression.Len() != 1 {
		return nil, false
	}
	switch t.Kind(expression.From) {
	case sqltext.Number:
		return []byte(text), true
	case sqltext.String:
		text, plain = expression.PlainString()
		return []byte(text), plain
	case sqltext.Placeholder:
		if n, err := strconv.Atoi(text[1:]); err == nil && n >= 1 && n <= len(params) {
			return params[n-1], true
		}
	}
	switch word := t.Word(expression.From); word {
	case "null", "default":
		return nil, true
	case "true", "false":
		return []byte(word), true
	}
	return nil, false
}
