package backup

import (
	"context"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// readForeignKeys writes each key with its tables' schemas, which KWDB's own definitions leave out.
func (s *source) readForeignKeys(ctx context.Context, tenant *database.Tenant) error {
	catalog := sqltext.QuoteName(s.name) + ".pg_catalog."
	rows, err := tenant.Query(ctx, "SELECT ns.nspname, t.relname, k.conname, k.condef, rs.nspname, r.relname FROM "+catalog+"pg_constraint k "+
		"JOIN "+catalog+"pg_class t ON t.oid = k.conrelid JOIN "+catalog+"pg_namespace ns ON ns.oid = t.relnamespace "+
		"JOIN "+catalog+"pg_class r ON r.oid = k.confrelid JOIN "+catalog+"pg_namespace rs ON rs.oid = r.relnamespace "+
		"WHERE k.contype = 'f' ORDER BY 1, 2, 3")
	if err != nil {
		return err
	}
	for _, row := range rows.Values {
		definition, problem := sqltext.Tokenize(row[3], sqltext.KWDB)
		if problem != nil {
			return problem
		}
		references := definition.Find(0, definition.Len(), "references")
		_, afterName := definition.Path(references + 1)
		s.foreignKeys = append(s.foreignKeys, "ALTER TABLE "+sqltext.QuotePath(s.name, row[0], row[1])+" ADD CONSTRAINT "+sqltext.QuoteName(row[2])+" "+
			definition.Text(0, references+1)+" "+sqltext.QuotePath(s.name, row[4], row[5])+" "+definition.Text(afterName, definition.Len()))
	}
	return nil
}
