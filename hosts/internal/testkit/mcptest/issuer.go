package mcptest

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
)

// Audience is that of an Issuer's tokens.
const Audience = "mcp"

const signingKeyID = "k"

// Issuer is an OIDC issuer on loopback, which signs whatever a test asks it to.
type Issuer struct {
	URL string

	t           testing.TB
	key         *rsa.PrivateKey
	failingPath atomic.Value
}

// NewIssuer serves until the test ends.
func NewIssuer(t testing.TB) *Issuer {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	Must(t, err)
	issuer := &Issuer{t: t, key: key}
	provider := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: signingKeyID, Algorithm: oidc.RS256}}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if issuer.failingPath.Load() == r.URL.Path {
			http.Error(w, "down", http.StatusBadGateway)
			return
		}
		provider.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	issuer.URL = server.URL
	provider.SetIssuer(server.URL)
	return issuer
}

// Fail has one path, such as /keys, answer 502 from now on; "" has none.
func (i *Issuer) Fail(path string) { i.failingPath.Store(path) }

// Token is a valid token of the subject u1, with these JSON members added or replaced.
func (i *Issuer) Token(members string) string {
	i.t.Helper()
	var claims map[string]json.RawMessage // of a repeated key, the last counts
	expiry := time.Now().Add(time.Hour).Unix()
	Must(i.t, json.Unmarshal(fmt.Appendf(nil, `{"iss":%q,"aud":%q,"sub":"u1","exp":%d,%s}`, i.URL, Audience, expiry, members), &claims))
	text, err := json.Marshal(claims)
	Must(i.t, err)
	return oidctest.SignIDToken(i.key, signingKeyID, oidc.RS256, string(text))
}
