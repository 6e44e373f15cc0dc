package oracle

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

func TestMain(m *testing.M) { mcptest.Main(m) }

func connect(t *testing.T, uri string) *pgconn.PgConn {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), uri)
	mcptest.Must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}
