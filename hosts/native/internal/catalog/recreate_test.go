package catalog_test

import (
	"errors"
	"testing"

	"kwdb-mcp-server/core/schema"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/internal/catalog"
	"kwdb-mcp-server/hosts/native/internal/database"
)

func TestMain(m *testing.M) { mcptest.Main(m) }

func open(t *testing.T, uri string) *catalog.Catalog {
	t.Helper()
	tenants, err := database.Open(database.Options{DefaultURI: uri, MaxConnections: 2})
	mcptest.Must(t, err)
	t.Cleanup(tenants.Close)
	tenant, err := tenants.For("")
	mcptest.Must(t, err)
	opened, err := catalog.Open(t.Context(), tenant)
	mcptest.Must(t, err)
	return opened
}

func stored(t *testing.T, c *catalog.Catalog, path ...string) *schema.Table {
	t.Helper()
	table, _, err := c.Stored(t.Context(), path)
	mcptest.Must(t, err)
	return table
}

// recreate runs the statements as an undo does, with load in the place of the saved rows.
func recreate(t *testing.T, c *catalog.Catalog, all []schema.Recreation, load ...string) {
	t.Helper()
	mcptest.Must(t, c.Tenant.InBulk(t.Context(), func(bulk *database.Bulk) error {
		run := func(statements ...string) {
			for _, sql := range statements {
				if _, err := bulk.Exec(sql); catalog.AlreadyExists(err) {
					return
				} else if err != nil {
					t.Fatalf("%s: %v", sql, err)
				}
			}
		}
		for _, r := range all {
			if c.Dialect == sqltext.KWDB {
				run(r.Before...)
				continue
			}
			run("BEGIN")
			run(r.Before...)
			run("COMMIT")
		}
		run(load...)
		for _, r := range all {
			for _, sql := range r.After {
				run(sql)
			}
		}
		return nil
	}))
}

func isRefused(t *testing.T, err error, reason string) {
	t.Helper()
	refusal, refused := errors.AsType[catalog.NotRecreatable](err)
	if !refused {
		t.Fatalf("got %v, want a refusal with %q", err, reason)
	}
	mcptest.Contains(t, string(refusal), reason)
}
