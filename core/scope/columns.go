package scope

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/internal/lists"
	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
)

func timeColumn(table *schema.Table, typed string) (schema.Column, error) {
	if typed != "" {
		column, err := FindColumn(table, "time_column", typed)
		switch {
		case err != nil:
			return column, err
		case table.Type == schema.TimeSeries && column.Name != table.TimeColumn():
			return column, fmt.Errorf("leave time_column out: a time-series table is timed by its first column, %s", sqltext.QuoteName(table.TimeColumn()))
		case !column.Family().IsTime():
			return column, fmt.Errorf("time_column must be a timestamp or a date, and %s is %s", sqltext.QuoteName(column.Name), column.Type)
		}
		return column, nil
	}
	times := lists.Filter(table.Columns, func(c schema.Column) bool { return !c.Hidden && c.Family().IsTime() })
	if len(times) == 0 {
		return schema.Column{}, fmt.Errorf("%s is not a time series: it has no timestamp column. Name a table of readings; describe-schema lists the tables", table.SQLName())
	}
	if len(times) == 1 || table.Type == schema.TimeSeries {
		return times[0], nil
	}
	if keyed := lists.Filter(times, table.InKey); len(keyed) == 1 {
		return keyed[0], nil
	}
	return schema.Column{}, fmt.Errorf("%s is not a time-series table, so give time_column. Its columns are %s", table.SQLName(), columnList(table))
}

func deviceColumns(table *schema.Table, timed schema.Column, typed []string) ([]string, error) {
	devices := []string{}
	for _, name := range typed {
		column, err := FindColumn(table, "device_columns", name)
		if err != nil {
			return nil, err
		}
		if column.Name == timed.Name {
			return nil, fmt.Errorf("device_columns must not hold the time column, %s", sqltext.QuoteName(timed.Name))
		}
		devices = lists.AppendNew(devices, column.Name)
	}
	switch {
	case table.Type == schema.TimeSeries:
		if len(devices) > 0 && !slices.Equal(slices.Sorted(slices.Values(devices)), slices.Sorted(slices.Values(table.PrimaryKey))) {
			return nil, fmt.Errorf("leave device_columns out: a time-series table's devices are its primary tags, %s. Use where to pick some", schema.QuotedList(table.PrimaryKey))
		}
		return table.PrimaryKey, nil
	case typed == nil && table.InKey(timed):
		return lists.Filter(table.PrimaryKey, func(name string) bool { return name != timed.Name }), nil
	case typed == nil:
		return nil, fmt.Errorf("%s is not a time-series table, so give device_columns: those that identify a device, or [] if it holds one series. Its columns are %s",
			table.SQLName(), columnList(table))
	}
	return devices, nil
}

// FindColumn takes a name as it is stored, as SQL quotes it, or in another case.
func FindColumn(table *schema.Table, argument, typed string) (schema.Column, error) {
	isExact := func(c schema.Column) bool {
		return c.Name == typed || `"`+strings.ReplaceAll(c.Name, `"`, `""`)+`"` == typed
	}
	if column, ok := lists.Find(table.Columns, isExact); ok {
		return column, nil
	}
	alike := lists.Filter(table.Columns, func(c schema.Column) bool { return strings.EqualFold(c.Name, strings.Trim(typed, "\"'`")) })
	if len(alike) == 1 {
		return alike[0], nil
	}
	return schema.Column{}, fmt.Errorf("%s: %s has no column %.80q. Its columns are %s", argument, table.SQLName(), typed, columnList(table))
}

func columnList(table *schema.Table) string {
	const maxListBytes = 800
	return result.Cut(schema.QuotedList(table.ColumnNames()), maxListBytes)
}

// Device is the JSON object that names a device, from the first values of a row.
func Device(names []string, columns []result.Column, row [][]byte) json.RawMessage {
	object := []byte{'{'}
	for i, name := range names {
		if i > 0 {
			object = append(object, ',')
		}
		object = result.AppendCutValue(append(result.AppendString(object, name), ':'), columns[i], row[i], maxDeviceBytes)
	}
	return append(object, '}')
}

// Caption is a device's name for a chart: {"id":7} is id 7.
func Caption(device json.RawMessage) string {
	return strings.NewReplacer(`"`, "", ":", " ", ",", ", ").Replace(strings.Trim(string(device), "{}"))
}

// maxDeviceBytes bounds each value that names a device. It is over the longest primary tag, so no two
// devices of a time-series table come to look alike.
const maxDeviceBytes = 1000
