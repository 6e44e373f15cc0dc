package catalog

import (
	"context"

	"kwdb-mcp-server/core/sqltext"
)

// InView is what a connection has before it.
type InView struct {
	Database string
	// HasDatabase may be false on KWDB, which accepts a connection to a database that does not exist.
	HasDatabase bool
	TableCount  string
}

// InView counts the tables without listing them.
func (l *Lookup) InView(ctx context.Context) (seen InView, err error) {
	databaseSQL := `SELECT current_setting('database'), count(*) FROM "".information_schema.schemata WHERE catalog_name = current_setting('database')`
	tablesSQL := `SELECT count(*) FROM "".information_schema.tables WHERE table_catalog <> 'system' AND table_type <> 'SYSTEM VIEW'`
	if l.dialect == sqltext.PostgreSQL {
		databaseSQL = `SELECT current_database(), 1`
		tablesSQL = `SELECT count(*) FROM information_schema.tables WHERE table_schema NOT IN ('pg_catalog', 'information_schema')`
	}
	b := l.batch(ctx)
	for _, r := range b.query(databaseSQL) {
		seen.Database, seen.HasDatabase = r[0], r[1] != "0"
	}
	if seen.HasDatabase {
		for _, r := range b.query(tablesSQL) {
			seen.TableCount = r[0]
		}
	}
	return seen, b.err
}
