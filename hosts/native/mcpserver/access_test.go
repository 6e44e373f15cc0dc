package mcpserver_test

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
	"kwdb-mcp-server/hosts/native/mcpserver"
	"kwdb-mcp-server/hosts/native/transport"
)

var twoTokens = transport.AccessOptions{AuthToken: "Bearer token-to-write\n", ReadToken: "token-to-read"}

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

func serveOIDC(t *testing.T, issuer *mcptest.Issuer, o transport.HTTPOptions, changes ...mcptest.Option) (url string) {
	o.Access.Issuer, o.Access.Audience = cmp.Or(o.Access.Issuer, issuer.URL), mcptest.Audience
	return mcptest.ServeHTTP(t, mcptest.Postgres(t, threeMeters), o, changes...)
}

func postWith(t *testing.T, token, url, body string) string {
	t.Helper()
	return fetch(t, http.MethodPost, url, body, "Authorization: Bearer "+token)
}

func metadataURL(url string) string {
	return strings.TrimSuffix(url, "/mcp") + "/.well-known/oauth-protected-resource/mcp"
}

func TestOIDCTokens(t *testing.T) {
	issuer := mcptest.NewIssuer(t)
	var log bytes.Buffer
	good, expired := issuer.Token(`"scope":"openid kwdb:write","preferred_username":"operator"`), issuer.Token(`"exp":1767225600`)
	t.Cleanup(func() { lacks(t, log.String(), good[len(good)-20:], expired[len(expired)-20:]) })
	url := serveOIDC(t, issuer, transport.HTTPOptions{}, func(o *mcpserver.Options) {
		o.Logger = slog.New(slog.NewJSONHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	})
	contains(t, postWith(t, expired, url, ping), "401", "invalid_token", "expired")

	writer := mcptest.Connect(t, url, bearing(good))
	writer.Read("SELECT 1").OK()
	equal(t, historyOf(writer, `{}`).Calls[0].Caller, "operator (u1)")

	const drop = `"name":"write-query","arguments":{"sql":"DROP TABLE meters"}`
	var question struct{ Result struct{ RequestState string } }
	must(t, json.Unmarshal([]byte(mcptest.Modern(t, url, mcp.MethodToolsCall, drop, "Authorization: Bearer "+good)), &question))
	contains(t, mcptest.Modern(t, url, mcp.MethodToolsCall, drop+`,"requestState":"`+question.Result.RequestState+`","inputResponses":{"confirm":{"action":"accept"}}`,
		"Authorization: Bearer "+issuer.Token(`"sub":"u2","scp":["kwdb:write"]`)), "another caller")
}

func TestClientsAreToldToAskOnlyForReading(t *testing.T) {
	issuer := mcptest.NewIssuer(t)
	url := serveOIDC(t, issuer, transport.HTTPOptions{})
	challenge, metadata := fetch(t, http.MethodPost, url, ping), fetch(t, http.MethodGet, metadataURL(url), "")
	contains(t, challenge, "401", `resource_metadata="`+metadataURL(url)+`"`)
	contains(t, metadata, `"resource":"`+url+`"`, `"authorization_servers":["`+issuer.URL+`"]`)
	lacks(t, challenge+metadata, "scope")

	url = serveOIDC(t, issuer, transport.HTTPOptions{Access: transport.AccessOptions{ReadScope: "api://id/kwdb.read", WriteScope: "api://id/kwdb.write"}})
	contains(t, fetch(t, http.MethodPost, url, ping), "401", `scope="api://id/kwdb.read"`)
	contains(t, fetch(t, http.MethodGet, metadataURL(url), ""), `"scopes_supported":["api://id/kwdb.read"]`)
	contains(t, postWith(t, issuer.Token(`"scp":"profile"`), url, ping), "403", `error="insufficient_scope", scope="api://id/kwdb.read"`)
	contains(t, postWith(t, issuer.Token(`"scp":"kwdb.read"`), url, deleteMeter), "403", `scope="api://id/kwdb.write api://id/kwdb.read"`)
}

const deleteMeter = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"write-query","arguments":{"sql":"DELETE FROM meters WHERE id = 1"}}}`

func TestAWriteWithoutItsScopeAsksForAWiderToken(t *testing.T) {
	issuer := mcptest.NewIssuer(t)
	narrow := issuer.Token(`"scope":"openid"`)
	url := serveOIDC(t, issuer, transport.HTTPOptions{}, func(o *mcpserver.Options) { o.ExportDir = t.TempDir() })
	reader := mcptest.Connect(t, url, bearing(narrow))
	reader.Call("export-query", mcptest.SQL("SELECT 1")).OK()
	contains(t, toolNames(t, reader), "write-query")
	reader.Read("DELETE FROM meters").Fails("Use write-query")
	session := mcp.HeaderSessionID + ": " + reader.GetSessionId()
	post := func(token, body string) string {
		return fetch(t, http.MethodPost, url, body, session, "Authorization: Bearer "+token)
	}
	contains(t, post(narrow, deleteMeter), "403", `error="insufficient_scope", scope="kwdb:write"`, "resource_metadata", "write-query changes data")
	post(narrow, "["+deleteMeter+"]")
	equal(t, reader.Rows("SELECT id FROM meters WHERE id = 1"), "[[1]]")
	contains(t, post(issuer.Token(`"scope":"kwdb:write"`), deleteMeter), "200 OK")
	equal(t, reader.Rows("SELECT id FROM meters WHERE id = 1"), "[]")

	url = serveOIDC(t, issuer, transport.HTTPOptions{SSE: true})
	mcptest.Connect(t, url, bearing(narrow)).Read("SELECT 1").OK()
	contains(t, postWith(t, narrow, strings.TrimSuffix(url, "/sse")+"/message", deleteMeter), "403", `scope="kwdb:write"`)
}

func TestNoWiderTokenIsAskedForWhereNoneWouldHelp(t *testing.T) {
	issuer := mcptest.NewIssuer(t)
	for reason, url := range map[string]string{
		"this token is read-only":  serveOIDC(t, issuer, transport.HTTPOptions{Access: transport.AccessOptions{WriteRole: "writer"}}),
		"this server is read-only": serveOIDC(t, issuer, transport.HTTPOptions{}, func(o *mcpserver.Options) { o.ReadOnly = true }),
	} {
		reader := mcptest.Connect(t, url, bearing(issuer.Token(`"scope":"openid"`)))
		lacks(t, toolNames(t, reader), "write-query")
		contains(t, refusedCall(t, reader, "write-query", mcptest.SQL("DELETE FROM meters")), reason)
	}
}

func TestAnIssuerThatIsDownIsNoVerdictOnTheToken(t *testing.T) {
	for _, path := range []string{"/.well-known/openid-configuration", "/keys"} {
		issuer := mcptest.NewIssuer(t)
		url, token := serveOIDC(t, issuer, transport.HTTPOptions{}), issuer.Token(`"scope":""`)
		issuer.Fail(path)
		reply := postWith(t, token, url, ping)
		contains(t, reply, "503", "issuer cannot be reached", "Retry-After")
		lacks(t, reply, "Www-Authenticate")
		issuer.Fail("")
		mcptest.Eventually(t, "the issuer is found", func() bool { return strings.HasPrefix(postWith(t, token, url, ping), "200") })
		issuer.Fail(path)
		contains(t, postWith(t, token, url, ping), "200 OK")
	}
}

func TestAnIssuerThatDiffersByItsTrailingSlashIsExplained(t *testing.T) {
	issuer := mcptest.NewIssuer(t)
	url := serveOIDC(t, issuer, transport.HTTPOptions{Access: transport.AccessOptions{Issuer: issuer.URL + "/"}})
	reply := postWith(t, issuer.Token(`"scope":""`), url, ping)
	contains(t, reply, "503", `--oidc-issuer is "`+issuer.URL+`/"`, `calls itself "`+issuer.URL+`"`, "trailing slash")
	lacks(t, reply, "Retry-After")
}

func TestClientsCanBeToldToAskForARefreshToken(t *testing.T) {
	issuer := mcptest.NewIssuer(t)
	url := serveOIDC(t, issuer, transport.HTTPOptions{Access: transport.AccessOptions{ReadScope: "read", ExtraScopes: " offline_access,read openid"}})
	contains(t, fetch(t, http.MethodPost, url, ping), "401", `scope="read offline_access openid"`)
	contains(t, fetch(t, http.MethodGet, metadataURL(url), ""), `"scopes_supported":["read","offline_access","openid"]`)
	// An access token need not hold them, they grant nothing, and a step up keeps them.
	contains(t, postWith(t, issuer.Token(`"scope":"read"`), url, ping), "200 OK")
	contains(t, postWith(t, issuer.Token(`"scope":"offline_access openid"`), url, ping), "403")
	contains(t, postWith(t, issuer.Token(`"scope":"read"`), url, deleteMeter), "403", `scope="kwdb:write read offline_access openid"`)
}

func TestATokenThatCannotBeCheckedIsToldWhy(t *testing.T) {
	issuer := mcptest.NewIssuer(t)
	issuer.Fail("/.well-known/openid-configuration") // the verdict needs no issuer
	url := serveOIDC(t, issuer, transport.HTTPOptions{})
	header := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	for token, cause := range map[string]string{
		"2YotnFZFEjr1zCsicMWpAA":       "opaque",
		"ory_at_Zm9vYmFy.c2lnbmF0dXJl": "opaque",
		"v1.local.cGF5bG9hZA":          "opaque",
		"a.b.c.d.e":                    "opaque",
		header(`{"alg":"dir","enc":"A256GCM"}`) + "..aXY.Ym9keQ.dGFn": "encrypted",
	} {
		reply := postWith(t, token, url, ping)
		contains(t, reply, "401", "invalid_token", cause, "JWT", "--oidc-audience")
		lacks(t, reply, token, "…")
	}
}

func TestAnIssuerIsFoundByAnyOfItsMetadata(t *testing.T) {
	const oauth, openID = "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"
	signer := mcptest.NewIssuer(t)
	for _, c := range []struct {
		path, servedAt, keys string
		// Any other path gets a page with this status.
		otherwise int
		want      string
	}{
		{"", oauth, signer.URL + "/keys", http.StatusNotFound, "200 OK"},
		{"/", oauth, signer.URL + "/keys", http.StatusOK, "200 OK"},
		{"/grid", oauth + "/grid", signer.URL + "/keys", http.StatusForbidden, "200 OK"},
		{"/grid", "/grid" + oauth, signer.URL + "/keys", http.StatusInternalServerError, "200 OK"},
		{"/grid", openID + "/grid", signer.URL + "/keys", http.StatusNotFound, "200 OK"},
		{"", oauth, "", http.StatusNotFound, "misconfigured: the issuer's metadata has no jwks_uri"},
		{"/grid", oauth, signer.URL + "/keys", http.StatusNotFound, "which has no metadata"},
		{"", "/nowhere", "", http.StatusTooManyRequests, "Retry-After"},
	} {
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != c.servedAt {
				http.Error(w, "<html>", c.otherwise)
				return
			}
			fmt.Fprintf(w, `{"issuer":%q,"jwks_uri":%q}`, "http://"+r.Host+c.path, c.keys)
		}))
		t.Cleanup(site.Close)
		url := mcptest.ServeHTTP(t, "", transport.HTTPOptions{Access: transport.AccessOptions{Issuer: site.URL + c.path, Audience: mcptest.Audience}})
		contains(t, postWith(t, signer.Token(fmt.Sprintf(`"iss":%q`, site.URL+c.path)), url, ping), c.want)
		lacks(t, postWith(t, signer.Token(`"scope":""`), url, ping), "200 OK")
	}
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
