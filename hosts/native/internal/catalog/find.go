package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
)

const maxTypedNameBytes = 1000

// Find finds a table by its name as typed, in one database or, for "", in any. Among namesakes it
// takes the one that SQL would, and returns the others too.
func (l *Lookup) Find(ctx context.Context, databaseName, name string) (found schema.Entry, namesakes []schema.Entry, err error) {
	if len(name) > maxTypedNameBytes || strings.ContainsRune(name, 0) {
		return found, nil, NotFoundError("no table has that name: it is over 1,000 bytes or holds a NUL character")
	}
	all, err := l.entries(ctx, false)
	if err != nil {
		return found, nil, err
	}
	matches := inDatabase(schema.Find(all, name), databaseName)
	if len(matches) == 0 {
		system, err := l.entries(ctx, true)
		if err != nil {
			return found, nil, err
		}
		matches = inDatabase(schema.Find(system, name), databaseName)
	}
	if len(matches) == 0 {
		return found, nil, l.explainMissing(ctx, all, databaseName, name)
	}
	if usable := slices.DeleteFunc(slices.Clone(matches), func(e schema.Entry) bool { return e.Forbidden || e.NotUTF8 }); len(usable) > 0 {
		matches = usable
	}
	if databaseName != "" { // within a database, a bare name means public
		if i := slices.IndexFunc(matches, func(e schema.Entry) bool { return e.Schema == "public" }); i >= 0 && !matches[0].Local {
			matches[0], matches[i] = matches[i], matches[0]
		}
	}
	first := matches[0]
	switch {
	case len(matches) > 1 && !outranks(first, matches[1], databaseName != ""):
		return found, nil, fmt.Errorf("%d tables match %q; name one of: %s", len(matches), name, schema.NameList(matches))
	case first.Forbidden:
		return found, nil, forbidden(first.SQLName())
	case first.NotUTF8:
		return found, nil, fmt.Errorf("table %s exists, but %s; from a client that uses its encoding, rename it or make a view of it",
			first.SQLName(), schema.NotUTF8Reason)
	}
	return first, matches[1:], nil
}

// outranks reports whether a name that fits both tables means the first.
func outranks(first, second schema.Entry, databaseIsNamed bool) bool {
	onlyFirstIsLocal := first.Local && !second.Local
	onlyFirstIsPublic := first.Schema == "public" && second.Schema != "public"
	return onlyFirstIsLocal || databaseIsNamed && onlyFirstIsPublic
}

func forbidden(table string) error {
	return fmt.Errorf("permission denied: table %s exists, but this user has no privilege on it; an administrator can GRANT SELECT", table)
}

func (l *Lookup) explainMissing(ctx context.Context, all []schema.Entry, databaseName, name string) error {
	// KWDB lists only what the user has a privilege on, but tells a forbidden table from a missing one.
	if parts := schema.SplitName(name); l.dialect == sqltext.KWDB && len(parts) <= 3 {
		if len(parts) < 3 {
			parts = slices.Insert(parts, 0, databaseName)
		}
		path := sqltext.QuotePath(parts...)
		if _, err := l.Tenant.Query(ctx, "SHOW COLUMNS FROM "+path); database.IsForbidden(err) {
			return forbidden(path)
		}
	}
	text := fmt.Sprintf("table %q does not exist", name)
	if databaseName != "" {
		text += " in database " + sqltext.QuoteName(databaseName)
	} else if l.dialect == sqltext.KWDB {
		text += " among those that this user can see"
	}
	if similar := schema.Similar(permitted(all), name); len(similar) > 0 {
		return NotFoundError(text + "; did you mean " + schema.NameList(similar) + "?")
	}
	return NotFoundError(text + "; describe-schema with no arguments lists the tables")
}

const (
	maxReferencedTables = 8
	maxResolvedNames    = 100
)

// Referenced defines the first few tables that a statement names.
func (l *Lookup) Referenced(ctx context.Context, tokens *sqltext.Tokens) ([]*schema.Table, error) {
	var tables []*schema.Table
	names := tokens.Range(0, tokens.Len()).TableNames()
	for _, parts := range names[:min(len(names), maxResolvedNames)] {
		entry, ok, err := l.Resolve(ctx, parts)
		if err != nil {
			return nil, err
		}
		if !ok || len(tables) == maxReferencedTables || slices.ContainsFunc(tables, func(t *schema.Table) bool { return t.Entry == entry }) {
			continue
		}
		table, err := l.Define(ctx, entry)
		if err != nil {
			return nil, err
		}
		tables = append(tables, table)
	}
	return tables, nil
}
