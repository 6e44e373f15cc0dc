package main

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"kwdb-mcp-server/hosts/native/demo"
)

// The casts are for KWDB, which does not mix types of numbers.
var samplesSQL = []string{
	"CREATE TABLE samples (id int4 PRIMARY KEY, ts timestamptz, label text, volts float8, kwh numeric(12, 2), phase int4, ok bool)",
	`INSERT INTO samples SELECT n, timestamptz '2026-01-01' + n * interval '1 minute', 'row-' || n::text || '.',
		220 + (n % 97)::float8 / 8.0, n::numeric * 1.37, n % 5, n % 2 = 0 FROM generate_series(1, 10000) AS series(n)`,
}

// openDatabase makes a database on the KWDB node or, if there is none, starts a PostgreSQL.
func openDatabase(ctx context.Context, kwdbURL string) (databaseURL string, remove func() error, err error) {
	if kwdbURL == "" {
		postgres, err := demo.Start(ctx)
		if err != nil {
			return "", nil, err
		}
		return postgres.URL(), postgres.Stop, nil
	}
	address, err := url.Parse(kwdbURL)
	if err != nil || address.Host == "" {
		return "", nil, errors.New("KWDB_URL must be a URL, such as postgresql://root@localhost:26257/defaultdb") // err would show the password
	}
	name := "mcp_bench_" + strings.ToLower(rand.Text()[:8])
	address.Path, address.RawPath = "/"+name, ""
	drop := func() error { return execute(context.WithoutCancel(ctx), kwdbURL, "DROP DATABASE "+name+" CASCADE") }
	return address.String(), drop, execute(ctx, kwdbURL, "CREATE DATABASE "+name)
}

// fill makes the table, and returns the engine's name and version.
func fill(ctx context.Context, databaseURL string) (engine string, err error) {
	conn, err := pgconn.Connect(ctx, databaseURL)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, conn.Close(ctx)) }()
	engine, analyze := "PostgreSQL "+conn.ParameterStatus("server_version"), "ANALYZE samples"
	if version := conn.ParameterStatus("kwdb_version"); version != "" {
		engine, analyze = "KWDB "+version, "CREATE STATISTICS sampled FROM samples"
	}
	for _, statement := range append(samplesSQL, analyze) {
		if err := conn.Exec(ctx, statement).Close(); err != nil {
			return "", err
		}
	}
	return engine, nil
}

func execute(ctx context.Context, databaseURL, statement string) error {
	conn, err := pgconn.Connect(ctx, databaseURL)
	if err != nil {
		return err
	}
	return errors.Join(conn.Exec(ctx, statement).Close(), conn.Close(ctx))
}
