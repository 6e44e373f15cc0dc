package mcptest

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"kwdb-mcp-server/core/release"
	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/native/demo"
)

var (
	shared        *demo.Postgres
	databaseCount atomic.Int64

	startShared = sync.OnceValue(func() (err error) {
		shared, err = demo.StartWithMeters(context.Background())
		return err
	})
)

// Main is the TestMain of a package that uses Demo or Postgres.
func Main(m *testing.M) {
	code := m.Run()
	if shared != nil {
		if err := shared.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	os.Exit(code)
}

// Demo is the demo database, which the package's tests share and must not change.
func Demo(t testing.TB) string {
	t.Helper()
	Must(t, startShared())
	return shared.URL()
}

// Postgres makes a database of the test's own, and runs setup in it.
func Postgres(t testing.TB, setup string) string {
	t.Helper()
	name := fmt.Sprintf("test_%d", databaseCount.Add(1))
	Exec(t, Demo(t), "CREATE DATABASE "+name)
	uri := kwdbtest.WithDatabase(Demo(t), name)
	Exec(t, uri, setup)
	return uri
}

// KWDB makes a time-series database name_ts and a relational one name_rel, live or replayed, runs the
// setup statements in the first, and returns its connection string. Both are dropped at the end.
func KWDB(t testing.TB, name string, setup ...string) string {
	t.Helper()
	root := kwdbtest.URL(t)
	drop := func() {
		Exec(t, root, "DROP DATABASE IF EXISTS "+name+"_rel CASCADE", "DROP DATABASE IF EXISTS "+name+"_ts CASCADE")
	}
	drop()
	t.Cleanup(drop)
	Exec(t, root, "CREATE TS DATABASE "+name+"_ts", "CREATE DATABASE "+name+"_rel")
	uri := kwdbtest.WithDatabase(root, name+"_ts")
	Exec(t, uri, setup...)
	return uri
}

// Exec runs SQL on a connection of its own, past the server under test, and returns the first value
// of the last result.
func Exec(t testing.TB, uri string, statements ...string) (value string) {
	t.Helper()
	ctx := context.Background()
	conn, err := pgconn.Connect(ctx, uri)
	Must(t, err)
	defer conn.Close(ctx)
	for _, sql := range statements {
		results, err := conn.Exec(ctx, sql).ReadAll()
		if err != nil {
			t.Fatalf("%.200s: %v", sql, err)
		}
		if last := len(results) - 1; last >= 0 && len(results[last].Rows) > 0 {
			value = string(results[last].Rows[0][0])
		}
	}
	return value
}

// WithParameter returns the connection string with one parameter set.
func WithParameter(t testing.TB, uri, key, value string) string {
	t.Helper()
	u, err := url.Parse(uri)
	Must(t, err)
	query := u.Query()
	query.Set(key, value)
	u.RawQuery = query.Encode()
	return u.String()
}

// KWDBUser makes a user with one grant, such as "SELECT ON TABLE t", and returns uri as that user.
// The user is dropped at the end.
func KWDBUser(t testing.TB, uri, name, grant string) string {
	t.Helper()
	create := "CREATE USER IF NOT EXISTS " + name
	if config, err := pgconn.ParseConfig(os.Getenv("KWDB_URL")); err == nil && os.Getenv("KWDB_URL") != "" && config.Password != "" {
		// The proxy logs in with the node's own password, which must stay out of a recording.
		Exec(t, kwdbtest.LiveURL(t), create+" PASSWORD "+sqltext.QuoteString(config.Password))
	}
	Exec(t, uri, create, "GRANT "+grant+" TO "+name)
	t.Cleanup(func() { Exec(t, uri, "REVOKE "+grant+" FROM "+name, "DROP USER "+name) })
	return kwdbtest.WithUser(uri, name)
}

// PostgresUser makes a login, which all of the package's databases share, unless an earlier run has.
func PostgresUser(t testing.TB, name, password string) {
	t.Helper()
	Exec(t, Demo(t), "DO $$ BEGIN CREATE USER "+name+" PASSWORD "+sqltext.QuoteString(password)+"; EXCEPTION WHEN duplicate_object THEN END $$")
}

// Release is the version of the KWDB at uri, by which a test leaves out what that lacks.
func Release(t testing.TB, uri string) release.Version {
	t.Helper()
	return release.Parse(Exec(t, uri, "SELECT version()"))
}
