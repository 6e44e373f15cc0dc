package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/internal/userdir"
)

// The tests run their own binary as the program.
const asProgram = "KWDB_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	mcptest.Main(m)
}

func program(t *testing.T, args ...string) *exec.Cmd {
	mcptest.NewHome(t)
	return programAtHome(t, args...)
}

// programAtHome leaves it to the test to make a home.
func programAtHome(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = append(os.Environ(), asProgram+"=1", "GORACE=atexit_sleep_ms=0")
	return cmd
}

func run(cmd *exec.Cmd, stdin string) (stdout, stderr string, err error) {
	var out, errOut bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errOut
	err = cmd.Run()
	return out.String(), errOut.String(), err
}

const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},` +
	`"clientInfo":{"name":"test","version":"1"}}}` + "\n"

func readRequest(id int, sql string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"read-query","arguments":%s}}`+"\n", id, mcptest.SQL(sql))
}

func TestPipedRequestsAreAllAnswered(t *testing.T) {
	input := initialize + readRequest(1, "SELECT pg_sleep(0.3), 'late'") + "not json\n" +
		readRequest(2, "SELECT '"+strings.Repeat("x", 5<<20)+"'") + readRequest(3, "SELECT generate_series(1, 9)")
	cmd := program(t, mcptest.Demo(t), "-log-level", "debug", "--row-format=arrays")
	cmd.Env = append(cmd.Env, "KWDB_MCP_DEFAULT_LIMIT=2")
	stdout, stderr, err := run(cmd, input)
	mcptest.Must(t, err)
	for line := range strings.Lines(stdout) {
		if !json.Valid([]byte(line)) {
			t.Errorf("not a message: %s", line)
		}
	}
	mcptest.Equal(t, strings.Count(stdout, "\n"), 5)
	mcptest.Contains(t, stdout, `"late"`, "-32700", "4 MiB", `"rows":[[1],[2]]`)
	mcptest.Contains(t, stderr, `"tool":"read-query"`)
}

func TestChartImagesOffNeedsNoOtherFlag(t *testing.T) {
	plot := strings.Replace(readRequest(1, "SELECT generate_series(1, 9)"), "read-query", "plot-query", 1)
	stdout, _, err := run(program(t, "--chart-images", "off", mcptest.Demo(t)), initialize+plot)
	mcptest.Must(t, err)
	charts, err := userdir.Path("charts")
	mcptest.Must(t, err)
	mcptest.Contains(t, stdout, `"chart_file":{"path":"`+charts, `"max":9`)
	mcptest.Lacks(t, stdout, "image/png", `"url"`)
}

func TestMistakesAtStart(t *testing.T) {
	for args, cause := range map[string]string{
		"-t http --tls-cert c.pem": "together",
		"-t grpc":                  "stdio, http or sse",
		"--max-rows 0":             "at least 1",
		"--query-timeout 30":       "query-timeout",
		"--confirm maybe":          "auto, token, required or off",
		"--chart-images small":     "on or off",
		"--remote http://127.0.0.1:1 --chart-images off": "on the remote server",
		"--rate-limit fast":        "calls a second",
		"--no-auth --read-token t": "one or the other",
		"-t http --auth-token=":    "empty",
		"-t http --host 127.0.0.1 -p 0 --oidc-issuer https://login.example": "--oidc-audience",
		"--remote http://127.0.0.1:1 --read-only":                           "on the remote server",
		"--remote http://127.0.0.1:1 --header hunter2":                      "Name: value",
		"-t http --host 127.0.0.1 -p 0 --oidc-write-role writer":            "--oidc-issuer",
		"--no-such-flag":                       "--help",
		"postgresql://u:hunter2#/@localhost/d": "percent-encode",
		"--demo postgresql://localhost/d":      "its own database",
	} {
		stdout, stderr, err := run(program(t, strings.Fields(args)...), "")
		if err == nil || stdout != "" {
			t.Errorf("%s: %v, stdout %q", args, err, stdout)
		}
		mcptest.Contains(t, stderr, cause)
		mcptest.Lacks(t, stderr, "hunter2")
	}
}

func TestSIGTERMLetsARunningCallFinish(t *testing.T) {
	uri := mcptest.Postgres(t, "")
	cmd := program(t, "-t", "http", "--host", "127.0.0.1", "-p", "0", "--auth-token", "a,b", uri)
	stderr, err := cmd.StderrPipe()
	mcptest.Must(t, err)
	mcptest.Must(t, cmd.Start())
	var listening struct{ URL string }
	mcptest.Must(t, json.NewDecoder(stderr).Decode(&listening))

	var answers strings.Builder
	bridge := program(t, "--remote", listening.URL, "--header", "Authorization: Bearer a,b")
	bridge.Stdin, bridge.Stdout = strings.NewReader(initialize+readRequest(1, "SELECT pg_sleep(2), 'finished'")), &answers
	mcptest.Must(t, bridge.Start())
	mcptest.Eventually(t, "the call runs", func() bool {
		return mcptest.Exec(t, uri, "SELECT count(*) FROM pg_stat_activity WHERE query LIKE 'SELECT pg_sleep(2)%' OR query = 'ROLLBACK' AND datname = current_database()") != "0"
	})
	mcptest.Must(t, cmd.Process.Signal(syscall.SIGTERM))
	mcptest.Must(t, bridge.Wait())
	mcptest.Must(t, cmd.Wait())
	mcptest.Contains(t, answers.String(), `"?column?":"finished"`)
}

func TestAPlainBuildHasTheNameAndVersionThatKWDBsToolsLookFor(t *testing.T) {
	var major, minor, patch int
	_, err := fmt.Sscanf(version, "%d.%d.%d", &major, &minor, &patch)
	mcptest.Must(t, err)
	mcptest.Above(t, major, 3)
	for _, flag := range []string{"-v", "-version", "--version"} {
		stdout, _, err := run(program(t, flag), "")
		mcptest.Must(t, err)
		mcptest.Equal(t, stdout, "kwdb-mcp-server version "+version+"\n")
	}
	stdout, _, err := run(program(t), initialize)
	mcptest.Must(t, err)
	mcptest.Contains(t, stdout, `"serverInfo":{"name":"KWDB (KaiwuDB) MCP Server","version":"`+version+`"`)
}

func TestClassify(t *testing.T) {
	stdout, _, err := run(program(t, "classify"), "\uFEFF"+mcptest.SQL("SELECT 1 < 2;")+"\r\n\nnonsense\n"+mcptest.SQL("SELECT nextval('s')"))
	mcptest.Must(t, err)
	lines := strings.Split(strings.TrimSpace(stdout), "\n")
	mcptest.Equal(t, len(lines), 3)
	mcptest.Contains(t, lines[0], `"kind":"read"`, `"query":"SELECT 1 < 2 LIMIT 20"`)
	mcptest.Contains(t, lines[1], `"kind":"refused"`)
	mcptest.Contains(t, lines[2], `"kind":"write"`)

	stdout, _, err = run(program(t, "classify", "-- why\nBEGIN"), "")
	mcptest.Must(t, err)
	mcptest.Contains(t, stdout, `"kind":"refused"`, "BEGIN acts")
}

func TestDemoServesAndCleansUp(t *testing.T) {
	cmd := program(t, "--demo", "-t", "http", "-p", "0")
	stdout, err := cmd.StdoutPipe()
	mcptest.Must(t, err)
	mcptest.Must(t, cmd.Start())
	out := bufio.NewReader(stdout)
	_, err = out.ReadString('\n')
	mcptest.Must(t, err)
	var printed struct {
		Servers struct{ KWDB struct{ URL string } } `json:"mcpServers"`
	}
	decoder := json.NewDecoder(out)
	mcptest.Must(t, decoder.Decode(&printed))
	mcptest.Contains(t, printed.Servers.KWDB.URL, "http://127.0.0.1:")

	c := mcptest.Connect(t, printed.Servers.KWDB.URL, mcptest.ClientOptions{})
	mcptest.Equal(t, c.Rows("SELECT max(ts) > now() - interval '1 hour' FROM readings JOIN meters USING (meter_id)"), "[[true]]")
	directory := strings.Trim(c.Rows("SHOW data_directory"), `[]"`)
	_, err = os.Stat(directory)
	mcptest.Must(t, err)

	mcptest.Must(t, cmd.Process.Signal(syscall.SIGTERM))
	afterConfiguration, err := io.ReadAll(io.MultiReader(decoder.Buffered(), out))
	mcptest.Must(t, err)
	mcptest.Contains(t, string(afterConfiguration), "Start it with --compact", "(summarize-series;", "(forecast;")
	mcptest.Must(t, cmd.Wait())
	if _, err := os.Stat(directory); !os.IsNotExist(err) {
		t.Errorf("%s is still there: %v", directory, err)
	}
}
