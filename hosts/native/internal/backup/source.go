package backup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/spelling"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// source is the database as it was defined just before the export.
type source struct {
	name       string
	timeSeries bool
	tables     []*table
	views      []object
	sequences  []sequence
	// foreignKeys are whole statements.
	foreignKeys []string
}

type object struct{ schema, name, definition string }

type sequence struct {
	object
	lastValue, isCalled string
}

type table struct {
	object
	columns []column
	before  digest
	// files are those of a relational table's rows.
	files []string
	// isEmpty is known only for a time-series table that is restored by itself.
	isEmpty bool
}

type column struct {
	name, sqlType, defaultValue string
	computed                    bool
}

func (s *source) path(o object) string { return sqltext.QuotePath(s.name, o.schema, o.name) }

func (o object) label() string { return sqltext.QuotePath(o.schema, o.name) }

func readSource(ctx context.Context, tenant *database.Tenant, typed string) (*source, error) {
	s, err := findDatabase(ctx, tenant, typed)
	if err != nil {
		return nil, err
	}
	if s.name == "system" {
		return nil, errors.New("KWDB cannot import the system database; use EXPORT USERS and EXPORT CLUSTER SETTING")
	}
	if err := s.readObjects(ctx, tenant); err != nil {
		return nil, err
	}
	if len(s.tables) == 0 {
		return nil, fmt.Errorf("the database %q has no tables, so there is nothing to back up", s.name)
	}
	if err := s.readColumns(ctx, tenant); err != nil {
		return nil, err
	}
	if !s.timeSeries {
		if err := s.readForeignKeys(ctx, tenant); err != nil {
			return nil, err
		}
	}
	return s, s.readContents(ctx, tenant)
}

// findDatabase takes a name as it is, in quotes, or in another case if only one database fits.
func findDatabase(ctx context.Context, tenant *database.Tenant, typed string) (*source, error) {
	databases, err := tenant.Query(ctx, "SHOW DATABASES")
	if err != nil {
		return nil, err
	}
	bare := strings.Trim(strings.TrimSpace(typed), "\"'`")
	for _, fits := range []func(string) bool{
		func(name string) bool { return name == typed },
		func(name string) bool { return name == bare },
		func(name string) bool { return strings.EqualFold(name, bare) },
	} {
		if found := slices.DeleteFunc(slices.Clone(databases.Values), func(row []string) bool { return !fits(row[0]) }); len(found) == 1 {
			return &source{name: found[0][0], timeSeries: found[0][1] == "TIME SERIES"}, nil
		}
	}
	var names []string
	for _, row := range databases.Values {
		names = append(names, row[0])
	}
	if near := spelling.Nearest(bare, names, 3); len(near) > 0 {
		return nil, fmt.Errorf("there is no database %.100q; did you mean %s?", typed, strings.Join(near, " or "))
	}
	return nil, fmt.Errorf("there is no database %.100q; there are %s", typed, strings.Join(names, ", "))
}

// readObjects keeps the order of creation, in which a view follows what it reads.
func (s *source) readObjects(ctx context.Context, tenant *database.Tenant) error {
	rows, err := tenant.Query(ctx, "SELECT schema_name, descriptor_name, create_nofks, descriptor_type FROM "+
		sqltext.QuoteName(s.name)+".kwdb_internal.create_statements WHERE database_name = $1 AND state = 'PUBLIC' AND schema_name NOT IN "+
		"('pg_catalog', 'information_schema', 'kwdb_internal') AND left(schema_name, 8) <> 'pg_temp_' ORDER BY descriptor_id", s.name)
	if err != nil {
		return err
	}
	for _, row := range rows.Values {
		switch o := (object{row[0], row[1], row[2]}); row[3] {
		case "sequence":
			s.sequences = append(s.sequences, sequence{object: o})
		case "view":
			s.views = append(s.views, o)
		default:
			s.tables = append(s.tables, &table{object: o})
		}
	}
	return nil
}

func (s *source) readColumns(ctx context.Context, tenant *database.Tenant) error {
	rows, err := tenant.Query(ctx, "SELECT table_schema, table_name, column_name, kwdb_sql_type, column_default, generation_expression FROM "+
		sqltext.QuoteName(s.name)+".information_schema.columns WHERE table_catalog = $1 AND is_hidden = 'NO' AND table_schema NOT IN "+
		"('pg_catalog', 'information_schema', 'kwdb_internal') ORDER BY ordinal_position", s.name)
	for _, row := range rows.Values {
		if t := s.table(row[0], row[1]); t != nil {
			t.columns = append(t.columns, column{name: row[2], sqlType: row[3], defaultValue: row[4], computed: row[5] != ""})
		}
	}
	return err
}

// readContents learns what the restoring statements need besides definitions.
func (s *source) readContents(ctx context.Context, tenant *database.Tenant) error {
	for i, q := range s.sequences {
		rows, err := tenant.Query(ctx, "SELECT last_value, is_called FROM "+s.path(q.object))
		if err != nil {
			return err
		}
		s.sequences[i].lastValue, s.sequences[i].isCalled = rows.Value(), field(rows, 0, "is_called")
	}
	if !s.timeSeries || s.importsWhole() {
		return nil
	}
	for _, t := range s.tables {
		rows, err := tenant.Query(ctx, "SELECT count(*) FROM "+s.path(t.object))
		if err != nil {
			return err
		}
		t.isEmpty = rows.Value() == "0"
	}
	return nil
}

func (s *source) table(schema, name string) *table {
	if i := slices.IndexFunc(s.tables, func(t *table) bool { return t.schema == schema && t.name == name }); i >= 0 {
		return s.tables[i]
	}
	return nil
}

// tableLabelled finds the table of a line of EXPORT's result, such as TABLE shop.public."Order lines".
func (s *source) tableLabelled(label string) *table {
	tokens, problem := sqltext.Tokenize(label, sqltext.KWDB)
	if problem != nil || !tokens.Words(0, "table") {
		return nil
	}
	if path, _ := tokens.Path(1); len(path) == 3 {
		return s.table(path[1], path[2])
	}
	return nil
}
