// Command bench times MCP servers side by side on a throw-away PostgreSQL, or on the node at KWDB_URL.
// Run it with make bench.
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
)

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
	databaseURL, remove, err := openDatabase(ctx, os.Getenv("KWDB_URL"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, remove()) }()
	engine, err := fill(ctx, databaseURL)
	if err != nil {
		return err
	}
	fmt.Printf("%s/%s, %d cores, %s, %s, %d rounds\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), engine, rounds)
	if err := compare(ctx, contenders, databaseURL, rounds); err != nil {
		return err
	}
	if err := wireSizes(ctx, server, databaseURL); err != nil {
		return err
	}
	if err := scale(ctx, server, databaseURL, rounds); err != nil {
		return err
	}
	if err := load(ctx, server, databaseURL, 32, 1); err != nil {
		return err
	}
	return load(ctx, server, databaseURL, 64, 300)
}
