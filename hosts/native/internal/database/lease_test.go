package database_test

import (
	"context"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/internal/database"
)

func TestALeaseKeepsItsConnectionBetweenReads(t *testing.T) {
	tenant := open(t, mcptest.Demo(t), 1)
	leased, end := database.WithLease(t.Context())
	defer end()
	backend := func(ctx context.Context) string {
		rows, err := tenant.Query(ctx, "SELECT pg_backend_pid()")
		mcptest.Must(t, err)
		return rows.Value()
	}
	first := backend(leased)

	impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if rows, err := tenant.Query(impatient, "SELECT 1"); err == nil {
		t.Fatalf("another call read %v on the leased connection", rows.Values)
	}
	mcptest.Equal(t, backend(leased), first)
	end()
	mcptest.Equal(t, backend(t.Context()), first)
}

func TestALeaseDoesNotKeepALostConnection(t *testing.T) {
	uri := mcptest.Demo(t)
	tenant := open(t, uri, 1)
	leased, end := database.WithLease(t.Context())
	defer end()
	first, err := tenant.Query(leased, "SELECT pg_backend_pid()")
	mcptest.Must(t, err)
	mcptest.Exec(t, uri, "SELECT pg_terminate_backend("+first.Value()+", 5000)")
	second, err := tenant.Query(leased, "SELECT pg_backend_pid()")
	mcptest.Must(t, err)
	if second.Value() == first.Value() {
		t.Fatalf("both reads ran on backend %s", first.Value())
	}
}
