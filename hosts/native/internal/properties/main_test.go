// Package properties_test runs generated SQL on a real database, and holds the outcome against what
// the classifier, the automatic LIMIT and dry_run said of it.
package properties_test

import (
	"context"
	"flag"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

var seed = flag.Uint64("seed", 1, "seed of the generated statements")

func TestMain(m *testing.M) { mcptest.Main(m) }

// session is a bare connection: the simple protocol, no transaction, and none of the server's guards.
type session struct {
	t    *testing.T
	conn *pgconn.PgConn
}

func connect(t *testing.T, uri string) session {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), uri)
	mcptest.Must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return session{t, conn}
}

// try gives the rows of all the statements in sql, each as one text.
func (s session) try(sql string) (rows []string, err error) {
	results, err := s.conn.Exec(s.t.Context(), sql).ReadAll()
	for _, result := range results {
		for _, row := range result.Rows {
			rows = append(rows, fmt.Sprintf("%q", row))
		}
	}
	return rows, err
}

func (s session) run(sql string) []string {
	s.t.Helper()
	rows, err := s.try(sql)
	if err != nil {
		s.t.Fatalf("%q: %v", sql, err)
	}
	return rows
}

// atLeast keeps a property from passing because too few cases put it to the test.
func atLeast(t *testing.T, want, got int, what string) {
	t.Helper()
	t.Logf("%d %s", got, what)
	if got < want {
		t.Errorf("too few %s: want %d or more", what, want)
	}
}
