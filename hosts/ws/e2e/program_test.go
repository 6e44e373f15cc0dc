//go:build e2e

package e2e

import (
	"bufio"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/wasm/wasmtest"
)

// program is the console's binary, with a home of its own.
type program struct{ path, home string }

// buildProgram embeds the module as make build does, without writing to the source tree.
func buildProgram(t *testing.T) program {
	t.Helper()
	home := t.TempDir()
	module, overlay, path := filepath.Join(home, "core.wasm"), filepath.Join(home, "overlay.json"), filepath.Join(home, "console")
	embedded, err := filepath.Abs("../../wasm/module/core.wasm")
	mcptest.Must(t, err)
	replacements, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{embedded: module}})
	mcptest.Must(t, err)
	mcptest.Must(t, os.WriteFile(module, wasmtest.Module(t), 0o600))
	mcptest.Must(t, os.WriteFile(overlay, replacements, 0o600))
	build := exec.CommandContext(t.Context(), "go", "build", "-overlay", overlay, "-ldflags=-s", "-o", path, "../cmd/kwdb-mcp-console")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return program{path, home}
}

// running is a console's process.
type running struct {
	address *url.URL // as printed, with the token
	stop    func()
}

func (p program) start(t *testing.T, environment []string, args ...string) running {
	t.Helper()
	cmd := exec.Command(p.path, args...)
	cmd.Env, cmd.Stderr = append(environment, "HOME="+p.home), os.Stderr
	output, err := cmd.StdoutPipe()
	mcptest.Must(t, err)
	mcptest.Must(t, cmd.Start())
	stop := sync.OnceFunc(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		if err := cmd.Wait(); err != nil {
			t.Errorf("the console ended with %v", err)
		}
	})
	t.Cleanup(stop)
	line, err := bufio.NewReader(output).ReadString('\n')
	mcptest.Must(t, err)
	address, err := url.Parse(strings.TrimSpace(strings.TrimPrefix(line, "The console is at ")))
	mcptest.Must(t, err)
	return running{address, stop}
}

// visit takes the browser to a console that may go away.
func (p *page) visit(console running) {
	p.t.Helper()
	proxy := mcptest.NewProxy(p.t, console.address.Host)
	p.mu.Lock()
	p.proxy, p.origins, p.wasCut = proxy, append(p.origins, proxy.Address()), true
	p.mu.Unlock()
	run(p, "opening the console", chromedp.Navigate("http://"+proxy.Address()+console.address.RequestURI()))
}
