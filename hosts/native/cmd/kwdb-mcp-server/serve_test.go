package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/caller"
)

// listen runs the program on loopback. stop ends it, and gives the rest of its log.
func listen(t *testing.T, flags ...string) (url string, stop func() string) {
	cmd := programAtHome(t, append([]string{"-t", "http", "--host", "127.0.0.1", "-p", "0", "--log-level", "debug"}, flags...)...)
	stderr, err := cmd.StderrPipe()
	mcptest.Must(t, err)
	mcptest.Must(t, cmd.Start())
	log := bufio.NewReader(stderr)
	first, err := log.ReadBytes('\n')
	mcptest.Must(t, err)
	var listening struct{ URL string }
	mcptest.Must(t, json.Unmarshal(first, &listening))
	return listening.URL, func() string {
		mcptest.Must(t, cmd.Process.Signal(syscall.SIGTERM))
		rest, err := io.ReadAll(log)
		mcptest.Must(t, err)
		mcptest.Must(t, cmd.Wait())
		return string(first) + string(rest)
	}
}

// throughProxy gives the status of a handshake that has one more header.
func throughProxy(t *testing.T, url, header, value string) int {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(initialize))
	mcptest.Must(t, err)
	request.Close = true
	request.Header = http.Header{"Content-Type": {"application/json"}, "X-Forwarded-For": {"192.0.2.7"}, header: {value}}
	reply, err := http.DefaultClient.Do(request)
	mcptest.Must(t, err)
	defer reply.Body.Close()
	return reply.StatusCode
}

func TestTheServersTokenIsNamedNotLoggedAndOutlivesARestart(t *testing.T) {
	path := filepath.Join(mcptest.NewHome(t), "server-token")
	_, stop := listen(t)
	stored, err := os.ReadFile(path)
	mcptest.Must(t, err)
	token, log := strings.TrimSpace(string(stored)), stop()
	mcptest.Contains(t, log, path)

	url, stop := listen(t)
	mcptest.Equal(t, throughProxy(t, url, "Authorization", "Bearer "+token), http.StatusOK)
	mcptest.Equal(t, throughProxy(t, url, "Authorization", "Bearer "+token+"x"), http.StatusUnauthorized)
	mcptest.Equal(t, throughProxy(t, url, caller.DatabaseHeader, "postgresql://u@db.test"), http.StatusUnauthorized)
	mcptest.Lacks(t, log+stop(), token)
}

func TestWithNowhereToStoreItsTokenTheServerStartsClosed(t *testing.T) {
	mcptest.NewUnwritableHome(t)
	url, stop := listen(t, "--allow-db-host", "db.test")
	mcptest.Equal(t, throughProxy(t, url, "Authorization", "Bearer "), http.StatusUnauthorized)
	mcptest.Equal(t, throughProxy(t, url, caller.DatabaseHeader, "postgresql://u@db.test"), http.StatusOK)
	mcptest.Contains(t, stop(), "cannot be stored", "--auth-token", "anyone may try a login")
}

func TestNoTokenIsMadeOnceTheOperatorHasChosen(t *testing.T) {
	for flag, status := range map[string]int{"--no-auth": http.StatusOK, "--auth-token=chosen": http.StatusUnauthorized} {
		path := filepath.Join(mcptest.NewHome(t), "server-token")
		url, stop := listen(t, flag)
		mcptest.Equal(t, throughProxy(t, url, "Authorization", ""), status)
		stop()
		mcptest.Equal(t, os.IsNotExist(os.Remove(path)), true)
	}
}
