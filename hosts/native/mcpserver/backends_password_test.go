package mcpserver_test

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"kwdb-mcp-server/hosts/internal/testkit/admintest"
	"kwdb-mcp-server/hosts/internal/testkit/kwdbtest"
	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/internal/doctor"
)

// greetingAsKWDB is a database that takes any login, and hangs up at the first statement.
func greetingAsKWDB(t *testing.T) (address string) {
	return kwdbtest.Accept(t, func(_ context.Context, conn net.Conn) {
		c := kwdbtest.Greet(conn)
		if c == nil {
			return
		}
		c.Send(&pgproto3.AuthenticationOk{})
		c.Send(&pgproto3.ParameterStatus{Name: "kwdb_version", Value: "KaiwuDB 3.2.1"})
		c.Send(&pgproto3.ParameterStatus{Name: "TimeZone", Value: "UTC"})
		c.Send(&pgproto3.ReadyForQuery{TxStatus: 'I'})
		if c.Flush() == nil {
			c.Next()
		}
	})
}

func behindTLS(t *testing.T, target string) (address string) {
	return tlsFront(t, target, &tls.Config{Certificates: admintest.Start(t, admintest.Options{Secure: true}).TLS.Certificates})
}

// otherService speaks plain HTTP, and answers every request with one status: 401 leads a client to KWDB's login,
// and 404 to its commercial route.
func otherService(t *testing.T, status int, password string) (url string, sawPassword *atomic.Bool) {
	sawPassword = new(atomic.Bool)
	return serving(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if _, basic, _ := r.BasicAuth(); basic == password || strings.Contains(string(body), password) {
			sawPassword.Store(true)
		}
		w.WriteHeader(status)
	}), sawPassword
}

// withDefaultAdminPortAt is a network on which port 8080 leads to one URL, and only one other can be reached.
func withDefaultAdminPortAt(t *testing.T, url, other string) *fakeNetwork {
	return &fakeNetwork{routes: map[string]string{"127.0.0.1:8080": mcptest.Address(t, url), mcptest.Address(t, other): mcptest.Address(t, other)}}
}

func TestWhenThePasswordGoesToAPlainAdminAPI(t *testing.T) {
	const password = "hush-hush"
	mcptest.PostgresUser(t, "metrics_reader", password)
	postgres, kwdb, down := mcptest.Address(t, mcptest.Demo(t)), greetingAsKWDB(t), mcptest.Address(t, loginOnly(t, password))
	for name, c := range map[string]struct {
		database, rest string
		// unnamed and named say why the password stays away from the default port, and from --admin-base-url.
		unnamed, named string
	}{
		"PostgreSQL":                {postgres, "postgres", "needs KWDB", "is PostgreSQL"},
		"PostgreSQL refuses":        {postgres, "absent?sslmode=disable", "SQL refuses", "SQL refuses"},
		"KWDB without TLS":          {kwdb, "d", "", ""},
		"KWDB with TLS, no sslmode": {behindTLS(t, kwdb), "d", "plain HTTP", "plain HTTP"},
		"KWDB with TLS, allow":      {behindTLS(t, kwdb), "d?sslmode=allow", "plain HTTP", "plain HTTP"},
		"KWDB with TLS, require":    {behindTLS(t, kwdb), "d?sslmode=require", "does not speak HTTPS", "plain HTTP"},
		"down, no sslmode":          {down, "d", "nobody named", "plain HTTP"},
		"down, without TLS":         {down, "d?sslmode=disable", "nobody named", ""},
	} {
		t.Run(name, func(t *testing.T) {
			for _, status := range []int{http.StatusUnauthorized, http.StatusNotFound} {
				for _, isNamed := range []bool{false, true} {
					service, sawPassword := otherService(t, status, password)
					n := withDefaultAdminPortAt(t, service, service)
					uri, reason := "postgresql://metrics_reader:"+password+"@"+c.database+"/"+c.rest, c.unnamed
					options := []mcptest.Option{n.use}
					if isNamed {
						options, reason = append(options, adminAt(service)), c.named
						_ = doctor.Run(t.Context(), io.Discard, doctor.Options{URI: uri, AdminURL: service, Timeout: 5 * time.Second}) // it fails either way
					}
					client := mcptest.Start(t, uri, options...)
					if failed := client.Call("query-metrics", oneMetric).Fails(); status == http.StatusUnauthorized {
						contains(t, failed.Text, reason)
					}
					client.Call("check-health", `{}`)
					readResource(t, client, "kwdb://metrics")
					if want := reason == ""; sawPassword.Load() != want {
						t.Errorf("HTTP %d, named %t: sending the password should be %t", status, isNamed, want)
					}
				}
			}
		})
	}
}

func TestAnEncryptedConnectionsPasswordFollowsARedirectToHTTPS(t *testing.T) {
	node := admintest.Start(t, admintest.Options{Secure: true})
	front := serving(t, http.RedirectHandler(node.URL+"/ts/query", http.StatusTemporaryRedirect).ServeHTTP)
	n := withDefaultAdminPortAt(t, front, node.URL)
	uri := "postgresql://" + admintest.User + ":" + admintest.Password + "@" + behindTLS(t, greetingAsKWDB(t)) + "/d"
	mcptest.Start(t, uri, n.use).Call("query-metrics", oneMetric).OK()
}
