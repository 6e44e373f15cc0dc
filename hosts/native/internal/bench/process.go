package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwdb-mcp-server/core/result"
)

type contender struct{ name, command string }

// process is a running stdio server. The client is a few lines, so that its own time hides no difference.
type process struct {
	contender
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	tool   string
	lastID int
	// startup runs from exec to the answer to initialize.
	startup time.Duration
	// times are those of its calls, by the rows asked for. textBytes is the text of the latest answer.
	times     map[int][]time.Duration
	textBytes int
}

const maxAnswerBytes = 32 << 20

func (c contender) shell(ctx context.Context, databaseURL string) *exec.Cmd {
	u, _ := url.Parse(databaseURL)
	password, _ := u.User.Password()
	cmd := exec.CommandContext(ctx, "sh", "-c", "exec "+strings.ReplaceAll(c.command, "{url}", `"$BENCH_URL"`))
	cmd.Env = append(os.Environ(), "BENCH_URL="+databaseURL, "POSTGRES_HOST="+u.Hostname(), "POSTGRES_PORT="+u.Port(),
		"POSTGRES_DATABASE="+u.Path[1:], "POSTGRES_USER="+u.User.Username(), "POSTGRES_PASSWORD="+password)
	return cmd
}

func (c contender) start(ctx context.Context, databaseURL string) (_ *process, err error) {
	p := &process{contender: c, cmd: c.shell(ctx, databaseURL), tool: "read-query", times: map[int][]time.Duration{}}
	if p.in, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	out, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.out = bufio.NewReaderSize(out, maxAnswerBytes)
	began := time.Now()
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	if _, err := p.ask("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`); err != nil {
		return nil, err
	}
	p.startup = time.Since(began)
	fmt.Fprintln(p.in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	tools, err := p.ask("tools/list", `{}`)
	if !bytes.Contains(tools, []byte(`"read-query"`)) {
		p.tool = "execute_sql"
	}
	return p, err
}

func (p *process) stop() {
	_ = p.in.Close()
	defer time.AfterFunc(2*time.Second, func() { _ = p.cmd.Process.Kill() }).Stop()
	_ = p.cmd.Wait()
}

// ask returns the answer's line, which is good until the next call.
func (p *process) ask(method, params string) ([]byte, error) {
	p.lastID++
	fmt.Fprintf(p.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", p.lastID, method, params)
	for {
		line, err := p.out.ReadSlice('\n')
		if err != nil {
			return nil, fmt.Errorf("%s gave no answer to %s: %w", p.name, method, err)
		}
		if line[0] == '{' && !bytes.Contains(line[:min(len(line), 64)], []byte(`"method"`)) { // not a log line or a notification
			return line, nil
		}
	}
}

func readCall(tool, sql string) string {
	return fmt.Sprintf(`{"name":%q,"arguments":{"sql":%s}}`, tool, result.AppendString(nil, sql))
}

func rowsSQL(rows int) string { return "SELECT * FROM samples ORDER BY id LIMIT " + strconv.Itoa(rows) }

// timeCalls keeps the time of each call. It checks every row of the last answer, and the last row of the others.
func (p *process) timeCalls(rows, calls int) (err error) {
	params := readCall(p.tool, rowsSQL(rows))
	var line []byte
	for range calls {
		began := time.Now()
		if line, err = p.ask("tools/call", params); err != nil {
			return err
		}
		p.times[rows] = append(p.times[rows], time.Since(began))
		if !bytes.Contains(line, fmt.Appendf(nil, "row-%d.", rows)) {
			return fmt.Errorf("%s did not return %d rows: %.300s", p.name, rows, line)
		}
	}
	var answer struct {
		Result struct{ Content []struct{ Text string } }
	}
	if err := json.Unmarshal(line, &answer); err != nil {
		return err
	}
	var text string
	for _, content := range answer.Result.Content {
		text += content.Text
	}
	if found := strings.Count(text, "row-"); found != rows {
		return fmt.Errorf("%s returned %d rows, not %d", p.name, found, rows)
	}
	p.textBytes = len(text)
	return nil
}

// peakMiB adds up the peak resident memory of a process and its descendants. It is 0 without /proc.
func peakMiB(pid string) (total float64) {
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	if _, rest, ok := strings.Cut(string(status), "VmHWM:"); ok {
		kib, _ := strconv.ParseFloat(strings.Fields(rest)[0], 64)
		total = kib / 1024
	}
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for _, child := range strings.Fields(string(children)) {
			total += peakMiB(child)
		}
	}
	return total
}

func medianMS(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2]) / 1e6
}
