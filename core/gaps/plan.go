// Package gaps finds devices that stopped reporting and holes in their readings. It reads the
// arguments, writes the SQL with which the database does the scan, and makes the report.
package gaps

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// Request is the arguments as typed.
type Request struct {
	Interval, Since, Until, Where, TimeColumn string
	// DeviceColumns is nil if it was left out, and empty for a table that holds one series.
	DeviceColumns []string
}

// Plan is a request that has been checked against its table.
type Plan struct {
	table        *schema.Table
	time         schema.Column
	devices      []string
	condition    string
	interval     time.Duration
	since, until moment
}

// NewPlan checks a request. Its errors say which argument to change.
func NewPlan(table *schema.Table, r Request) (*Plan, error) {
	p := &Plan{table: table}
	var err error
	if p.interval, err = parseInterval(r.Interval); err != nil {
		return nil, fmt.Errorf("interval: %w", err)
	}
	if p.since, err = parseMoment(r.Since); err != nil {
		return nil, fmt.Errorf("since: %w", err)
	}
	if p.until, err = parseMoment(r.Until); err != nil {
		return nil, fmt.Errorf("until: %w", err)
	}
	if p.condition, err = parseCondition(r.Where, table.Entry); err != nil {
		return nil, fmt.Errorf("where must be one condition that only reads, such as district = 'north': %w", err)
	}
	if p.time, err = timeColumn(table, strings.TrimSpace(r.TimeColumn)); err != nil {
		return nil, err
	}
	if p.devices, err = deviceColumns(table, p.time, r.DeviceColumns); err != nil {
		return nil, err
	}
	return p, nil
}

// tolerance is the longest silence that is not a gap.
func (p *Plan) tolerance() time.Duration { return p.interval + p.interval/2 }

// parseCondition returns the caller's filter in brackets that it cannot leave, or "".
func parseCondition(text string, table schema.Entry) (string, error) {
	t, problem := sqltext.Tokenize(text, table.Dialect)
	if problem != nil {
		return "", problem
	}
	from := 0
	if t.Word(0) == "where" {
		from = 1
	}
	if from == t.Len() {
		return "", nil
	}
	for i := range t.Len() {
		if t.Symbol(i) == ';' {
			return "", errors.New("it holds a semicolon")
		}
		if t.Kind(i) == sqltext.Placeholder {
			return "", errors.New("it holds a placeholder; write the value itself")
		}
		// Beside a second scan, KWDB can drop the window's bounds without a word.
		if word := t.Keyword(i); table.Type == schema.TimeSeries && (word == "select" || word == "table") {
			return "", errors.New("on a time-series table it cannot hold a subquery; run that with read-query, and list its values, as in id IN (1, 2)")
		}
	}
	if i := t.Find(from, t.Len(), "select", "group", "order", "having", "limit", "union", "intersect", "except"); i < t.Len() {
		return "", fmt.Errorf("it holds %s outside brackets", strings.ToUpper(t.Word(i)))
	}
	condition := "(" + t.Text(from, t.Len()) + ")"
	_, err := sqltext.Checked("SELECT 1 WHERE "+condition, table.Dialect)
	return condition, err
}

func isTime(c schema.Column) bool { return c.Family() == schema.Timestamp || c.BaseType() == "date" }

func timeColumn(table *schema.Table, typed string) (schema.Column, error) {
	if typed != "" {
		column, err := findColumn(table, "time_column", typed)
		switch {
		case err != nil:
			return column, err
		case table.Type == schema.TimeSeries && column.Name != table.TimeColumn():
			return column, fmt.Errorf("leave time_column out: a time-series table is timed by its first column, %s", sqltext.QuoteName(table.TimeColumn()))
		case !isTime(column):
			return column, fmt.Errorf("time_column must be a timestamp or a date, and %s is %s", sqltext.QuoteName(column.Name), column.Type)
		}
		return column, nil
	}
	times := slices.DeleteFunc(slices.Clone(table.Columns), func(c schema.Column) bool { return c.Hidden || !isTime(c) })
	if len(times) == 0 {
		return schema.Column{}, fmt.Errorf("%s is not a time series: it has no timestamp column. Name a table of readings; describe-schema lists the tables", table.SQLName())
	}
	if len(times) == 1 || table.Type == schema.TimeSeries {
		return times[0], nil
	}
	if keyed := slices.DeleteFunc(slices.Clone(times), func(c schema.Column) bool { return !table.InKey(c) }); len(keyed) == 1 {
		return keyed[0], nil
	}
	return schema.Column{}, fmt.Errorf("%s is not a time-series table, so give time_column. Its columns are %s", table.SQLName(), columnList(table))
}

func deviceColumns(table *schema.Table, timed schema.Column, typed []string) ([]string, error) {
	devices := []string{}
	for _, name := range typed {
		column, err := findColumn(table, "device_columns", name)
		if err != nil {
			return nil, err
		}
		if column.Name == timed.Name {
			return nil, fmt.Errorf("device_columns must not hold the time column, %s", sqltext.QuoteName(timed.Name))
		}
		if !slices.Contains(devices, column.Name) {
			devices = append(devices, column.Name)
		}
	}
	switch {
	case table.Type == schema.TimeSeries:
		if len(devices) > 0 && !slices.Equal(slices.Sorted(slices.Values(devices)), slices.Sorted(slices.Values(table.PrimaryKey))) {
			return nil, fmt.Errorf("leave device_columns out: a time-series table's devices are its primary tags, %s. Use where to pick some", schema.QuotedList(table.PrimaryKey))
		}
		return table.PrimaryKey, nil
	case len(devices) == 0 && table.InKey(timed):
		return slices.DeleteFunc(slices.Clone(table.PrimaryKey), func(name string) bool { return name == timed.Name }), nil
	case typed == nil:
		return nil, fmt.Errorf("%s is not a time-series table, so give device_columns: those that identify a device, or [] if it holds one series. Its columns are %s",
			table.SQLName(), columnList(table))
	}
	return devices, nil
}

// findColumn takes a name as it is stored, as SQL quotes it, or in another case.
func findColumn(table *schema.Table, argument, typed string) (schema.Column, error) {
	var alike []schema.Column
	for _, c := range table.Columns {
		if c.Name == typed || `"`+strings.ReplaceAll(c.Name, `"`, `""`)+`"` == typed {
			return c, nil
		}
		if strings.EqualFold(c.Name, strings.Trim(typed, "\"'`")) {
			alike = append(alike, c)
		}
	}
	if len(alike) == 1 {
		return alike[0], nil
	}
	return schema.Column{}, fmt.Errorf("%s: %s has no column %.80q. Its columns are %s", argument, table.SQLName(), typed, columnList(table))
}

func columnList(table *schema.Table) string {
	return result.Cut(schema.QuotedList(table.ColumnNames()), 800)
}
