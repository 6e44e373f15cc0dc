// Command bench times MCP servers side by side on one throw-away PostgreSQL. Run it with make bench.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"kwdb-mcp-server/hosts/native/demo"
)

const tableSQL = `CREATE TABLE samples AS SELECT n AS id, timestamptz '2026-01-01' + n * interval '1 minute' AS ts, 'row-' || n || '.' AS label,
	220 + n % 97 / 8.0::float8 AS volts, (n * 1.37)::numeric(12, 2) AS kwh, n % 5 AS phase, n % 2 = 0 AS ok FROM generate_series(1, 10000) n;
ALTER TABLE samples ADD PRIMARY KEY (id); ANALYZE samples`

func main() {
	server := flag.String("server", "bin/kwdb-mcp-server", "the product")
	floor := flag.String("floor", "bin/floor", "the bare handler")
	rounds := flag.Int("rounds", 15, "interleaved rounds")
	var peers []contender
	flag.Func("peer", "'name=command' of another stdio server; {url} is the database, as are POSTGRES_HOST and the like", func(text string) error {
		name, command, ok := strings.Cut(text, "=")
		if peers = append(peers, contender{name, command}); !ok {
			return errors.New("it must be name=command")
		}
		return nil
	})
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *server, append([]contender{{"floor", *floor + " {url}"}, {"kwdb-mcp-server", *server + " {url}"}}, peers...), max(*rounds, 1))
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, server string, contenders []contender, rounds int) (err error) {
	postgres, err := demo.Start(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, postgres.Stop()) }()
	conn, err := pgconn.Connect(ctx, postgres.URL())
	if err != nil {
		return err
	}
	if err := errors.Join(conn.Exec(ctx, tableSQL).Close(), conn.Close(ctx)); err != nil {
		return err
	}
	fmt.Printf("%s/%s, %d cores, %s, PostgreSQL %s, %d rounds\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(),
		conn.ParameterStatus("server_version"), rounds)
	if err := compare(ctx, contenders, postgres.URL(), rounds); err != nil {
		return err
	}
	if err := scale(ctx, server, postgres.URL(), rounds); err != nil {
		return err
	}
	if err := load(ctx, server, postgres.URL(), 32, 1); err != nil {
		return err
	}
	return load(ctx, server, postgres.URL(), 64, 300)
}
