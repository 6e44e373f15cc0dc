package oracle

import (
	"fmt"
	"slices"
	"strings"
)

// kwdbScript creates the world in KWDB, by the tables' histories.
func (w *world) kwdbScript() []string {
	script := []string{"CREATE TS DATABASE " + w.seriesDatabase(), "CREATE DATABASE " + w.relationalDatabase()}
	for _, t := range w.series {
		script = append(script, t.createSeriesSQL(w.seriesDatabase()+"."+t.name))
	}
	// KWDB has no statement that flushes, but an IMPORT into any time-series table flushes them all.
	flusher, folder := w.seriesDatabase()+".flusher", `"nodelocal://1/mcp_oracle/`+w.name+`"`
	if slices.Contains(w.isFlushedAfter[:], true) {
		script = append(script,
			"CREATE TABLE "+flusher+" (ts TIMESTAMPTZ NOT NULL, v INT4) TAGS (id INT4 NOT NULL) PRIMARY TAGS (id)",
			"INSERT INTO "+flusher+" VALUES ('2024-01-01', 1, 1)", "EXPORT INTO CSV "+folder+" FROM TABLE "+flusher)
	}
	for era, isFlushed := range w.isFlushedAfter {
		for _, t := range w.series {
			for _, statement := range t.history[era] {
				script = append(script, strings.Replace(statement, "{table}", w.seriesDatabase()+"."+t.name, 1))
			}
		}
		if isFlushed {
			script = append(script, "IMPORT INTO "+flusher+" CSV DATA ("+folder+")")
		}
	}
	return append(script, w.devices.plainScript(w.relationalDatabase())...)
}

// relationalScript creates the same rows in KWDB's relational tables, which shows what is only dialect.
func (w *world) relationalScript() []string {
	script := []string{"CREATE DATABASE " + w.seriesDatabase(), "CREATE DATABASE " + w.relationalDatabase()}
	for _, t := range w.series {
		script = append(script, t.plainScript(w.seriesDatabase())...)
	}
	return append(script, w.devices.plainScript(w.relationalDatabase())...)
}

func (w *world) dropScript() []string {
	return []string{"DROP DATABASE IF EXISTS " + w.relationalDatabase() + " CASCADE", "DROP DATABASE IF EXISTS " + w.seriesDatabase() + " CASCADE"}
}

// postgresScript puts the world's final rows in place of the last world's.
func (w *world) postgresScript() []string {
	var script []string
	for _, t := range append(slices.Clone(w.series), w.devices) {
		script = slices.Concat(script, []string{"DROP TABLE IF EXISTS " + t.name}, t.plainScript("public"), []string{"ANALYZE " + t.name})
	}
	return script
}

func (t *table) plainScript(namespace string) []string {
	key := t.primaryTagNames()
	if t.columns[0].role == timeRole {
		key += ", " + t.columns[0].name
	}
	return []string{
		fmt.Sprintf("CREATE TABLE %s.%s (%s, PRIMARY KEY (%s))", namespace, t.name, definitions(t.columns), key),
		fmt.Sprintf("INSERT INTO %s.%s %s", namespace, t.name, valuesSQL(t.columns, t.rows)),
	}
}

func (t *table) createSeriesSQL(name string) string {
	original := t.columns[:len(t.columns)-1]
	firstTag := slices.IndexFunc(original, func(c column) bool { return c.role == tagRole || c.role == primaryTagRole })
	return fmt.Sprintf("CREATE TABLE %s (%s) TAGS (%s) PRIMARY TAGS (%s)",
		name, definitions(original[:firstTag]), definitions(original[firstTag:]), t.primaryTagNames())
}

func (t *table) primaryTagNames() string {
	return strings.Join(mapped(t.primaryTags, func(at int) string { return t.columns[at].name }), ", ")
}

func definitions(columns []column) string {
	return strings.Join(mapped(columns, func(c column) string {
		if c.role == timeRole || c.role == primaryTagRole {
			return c.name + " " + c.sqlType + " NOT NULL"
		}
		return c.name + " " + c.sqlType
	}), ", ")
}

// valuesSQL is the part of an INSERT after the table's name.
func valuesSQL(columns []column, rows []row) string {
	names := mapped(columns, func(c column) string { return c.name })
	tuples := mapped(rows, func(r row) string { return "(" + strings.Join(r[:len(columns)], ", ") + ")" })
	return "(" + strings.Join(names, ", ") + ") VALUES " + strings.Join(tuples, ", ")
}
