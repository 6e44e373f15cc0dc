package schema

import (
	"strings"

	"kwdb-mcp-server/core/sqltext"
)

// Defined is the table that a CREATE TABLE makes, as far as a write to it needs: its type and, of a
// time-series table, the columns, tags, primary tags and retention. path becomes its name.
func Defined(create *sqltext.Outline, path []string) *Table {
	table := &Table{Entry: Entry{Name: path[len(path)-1], Type: BaseTable}}
	if len(path) > 1 {
		table.Database = path[0]
	}
	if len(path) > 2 {
		table.Schema = path[1]
	}
	definition, t := create.Definition, create.Tokens
	primary := definition.Find("primary")
	// Only a time series has PRIMARY outside brackets: (columns) TAGS (tags) PRIMARY TAGS (names).
	isTimeSeries := create.Object == "table" && t.Symbol(definition.From) == '(' && primary < definition.To
	if !isTimeSeries {
		return table
	}
	table.Type = TimeSeries
	table.addColumns(t.Inside(definition.From), false)
	table.addColumns(t.Inside(t.Next(definition.From)+1), true)
	for _, tag := range t.Inside(primary + 2).List() {
		table.PrimaryKey = append(table.PrimaryKey, t.Name(tag.From))
	}
	table.Retention = KeptForEver
	if amount := definition.Find("retentions") + 1; amount+2 <= definition.To {
		table.Retention = RetentionText(t.Text(amount, amount+1) + t.Word(amount+1))
	}
	return table
}

func (t *Table) addColumns(definitions sqltext.Range, areTags bool) {
	for _, definition := range definitions.List() {
		tokens, typeEnd := definition.Tokens, min(definition.From+2, definition.To)
		if tokens.Symbol(typeEnd) == '(' {
			typeEnd = tokens.Next(typeEnd)
		}
		typeName := strings.Join(strings.Fields(tokens.Text(definition.From+1, typeEnd)), "")
		column := Column{Name: tokens.Name(definition.From), Type: strings.ToUpper(typeName), Tag: areTags}
		if at := definition.Find("default"); at < definition.To {
			column.Default = new(tokens.Text(at+1, definition.To))
		}
		t.Columns = append(t.Columns, column)
	}
	if !areTags && len(t.Columns) > 0 { // KWDB gives the first column a zone, however it is declared
		t.Columns[0].Type = "TIMESTAMPTZ" + strings.TrimPrefix(strings.TrimPrefix(t.Columns[0].Type, "TIMESTAMP"), "TZ")
	}
}
