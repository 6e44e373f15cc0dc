package transport

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"strings"

	"kwdb-mcp-server/hosts/native/caller"
)

// AccessOptions say which tokens are good. The zero value sets no authentication, and StrangerOptions then apply.
type AccessOptions struct {
	AuthToken, ReadToken string
	Issuer, Audience     string
	// An OIDC token reads with either of these. If both are empty, any valid token reads.
	ReadScope, ReadRole string
	// An OIDC token reads and writes with either of these. If both are empty, it needs the constant WriteScope.
	WriteScope, WriteRole string
	// ExtraScopes, between spaces or commas, are for clients to ask for too, such as offline_access. They grant nothing here.
	ExtraScopes string
}

// IsSet reports whether the operator has set any authentication.
func (o AccessOptions) IsSet() bool { return o != AccessOptions{} }

func (o AccessOptions) mentionsOIDC() bool {
	return o != AccessOptions{AuthToken: o.AuthToken, ReadToken: o.ReadToken}
}

// Why a request is not let in.
var (
	errMissing = errors.New("send the header Authorization: Bearer TOKEN")
	ErrInvalid = errors.New("the token is not accepted")
	// ErrMayNotRead is for a valid token that lacks the scope or role to read.
	ErrMayNotRead = errors.New("the token may not read")
	// errIssuerDown is no verdict on the token.
	errIssuerDown = errors.New("the OIDC issuer cannot be reached")
)

// Gate checks tokens.
type Gate struct {
	tokens []staticToken
	oidc   *issuer
}

type staticToken struct {
	hash   [sha256.Size]byte
	holder caller.Caller
}

// NewGate connects to nothing. It returns nil if the options set no authentication.
func NewGate(o AccessOptions) (*Gate, error) {
	if !o.IsSet() {
		return nil, nil
	}
	g := &Gate{}
	if err := g.addToken(o.AuthToken, caller.Caller{Name: "auth-token"}); err != nil {
		return nil, err
	}
	if err := g.addToken(o.ReadToken, caller.Caller{Name: "read-token", ReadOnly: true}); err != nil {
		return nil, err
	}
	var err error
	if o.mentionsOIDC() {
		g.oidc, err = newIssuer(o)
	}
	return g, err
}

// addToken allows a token to be pasted with its scheme.
func (g *Gate) addToken(given string, holder caller.Caller) error {
	if given == "" {
		return nil
	}
	token := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(given), "Bearer "))
	if _, isTaken := g.holderOf(token); token == "" || isTaken {
		return fmt.Errorf("--%s is blank, or the same as the other token", holder.Name)
	}
	holder.Subject = holder.Name
	g.tokens = append(g.tokens, staticToken{sha256.Sum256([]byte(token)), holder})
	return nil
}

func (g *Gate) holderOf(token string) (caller.Caller, bool) {
	hash := sha256.Sum256([]byte(token))
	for _, known := range g.tokens {
		if subtle.ConstantTimeCompare(hash[:], known.hash[:]) == 1 {
			return known.holder, true
		}
	}
	return caller.Caller{}, false
}

func (g *Gate) usesOIDC() bool { return g != nil && g.oidc != nil }

// scopesToRead is what a client should ask the issuer for at first. It may be empty.
func (g *Gate) scopesToRead() []string {
	if !g.usesOIDC() {
		return nil
	}
	return append(strings.Fields(g.oidc.policy.read.scope), g.oidc.policy.extraScopes...)
}

// scopesToWrite is what a client should ask for to step up: the scope that writes, then any that it had before.
// It is only for a caller who MayStepUp.
func (g *Gate) scopesToWrite() []string {
	return append([]string{g.oidc.policy.write.scope}, g.scopesToRead()...)
}

// Identify checks the value of an Authorization header, and fills in what a token tells of its caller.
func (g *Gate) Identify(ctx context.Context, authorization string) (caller.Caller, error) {
	scheme, token, _ := strings.Cut(authorization, " ")
	if token = strings.TrimSpace(token); token == "" || !strings.EqualFold(scheme, "Bearer") {
		return caller.Caller{}, errMissing
	}
	if holder, ok := g.holderOf(token); ok {
		return holder, nil
	}
	if g.oidc == nil {
		return caller.Caller{}, ErrInvalid
	}
	return g.oidc.identify(ctx, token)
}
