package main

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/transport"
	"kwdb-mcp-server/hosts/ws"
)

// ping gives the status with which /mcp answers.
func ping(t *testing.T, address, token string, throughProxy bool) int {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+address+"/mcp", strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	mcptest.Must(t, err)
	request.Close = true
	request.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + token}}
	if throughProxy {
		request.Header.Set("Forwarded", "for=192.0.2.7")
	}
	reply, err := http.DefaultClient.Do(request)
	mcptest.Must(t, err)
	defer reply.Body.Close()
	return reply.StatusCode
}

func TestWhoGetsIntoTheConsolesOwnServer(t *testing.T) {
	const pageToken = "the-token-of-the-page"
	type statuses struct{ local, proxied, proxiedWithToken int }
	for flags, want := range map[string]statuses{
		"":                 {401, 401, 200},
		"--demo":           {200, 401, 200},
		"--no-auth":        {200, 200, 200},
		"--demo --no-auth": {200, 200, 200},
	} {
		t.Run(flags, func(t *testing.T) {
			tokenFile := filepath.Join(mcptest.NewHome(t), "server-token")
			c, err := parse(t, strings.Fields(flags)...)
			mcptest.Must(t, err)
			listener, err := transport.Listen(loopback, 0)
			mcptest.Must(t, err)
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			var printed strings.Builder
			stopped := make(chan error, 1)
			go func() { stopped <- serveWithServer(ctx, listener, ws.Options{Token: pageToken}, c, &printed) }()

			address, token := listener.Addr().String(), pageToken
			got := statuses{local: ping(t, address, "", false), proxied: ping(t, address, "", true)}
			stored, err := os.ReadFile(tokenFile)
			if err == nil {
				token = strings.TrimSpace(string(stored))
			}
			got.proxiedWithToken = ping(t, address, token, true)
			mcptest.Equal(t, got, want)

			stop()
			mcptest.Must(t, <-stopped)
			mcptest.Equal(t, strings.Contains(printed.String(), tokenFile), flags == "--demo")
		})
	}
}
