package schema

import (
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/sqltype"
)

// These keep the examples of a wide table short.
const (
	shownColumns         = 6
	shownOptionalColumns = 3
)

// readExamples are queries that run as they stand, made from the table's own columns.
func (t *Table) readExamples() []string {
	if t.Type == TimeSeries {
		return t.timeSeriesReads()
	}
	t = t.withSpellableColumns()
	table, shown := t.SQLName(), QuotedList(lists.First(t.ColumnNames(), shownColumns))
	examples := []string{
		fmt.Sprintf("SELECT %s FROM %s LIMIT 10", shown, table),
		"SELECT count(*) FROM " + table,
	}
	measure, hasMeasure := t.measure()
	if time := t.TimeColumn(); time != "" && hasMeasure {
		examples = append(examples, fmt.Sprintf(
			"SELECT date_trunc('hour', %[1]s) AS hour, avg(%[2]s) FROM %[3]s WHERE %[1]s > now() - INTERVAL '1 day' GROUP BY 1 ORDER BY 1 LIMIT 25",
			sqltext.QuoteName(time), measure, table))
	} else if labels := t.columnsWhere(func(c Column) bool { return c.Family() == sqltype.Text && !t.InKey(c) }); len(labels) > 0 {
		examples = append(examples, fmt.Sprintf("SELECT %s, count(*) FROM %s GROUP BY 1 ORDER BY 2 DESC LIMIT 10", sqltext.QuoteName(labels[0].Name), table))
	}
	return examples
}

func isUnspellable(c Column) bool { return c.NotUTF8 }

func (t *Table) withSpellableColumns() *Table {
	spellable := *t
	spellable.Columns = slices.DeleteFunc(slices.Clone(t.Columns), isUnspellable)
	return &spellable
}

// measure is the quoted name of a column worth averaging.
func (t *Table) measure() (string, bool) {
	for _, isOfKind := range []func(sqltype.Family) bool{sqltype.Family.IsFraction, sqltype.Family.IsNumber} {
		if found := t.columnsWhere(func(c Column) bool { return isOfKind(c.Family()) && !c.Tag && !t.InKey(c) }); len(found) > 0 {
			return sqltext.QuoteName(found[0].Name), true
		}
	}
	return "", false
}

func (t *Table) timeSeriesReads() []string {
	table, time, tags := t.SQLName(), sqltext.QuoteName(t.TimeColumn()), QuotedList(t.PrimaryKey)
	columns := names(t.columnsWhere(func(c Column) bool { return !c.Tag }))
	since := "now() - 1d"
	if t.Extent != nil && len(t.Extent.Last) > len("2006-01-02") {
		day, _, _ := strings.Cut(t.Extent.Last, "T")
		since = sqltext.QuoteString(day)
	}
	aggregate, latest := "count(*)", fmt.Sprintf("last_row(%s)", time)
	if measure, ok := t.measure(); ok {
		aggregate = "avg(" + measure + ")"
		latest += fmt.Sprintf(" AS last_time, last_row(%s) AS last_value", measure)
	}
	bucket := fmt.Sprintf("time_bucket(%s, '1h')", time)
	return []string{
		fmt.Sprintf("SELECT %s FROM %s WHERE %s AND %s >= %s ORDER BY %[4]s DESC LIMIT 10",
			QuotedList(lists.First(columns, shownColumns)), table, t.equalities(t.PrimaryKey, t.realTagValue), time, since),
		fmt.Sprintf("SELECT %s AS bucket, %s, %s FROM %s WHERE %s >= %s GROUP BY %[1]s, %[2]s ORDER BY 1 LIMIT 100",
			bucket, tags, aggregate, table, time, since),
		fmt.Sprintf("SELECT %s, %s FROM %s GROUP BY %[1]s LIMIT 100", tags, latest, table),
		"SHOW TAG VALUES FROM " + table,
	}
}

func (t *Table) realTagValue(c Column) string {
	if t.Extent == nil || len(t.Extent.TagValues[c.Name]) == 0 {
		return c.example()
	}
	value := t.Extent.TagValues[c.Name][0]
	if c.Family() == sqltype.Integer || c.Family() == sqltype.Boolean {
		return value
	}
	return sqltext.QuoteString(value)
}

func (t *Table) equalities(columns []string, value func(Column) string) string {
	conditions := lists.Map(columns, func(name string) string {
		c, _ := t.Column(name)
		return sqltext.QuoteName(name) + " = " + value(c)
	})
	return strings.Join(conditions, " AND ")
}

// writeExamples are writes that run as they stand. They aim at a made-up key, so that one pasted
// unchanged spoils no real row. A view has none, nor has a table that a stream fills, or one with a column
// that SQL cannot spell.
func (t *Table) writeExamples() []string {
	isTable := t.Type == TimeSeries || t.Type == BaseTable
	if !isTable || len(t.Streams) > 0 || slices.ContainsFunc(t.Columns, isUnspellable) {
		return []string{}
	}
	table, where := t.SQLName(), t.madeUpRow()
	examples := []string{}
	if insert := t.insertExample(where); insert != "" {
		examples = append(examples, insert)
	}
	settable := t.columnsWhere(func(c Column) bool {
		isUpdatable := c.Tag || t.Type != TimeSeries // of a time series, only tags are
		return isUpdatable && !t.InKey(c) && c.Generation == "" && c.example() != ""
	})
	if len(settable) > 0 && t.canBeUpdated() {
		examples = append(examples, fmt.Sprintf("UPDATE %s SET %s WHERE %s", table, t.equalities([]string{settable[0].Name}, Column.example), where))
	}
	if t.Type == TimeSeries {
		where += fmt.Sprintf(" AND %[1]s >= '2000-01-01' AND %[1]s < '2000-01-02'", sqltext.QuoteName(t.TimeColumn()))
	}
	return append(examples, fmt.Sprintf("DELETE FROM %s WHERE %s", table, where))
}

// canBeUpdated allows for KWDB's tag UPDATE, which fails if the table or a tag has a name that needs quotes.
func (t *Table) canBeUpdated() bool {
	return t.Type != TimeSeries || !strings.Contains(t.Path()+QuotedList(t.tagNames()), `"`)
}

func (t *Table) madeUpRow() string {
	key := names(t.columnsWhere(func(c Column) bool { return t.InKey(c) && c.isComparable() }))
	if len(key) == 0 {
		key = lists.First(names(t.columnsWhere(Column.isComparable)), shownColumns)
	}
	if len(key) == 0 {
		return "false"
	}
	return t.equalities(key, Column.example)
}

func (t *Table) insertExample(where string) string {
	optional := 0
	columns := t.columnsWhere(func(c Column) bool {
		switch {
		case t.Type == TimeSeries && c.Name == t.TimeColumn():
			return true
		case c.Default != nil || c.Generation != "":
			return false
		case !c.Nullable || strings.Contains(c.Domain, "NOT NULL"):
			return true
		}
		optional++
		return optional <= shownOptionalColumns && c.example() != ""
	})
	if len(columns) == 0 {
		return ""
	}
	values := lists.Map(columns, Column.example)
	list := QuotedList(names(columns))
	insert := fmt.Sprintf("INSERT INTO %s (%s) ", t.SQLName(), list)
	mayRefuseMadeUpValues := len(t.Constraints) > 0 || t.Partitions != nil || slices.Contains(values, "")
	switch {
	case t.Type == TimeSeries:
		values[0] = "now()" // an older row could be past the table's retention
		return insert + "VALUES (" + strings.Join(values, ", ") + ")"
	case mayRefuseMadeUpValues:
		return insert + fmt.Sprintf("SELECT %s FROM %s WHERE %s", list, t.SQLName(), where)
	}
	return insert + "VALUES (" + strings.Join(values, ", ") + ") ON CONFLICT DO NOTHING"
}
