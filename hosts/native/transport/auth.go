package transport

import (
	"cmp"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/access"
	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/internal/download"
)

const metadataPath = "/.well-known/oauth-protected-resource"

// doorman finds out who sent a request.
type doorman struct {
	gate          *access.Gate // nil lets everyone in
	base          *url.URL
	path          string // of the MCP endpoint
	logger        *slog.Logger
	servesExports bool
}

// identify serves next with the caller in the request's context.
func (d doorman) identify(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c := caller.Caller{DatabaseURI: r.Header.Get(caller.DatabaseHeader), AdminURL: r.Header.Get(caller.AdminHeader)}
		c.Address, _, _ = net.SplitHostPort(r.RemoteAddr)
		var offer download.Offer
		if d.servesExports {
			offer.URL = d.publicURL(r) + download.Path
		}
		if d.gate != nil {
			identity, err := d.gate.Identify(r.Context(), r.Header.Get("Authorization"))
			if err != nil {
				d.logger.Info("request not let in", "address", c.Address, "reason", result.Cut(err.Error(), errorHeadBytes))
				d.turnAway(w, r, err)
				return
			}
			c.Name, c.ReadOnly, offer.Subject = identity.Name, identity.ReadOnly, identity.Subject
		}
		next(w, r.WithContext(caller.With(download.With(r.Context(), offer), c)))
	}
}

func (d doorman) turnAway(w http.ResponseWriter, r *http.Request, reason error) {
	if errors.Is(reason, access.ErrIssuerDown) {
		unavailable(w, access.ErrIssuerDown.Error())
		return
	}
	challenge := `Bearer realm="` + caller.ServerHeader + `"`
	if d.gate.Issuer() != "" {
		challenge += `, resource_metadata="` + d.publicURL(r) + metadataPath + d.path + `"`
	}
	if errors.Is(reason, access.ErrInvalid) {
		challenge += `, error="invalid_token"`
	}
	w.Header().Set("WWW-Authenticate", challenge)
	http.Error(w, "unauthorized: "+result.Cut(reason.Error(), errorHeadBytes), http.StatusUnauthorized)
}

func (d doorman) publicURL(r *http.Request) string {
	scheme := "http"
	if r.TLS != nil {
		scheme = "https"
	}
	return (&url.URL{Scheme: cmp.Or(d.base.Scheme, scheme), Host: cmp.Or(d.base.Host, r.Host), Path: d.base.Path}).String()
}

// metadata tells a client where to get a token (RFC 9728).
func (d doorman) metadata(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(struct {
		Resource string   `json:"resource"`
		Servers  []string `json:"authorization_servers"`
		Scopes   []string `json:"scopes_supported"`
		Methods  []string `json:"bearer_methods_supported"`
	}{d.publicURL(r) + d.path, []string{d.gate.Issuer()}, []string{access.WriteScope}, []string{"header"}})
}
