//go:build e2e

package e2e

import (
	"cmp"
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
	"kwdb-mcp-server/hosts/wasm"
	"kwdb-mcp-server/hosts/wasm/wasmtest"
	"kwdb-mcp-server/hosts/ws"
)

const (
	token = "token-of-the-test"
	// The smallest window that the page is made for.
	width, height = 1280, 800
	// patience is only there to end a test that would hang.
	patience = 90 * time.Second
)

func TestMain(m *testing.M) { mcptest.Main(m) }

// unhurried is for a test that must act while a call is under way, however slow the machine is.
func unhurried(o *mcpserver.Options) { o.QueryTimeout = time.Hour }

// page is the console in a browser of its own, reached through a proxy that the test can cut.
type page struct {
	t     *testing.T
	ctx   context.Context
	proxy *mcptest.Proxy

	mu sync.Mutex
	// origins holds every console that the browser has been sent to: it may ask for a page's icon after leaving the page.
	origins  []string
	problems []string
	sent     []string // the page's WebSocket messages
	wasCut   bool
}

// open starts a console on the MCP server. The test fails on any page error or request to another origin.
func open(t *testing.T, serverURL string, headers ...string) *page {
	t.Helper()
	p := &page{t: t, proxy: mcptest.NewProxy(t, serveConsole(t, serverURL, headers...))}
	p.origins = []string{p.proxy.Address()}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium")),
		chromedp.WindowSize(width, height),
		chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, stopBrowser := chromedp.NewContext(allocator, chromedp.WithListener(p.observe))
	p.ctx = ctx
	t.Cleanup(func() {
		stopBrowser()
		stopAllocator()
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, problem := range p.problems {
			t.Error(problem)
		}
	})
	// The browser lives as long as the context of its first action, so this one has no deadline.
	mcptest.Must(t, chromedp.Do(ctx, chromedp.EmulateViewport(width, height), chromedp.Navigate("http://"+p.proxy.Address()+"/?token="+token)))
	p.waitFor("#database:not(:empty)")
	return p
}

// sharedRunner is made once, as compiling the module takes longer than most tests.
var sharedRunner *wasm.Runner

func serveConsole(t *testing.T, serverURL string, headers ...string) (address string) {
	t.Helper()
	if sharedRunner == nil {
		runner, err := wasm.NewRunner(context.Background(), wasmtest.Module(t))
		mcptest.Must(t, err)
		sharedRunner = runner
	}
	console, err := ws.New(ws.Options{Runner: sharedRunner, ServerURL: serverURL, Headers: headers, Token: token})
	mcptest.Must(t, err)
	server := httptest.NewServer(console)
	t.Cleanup(server.Close)
	t.Cleanup(console.Close)
	return server.Listener.Addr().String()
}

func (p *page) observe(event any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	requested := func(url, scheme string) {
		isOwn := slices.ContainsFunc(p.origins, func(origin string) bool { return strings.HasPrefix(url, scheme+origin+"/") })
		if !isOwn && !strings.HasPrefix(url, "data:") {
			p.problems = append(p.problems, "a request to another origin: "+url)
		}
	}
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		requested(e.Request.URL, "http://")
	case *network.EventWebSocketCreated:
		requested(e.URL, "ws://")
	case *network.EventWebSocketFrameSent:
		p.sent = append(p.sent, string(e.Response.PayloadData))
	case *runtime.EventExceptionThrown:
		p.problems = append(p.problems, "uncaught in the page: "+e.ExceptionDetails.Exception.Description)
	case *log.EventEntryAdded:
		expected := p.wasCut && (strings.HasPrefix(e.Entry.Text, "WebSocket connection to") || strings.Contains(e.Entry.URL, "/download/"))
		if e.Entry.Level == "error" && !expected {
			p.problems = append(p.problems, "an error in the page: "+e.Entry.Text+" "+e.Entry.URL)
		}
	}
}

func (p *page) cut() {
	p.mu.Lock()
	p.wasCut = true
	p.mu.Unlock()
	p.proxy.Down()
}

// calls counts the MCP requests that the page has sent with the text in them.
func (p *page) calls(text string) (count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, message := range p.sent {
		if strings.Contains(message, `"op":"rpc"`) && strings.Contains(message, text) {
			count++
		}
	}
	return count
}

func run[T any](p *page, what string, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		ctx, cancel := context.WithTimeout(p.ctx, patience)
		defer cancel()
		shown, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("document.body.innerText"))
		p.t.Fatalf("%s: %v\nThe page shows:\n%.4000s", what, err, shown)
	}
	return value
}

// reload waits for the server's tools too, as their arrival draws the forms again.
func (p *page) reload() {
	p.t.Helper()
	run(p, "reloading", chromedp.Reload())
	p.waitFor("#database:not(:empty)")
}

// typeSQL types over whatever the editor holds.
func (p *page) typeSQL(sql string) {
	p.t.Helper()
	run(p, "selecting", chromedp.Evaluate[chromedp.Void](`document.querySelector("#statement").select()`))
	run(p, "typing", chromedp.SendKeys(chromedp.CSS("#statement"), sql))
}

func (p *page) pressControlEnter() {
	p.t.Helper()
	run(p, "pressing Ctrl+Enter", chromedp.KeyEvent("\r", chromedp.KeyModifiers(chromedp.ModifierCtrl)))
}

func evaluate[T any](p *page, expression string) T {
	p.t.Helper()
	return run(p, "evaluating "+expression, chromedp.Evaluate[T](expression))
}

// poll waits until the expression has a value that JavaScript takes for true.
func poll[T any](p *page, expression string) T {
	p.t.Helper()
	return run(p, "waiting for "+expression, chromedp.Poll[T](expression, chromedp.WithPollingInterval(20*time.Millisecond), chromedp.WithPollingTimeout(0)))
}

func (p *page) until(expression string) {
	p.t.Helper()
	poll[bool](p, expression)
}

// settle waits for the frame in which a chart follows a change of size, and for the one that shows it.
func (p *page) settle() {
	p.t.Helper()
	evaluate[chromedp.Void](p, `window.framesLeft = 3; void (function count() { if (--framesLeft) requestAnimationFrame(count) })()`)
	p.until("framesLeft === 0")
}

// waitFor waits for a visible element that holds every fragment.
func (p *page) waitFor(selector string, fragments ...string) {
	p.t.Helper()
	p.until("Boolean(" + firstVisible(selector, fragments) + ")")
}

// firstVisible is an expression for the first visible element that holds every fragment.
func firstVisible(selector string, fragments []string) string {
	condition := "e.checkVisibility()"
	for _, fragment := range fragments {
		condition += fmt.Sprintf(" && e.textContent.includes(%q)", fragment)
	}
	return fmt.Sprintf("[...document.querySelectorAll(%q)].find(e => %s)", selector, condition)
}

// texts joins with | the text of every element that matches.
func (p *page) texts(selector string) string {
	p.t.Helper()
	return run(p, "reading "+selector, chromedp.Evaluate[string](fmt.Sprintf(
		`[...document.querySelectorAll(%q)].map(e => e.value ?? e.textContent).join("|")`, selector)))
}

// waitForLine waits until the first chart in the panel has pixels in the colour of its nth line.
func (p *page) waitForLine(panel string, n int) {
	p.t.Helper()
	p.until(fmt.Sprintf(`(() => {
		const chart = document.querySelector(%q), canvas = chart?.querySelector("canvas");
		const color = chart?.querySelectorAll(".u-marker")[%d]?.style.borderColor.match(/\d+/g);
		if (!color || !canvas.width) return false;
		const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
		return data.filter((_, i) => i %% 4 === 0 && color.every((part, j) => Math.abs(data[i + j] - part) < 4)).length > 100;
	})()`, panel+" time-chart", n))
}
