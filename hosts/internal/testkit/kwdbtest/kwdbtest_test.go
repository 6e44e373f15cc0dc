package kwdbtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"kwdb-mcp-server/hosts/native/demo"
)

// spy keeps the failures that the code under test reports.
type spy struct {
	testing.TB
	mu       sync.Mutex
	failures string
}

func (s *spy) Errorf(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures += fmt.Sprintf(format, args...)
}

func (s *spy) Failed() bool { return s.failures != "" }

func connect(t *testing.T, url string) *pgconn.PgConn {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

func show(r *pgconn.Result) string {
	var rows strings.Builder
	for _, row := range r.Rows {
		fmt.Fprintf(&rows, "%q %#v", row, row) // the second tells NULL from empty
	}
	return fmt.Sprintln(r.FieldDescriptions, &rows, r.CommandTag, r.Err)
}

func simple(ctx context.Context, conn *pgconn.PgConn, sql string) string {
	results, err := conn.Exec(ctx, sql).ReadAll()
	var seen string
	for _, r := range results {
		seen += show(r)
	}
	return seen + fmt.Sprint(err)
}

func pipeline(t *testing.T, conn *pgconn.PgConn, statements ...string) (seen string) {
	p := conn.StartPipeline(t.Context())
	defer p.Close()
	for _, sql := range statements {
		p.SendQueryParams(sql, nil, nil, nil, nil)
		p.SendPipelineSync()
	}
	if err := p.Flush(); err != nil {
		t.Fatal(err)
	}
	for range 2 * len(statements) {
		result, err := p.GetResults()
		if reader, ok := result.(*pgconn.ResultReader); ok {
			seen += show(reader.Read())
		}
		seen += fmt.Sprintf("%v %c\n", err, conn.TxStatus())
	}
	return seen
}

// converse uses every part of the protocol that a recording must hold, and returns what it saw.
func converse(t *testing.T, url string) []string {
	ctx := t.Context()
	conn := connect(t, url+"&application_name=talker")
	seen := []string{conn.ParameterStatus("server_version"), conn.ParameterStatus("application_name")}
	for _, sql := range []string{
		"CREATE TEMP SEQUENCE n", "SELECT nextval('n')", "SELECT nextval('n')",
		`SELECT NULL, '', '电表 <&>', E'a\n\x01'; SELECT; SELECT 1 WHERE false`,
		"DO $$BEGIN RAISE NOTICE 'note'; RAISE 'broken' USING DETAIL = upper('stack'), ERRCODE = 'XX000'; END$$",
		"BEGIN; CREATE USER visitor PASSWORD 'it''s hidden'; ROLLBACK",
	} {
		seen = append(seen, simple(ctx, conn, sql))
	}
	seen = append(seen, pipeline(t, conn, "BEGIN READ ONLY", "SELECT 1/0", "ROLLBACK", "SELECT 2"))
	for _, sql := range []string{"SELECT $1::float4, 'a'", "SELECT -$1::float4, 'b'"} {
		description, err := conn.Prepare(ctx, "", sql, nil)
		seen = append(seen, fmt.Sprint(description, err))
		for _, value := range [][]byte{[]byte("1.1e-7"), nil} {
			seen = append(seen, show(conn.ExecPrepared(ctx, "", [][]byte{value}, nil, []int16{1, 0}).Read()))
		}
	}

	var running sync.WaitGroup
	databases := []string{"demo", "postgres", "template1"}
	names := make([]string, len(databases))
	for i, database := range databases {
		other := connect(t, WithDatabase(url, database))
		running.Go(func() { names[i] = simple(ctx, other, "SELECT current_database()") })
	}
	running.Wait()
	seen = append(seen, names...)

	for _, refused := range []string{WithDatabase(url, "缺 失"), WithUser(url, "stranger")} {
		_, err := pgconn.Connect(ctx, refused)
		refusal, _ := errors.AsType[*pgconn.PgError](err)
		seen = append(seen, fmt.Sprint(refusal))
	}
	seen = append(seen, simple(ctx, connect(t, url), "SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(60)"))
	return seen
}

func TestRecordAndReplay(t *testing.T) {
	postgres, err := demo.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = postgres.Stop() })
	password, _ := mustParse(postgres.URL()).User.Password()
	record := func(t testing.TB, path string) string {
		p := newProxy(t, postgres.URL())
		p.saveOnSuccess(path)
		return p.start()
	}
	path := filepath.Join(t.TempDir(), "talk.jsonl")
	var direct []string
	same := func(t *testing.T, url string) {
		if got := converse(t, url); !slices.Equal(got, direct) {
			t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(direct, "\n"))
		}
	}
	t.Run("direct", func(t *testing.T) { direct = converse(t, postgres.URL()) })
	t.Run("proxy", func(t *testing.T) { same(t, record(t, path)) })
	t.Run("replay", func(t *testing.T) { same(t, startReplay(t, path)) })

	t.Run("the file is readable and holds nothing private", func(t *testing.T) {
		content, _ := os.ReadFile(path)
		for text, want := range map[string]bool{
			`{"node":"PostgreSQL `: true, `"电表 <&>",{"hex":"610a01"}]`: true,
			password: false, "hidden": false, "STACK": false, `.c"`: false,
		} {
			if strings.Contains(string(content), text) != want {
				t.Errorf("contains %q: want %v", text, want)
			}
		}
	})

	t.Run("the last repeats and pings need no recording", func(t *testing.T) {
		conn := connect(t, startReplay(&spy{TB: t}, path)) // the spy takes the report of unsent writes
		for _, want := range []string{`["1"]`, `["2"]`, `["2"]`} {
			p := conn.StartPipeline(t.Context())
			if err := errors.Join(p.Sync(), p.Close(), conn.Ping(t.Context())); err != nil {
				t.Fatal(err)
			}
			if got := simple(t.Context(), conn, "SELECT nextval('n')"); !strings.Contains(got, want) {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	})

	t.Run("a miss fails the test", func(t *testing.T) {
		s := &spy{}
		t.Run("replay", func(t *testing.T) {
			s.TB = t
			simple(t.Context(), connect(t, startReplay(s, path)), "SELECT 'new'")
		})
		if !strings.Contains(s.failures, "SELECT 'new'") || !strings.Contains(s.failures, "record again with make test-kwdb") {
			t.Errorf("failures: %q", s.failures)
		}
	})

	t.Run("every recorded write must be sent", func(t *testing.T) {
		const (
			create, insert = "CREATE TEMP TABLE kept (n int)", "INSERT INTO kept VALUES (1)"
			inSelect       = "WITH gone AS (DELETE FROM kept RETURNING n) SELECT count(*) FROM gone"
			refused, read  = "UPDATE missing SET n = 1", "SELECT n FROM kept"
		)
		path := filepath.Join(t.TempDir(), "writes.jsonl")
		all := []string{create, insert, insert, inSelect, refused, read}
		t.Run("record", func(t *testing.T) { pipeline(t, connect(t, record(t, path)), all...) })
		for i, leftOut := range all {
			s := &spy{}
			t.Run("replay", func(t *testing.T) {
				s.TB = t
				pipeline(t, connect(t, startReplay(s, path)), slices.Delete(slices.Clone(all), i, i+1)...)
			})
			want := 1
			if leftOut == read {
				want = 0
			}
			if strings.Count(s.failures, "never sent") != want || strings.Count(s.failures, leftOut) != want {
				t.Errorf("without %s, want %d failures, got %q", leftOut, want, s.failures)
			}
		}
	})

	t.Run("a failure or a leaked password is not saved", func(t *testing.T) {
		for sql, failures := range map[string]string{"SELECT 1": "failed", "SELECT '" + password + "'": ""} {
			path, s := filepath.Join(t.TempDir(), "no.jsonl"), &spy{failures: failures}
			t.Run("record", func(t *testing.T) {
				s.TB = t
				simple(t.Context(), connect(t, record(s, path)), sql)
			})
			if _, err := os.Stat(path); err == nil || !s.Failed() {
				t.Errorf("file: %v, failures: %q", err, s.failures)
			}
		}
	})

	t.Run("a client that gives up", func(t *testing.T) {
		const sleep = "SELECT pg_sleep(600)"
		path := filepath.Join(t.TempDir(), "slow.jsonl")
		t.Run("is dropped at the node", func(t *testing.T) {
			watcher := connect(t, postgres.URL())
			await := func(count string) {
				const sql = "SELECT count(*) FROM pg_stat_activity WHERE query = '" + sleep + "'"
				for deadline := time.Now().Add(time.Minute); !strings.Contains(simple(t.Context(), watcher, sql), `["`+count+`"]`); {
					if time.Sleep(10 * time.Millisecond); time.Now().After(deadline) {
						t.Fatalf("never %s sleeping", count)
					}
				}
			}
			conn := connect(t, record(t, path)+"&client_connection_check_interval=20")
			conn.Exec(context.Background(), sleep)
			await("1")
			conn.Conn().Close()
			await("0")
		})
		t.Run("waits in the replay too", func(t *testing.T) {
			conn := connect(t, startReplay(t, path))
			ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
			defer cancel()
			if _, err := conn.Exec(ctx, sleep).ReadAll(); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v", err)
			}
		})
	})

	t.Run("URL leads to the live node", func(t *testing.T) {
		t.Setenv("KWDB_URL", postgres.URL())
		t.Setenv("KWDB_RECORD", "")
		url := URL(t)
		if again := URL(t); again != url || strings.Contains(url, password) {
			t.Errorf("got %s, then %s", url, again)
		}
		if got := simple(t.Context(), connect(t, url), "SELECT current_database()"); !strings.Contains(got, `["demo"]`) {
			t.Errorf("got %s", got)
		}
	})
}

func TestWithUserAndDatabase(t *testing.T) {
	got := WithDatabase(WithUser("postgresql://root:p%40ss@localhost:1/a?sslmode=disable", "reader"), "b c")
	if want := "postgresql://reader:p%40ss@localhost:1/b%20c?sslmode=disable"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
