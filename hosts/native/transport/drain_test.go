package transport

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"
)

// openPost sends the head of a POST on a connection that is to close after it, as nginx's does.
func (h *httpFixture) openPost(path string, size int, headers ...string) net.Conn {
	h.t.Helper()
	connection, err := net.Dial("tcp", strings.TrimPrefix(h.url, "http://"))
	must(h.t, err)
	h.t.Cleanup(func() { _ = connection.Close() })
	must(h.t, connection.SetDeadline(time.Now().Add(time.Minute)))
	_, err = fmt.Fprintf(connection, "POST %s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: %d\r\n%s\r\n\r\n",
		path, size, strings.Join(append(headers, "Content-Type: application/json"), "\r\n"))
	must(h.t, err)
	return connection
}

func expectStatus(t *testing.T, connection net.Conn, want int) {
	t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	must(t, err)
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	must(t, err)
	if response.StatusCode != want {
		t.Fatalf("got status %d, want %d: %s", response.StatusCode, want, text)
	}
}

func TestRefusalReachesAClientThatSendsBeforeItReads(t *testing.T) {
	open := startHTTP(t, HTTPOptions{})
	guarded := startHTTP(t, HTTPOptions{Access: AccessOptions{AuthToken: "a-token-for-this-test"}})
	overloaded := startHTTP(t, HTTPOptions{}, func(l *httpLimits) { l.postBytes = 0 })
	body := make([]byte, maxDrainBytes) // more than the sockets' buffers hold
	for _, c := range []struct {
		status  int
		server  *httpFixture
		path    string
		headers []string
	}{
		{401, guarded, "/mcp", nil},
		{403, open, "/mcp", []string{"Origin: https://other.example"}},
		{404, open, "/elsewhere", nil},
		{404, startHTTP(t, HTTPOptions{SSE: true}), "/message?sessionId=unknown", nil},
		{413, open, "/mcp", nil},
		{431, open, "/mcp", []string{"Origin: " + strings.Repeat("x", maxEchoedHeaderBytes+1)}},
		{503, overloaded, "/mcp", nil},
	} {
		connection := c.server.openPost(c.path, len(body), c.headers...)
		if _, err := connection.Write(body); err != nil {
			t.Fatalf("before the %d: %v", c.status, err)
		}
		expectStatus(t, connection, c.status)
	}
}

func TestRefusalDoesNotWaitForEver(t *testing.T) {
	overloaded := func(drain time.Duration) *httpFixture {
		return startHTTP(t, HTTPOptions{}, func(l *httpLimits) { l.postBytes, l.read, l.drain = 0, time.Hour, drain })
	}
	t.Run("for a body that stalls", func(t *testing.T) {
		expectStatus(t, overloaded(time.Millisecond).openPost("/mcp", 10), 503)
	})
	t.Run("for a body that awaits 100 Continue", func(t *testing.T) {
		expectStatus(t, overloaded(time.Hour).openPost("/mcp", 10, "Expect: 100-continue"), 503)
	})
	t.Run("for the end of a huge body", func(t *testing.T) {
		connection := overloaded(time.Hour).openPost("/mcp", 2*maxDrainBytes)
		_, err := connection.Write(make([]byte, maxDrainBytes))
		must(t, err)
		expectStatus(t, connection, 503)
	})
}
