package access

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
)

// WriteScope is the scope that an OIDC token needs for write-query.
const WriteScope = "kwdb:write"

const (
	issuerTimeout = 5 * time.Second
	retryAfter    = time.Second
)

// issuer is discovered at the first token, so that the server starts while it is down.
type issuer struct {
	url, audience string

	mu       sync.Mutex
	verifier *oidc.IDTokenVerifier
	failure  error
	failedAt time.Time
}

func newIssuer(address, audience string) (*issuer, error) {
	if address == "" || audience == "" {
		return nil, errors.New("--oidc-issuer and --oidc-audience must be given together")
	}
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, errors.New("--oidc-issuer must be the URL in the tokens' iss claim, such as https://login.example.com")
	}
	return &issuer{url: address, audience: audience}, nil
}

func (i *issuer) discover() (*oidc.IDTokenVerifier, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.verifier == nil && time.Since(i.failedAt) > retryAfter {
		provider, err := oidc.NewProvider(oidc.ClientContext(context.Background(), &http.Client{Timeout: issuerTimeout}), i.url)
		if err != nil {
			i.failure, i.failedAt = fmt.Errorf("%w: %w", ErrIssuerDown, err), time.Now()
		} else {
			i.verifier, i.failure = provider.Verifier(&oidc.Config{ClientID: i.audience}), nil
		}
	}
	return i.verifier, i.failure
}

func (i *issuer) identify(ctx context.Context, raw string) (Identity, error) {
	verifier, err := i.discover()
	if err != nil {
		return Identity{}, err
	}
	token, err := verifier.Verify(ctx, raw)
	if err != nil {
		return Identity{}, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	var claims struct {
		Email      string
		Username   string `json:"preferred_username"`
		Scope, Scp scopes
	}
	if token.Claims(&claims) != nil || token.Subject == "" {
		return Identity{}, fmt.Errorf("%w: it needs a sub, and scopes that are text", ErrInvalid)
	}
	// The subject always ends the name, since only it is unique, and the brackets keep it from a static token's.
	subject := "(" + token.Subject + ")"
	name := strings.TrimSpace(cmp.Or(claims.Email, claims.Username) + " " + subject)
	return Identity{name, !slices.Contains(append(claims.Scope, claims.Scp...), WriteScope), subject}, nil
}

// scopes is a list, or words in one string: issuers differ.
type scopes []string

func (s *scopes) UnmarshalJSON(value []byte) error {
	var words string
	if json.Unmarshal(value, &words) != nil {
		return json.Unmarshal(value, (*[]string)(s))
	}
	*s = strings.Fields(words)
	return nil
}
