package database

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/core/tsquery"
)

// IDOf is SQL for the id of the table that a quoted name means on KWDB.
func IDOf(name string) string { return sqltext.QuoteString(name) + "::REGCLASS::INT8" }

func storesRows(table *schema.Table) bool {
	return table.Type == schema.BaseTable || table.Type == schema.TimeSeries || table.Type == schema.MaterializedView
}

// define reads a table's whole name, type and columns and, of a time-series table, the primary tags and retention.
func (v vetting) define(path []string) (*schema.Table, error) {
	var err error
	rows := func(sql string) [][]string {
		if err != nil {
			return nil
		}
		found, failure := v.rows(sql)
		err = failure
		return found.Values
	}
	name := sqltext.QuotePath(path...)
	table := &schema.Table{Entry: schema.Entry{Name: path[len(path)-1]}}
	for _, r := range rows(`SELECT database_name, schema_name, name, table_type FROM "".kwdb_internal.tables JOIN "".information_schema.tables
  ON table_catalog = database_name AND table_schema = schema_name AND table_name = name WHERE table_id = ` + IDOf(name)) {
		table.Entry = schema.Entry{Database: r[0], Schema: r[1], Name: r[2]}
		table.SetType(r[3])
	}
	var columns []schema.Column
	for _, r := range rows("SELECT column_name, data_type, is_nullable, column_default, generation_expression, is_hidden, is_tag FROM [SHOW COLUMNS FROM " + name + "]") {
		column := schema.Column{Name: r[0], Type: r[1], Nullable: r[2] == "true", Generation: r[4], Hidden: r[5] == "true", Tag: r[6] == "true" && table.Type != schema.View}
		if r[3] != "" {
			column.Default = &r[3]
		}
		columns = append(columns, column)
	}
	table.SetKWDBColumns(columns)
	if table.Type == schema.TimeSeries {
		// SHOW TAGS fails on a name with a quote in it, and SHOW RETENTIONS leaves out what the table has from its database.
		for _, r := range rows(`SELECT tag_name FROM "".kwdb_internal.kwdb_attributes WHERE is_primary AND table_id = ` + IDOf(name)) {
			table.PrimaryKey = append(table.PrimaryKey, r[0])
		}
		for _, r := range rows(`SELECT retentions, lifetime FROM "".kwdb_internal.kwdb_retention WHERE table_id = ` + IDOf(name)) {
			table.Retention = schema.RetentionText(cmp.Or(r[0], r[1]+"s"))
		}
	}
	hasTags := slices.ContainsFunc(columns, func(c schema.Column) bool { return c.Tag })
	if err == nil && (hasTags || table.Type == schema.TimeSeries) && (!hasTags || table.PrimaryKey == nil) {
		err = errors.New("the definition of " + name + " could not be read whole; try again")
	}
	if err == nil && table.Type == schema.MaterializedView {
		table.Definition, err = v.queryOf(table.Entry)
	}
	return table, err
}

// planOf tells what a name reads, even to a user who may see nothing beneath a view. Only the OPT form shows every subquery.
func (v vetting) planOf(name string) (result.Rows, error) {
	return v.run(Vetted{Decision: tsquery.Decision{SQL: "EXPLAIN (OPT) SELECT * FROM " + name}, givesOnlyText: true})
}

func readsReadings(plan result.Rows) bool {
	return plan.TooLarge || slices.ContainsFunc(plan.Values, func(step []string) bool {
		return strings.Contains(step[0], "t-s-") || strings.Contains(step[0], "ts engine")
	})
}

// withQuery adds a view's query if that reads a time-series table.
func (v vetting) withQuery(view schema.Table, name string) (*schema.Table, error) {
	plan, err := v.planOf(name)
	if err == nil && readsReadings(plan) {
		view.Definition, err = v.queryOf(view.Entry)
	}
	return &view, err
}

func (v vetting) queryOf(view schema.Entry) (string, error) {
	query, err := v.rows(`SELECT view_definition FROM "".information_schema.views WHERE table_catalog = ` + sqltext.QuoteString(view.Database) +
		" AND table_schema = " + sqltext.QuoteString(view.Schema) + " AND table_name = " + sqltext.QuoteString(view.Name))
	if err == nil && query.Value() == "" {
		err = errors.New("the query of the view " + sqltext.QuoteName(view.Name) + " could not be read, and so could not be checked")
	}
	return query.Value(), err
}
