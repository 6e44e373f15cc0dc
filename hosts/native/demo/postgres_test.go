package demo

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// value returns the first value of a query, on a connection of its own.
func value(t *testing.T, url, sql string) string {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	result := conn.ExecParams(t.Context(), sql, nil, nil, nil, nil).Read()
	if result.Err != nil {
		t.Fatal(result.Err)
	}
	return string(result.Rows[0][0])
}

func TestLifeCycle(t *testing.T) {
	var p *Postgres
	started := t.Run("starts whatever PG variables say", func(t *testing.T) {
		for name, v := range map[string]string{
			"PGSERVICE": "missing", "PGDATA": "/missing", "PGPORT": "none", "PGOPTIONS": "-c default_transaction_read_only=on",
		} {
			t.Setenv(name, v)
		}
		var err error
		if p, err = StartWithMeters(t.Context()); err != nil {
			t.Fatal(err)
		}
	})
	if !started {
		return
	}
	t.Cleanup(func() { _ = p.Stop() })

	const steps = `(SELECT meter_id, ts - lag(ts) OVER w AS wait, energy_kwh - lag(energy_kwh) OVER w AS used, power_kw
		FROM readings WINDOW w AS (PARTITION BY meter_id ORDER BY ts)) steps`
	for _, c := range []struct{ sql, want string }{
		{"SHOW server_encoding", "UTF8"},
		{"SHOW timezone", "UTC"},
		{"SHOW listen_addresses", "127.0.0.1"},
		{"SHOW unix_socket_directories", ""},
		{"SHOW max_connections", "200"},
		{"SELECT count(DISTINCT meter_id) FROM readings", "12"},
		{"SELECT max(ts) - min(ts) FROM readings", "20 days 23:45:00"},
		{"SELECT max(ts) BETWEEN now() - interval '20 min' AND now() FROM readings", "t"},
		{"SELECT string_agg(DISTINCT meter_id, ' ') FROM readings WHERE alarm", "M002 M004 M006 M011"},
		{"SELECT string_agg(meter_id, ' ' ORDER BY meter_id) FROM " + steps + " WHERE wait > '15 min'", "M003 M007 M010"},
		// Registers follow the load, but for the hour of one dropout and for one reset.
		{"SELECT string_agg(meter_id, ' ' ORDER BY meter_id) FROM " + steps + " WHERE used <= 0 OR wait = '15 min' AND abs(used - power_kw / 4) > 0.002",
			"M001 M001 M001 M001 M001 M005"},
		{"SELECT string_agg(meter_id, ' ') FROM meters WHERE meter_id NOT IN (SELECT meter_id FROM readings WHERE ts > now() - interval '1 day')", "M009"},
		{`SELECT avg(power_kw) FILTER (WHERE extract(hour FROM ts) = 12) > 2 * avg(power_kw) FILTER (WHERE extract(hour FROM ts) = 2)
			FROM readings WHERE meter_id = 'M008'`, "t"},
		{"SELECT count(obj_description(oid)) FROM pg_class WHERE relname IN ('customers', 'meters', 'readings')", "3"},
	} {
		if got := value(t, p.URL(), c.sql); got != c.want {
			t.Errorf("%s = %q, want %q", c.sql, got, c.want)
		}
	}

	var refusal *pgconn.PgError
	if _, err := pgconn.Connect(t.Context(), strings.Replace(p.URL(), p.password, "wrong", 1)); !errors.As(err, &refusal) || refusal.Code != "28P01" {
		t.Errorf("a wrong password gave %v", err)
	}

	if err := errors.Join(p.Stop(), p.Stop()); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(p.dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the directory after Stop: %v", err)
	}
}

func TestCancelledStartLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Start(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("Start gave %v", err)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestMissingServerNamesTheInstallCommand(t *testing.T) {
	if _, err := findBinaries([]string{t.TempDir()}); err == nil || !strings.Contains(err.Error(), "apt-get install postgresql") {
		t.Errorf("got %v", err)
	}
}
