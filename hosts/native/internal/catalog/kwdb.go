package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// kwdb reads the catalog named "", which spans every database and shows a user what they have a privilege on.
type kwdb struct{}

func (kwdb) databasesSQL() string {
	return `SELECT database_name, engine_type, "comment", 'UTF8', '', database_name = current_database() AS is_current, true
FROM [SHOW DATABASES WITH COMMENT] ORDER BY is_current DESC, database_name`
}

func (k kwdb) tables(ctx context.Context, tenant *database.Tenant, system bool) ([]schema.Entry, error) {
	rows, err := tenant.Query(ctx, k.tablesSQL(system))
	entries := make([]schema.Entry, len(rows.Values))
	for i, r := range rows.Values {
		entries[i] = entryFrom(sqltext.KWDB, r)
	}
	return entries, err
}

func (kwdb) tablesSQL(system bool) string {
	const virtual = "('information_schema', 'pg_catalog', 'kwdb_internal')"
	if system {
		return `SELECT table_catalog, table_schema, table_name, table_type, '', false, false FROM "".information_schema.tables
WHERE CASE WHEN table_schema IN ` + virtual + ` THEN table_catalog = current_database() ELSE table_catalog = 'system' END`
	}
	return `SELECT i.table_catalog, i.table_schema, i.table_name, i.table_type, c.comment,
  i.table_catalog = current_database() AND i.table_schema = current_schema(), false
FROM "".information_schema.tables i
LEFT JOIN "".kwdb_internal.tables t
  ON t.database_name = i.table_catalog AND t.schema_name = i.table_schema AND t.name = i.table_name AND t.state = 'PUBLIC'
LEFT JOIN system.public.comments c ON c.type = 1 AND c.object_id = t.table_id
WHERE i.table_catalog <> 'system' AND i.table_schema NOT IN ` + virtual
}

func (kwdb) columnSearchSQL() string {
	return `SELECT t.database_name, t.schema_name, t.name, a.column_name, c.comment
FROM "".kwdb_internal.table_columns a
JOIN "".kwdb_internal.tables t ON t.table_id = a.descriptor_id AND t.state = 'PUBLIC'
LEFT JOIN system.public.comments c ON c.type = 2 AND c.object_id = a.descriptor_id AND c.sub_id = a.column_id
WHERE NOT a.hidden AND (a.column_name ~* $1::STRING OR c.comment ~* $1::STRING) ORDER BY a.descriptor_id, a.column_id`
}

func (k kwdb) define(b *batch, table *schema.Table) {
	path, listed := table.Path(), table.Entry
	shared, err := b.tenant.Table(b.ctx, []string{table.Database, table.Schema, table.Name})
	if b.err = err; err != nil {
		return
	}
	*table = *shared
	if table.Entry, table.Columns = listed, slices.Clone(shared.Columns); b.isForShow {
		readComments(b, table)
	}
	if table.Type != schema.BaseTable && table.Type != schema.TimeSeries {
		if b.isForShow && strings.HasSuffix(table.Type, schema.View) && table.Type != "SYSTEM VIEW" {
			for _, r := range b.query("SELECT create_statement FROM [SHOW CREATE " + path + "]") {
				table.Definition = r[0]
			}
		}
		return
	}
	table.Indexes = indexesFrom(b.query(`SELECT index_name, column_name, NOT non_unique FROM [SHOW INDEXES FROM ` + path + `]
WHERE NOT implicit AND NOT storing ORDER BY index_name <> 'primary', index_name, seq_in_index`))
	if table.Type == schema.TimeSeries {
		k.defineTimeSeries(b, table)
	} else {
		k.defineRelational(b, table)
	}
}

// readComments does without SHOW COLUMNS … WITH COMMENT, which takes half a minute on a very wide table.
func readComments(b *batch, table *schema.Table) {
	comments := map[string]string{}
	for _, r := range b.query(`SELECT column_name, "comment" FROM system.public.comments JOIN ` + sqltext.QuoteName(table.Database) + `.kwdb_internal.table_columns
  ON descriptor_id = object_id AND column_id = sub_id WHERE type = 2 AND object_id = ` + database.IDOf(table.Path())) {
		comments[r[0]] = r[1]
	}
	for i := range table.Columns {
		table.Columns[i].Comment = comments[table.Columns[i].Name]
	}
}

func (kwdb) defineTimeSeries(b *batch, table *schema.Table) {
	// KWDB lists the time column as a unique index, but it is unique only within a device.
	for i := range table.Indexes {
		table.Indexes[i].Unique = false
	}
	if !b.isForShow {
		return
	}
	table.Partitions = &schema.Partitioning{Key: table.TimeColumn()}
	// This needs a privilege on the database, which a reader of the table may lack.
	if rows, err := b.tenant.Query(b.ctx, "SHOW CREATE DATABASE "+sqltext.QuoteName(table.Database)); err == nil && len(rows.Values) > 0 {
		_, rest, _ := strings.Cut(rows.Values[0][1], "partition interval ")
		table.Partitions.Interval, _, _ = strings.Cut(rest, " ")
	}
}

func (kwdb) defineRelational(b *batch, table *schema.Table) {
	constraints := b.query("SELECT constraint_name, details, constraint_type FROM [SHOW CONSTRAINTS FROM " + table.Path() + "] ORDER BY 1")
	constraints = slices.DeleteFunc(constraints, func(r []string) bool {
		if i := slices.IndexFunc(table.Indexes, func(index schema.Index) bool { return index.Name == r[0] }); i >= 0 && r[2] == "PRIMARY KEY" {
			table.PrimaryKey = table.Indexes[i].Columns
		}
		return r[2] == "PRIMARY KEY" || r[2] == "UNIQUE"
	})
	if !b.isForShow {
		return
	}
	table.Constraints = constraintsFrom(constraints)
	for _, r := range b.query("SELECT column_names, partition_name, partition_value FROM [SHOW PARTITIONS FROM TABLE " + table.Path() + "]") {
		table.Partitions = cmp.Or(table.Partitions, &schema.Partitioning{Key: r[0]})
		table.Partitions.Partitions = append(table.Partitions.Partitions, schema.Partition{Name: r[1], Values: r[2]})
	}
}
