//go:build e2e

package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

// browserPatience is only there to end a test that would hang.
const browserPatience = 90 * time.Second

func showingApps() *mcp.ClientOptions {
	return &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{Extensions: map[string]any{
		"io.modelcontextprotocol/ui": map[string]any{"mimeTypes": []string{"text/html;profile=mcp-app"}},
	}}}
}

// appHost is app-host.js in Chromium.
type appHost struct {
	t   *testing.T
	ctx context.Context
}

func relay[Params, Result any](ask func(context.Context, *Params) (Result, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var params Params
		var result Result
		err := json.NewDecoder(r.Body).Decode(&params)
		if err == nil {
			result, err = ask(r.Context(), &params)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		_ = json.NewEncoder(w).Encode(result)
	}
}

func serveAppHost(t *testing.T, session *mcp.ClientSession) (url string) {
	directory := t.TempDir()
	if _, stderr, err := runNode(t, "", "rolldown", "app-host.js", "--platform", "browser", "--file", filepath.Join(directory, "host.js")); err != nil {
		t.Fatalf("bundle the host: %v\n%s", err, stderr)
	}
	const page = `<!doctype html><link rel="icon" href="data:,"><script type="module" src="host.js"></script>`
	mcptest.Must(t, os.WriteFile(filepath.Join(directory, "index.html"), []byte(page), 0o600))
	routes := http.NewServeMux()
	routes.Handle("GET /", http.FileServer(http.Dir(directory)))
	routes.Handle("POST /mcp/tools/list", relay(session.ListTools))
	routes.Handle("POST /mcp/tools/call", relay(session.CallTool))
	routes.Handle("POST /mcp/resources/read", relay(session.ReadResource))
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return server.URL + "/"
}

// isHostsOwn knows the host's page, its script and its relay. A data: URL reaches no network.
func isHostsOwn(path string) bool {
	return path == "" || path == "host.js" || strings.HasPrefix(path, "data:") || strings.HasPrefix(path, "mcp/")
}

// openAppHost fails the test on any error in a page, and on any request but the host's own.
func openAppHost(t *testing.T, database string, flags ...string) appHost {
	url := serveAppHost(t, connect(t, reach(t, overHTTP, database, readToken, flags...), oldRevision, showingApps()))
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium")), chromedp.WindowSize(1000, 900), chromedp.WSURLReadTimeout(browserPatience),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))...)
	ctx, stopBrowser := chromedp.NewContext(allocator, chromedp.WithListener(func(event any) {
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if !isHostsOwn(strings.TrimPrefix(e.Request.URL, url)) {
				t.Error("a request for", e.Request.URL)
			}
		case *runtime.EventExceptionThrown:
			t.Error("uncaught:", e.ExceptionDetails.Exception.Description)
		case *log.EventEntryAdded:
			if e.Entry.Level == "error" {
				t.Error("an error in the page:", e.Entry.Text)
			}
		}
	}))
	t.Cleanup(func() { stopBrowser(); stopAllocator() })
	// The browser lives as long as the context of its first action, so this one has no deadline.
	mcptest.Must(t, chromedp.Do(ctx, chromedp.Navigate(url)))
	host := appHost{t, ctx}
	host.until("window.showApp !== undefined")
	return host
}

func act[T any](h appHost, what string, action chromedp.Action[T]) T {
	h.t.Helper()
	ctx, cancel := context.WithTimeout(h.ctx, browserPatience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		shown, _ := chromedp.Run(h.ctx, chromedp.Evaluate[string](`inApp("body").innerText`))
		h.t.Fatalf("%s: %v\nThe app shows:\n%.2000s", what, err, shown)
	}
	return value
}

func evaluate[T any](h appHost, format string, values ...any) T {
	h.t.Helper()
	expression := fmt.Sprintf(format, values...)
	return act(h, expression, chromedp.Evaluate[T](expression))
}

func (h appHost) until(condition string) {
	h.t.Helper()
	act(h, "waiting for "+condition, chromedp.Poll[bool](condition, chromedp.WithPollingInterval(20*time.Millisecond), chromedp.WithPollingTimeout(0)))
}

// call shows a tool's app, and waits until the host has given it the result.
func (h appHost) call(tool, arguments string) {
	h.t.Helper()
	evaluate[bool](h, "window.sent = false, showApp(%q, %s), true", tool, arguments)
	h.until("window.sent")
}

// waitForChart waits until the chart is drawn and has kept its place for three frames, as a resize forgets the pointer.
func (h appHost) waitForChart() {
	h.t.Helper()
	h.until(`inApp(".u-over")?.offsetWidth > 0 && inkBetween(0, 1) > 50 && frame.offsetHeight >= inApp("time-chart").offsetHeight`)
	evaluate[bool](h, `window.calmFrames = 0, (function watch(before) {
		const now = String([placeAt(0), placeAt(1), frame.offsetHeight]);
		calmFrames = now === before ? calmFrames + 1 : 0;
		if (calmFrames < 3) requestAnimationFrame(() => watch(now));
	})(), true`)
	h.until("calmFrames === 3")
}

// hover gives the x and the first series' value that the legend shows, a share of the way along the plot.
func (h appHost) hover(share float64) (at, value string) {
	h.t.Helper()
	place := evaluate[[2]float64](h, "placeAt(%v)", share)
	act(h, "hovering", chromedp.MouseEvent(chromedp.MouseMoved, place[0], place[1]))
	texts := evaluate[[]string](h, `[...inApp(".u-legend").querySelectorAll(".u-value")].map(cell => cell.textContent)`)
	return texts[0], texts[1]
}

func (h appHost) zoom(from, to float64) {
	h.t.Helper()
	start, end := evaluate[[2]float64](h, "window.before = inApp('canvas'), placeAt(%v)", from), evaluate[[2]float64](h, "placeAt(%v)", to)
	act(h, "pointing", chromedp.MouseEvent(chromedp.MouseMoved, start[0], start[1]))
	act(h, "pressing", chromedp.MouseEvent(chromedp.MousePressed, start[0], start[1], chromedp.ButtonLeft))
	act(h, "dragging", chromedp.MouseEvent(chromedp.MouseMoved, end[0], end[1], chromedp.ButtonLeft))
	act(h, "releasing", chromedp.MouseEvent(chromedp.MouseReleased, end[0], end[1], chromedp.ButtonLeft))
	h.until("inApp('canvas') !== before")
	h.waitForChart()
}

// screenshot leaves a picture in E2E_SCREENSHOTS, if that names a directory.
func (h appHost) screenshot(name string) {
	if directory := os.Getenv("E2E_SCREENSHOTS"); directory != "" {
		mcptest.Must(h.t, os.WriteFile(filepath.Join(directory, name+".png"), act(h, "a screenshot", chromedp.CaptureScreenshot()), 0o600))
	}
}
