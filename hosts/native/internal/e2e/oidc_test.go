//go:build e2e

package e2e

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"kwdb-mcp-server/hosts/internal/testkit/mcptest"
)

const (
	oidcClientID = "kwdb"
	// callbackURL is never fetched: the login ends at the redirect to it.
	callbackURL = "http://127.0.0.1/callback"
)

func startOIDCProvider(t *testing.T) (issuer string) {
	node := exec.CommandContext(bounded(t), "node", "--require", "./confine.cjs", "oidc-provider.mjs", oidcClientID, callbackURL)
	node.Env, node.Stderr = environment(t), t.Output()
	stdout, err := node.StdoutPipe()
	mcptest.Must(t, err)
	mcptest.Must(t, node.Start())
	t.Cleanup(func() { _ = node.Wait() }) // the end of the test has killed it
	issuer, err = bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatalf("the provider did not start; run `npm ci` in hosts/native/internal/e2e: %v", err)
	}
	return strings.TrimSpace(issuer)
}

// loginBrowser follows a login's redirects, and notes the scopes that each login asked for.
type loginBrowser struct {
	askedScopes []string
	// wantsIDToken makes the login one of OpenID Connect.
	wantsIDToken bool
}

func (b *loginBrowser) logIn(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, args.URL, nil)
	if err != nil {
		return nil, err
	}
	query := request.URL.Query()
	b.askedScopes = append(b.askedScopes, strings.Join(slices.Sorted(strings.FieldsSeq(query.Get("scope"))), " "))
	if b.wantsIDToken {
		query.Set("scope", "openid "+query.Get("scope"))
		query.Set("nonce", "once")
		request.URL.RawQuery = query.Encode()
	}
	jar, err := cookiejar.New(nil)
	if err != nil {
		return nil, err
	}
	var answer url.Values
	browser := http.Client{Jar: jar, CheckRedirect: func(next *http.Request, _ []*http.Request) error {
		if !strings.HasPrefix(next.URL.String(), callbackURL) {
			return nil
		}
		answer = next.URL.Query()
		return http.ErrUseLastResponse
	}}
	page, err := browser.Do(request)
	if err != nil {
		return nil, err
	}
	defer page.Body.Close()
	if !answer.Has("code") {
		text, _ := io.ReadAll(page.Body)
		return nil, fmt.Errorf("the login gave no code: %v %s", answer, text)
	}
	return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
}

// connectWithLogin gives the SDK only the server's URL and a client id. It finds the rest by the challenge.
func connectWithLogin(t *testing.T, serverURL, revision string, browser *loginBrowser) (*mcp.ClientSession, auth.OAuthHandler) {
	login, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
		PreregisteredClient: &oauthex.ClientCredentials{ClientID: oidcClientID}, RedirectURL: callbackURL, AuthorizationCodeFetcher: browser.logIn,
	})
	mcptest.Must(t, err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "e2e", Version: "1"}, nil).Connect(bounded(t),
		&mcp.StreamableClientTransport{Endpoint: serverURL, OAuthHandler: login}, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	mcptest.Must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	mcptest.Equal(t, session.InitializeResult().ProtocolVersion, revision)
	return session, login
}

func TestARealOIDCProvider(t *testing.T) {
	issuer := startOIDCProvider(t)
	serve := func(t *testing.T, database string) string {
		return listen(t, overHTTP, database, "--oidc-issuer", issuer, "--oidc-audience", oidcClientID, "--oidc-read-scope", "kwdb:read")
	}

	for _, revision := range []string{oldRevision, newRevision} {
		t.Run("a client steps up at its first write/"+revision, func(t *testing.T) {
			database, browser := mcptest.Postgres(t, meters), &loginBrowser{}
			session, _ := connectWithLogin(t, serve(t, database), revision, browser)
			hasMeters(t, []byte(succeeds(t, session, sqlCall("read-query", metersQuery))))
			mcptest.Equal(t, strings.Join(browser.askedScopes, "; "), "kwdb:read")

			succeeds(t, session, sqlCall("write-query", "INSERT INTO meters VALUES (2, 'new')"))
			mcptest.Equal(t, strings.Join(browser.askedScopes, "; "), "kwdb:read; kwdb:read kwdb:write")
			mcptest.Equal(t, mcptest.Exec(t, database, "SELECT name FROM meters WHERE id = 2"), "new")
		})
	}

	t.Run("an ID token is refused", func(t *testing.T) {
		serverURL := serve(t, mcptest.Demo(t))
		_, login := connectWithLogin(t, serverURL, oldRevision, &loginBrowser{wantsIDToken: true})
		source, err := login.TokenSource(t.Context())
		mcptest.Must(t, err)
		tokens, err := source.Token()
		mcptest.Must(t, err)
		reply, err := (&http.Client{Transport: bearer(tokens.Extra("id_token").(string))}).Get(serverURL)
		mcptest.Must(t, err)
		defer reply.Body.Close()
		text, err := io.ReadAll(reply.Body)
		mcptest.Must(t, err)
		mcptest.Contains(t, reply.Status+string(text), "401", "it is an ID token")
	})
}
