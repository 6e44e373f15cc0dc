package transport

import (
	"context"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/native/caller"
)

const (
	thisMachine    = "127.0.0.1:4000"
	anotherMachine = "192.0.2.7:4000"
	serverToken    = "made-by-the-server"
	ownDatabase    = "postgresql://u@db.test/own"
)

type noExports struct{}

func (noExports) OpenExport(context.Context, string, string) (*os.File, error) {
	return nil, fs.ErrNotExist
}

// door is the server's routes with no socket, so that a request can come from any address.
type door struct {
	t       *testing.T
	handler http.Handler
}

func newDoor(t *testing.T, o HTTPOptions) door {
	o.Logger, o.Exports = slog.New(slog.DiscardHandler), noExports{}
	handler, err := newHandler(t.Context(), t.Context(), newFixture().MCPServer, o, defaultLimits)
	must(t, err)
	return door{t, handler}
}

// expect takes a route such as "GET /sse", and headers as pairs of name and value. The body is a handshake.
func (d door) expect(status int, from, route string, headers ...string) *httptest.ResponseRecorder {
	d.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	ctx, cancel := context.WithCancel(d.t.Context())
	defer cancel()
	if method == http.MethodGet { // a stream that is let in must not hold up the test
		cancel()
	}
	r := httptest.NewRequestWithContext(ctx, method, path, strings.NewReader(initializeAs(mcp.ProtocolVersion20251125)))
	r.RemoteAddr = from
	r.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	w := httptest.NewRecorder()
	d.handler.ServeHTTP(w, r)
	if w.Code != status {
		d.t.Errorf("%s from %q with %q: got status %d, want %d: %.200s", route, from, headers, w.Code, status, w.Body)
	}
	return w
}

func TestEveryRouteToDataIsClosedToAStranger(t *testing.T) {
	const download = "GET /exports/secret/a.csv"
	for sse, whenLetIn := range map[bool]map[string]int{
		false: {"POST /mcp": 200, "POST /mcp/": 200, "POST /prefix/mcp": 200, "GET /mcp": 200, "DELETE /mcp": 200, download: 404},
		true:  {"GET /sse": 200, "GET /prefix/sse": 200, "POST /message?sessionId=x": 404, download: 404},
	} {
		d := newDoor(t, HTTPOptions{SSE: sse, BaseURL: "/prefix", Strangers: StrangerOptions{ServerToken: serverToken}})
		for route, status := range whenLetIn {
			d.expect(401, anotherMachine, route)
			d.expect(401, anotherMachine, route, "Authorization", "Bearer guess")
			d.expect(401, anotherMachine, route, caller.DatabaseHeader, ownDatabase)
			d.expect(401, thisMachine, route, "X-Forwarded-For", "192.0.2.7")
			d.expect(status, anotherMachine, route, "Authorization", "Bearer "+serverToken)
			d.expect(status, thisMachine, route)
		}
		d.expect(200, anotherMachine, "GET /healthz")
	}
}

func TestOnlyLoopbackWithNoSignOfAProxyIsLocal(t *testing.T) {
	d := newDoor(t, HTTPOptions{})
	for _, from := range []string{thisMachine, "127.8.9.1:1", "[::1]:1", "[::ffff:127.0.0.1]:1"} {
		d.expect(200, from, "POST /mcp", "Authorization", "Bearer for-another-server", "Accept-Encoding", "gzip", "X-Zip", "1")
	}
	for _, from := range []string{"10.0.0.2:1", "172.17.0.1:1", "[2001:db8::1]:1", "[fe80::1%eth0]:1", "0.0.0.0:1", "localhost:1", "@", ""} {
		d.expect(401, from, "POST /mcp", "X-Forwarded-For", "127.0.0.1")
		d.expect(401, from, "POST /mcp")
	}
	for _, name := range strings.Fields(`Forwarded X-Forwarded-For X-Forwarded-Host X-Forwarded-Proto X_Forwarded_For X-Original-Forwarded-For Via
		X-Real-IP X-Client-IP True-Client-IP CF-Connecting-IP CF-Connecting-IPv6 X-Azure-ClientIP X-Remote-Addr CloudFront-Viewer-Address
		X-Envoy-External-Address X-Original-URI Tailscale-User-Login CDN-Loop Proxy-Connection`) {
		d.expect(401, thisMachine, "POST /mcp", name, "127.0.0.1")
		d.expect(401, thisMachine, "POST /mcp", name, "")
	}
}

func TestARefusalListsOnlyTheWaysInThatExist(t *testing.T) {
	for _, o := range []StrangerOptions{{}, {ServerToken: serverToken}, {MayNameDatabase: true}} {
		d := newDoor(t, HTTPOptions{Strangers: o})
		d.expect(401, anotherMachine, "POST /mcp", "Authorization", "Bearer ")
		refusal := d.expect(401, anotherMachine, "POST /mcp")
		text := refusal.Body.String()
		contains(t, refusal.Header().Get("WWW-Authenticate"), "Bearer")
		contains(t, text, "--auth-token", "--no-auth")
		for fragment, want := range map[string]bool{ServerTokenName: o.ServerToken != "", caller.DatabaseHeader: o.MayNameDatabase, serverToken: false} {
			if strings.Contains(text, fragment) != want {
				t.Errorf("%+v: having %q should be %t: %s", o, fragment, want, text)
			}
		}
	}
}

func TestAStrangerMayNameADatabaseIfHostsAreListed(t *testing.T) {
	d := newDoor(t, HTTPOptions{Strangers: StrangerOptions{MayNameDatabase: true}})
	d.expect(200, anotherMachine, "POST /mcp", caller.DatabaseHeader, ownDatabase)
	d.expect(401, anotherMachine, "POST /mcp", caller.DatabaseHeader, ownDatabase, "Authorization", "Bearer guess")
	d.expect(401, anotherMachine, "POST /mcp", caller.DatabaseHeader, " \u00a0")
	d.expect(401, anotherMachine, "POST /mcp", caller.AdminHeader, "http://db.test:8080")

	session := d.expect(200, thisMachine, "POST /mcp").Header().Get(mcp.HeaderSessionID)
	stranger := []string{caller.DatabaseHeader, ownDatabase, mcp.HeaderSessionID, session}
	d.expect(404, anotherMachine, "GET /mcp", stranger...)
	d.expect(200, thisMachine, "GET /mcp", stranger...)
}

func TestAStrangerCannotPostToALocalCallersStream(t *testing.T) {
	h := startHTTP(t, HTTPOptions{SSE: true, Strangers: StrangerOptions{MayNameDatabase: true}})
	endpoint, _, _ := h.openSSE()
	h.post(404, endpoint, callTool(1, "tenant"), "Via", "1.1 proxy", caller.DatabaseHeader, ownDatabase)
	h.post(202, endpoint, callTool(1, "tenant"))
}

func TestTheOperatorsChoiceReplacesTheRulesForStrangers(t *testing.T) {
	newDoor(t, HTTPOptions{Strangers: StrangerOptions{LetAllIn: true}}).expect(200, anotherMachine, "POST /mcp", "Via", "1.1 proxy")

	d := newDoor(t, HTTPOptions{Access: AccessOptions{AuthToken: "chosen"}, Strangers: StrangerOptions{LetAllIn: true, ServerToken: serverToken, MayNameDatabase: true}})
	d.expect(401, thisMachine, "POST /mcp")
	d.expect(401, anotherMachine, "POST /mcp", caller.DatabaseHeader, ownDatabase)
	d.expect(401, anotherMachine, "POST /mcp", "Authorization", "Bearer "+serverToken)
	d.expect(200, anotherMachine, "POST /mcp", "Authorization", "Bearer chosen")
}
