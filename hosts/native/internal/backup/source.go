package backup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/spelling"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/catalog"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// source is the database as it was defined just before the export.
type source struct {
	name       string
	timeSeries bool
	tables     []*table
	views      []catalog.Object
	// sequences have a Definition that also sets their value.
	sequences []catalog.Object
	// foreignKeys are whole statements.
	foreignKeys []string
}

type table struct {
	catalog.Object
	before digest
	// files are those of a relational table's rows.
	files []string
	// isEmpty is known only for a time-series table that is restored by itself.
	isEmpty bool
}

func (s *source) path(o catalog.Object) string { return sqltext.QuotePath(s.name, o.Schema, o.Name) }

func label(o catalog.Object) string { return sqltext.QuotePath(o.Schema, o.Name) }

func readSource(ctx context.Context, tenant *database.Tenant, typed string) (*source, error) {
	s, err := findDatabase(ctx, tenant, typed)
	if err != nil {
		return nil, err
	}
	if s.name == "system" {
		return nil, errors.New("KWDB cannot import the system database; use EXPORT USERS and EXPORT CLUSTER SETTING")
	}
	objects, err := catalog.Objects(ctx, tenant, s.name)
	if err != nil {
		return nil, err
	}
	for _, o := range objects {
		switch o.Kind {
		case "sequence":
			s.sequences = append(s.sequences, o)
		case "view":
			s.views = append(s.views, o)
		default:
			s.tables = append(s.tables, &table{Object: o})
		}
	}
	if len(s.tables) == 0 {
		return nil, fmt.Errorf("the database %q has no tables, so there is nothing to back up", s.name)
	}
	if !s.timeSeries {
		if s.foreignKeys, err = catalog.ForeignKeys(ctx, tenant, s.name); err != nil {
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

// readContents learns what the restoring statements need besides definitions.
func (s *source) readContents(ctx context.Context, tenant *database.Tenant) error {
	for i, q := range s.sequences {
		rows, err := tenant.Query(ctx, "SELECT last_value, is_called FROM "+s.path(q))
		if err != nil {
			return err
		}
		s.sequences[i].Definition += fmt.Sprintf("; SELECT setval(%s, %s, %s)", sqltext.QuoteString(s.path(q)), rows.Value(), field(rows, 0, "is_called"))
	}
	if !s.timeSeries || s.importsWhole() {
		return nil
	}
	for _, t := range s.tables {
		rows, err := tenant.Query(ctx, "SELECT count(*) FROM "+s.path(t.Object))
		if err != nil {
			return err
		}
		t.isEmpty = rows.Value() == "0"
	}
	return nil
}

// tableLabelled finds the table of a line of EXPORT's result, such as TABLE shop.public."Order lines".
func (s *source) tableLabelled(label string) *table {
	tokens, problem := sqltext.Tokenize(label, sqltext.KWDB)
	if problem != nil || !tokens.Words(0, "table") {
		return nil
	}
	path, _ := tokens.Path(1)
	for _, t := range s.tables {
		if len(path) == 3 && t.Schema == path[1] && t.Name == path[2] {
			return t
		}
	}
	return nil
}
