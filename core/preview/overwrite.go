package preview

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

// Overwrites is how to count the readings that a time-series INSERT of literal rows would replace.
type Overwrites struct {
	// Counts are SELECTs whose results add up to the stored readings that would be replaced.
	Counts []string
	// Repeats is how many of the INSERT's rows have the device and timestamp of an earlier one.
	Repeats int
}

const timesPerCount = 1000

// Overwrites reports false if the rows are not literal, or do not give their timestamp and device.
//
// Deprecated: it compares times as they are spelt. AddRows takes any INSERT, and finds more.
func (c *Change) Overwrites(table *schema.Table, params [][]byte) (o Overwrites, ok bool) {
	columns := c.outline.Columns
	if columns == nil {
		columns = table.ColumnNames()
	}
	timeColumn, _ := table.Column(table.TimeColumn())
	var devices []string
	times, seen := map[string][]string{}, map[[2]string]bool{}
	for _, row := range c.rows {
		values := row.Tokens.Inside(row.From).List()
		value := func(column string) string {
			at := slices.Index(columns, column)
			if ok = ok && at >= 0 && at < len(values); !ok {
				return ""
			}
			return withParameterInlined(values[at], params)
		}
		ok = true
		var tags []string
		for _, tag := range table.PrimaryKey {
			tags = append(tags, sqltext.QuoteName(tag)+" = "+value(tag))
		}
		device, at := strings.Join(tags, " AND "), timeLiteral(value(timeColumn.Name), table.TimePrecision())
		switch {
		case !ok:
			return o, false
		case seen[[2]string{device, at}]:
			o.Repeats++
			continue
		case times[device] == nil:
			devices = append(devices, device)
		}
		seen[[2]string{device, at}], times[device] = true, append(times[device], at)
	}
	for _, device := range devices {
		for part := range slices.Chunk(times[device], timesPerCount) {
			o.Counts = append(o.Counts, "SELECT count(*) FROM "+table.Path()+" WHERE "+device+" AND "+
				sqltext.QuoteName(timeColumn.Name)+" IN ("+strings.Join(part, ", ")+")")
		}
	}
	return o, ok
}

// timeLiteral spells out an integer, which INSERT reads in units of the column's precision and a WHERE refuses.
func timeLiteral(value string, precision int) string {
	n, err := strconv.ParseInt(strings.Trim(value, "'"), 10, 64)
	if err != nil {
		return value
	}
	at := time.UnixMilli(n)
	switch precision {
	case 6:
		at = time.UnixMicro(n)
	case 9:
		at = time.Unix(0, n)
	}
	return sqltext.QuoteString(at.UTC().Format(time.RFC3339Nano))
}

// withParameterInlined writes a parameter as a quoted literal, so that rows of one device compare equal.
func withParameterInlined(value sqltext.Range, params [][]byte) string {
	if text, plain := plainValue(value, params); plain && text != nil && value.Tokens.Kind(value.From) == sqltext.Placeholder {
		return sqltext.QuoteString(string(text))
	}
	return value.String()
}
