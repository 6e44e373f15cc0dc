package transport

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/caller"
)

const metadataPath = "/.well-known/oauth-protected-resource"

// The error codes of a challenge (RFC 6750).
const (
	invalidToken      = "invalid_token"
	insufficientScope = "insufficient_scope"
)

// authenticator finds out who sent a request.
type authenticator struct {
	gate          *Gate           // nil if no authentication is set
	strangers     *strangerPolicy // decides in its place
	base          *url.URL
	endpointPath  string
	logger        *slog.Logger
	servesExports bool
}

func (a authenticator) callerOf(r *http.Request) (caller.Caller, error) {
	if a.gate == nil {
		return a.strangers.identify(r)
	}
	return a.gate.Identify(r.Context(), r.Header.Get("Authorization"))
}

// identify serves next with the caller in the request's context.
func (a authenticator) identify(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		address, _, _ := net.SplitHostPort(r.RemoteAddr)
		c, err := a.callerOf(r)
		if err != nil {
			a.logRefusal(r, address, err)
			a.refuse(w, r, err)
			return
		}
		c.Address, c.DatabaseURI, c.AdminURL = address, r.Header.Get(caller.DatabaseHeader), r.Header.Get(caller.AdminHeader)
		if a.servesExports {
			c.DownloadURL = a.publicURL(r) + caller.DownloadPath
		}
		next(w, r.WithContext(caller.With(r.Context(), c)))
	}
}

// owner is whose a session or a running call is. No other caller can use or stop it.
type owner struct {
	name     string
	stranger bool
}

func ownerOf(ctx context.Context) owner {
	who := caller.From(ctx)
	return owner{who.Name, who.Stranger}
}

func (a authenticator) logRefusal(r *http.Request, address string, reason error) {
	level := slog.LevelInfo
	if errors.Is(reason, errIssuerDown) { // only the operator can mend it
		level = slog.LevelWarn
	}
	a.logger.Log(r.Context(), level, "request not let in", "address", address, "reason", result.Cut(reason.Error(), errorHeadBytes))
}

func (a authenticator) refuse(w http.ResponseWriter, r *http.Request, reason error) {
	text := result.Cut(reason.Error(), errorHeadBytes)
	if a.gate == nil {
		text += "\n" + a.strangers.waysIn()
	}
	_, isMisconfigured := errors.AsType[misconfiguredError](reason)
	switch {
	case isMisconfigured:
		http.Error(w, "the server is misconfigured: "+text, http.StatusServiceUnavailable)
	case errors.Is(reason, errIssuerDown):
		unavailable(w, errIssuerDown.Error())
	case errors.Is(reason, ErrMayNotRead):
		a.challenge(w, r, insufficientScope, a.gate.scopesToRead())
		http.Error(w, "forbidden: "+text, http.StatusForbidden)
	case errors.Is(reason, errMissing):
		a.challenge(w, r, "", a.gate.scopesToRead())
		http.Error(w, "unauthorized: "+text, http.StatusUnauthorized)
	default:
		a.challenge(w, r, invalidToken, a.gate.scopesToRead())
		http.Error(w, "unauthorized: "+text, http.StatusUnauthorized)
	}
}

// challenge tells a client where to get a token, and which scopes to ask for.
func (a authenticator) challenge(w http.ResponseWriter, r *http.Request, errorCode string, scopes []string) {
	challenge := `Bearer realm="` + caller.ServerHeader + `"`
	if a.gate.usesOIDC() {
		challenge += `, resource_metadata="` + a.publicURL(r) + metadataPath + a.endpointPath + `"`
	}
	if errorCode != "" {
		challenge += `, error="` + errorCode + `"`
	}
	if len(scopes) > 0 {
		challenge += `, scope="` + strings.Join(scopes, " ") + `"`
	}
	w.Header().Set("WWW-Authenticate", challenge)
}

func (a authenticator) publicURL(r *http.Request) string {
	scheme := "http"
	if r.TLS != nil {
		scheme = "https"
	}
	return (&url.URL{Scheme: cmp.Or(a.base.Scheme, scheme), Host: cmp.Or(a.base.Host, r.Host), Path: a.base.Path}).String()
}

// metadata tells a client where to get a token (RFC 9728). It leaves out the scope that writes, since
// a client asks for every scope that is listed.
func (a authenticator) metadata(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(struct {
		Resource string   `json:"resource"`
		Servers  []string `json:"authorization_servers"`
		Scopes   []string `json:"scopes_supported,omitempty"`
		Methods  []string `json:"bearer_methods_supported"`
	}{a.publicURL(r) + a.endpointPath, []string{a.gate.oidc.url}, a.gate.scopesToRead(), []string{"header"}})
}
