//go:build e2e

package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

const (
	oldRevision = "2025-11-25"
	newRevision = "2026-07-28"

	writeToken = "token-that-writes"
	readToken  = "token-that-reads"

	// patience is only there to end a test that would hang.
	patience = 2 * time.Minute

	meters = `CREATE TABLE meters (id INT8 PRIMARY KEY, name TEXT);
		INSERT INTO meters VALUES (1, '电表 <a&b>'), (9007199254740993, NULL)`
	metersQuery = "SELECT id, name FROM meters ORDER BY id"
	metersRows  = `[{"id":1,"name":"电表 <a&b>"},{"id":"9007199254740993","name":null}]`
)

// binary lies in the repository's bin directory, which git ignores and `make clean` removes.
var binary string

func TestMain(m *testing.M) {
	var err error
	if binary, err = filepath.Abs("../../../../bin/e2e/kwdb-mcp-server"); err != nil {
		log.Fatal(err)
	}
	if output, err := exec.Command("go", "build", "-o", binary, "../../cmd/kwdb-mcp-server").CombinedOutput(); err != nil {
		log.Fatalf("build the server: %v\n%s", err, output)
	}
	mcptest.Main(m)
}

// route is a way for a client to reach the server.
type route string

const (
	overStdio  route = "stdio"
	overHTTP   route = "http"
	overSSE    route = "sse"
	overBridge route = "remote" // stdio to --remote, and HTTP from there
)

// target is a command for the client to start, or else a URL and the token to send there.
type target struct {
	route      route
	command    []string
	url, token string
}

// reach starts what must run before a client connects. Every route but stdio asks for a token.
func reach(t *testing.T, r route, database, token string, flags ...string) target {
	t.Helper()
	guarded := append([]string{"--auth-token", writeToken, "--read-token", readToken}, flags...)
	switch r {
	case overStdio:
		return target{route: r, command: append([]string{binary, database}, flags...)}
	case overBridge:
		command := []string{binary, "--remote", listen(t, overHTTP, database, guarded...)}
		if token != "" {
			command = append(command, "--header", "Authorization: Bearer "+token)
		}
		return target{route: r, command: command}
	default:
		return target{route: r, url: listen(t, r, database, guarded...), token: token}
	}
}

// listen runs the server on loopback and returns its URL. At the test's end it must stop cleanly.
func listen(t *testing.T, r route, database string, flags ...string) string {
	t.Helper()
	server := exec.Command(binary, append([]string{database, "-t", string(r), "--host", "127.0.0.1", "--port", "0"}, flags...)...)
	server.Env = environment(t)
	stderr, err := server.StderrPipe()
	mcptest.Must(t, err)
	mcptest.Must(t, server.Start())
	lines := bufio.NewReader(stderr)
	first, _ := lines.ReadString('\n')
	rest := make(chan string, 1)
	go func() {
		text, _ := io.ReadAll(lines)
		rest <- string(text)
	}()
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGTERM)
		defer time.AfterFunc(patience, func() { _ = server.Process.Kill() }).Stop()
		logged := <-rest
		mcptest.Lacks(t, logged, writeToken, readToken, "panic")
		if err := server.Wait(); err != nil || t.Failed() {
			t.Errorf("the server ended with %v, and logged:\n%s", err, logged)
		}
	})
	var listening struct{ URL string }
	if json.Unmarshal([]byte(first), &listening) != nil || listening.URL == "" {
		t.Fatalf("the server did not start: %s", first)
	}
	return listening.URL
}

// environment keeps the developer's settings, proxies and home directory from a child process.
func environment(t *testing.T) []string {
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
}

func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

// eachRoute runs test on every route, in the old and the new revision.
func eachRoute(t *testing.T, test func(t *testing.T, r route, revision string)) {
	each(t, []route{overStdio, overHTTP, overSSE, overBridge}, test)
}

func each(t *testing.T, routes []route, test func(t *testing.T, r route, revision string)) {
	for _, r := range routes {
		for _, revision := range []string{oldRevision, newRevision} {
			t.Run(string(r)+"/"+revision, func(t *testing.T) { test(t, r, revision) })
		}
	}
}

// envelope is the part of a tool's answer that these tests read.
type envelope struct {
	Status string
	Data   struct{ Rows json.RawMessage }
}

// hasMeters checks an answer to metersQuery, however the client has spaced or escaped it.
func hasMeters(t *testing.T, answer []byte) {
	t.Helper()
	var got envelope
	mcptest.Must(t, json.Unmarshal(answer, &got))
	mcptest.Equal(t, got.Status, "success")
	mcptest.Equal(t, canonical(t, string(got.Data.Rows)), canonical(t, metersRows))
}

func canonical(t *testing.T, text string) string {
	t.Helper()
	var value any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	mcptest.Must(t, decoder.Decode(&value))
	out, err := json.Marshal(value)
	mcptest.Must(t, err)
	return string(out)
}
