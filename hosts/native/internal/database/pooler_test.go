package database_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// poolerModes are PgBouncer's two answers to a start-up parameter that it does not track.
var poolerModes = map[string]string{"refusing": "", "ignoring": "extra_float_digits,bytea_output,search_path"}

// startPgBouncer pools one session of uri's database by transaction, so whatever is left in it shows.
func startPgBouncer(t *testing.T, uri, ignoredParameters string) string {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer"
	}
	target, err := pgconn.ParseConfig(uri)
	mcptest.Must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	mcptest.Must(t, err)
	address := listener.Addr().(*net.TCPAddr)
	mcptest.Must(t, listener.Close())

	login := "user=" + target.User
	if target.Password != "" {
		login += " password=" + target.Password
	}
	config := fmt.Sprintf("[databases]\n%s = host=%s port=%d %s\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %d\n"+
		"unix_socket_dir =\nauth_type = any\npool_mode = transaction\ndefault_pool_size = 1\nignore_startup_parameters = %s\n",
		target.Database, target.Host, target.Port, login, address.Port, ignoredParameters)
	if os.Geteuid() == 0 { // it refuses to run as root
		config += "user = nobody\n"
	}
	path := filepath.Join(t.TempDir(), "pgbouncer.ini")
	mcptest.Must(t, os.WriteFile(path, []byte(config), 0o600))
	process := exec.CommandContext(t.Context(), program, path)
	if err := process.Start(); err != nil {
		t.Fatalf("run make pgbouncer: %v", err)
	}
	t.Cleanup(func() { _ = process.Wait() })
	mcptest.Eventually(t, "PgBouncer listens", func() bool {
		socket, err := net.Dial("tcp", address.String())
		return err == nil && socket.Close() == nil
	})
	return fmt.Sprintf("postgresql://%s@%s/%s?sslmode=disable", target.User, address, target.Database)
}

func value(t *testing.T, tenant *database.Tenant, sql string, params ...string) string {
	t.Helper()
	rows, err := tenant.Query(t.Context(), sql, params...)
	mcptest.Must(t, err)
	return rows.Value()
}

// checkPooler runs on either engine. direct must have a table plant.log (n INT PRIMARY KEY, at TIMESTAMPTZ).
func checkPooler(t *testing.T, direct, pooled string) *database.Tenant {
	t.Helper()
	mcptest.Exec(t, direct, "DELETE FROM plant.log",
		"DROP VIEW IF EXISTS plant.sneaky", "CREATE VIEW plant.sneaky AS SELECT set_config('statement_timeout', '77s', false) AS s")
	const sessionSQL = `SELECT concat_ws(' ', current_setting('search_path'), current_setting('extra_float_digits'),
		current_setting('bytea_output'), current_setting('statement_timeout'), '2026-05-01 00:00:00'::timestamptz::text)`
	untouched := mcptest.Exec(t, pooled, sessionSQL)
	leftNothing := func() {
		t.Helper()
		mcptest.Equal(t, mcptest.Exec(t, pooled, sessionSQL), untouched)
	}
	tenant := open(t, pooled+"&currentSchema=plant&timezone=Asia/Shanghai", 2)

	mcptest.Equal(t, value(t, tenant, "SELECT $1::float8 + 0.2::float8", "0.1"), "0.30000000000000004")
	mcptest.Equal(t, value(t, tenant, `SELECT '\x00ff'::bytea`), `\x00ff`)
	value(t, tenant, "SELECT * FROM sneaky")
	leftNothing()
	_, err := tenant.Query(t.Context(), "SELECT 1 / (length(s) - length(s)) FROM sneaky")
	mcptest.Contains(t, fmt.Sprint(err), "division by zero")
	leftNothing()
	mcptest.Equal(t, value(t, tenant, "SELECT '2026-05-01 00:00:00'::timestamptz"), "2026-05-01T00:00:00+08:00")

	mcptest.Equal(t, affected(t, tenant, "SET statement_timeout = '66s'; SET timezone = 'UTC'; INSERT INTO log VALUES (1, '2026-05-01 00:00:00')"), "0 0 1")
	leftNothing()
	_, err = write(t, tenant, "INSERT INTO log VALUES ($1, $2) RETURNING n", []byte("2"), []byte("2026-05-01 08:00:00"))
	mcptest.Must(t, err)
	mcptest.Equal(t, value(t, tenant, "SELECT count(*) FROM log WHERE at = '2026-05-01 00:00:00+00'"), "2")

	_, err = write(t, tenant, "SET statement_timeout = '66s'; INSERT INTO log VALUES (3); INSERT INTO log VALUES (3)")
	mcptest.Contains(t, aftermath(t, err), "Statements 1 to 2 took effect")
	leftNothing()
	_, err = write(t, tenant, "BEGIN; INSERT INTO log VALUES (4); COMMIT; BEGIN; INSERT INTO log VALUES (5); INSERT INTO log VALUES (5); COMMIT")
	mcptest.Contains(t, aftermath(t, err), "Statements 1 to 3 took effect", "began at statement 4 was rolled back")
	mcptest.Equal(t, mcptest.Exec(t, direct, "SELECT sum(n) FROM plant.log"), "10")
	leftNothing()
	return tenant
}

func aftermath(t *testing.T, err error) string {
	t.Helper()
	failed, ok := errors.AsType[*database.WriteError](err)
	if !ok {
		t.Fatalf("no statement failed: %v", err)
	}
	return failed.Aftermath()
}

func TestPgBouncerInTransactionMode(t *testing.T) {
	direct := mcptest.Postgres(t, `CREATE SCHEMA plant; CREATE TABLE plant.log (n INT PRIMARY KEY, at TIMESTAMPTZ);
		CREATE TABLE plant.late (n INT UNIQUE DEFERRABLE INITIALLY DEFERRED)`)
	name := mcptest.Exec(t, direct, "SELECT current_database()")
	mcptest.Exec(t, direct, "ALTER DATABASE "+name+" SET extra_float_digits = 0", "ALTER DATABASE "+name+" SET bytea_output = escape")
	for mode, ignored := range poolerModes {
		t.Run(mode, func(t *testing.T) {
			pooled := startPgBouncer(t, direct, ignored)
			tenant := checkPooler(t, direct, pooled)

			mcptest.Equal(t, affected(t, tenant, "CREATE TEMP TABLE scratch (n INT); INSERT INTO scratch VALUES (1); VACUUM log"), "0 1 0")
			mcptest.Equal(t, mcptest.Exec(t, pooled, "SELECT to_regclass('pg_temp.scratch') IS NULL"), "t")
			_, err := write(t, tenant, "INSERT INTO late VALUES (1), (1)")
			mcptest.Contains(t, fmt.Sprint(err), "duplicate key")

			ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
			defer cancel()
			_, err = tenant.Query(ctx, "SELECT pg_sleep(600)")
			mcptest.Equal(t, errors.Is(err, context.DeadlineExceeded), true)
			mcptest.Eventually(t, "the statement has stopped", func() bool {
				return mcptest.Exec(t, direct, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'") == "0"
			})
		})
	}
}
