package schema

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/sqltext"
)

// SetKWDBColumns takes columns in the order in which they were defined, as SHOW COLUMNS gives them, and
// puts the tags last. That is the order of SELECT *, SHOW CREATE and INSERT … VALUES, also after ADD COLUMN.
func (t *Table) SetKWDBColumns(defined []Column) {
	t.Columns = defined
	asDefined := t.ColumnNames()
	t.Columns = slices.Concat(
		lists.Filter(defined, func(c Column) bool { return !c.Tag }),
		lists.Filter(defined, func(c Column) bool { return c.Tag }))
	if t.definedOrder = nil; !slices.Equal(asDefined, t.ColumnNames()) {
		t.definedOrder = asDefined
	}
}

// FilledByQuery lists the columns that an INSERT … SELECT with no list of columns fills, in order. It
// alone keeps to the order of definition, in which an added column follows the tags.
func (t *Table) FilledByQuery() []string {
	if t.definedOrder != nil {
		return t.definedOrder
	}
	return t.ColumnNames()
}

// Devices stands in a FROM for the tags of a time-series table. Unlike the table, it has the devices with no readings.
func (t *Table) Devices() string { return "[SHOW TAG VALUES FROM " + t.Path() + "]" }

// DeviceFilters are conditions that keep the devices whose primary tags are among the SQL literals given for each.
// A tag with no literals may have any value.
func (t *Table) DeviceFilters(literalsByTag map[string][]string) (filters []string) {
	for _, tag := range t.PrimaryKey {
		if literals := literalsByTag[tag]; len(literals) > 0 {
			filters = append(filters, sqltext.QuoteName(tag)+" IN ("+strings.Join(literals, ", ")+")")
		}
	}
	return filters
}

const secondsPerDay = 24 * 60 * 60

// retentionSeconds is the length of each unit that KWDB takes in a retention.
var retentionSeconds = map[string]int64{
	"s": 1, "second": 1, "m": 60, "minute": 60, "h": 3600, "hour": 3600, "d": secondsPerDay, "day": secondsPerDay,
	"w": 7 * secondsPerDay, "week": 7 * secondsPerDay, "mon": 30 * secondsPerDay, "month": 30 * secondsPerDay,
	"y": 365 * secondsPerDay, "year": 365 * secondsPerDay,
}

// parseRetention takes an amount and a unit, such as 30d. The unit is "" for other text.
func parseRetention(text string) (amount int64, unit string) {
	unit = strings.TrimLeft(text, "0123456789")
	amount, err := strconv.ParseInt(strings.TrimSuffix(text, unit), 10, 64)
	if err != nil || retentionSeconds[unit] == 0 {
		return 0, ""
	}
	return amount, unit
}

// RetentionText is a table's Retention, from KWDB's spelling. Seconds that are whole days are written as days.
func RetentionText(spelt string) string {
	switch amount, unit := parseRetention(spelt); {
	case unit != "" && amount == 0:
		return KeptForEver
	case unit == "s" && amount%secondsPerDay == 0:
		return strconv.FormatInt(amount/secondsPerDay, 10) + "d"
	}
	return spelt
}

// OldestKept is the time before which the table's retention keeps no row. It reports false if all are kept.
func (t *Table) OldestKept(now time.Time) (time.Time, bool) {
	amount, unit := parseRetention(t.Retention)
	return time.Unix(now.Unix()-amount*retentionSeconds[unit], 0), unit != ""
}

// TimePrecision is the digits of a second that a time-series table's time column keeps.
func (t *Table) TimePrecision() int {
	column, _ := t.Column(t.TimeColumn())
	return column.ValueType().SecondDigits(true)
}
