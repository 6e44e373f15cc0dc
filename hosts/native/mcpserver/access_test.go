package mcpserver_test

import (
	"bufio"
	"bytes"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/native/access"
	"kwdb-mcp-server/hosts/native/mcpserver"
	"kwdb-mcp-server/hosts/native/mcptest"
	"kwdb-mcp-server/hosts/native/transport"
)

var twoTokens = access.Options{AuthToken: "Bearer token-to-write\n", ReadToken: "token-to-read"}

func bearing(token string) mcptest.ClientOptions {
	return mcptest.ClientOptions{Headers: map[string]string{"Authorization": "Bearer " + token}}
}

// fetch gives a reply's status, headers and body as one text.
func fetch(t *testing.T, method, url, body string, headers ...string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	must(t, err)
	request.Close = true
	request.Header.Set("Content-Type", "application/json")
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	reply, err := http.DefaultClient.Do(request)
	must(t, err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	must(t, err)
	return fmt.Sprintf("%s %v %s", reply.Status, reply.Header, text)
}

const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`

func TestAReadTokenCannotWrite(t *testing.T) {
	for _, sse := range []bool{false, true} {
		url := mcptest.ServeHTTP(t, mcptest.Postgres(t, threeMeters), transport.HTTPOptions{SSE: sse, Access: twoTokens})
		contains(t, fetch(t, http.MethodGet, url, ""), "401", "Www-Authenticate:[Bearer", "Authorization: Bearer")
		contains(t, fetch(t, http.MethodGet, url+"?access_token=token-to-read", "", "Authorization: Bearer token-to-rea"), "401", "invalid_token")

		reader, writer := mcptest.Connect(t, url, bearing("token-to-read")), mcptest.Connect(t, url, bearing("token-to-write"))
		lacks(t, toolNames(t, reader), "write-query")
		reader.Read("DELETE FROM meters").Fails("read-only token")
		contains(t, refusedCall(t, reader, "write-query", mcptest.SQL("DELETE FROM meters")), "this token is read-only")
		contains(t, toolNames(t, writer), "write-query")
		equal(t, writer.Write("DELETE FROM meters").Table().AffectedRows, 3)
		calls := historyOf(reader, `{}`).Calls
		equal(t, calls[0].Caller+" "+calls[1].Caller, "auth-token read-token")
	}
}

func TestASessionIsItsOwnersAlone(t *testing.T) {
	const owner, other = "Authorization: Bearer token-to-write", "Authorization: Bearer token-to-read"
	url := mcptest.ServeHTTP(t, "", transport.HTTPOptions{Access: twoTokens})
	session := mcp.HeaderSessionID + ": " + mcptest.Connect(t, url, bearing("token-to-write")).GetSessionId()
	contains(t, fetch(t, http.MethodPost, url, ping, session, other), "404 Not Found")
	contains(t, fetch(t, http.MethodDelete, url, "", session, other), "404 Not Found")
	fetch(t, http.MethodDelete, url, "", session, other, mcp.HeaderProtocolVersion+": 2026-07-28")
	contains(t, fetch(t, http.MethodPost, url, ping, session, owner), "200 OK")

	url = mcptest.ServeHTTP(t, "", transport.HTTPOptions{SSE: true, Access: twoTokens})
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	must(t, err)
	request.Header.Set("Authorization", "Bearer token-to-write")
	stream, err := http.DefaultClient.Do(request)
	must(t, err)
	defer stream.Body.Close()
	var endpoint string
	_, err = fmt.Fscanf(bufio.NewReader(stream.Body), "event: endpoint\ndata: %s", &endpoint)
	must(t, err)
	endpoint = strings.TrimSuffix(url, "/sse") + endpoint
	contains(t, fetch(t, http.MethodPost, endpoint, ping), "401")
	contains(t, fetch(t, http.MethodPost, endpoint, ping, other), "404 Not Found")
	contains(t, fetch(t, http.MethodPost, endpoint, ping, owner), "202 Accepted")
}

func TestOIDCTokens(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	stranger, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	provider := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.RS256}}}
	var up atomic.Bool
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if up.Load() {
			provider.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(issuer.Close)
	provider.SetIssuer(issuer.URL)
	signed := func(key crypto.PrivateKey, changed string) string {
		var claims map[string]json.RawMessage // of a repeated key, the last counts
		must(t, json.Unmarshal(fmt.Appendf(nil, `{"iss":%q,"aud":"mcp","sub":"u1","exp":%d,%s}`, issuer.URL, time.Now().Unix()+600, changed), &claims))
		text, err := json.Marshal(claims)
		must(t, err)
		return oidctest.SignIDToken(key, "k", oidc.RS256, string(text))
	}
	var log bytes.Buffer
	good := signed(key, `"scope":"openid kwdb:write","preferred_username":"operator"`)
	t.Cleanup(func() { lacks(t, log.String(), good[len(good)-20:]) })
	url := mcptest.ServeHTTP(t, mcptest.Postgres(t, threeMeters), transport.HTTPOptions{Access: access.Options{Issuer: issuer.URL, Audience: "mcp"}},
		func(o *mcpserver.Options) {
			o.Logger = slog.New(slog.NewJSONHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
		})
	try := func(token string) string { return fetch(t, http.MethodPost, url, ping, "Authorization: Bearer "+token) }

	contains(t, try(good), "503", "issuer")
	up.Store(true)
	mcptest.Eventually(t, "the issuer is found", func() bool { return strings.HasPrefix(try(good), "200") })
	for _, token := range []string{signed(key, `"aud":"other"`), signed(key, `"iss":"https://other.example"`), signed(key, `"exp":1767225600`),
		signed(key, `"sub":""`), signed(stranger, `"scope":""`), "eyJhbGciOiJub25lIn0." + strings.Split(good, ".")[1] + "."} {
		contains(t, try(token), "401", "invalid_token")
	}
	metadata := strings.TrimSuffix(url, "/mcp") + "/.well-known/oauth-protected-resource/mcp"
	contains(t, fetch(t, http.MethodPost, url, ping), `resource_metadata="`+metadata+`"`)
	contains(t, fetch(t, http.MethodGet, metadata, ""), `"resource":"`+url+`"`, `"authorization_servers":["`+issuer.URL+`"]`, "kwdb:write")

	lacks(t, toolNames(t, mcptest.Connect(t, url, bearing(signed(key, `"scope":"kwdb:writer"`)))), "write-query")
	writer := mcptest.Connect(t, url, bearing(good))
	writer.Read("SELECT 1").OK()
	equal(t, historyOf(writer, `{}`).Calls[0].Caller, "operator (u1)")

	const drop = `"name":"write-query","arguments":{"sql":"DROP TABLE meters"}`
	var question struct{ Result struct{ RequestState string } }
	must(t, json.Unmarshal([]byte(mcptest.Modern(t, url, mcp.MethodToolsCall, drop, "Authorization: Bearer "+good)), &question))
	contains(t, mcptest.Modern(t, url, mcp.MethodToolsCall, drop+`,"requestState":"`+question.Result.RequestState+`","inputResponses":{"confirm":{"action":"accept"}}`,
		"Authorization: Bearer "+signed(key, `"sub":"u2","scp":["kwdb:write"]`)), "another caller")
}

func TestRateLimitAndMetrics(t *testing.T) {
	url := mcptest.ServeHTTP(t, mcptest.Demo(t), transport.HTTPOptions{Access: twoTokens}, func(o *mcpserver.Options) { o.RateLimit = 0.001 })
	reader := mcptest.Connect(t, url, bearing("token-to-read"))
	reader.Read("SELECT 'private'").OK()
	reader.Read("SELECT 1").Fails("rate limit", "try again")
	_, err := reader.ReadResource(t.Context(), mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: "kwdb://table/meters"}})
	contains(t, err.Error(), "rate limit")
	mcptest.Connect(t, url, bearing("token-to-write")).Read("SELECT 1").OK()

	root := strings.TrimSuffix(url, "/mcp")
	contains(t, fetch(t, http.MethodGet, root+"/healthz", ""), "200 OK")
	metrics := fetch(t, http.MethodGet, root+"/metrics", "")
	contains(t, metrics, `kwdb_mcp_tool_calls_total{outcome="ok",tool="read-query"} 2`, "kwdb_mcp_overloads_total 2", "kwdb_mcp_calls_in_flight 0", "kwdb_mcp_database_connections 1")
	lacks(t, metrics, "private", "demo", "token")
}
