// Package scope reads the arguments that choose readings from a table: the window, a condition, and the
// columns of the time and the device.
package scope

import (
	"errors"
	"fmt"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/sqltype"
)

// Request is the arguments as typed.
type Request struct {
	Since, Until, Where, TimeColumn string
	// DeviceColumns is nil if it was left out, and empty for a table that holds one series.
	DeviceColumns []string
	// Resume is what an earlier call gave. Its window takes the place of Since and Until.
	Resume string
}

// Scope is a request that has been checked against its table.
type Scope struct {
	Table   *schema.Table
	Time    schema.Column
	Devices []string
	// Condition is the caller's filter in brackets, or "".
	Condition    string
	since, until moment
}

// New checks a request. Its errors say which argument to change.
func New(table *schema.Table, r Request) (*Scope, error) {
	s := &Scope{Table: table}
	var err error
	if s.since, err = parseMoment(r.Since); err != nil {
		return nil, fmt.Errorf("since: %w", err)
	}
	if s.until, err = parseMoment(r.Until); err != nil {
		return nil, fmt.Errorf("until: %w", err)
	}
	if s.Condition, err = parseCondition(r.Where, table.Entry); err != nil {
		return nil, fmt.Errorf("where must be one condition that only reads, such as district = 'north': %w", err)
	}
	if s.Time, err = timeColumn(table, strings.TrimSpace(r.TimeColumn)); err != nil {
		return nil, err
	}
	if s.Devices, err = deviceColumns(table, s.Time, r.DeviceColumns); err != nil {
		return nil, err
	}
	return s, nil
}

// TimeSQL is the time column as a timestamp.
func (s *Scope) TimeSQL() string {
	if s.Time.Family() == sqltype.Date {
		return sqltext.QuoteName(s.Time.Name) + "::timestamp"
	}
	return sqltext.QuoteName(s.Time.Name)
}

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
	}
	if i := t.Find(from, t.Len(), "select", "group", "order", "having", "limit", "union", "intersect", "except"); i < t.Len() {
		return "", fmt.Errorf("it holds %s outside brackets", strings.ToUpper(t.Word(i)))
	}
	condition := "(" + t.Text(from, t.Len()) + ")"
	_, err := sqltext.Checked("SELECT 1 WHERE "+condition, table.Dialect)
	return condition, err
}

// ConditionColumns are the table's columns that the condition may read. It errs towards too many.
func (s *Scope) ConditionColumns() (columns []schema.Column) {
	t, problem := sqltext.Tokenize(s.Condition, s.Table.Dialect)
	if problem != nil {
		return s.Table.Columns
	}
	for i := range t.Len() {
		if !t.IsName(i) {
			continue
		}
		name := t.Name(i)
		if strings.EqualFold(name, s.Table.Name) { // which can stand for the whole row
			return s.Table.Columns
		}
		columns = append(columns, lists.Filter(s.Table.Columns, func(c schema.Column) bool { return strings.EqualFold(c.Name, name) })...)
	}
	return columns
}

// Past is the condition that the time is before an instant, by "<" or "<=". It leaves out placeholders such as -infinity.
func (s *Scope) Past(operator string, end Instant) string {
	bound := s.TimeSQL() + " " + operator + " " + end.Literal()
	if s.Table.Type != schema.TimeSeries {
		bound += fmt.Sprintf(" AND %s >= '%d-01-01'", s.TimeSQL(), firstYear)
	}
	return bound
}
