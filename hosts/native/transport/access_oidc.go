package transport

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"

	"kwdb-mcp-server/hosts/native/caller"
)

const (
	issuerTimeout       = 5 * time.Second
	discoveryRetryDelay = time.Second
)

// publicKeyAlgorithms stands in for the issuer's own list, which is of ID tokens only.
var publicKeyAlgorithms = []string{
	oidc.RS256, oidc.RS384, oidc.RS512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.EdDSA,
}

// issuer is discovered at the first token, so that the server starts while it is down.
type issuer struct {
	url, audience string
	policy        policy

	mu       sync.Mutex
	keys     oidc.KeySet
	failure  error
	failedAt time.Time
}

func newIssuer(o AccessOptions) (*issuer, error) {
	address, audience := strings.TrimSpace(o.Issuer), strings.TrimSpace(o.Audience)
	if address == "" || audience == "" {
		return nil, errors.New("OIDC needs both --oidc-issuer and --oidc-audience")
	}
	if !isWebURL(address) {
		return nil, errors.New("--oidc-issuer must be the URL in the tokens' iss claim, such as https://login.example.com")
	}
	policy, err := newPolicy(o)
	if err != nil {
		return nil, err
	}
	return &issuer{url: address, audience: audience, policy: policy}, nil
}

func isWebURL(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Host != "" && (u.Scheme == "https" || u.Scheme == "http")
}

func (i *issuer) identify(ctx context.Context, rawToken string) (caller.Caller, error) {
	if err := checkIsSignedJWT(rawToken); err != nil {
		return caller.Caller{}, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	token, err := i.verify(ctx, rawToken)
	if err != nil {
		return caller.Caller{}, err
	}
	var c claims
	if token.Claims(&c) != nil || token.Subject == "" {
		return caller.Caller{}, fmt.Errorf("%w: it needs a sub, and scopes that are text", ErrInvalid)
	}
	if c.isIDToken() {
		return caller.Caller{}, fmt.Errorf("%w: it is an ID token; send the access token", ErrInvalid)
	}
	held := grants{scope: c.Scope, scp: c.Scp, roles: rolesIn(token, i.audience)}
	if !i.policy.mayRead(held) {
		return caller.Caller{}, fmt.Errorf("%w: it needs %s", ErrMayNotRead, i.policy.read)
	}
	// The subject always ends the name, since only it is unique, and the brackets keep it from a static token's.
	subject := "(" + token.Subject + ")"
	readOnly := !i.policy.mayWrite(held)
	return caller.Caller{
		Name: strings.TrimSpace(c.displayName() + " " + subject), Subject: subject,
		ReadOnly: readOnly, MayStepUp: readOnly && i.policy.write.scope != "",
	}, nil
}

// checkIsSignedJWT names the two other forms of access token that issuers give. Neither can be checked with a public key.
func checkIsSignedJWT(token string) error {
	const dotsIfSigned, dotsIfEncrypted = 2, 4
	encodedHeader, _, _ := strings.Cut(token, ".")
	header, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(encodedHeader, "="))
	hasHeader := err == nil && json.Valid(header)
	switch dots := strings.Count(token, "."); {
	case hasHeader && dots == dotsIfSigned:
		return nil
	case hasHeader && dots == dotsIfEncrypted:
		return errors.New("it is encrypted (a JWE), and only a signed JWT can be checked; " +
			"turn off the encryption of access tokens at the issuer, for the API that --oidc-audience names")
	}
	return errors.New("it is not a JWT, so it is mistyped or opaque; set the issuer to give signed JWT access tokens for the API that --oidc-audience names. " +
		"Some issuers do so only if the client asks for that audience, or for one of its scopes")
}

// verify checks the signature, the issuer, the audience and the expiry.
func (i *issuer) verify(ctx context.Context, rawToken string) (*oidc.IDToken, error) {
	keys, err := i.signingKeys()
	if err != nil {
		return nil, err
	}
	watched := &watchedKeys{KeySet: keys}
	config := &oidc.Config{ClientID: i.audience, SupportedSigningAlgs: publicKeyAlgorithms}
	token, err := oidc.NewVerifier(i.url, watched, config).Verify(ctx, rawToken)
	switch {
	case watched.fetchFailure != nil:
		return nil, fmt.Errorf("%w: %w", errIssuerDown, watched.fetchFailure)
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return token, nil
}

func (i *issuer) signingKeys() (oidc.KeySet, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.keys == nil && time.Since(i.failedAt) > discoveryRetryDelay {
		if i.keys, i.failure = discoverKeys(i.url); i.failure != nil {
			i.failedAt = time.Now()
		}
	}
	return i.keys, i.failure
}

// watchedKeys notes that one token's keys could not be fetched, which go-oidc's verifier reports as a bad signature.
type watchedKeys struct {
	oidc.KeySet
	fetchFailure error
}

func (w *watchedKeys) VerifySignature(ctx context.Context, rawToken string) ([]byte, error) {
	payload, err := w.KeySet.VerifySignature(ctx, rawToken)
	w.fetchFailure = errors.Unwrap(err) // of a RemoteKeySet's errors, only a failed fetch wraps a cause
	return payload, err
}
