// Package demo runs a throw-away PostgreSQL from the installed binaries, for --demo and for tests.
package demo

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	superuser    = "postgres"
	database     = "demo"
	startTimeout = 2 * time.Minute
	stopTimeout  = 30 * time.Second
	portAttempts = 3

	// The data is thrown away, so PostgreSQL need not write it out.
	immediateShutdown = "QUIT"
)

// MetersSQL creates and fills the tables customers, meters and readings.
//
//go:embed meters.sql
var MetersSQL string

var settings = []string{
	"listen_addresses=127.0.0.1", "unix_socket_directories=", "max_connections=200", "shared_buffers=32MB",
	"timezone=UTC", "log_timezone=UTC", "fsync=off", "synchronous_commit=off", "full_page_writes=off", "jit=off",
}

// Postgres is a running server whose data lives in a temporary directory.
type Postgres struct {
	bin, dir string
	port     string
	password string
	attr     *syscall.SysProcAttr
	// halt ends the latest process that was launched, and waits for it.
	halt func()
}

// Start creates a server with an empty database "demo". ctx bounds the start only; Stop ends the server.
func Start(ctx context.Context) (*Postgres, error) {
	bin, err := findBinaries(searchDirs())
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "kwdb-mcp-demo-")
	if err != nil {
		return nil, fmt.Errorf("start PostgreSQL: %w", err)
	}
	p := &Postgres{bin: bin, dir: dir, password: rand.Text(), halt: func() {}}
	if err := p.create(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("start PostgreSQL: %w", err), p.Stop())
	}
	return p, nil
}

// URL is the superuser's connection string for the database "demo".
func (p *Postgres) URL() string {
	return fmt.Sprintf("postgresql://%s:%s@127.0.0.1:%s/%s?sslmode=disable", superuser, p.password, p.port, database)
}

// StartWithMeters is Start with the demo's data: customers, meters and three weeks of readings that end now.
func StartWithMeters(ctx context.Context) (*Postgres, error) {
	p, err := Start(ctx)
	if err != nil {
		return nil, err
	}
	if err := p.psql(ctx, database, "BEGIN;\n"+MetersSQL+"COMMIT;"); err != nil {
		return nil, errors.Join(fmt.Errorf("load the demo data: %w", err), p.Stop())
	}
	return p, nil
}

// Stop ends the server and removes its data. It may be called more than once.
func (p *Postgres) Stop() error {
	p.halt()
	return os.RemoveAll(p.dir)
}

func (p *Postgres) create(ctx context.Context) (err error) {
	passwordFile := filepath.Join(p.dir, "password")
	if err := os.WriteFile(passwordFile, []byte(p.password), 0o600); err != nil {
		return err
	}
	if p.attr, err = processAttr(passwordFile, p.dir); err != nil {
		return err
	}
	err = run(ctx, p.command(ctx, "initdb", "--pgdata=data", "--username="+superuser, "--pwfile=password",
		"--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync"))
	if err != nil {
		return err
	}
	// Another program can take a free port before PostgreSQL binds it.
	for range portAttempts {
		if p.port, err = freePort(); err != nil {
			return err
		}
		if err = p.launch(ctx); err == nil {
			return p.psql(ctx, "postgres", "CREATE DATABASE "+database)
		}
		if !strings.Contains(err.Error(), "could not bind") {
			break
		}
	}
	return err
}

// launch starts the server and waits until it accepts connections.
func (p *Postgres) launch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	log, err := os.Create(filepath.Join(p.dir, "server.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	running, stop := context.WithCancel(context.Background())
	cmd := p.command(running, "postgres", "-D", "data", "-p", p.port)
	for _, setting := range settings {
		cmd.Args = append(cmd.Args, "-c", setting)
	}
	cmd.Stderr = log
	cmd.Cancel, cmd.WaitDelay = func() error { return p.shutDown(cmd.Process) }, stopTimeout

	started, exited := make(chan error), make(chan struct{})
	p.halt = func() {
		stop()
		<-exited
	}
	go func() {
		// Linux sends the parent-death signal when the starting thread ends, so keep that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(exited)
		started <- cmd.Start()
		_ = cmd.Wait() // the log says why it ended
	}()
	if err := <-started; err != nil {
		return err
	}

	for !p.ready(cmd.Process) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-exited:
			output, _ := os.ReadFile(log.Name())
			return fmt.Errorf("postgres: %s: %s", cmd.ProcessState, strings.TrimSpace(string(output)))
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

// ready reads the status line of the server's lock file, as pg_ctl does.
func (p *Postgres) ready(server *os.Process) bool {
	const pidLine, statusLine = 0, 7
	content, _ := os.ReadFile(filepath.Join(p.dir, "data", "postmaster.pid"))
	lines := strings.Split(string(content), "\n")
	return len(lines) > statusLine && strings.TrimSpace(lines[pidLine]) == strconv.Itoa(server.Pid) &&
		strings.TrimSpace(lines[statusLine]) == "ready"
}

// shutDown signals the server through pg_ctl, which can do so on Windows too.
func (p *Postgres) shutDown(server *os.Process) error {
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	if run(ctx, p.command(ctx, "pg_ctl", "kill", immediateShutdown, strconv.Itoa(server.Pid))) != nil {
		return server.Kill()
	}
	return nil
}

// psql runs a script. A client in this process would pick up the user's PG* variables.
func (p *Postgres) psql(ctx context.Context, dbname, script string) error {
	cmd := p.command(ctx, "psql", "--no-psqlrc", "--no-password", "--quiet", "--set=ON_ERROR_STOP=1",
		"--host=127.0.0.1", "--port="+p.port, "--username="+superuser, "--dbname="+dbname)
	cmd.Env = append(cmd.Env, "PGPASSWORD="+p.password, "PGSSLMODE=disable", "PGGSSENCMODE=disable")
	cmd.Stdin = strings.NewReader(script)
	return run(ctx, cmd)
}

func (p *Postgres) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(p.bin, program), args...)
	cmd.Dir, cmd.SysProcAttr = p.dir, p.attr
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "PG") })
	cmd.Env = append(cmd.Env, "LC_ALL=C", "TZ=UTC") // TZ spares initdb a search of every time zone
	return cmd
}

func run(ctx context.Context, cmd *exec.Cmd) error {
	output, err := cmd.CombinedOutput()
	if err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("%s: %w: %s", filepath.Base(cmd.Path), err, strings.TrimSpace(string(output))))
	}
	return nil
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), nil
}
