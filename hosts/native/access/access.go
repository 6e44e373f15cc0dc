// Package access tells who holds a bearer token, and whether they may write.
package access

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"strings"
)

// Options say which tokens are good. With the zero value everyone is let in.
type Options struct {
	AuthToken, ReadToken string
	Issuer, Audience     string
}

// Identity is who a token belongs to.
type Identity struct {
	Name     string
	ReadOnly bool
	// Subject is the part of the identity that no change of profile alters.
	Subject string
}

// Why a request is not let in.
var (
	ErrMissing = errors.New("send the header Authorization: Bearer TOKEN")
	ErrInvalid = errors.New("the token is not accepted")
	// ErrIssuerDown is no verdict on the token.
	ErrIssuerDown = errors.New("the OIDC issuer cannot be reached")
)

// Gate checks tokens.
type Gate struct {
	tokens []staticToken
	oidc   *issuer
}

type staticToken struct {
	hash [sha256.Size]byte
	Identity
}

// NewGate connects to nothing. It returns nil if the options set no authentication.
func NewGate(o Options) (*Gate, error) {
	if o == (Options{}) {
		return nil, nil
	}
	g := &Gate{}
	for _, t := range []struct {
		text string
		Identity
	}{{o.AuthToken, Identity{Name: "auth-token"}}, {o.ReadToken, Identity{Name: "read-token", ReadOnly: true}}} {
		if t.text == "" {
			continue
		}
		text := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(t.text), "Bearer "))
		hash := sha256.Sum256([]byte(text))
		if text == "" || len(g.tokens) > 0 && g.tokens[0].hash == hash {
			return nil, fmt.Errorf("--%s is blank, or the same as the other token", t.Name)
		}
		t.Subject = t.Name
		g.tokens = append(g.tokens, staticToken{hash, t.Identity})
	}
	var err error
	if o.Issuer != "" || o.Audience != "" {
		g.oidc, err = newIssuer(strings.TrimSpace(o.Issuer), strings.TrimSpace(o.Audience))
	}
	return g, err
}

// Issuer is the OIDC issuer's URL, or "".
func (g *Gate) Issuer() string {
	if g.oidc == nil {
		return ""
	}
	return g.oidc.url
}

// Identify checks the value of an Authorization header.
func (g *Gate) Identify(ctx context.Context, authorization string) (Identity, error) {
	scheme, token, _ := strings.Cut(authorization, " ")
	if token = strings.TrimSpace(token); token == "" || !strings.EqualFold(scheme, "Bearer") {
		return Identity{}, ErrMissing
	}
	hash := sha256.Sum256([]byte(token))
	for _, known := range g.tokens {
		if subtle.ConstantTimeCompare(hash[:], known.hash[:]) == 1 {
			return known.Identity, nil
		}
	}
	if g.oidc == nil || strings.Count(token, ".") != 2 {
		return Identity{}, ErrInvalid
	}
	return g.oidc.identify(ctx, token)
}
