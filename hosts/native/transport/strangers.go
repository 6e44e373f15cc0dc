package transport

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"kwdb-mcp-server/hosts/native/caller"
)

// ServerTokenName names the token that the server makes: its file, and its holder in the history.
const ServerTokenName = "server-token"

// StrangerOptions say how a caller from another machine, or through a proxy, gets in when no authentication is
// set. With the zero value none does.
type StrangerOptions struct {
	// LetAllIn is --no-auth.
	LetAllIn bool
	// ServerToken gives all that a caller on this machine has. It is empty if it could not be stored.
	ServerToken string
	// MayNameDatabase lets in a caller who sends X-Database-URI, for that database alone.
	MayNameDatabase bool
}

// strangerPolicy stands in for a Gate when no authentication is set.
type strangerPolicy struct {
	StrangerOptions
	tokens Gate
}

func newStrangerPolicy(o StrangerOptions) (*strangerPolicy, error) {
	p := &strangerPolicy{StrangerOptions: o}
	return p, p.tokens.addToken(o.ServerToken, caller.Caller{Name: ServerTokenName})
}

func (p *strangerPolicy) identify(r *http.Request) (caller.Caller, error) {
	holder, err := p.tokens.Identify(r.Context(), r.Header.Get("Authorization"))
	namesDatabase := strings.TrimSpace(r.Header.Get(caller.DatabaseHeader)) != ""
	switch {
	case err == nil:
		return holder, nil
	case p.LetAllIn, isLocal(r):
		return caller.Caller{}, nil
	case errors.Is(err, errMissing) && p.MayNameDatabase && namesDatabase:
		return caller.Caller{Stranger: true}, nil
	}
	return caller.Caller{}, err
}

// waysIn is for anyone to read, so it leaves out the token's path, which holds the user's name.
func (p *strangerPolicy) waysIn() string {
	ways := []string{"A caller from another machine, or through a proxy, has these ways in:"}
	if p.ServerToken != "" {
		ways = append(ways, fmt.Sprintf("Send the token that is in the file %s on the server's machine. The server gives the file's path when it starts.", ServerTokenName))
	}
	if p.MayNameDatabase {
		ways = append(ways, "Send no token, and name a database of your own in the header "+caller.DatabaseHeader+" of every request.")
	}
	ways = append(ways,
		"Have the operator start the server with --auth-token, --read-token or --oidc-issuer, and send such a token.",
		"Have the operator start the server with --no-auth, if something else keeps strangers away from its port.")
	return strings.Join(ways, "\n- ")
}

// isLocal never reads what a proxy says of its client, not even that it is loopback: a client can forge that.
func isLocal(r *http.Request) bool {
	for name := range r.Header {
		if isProxyHeader(name) {
			return false
		}
	}
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	return err == nil && peer.Addr().IsLoopback()
}

// proxyMarks are runs of whole words. Each proxy has headers of its own, so a full list of names cannot be had.
var proxyMarks = []string{
	"forwarded", "via", "proxy", "cdn-loop",
	"ip", "ipv6", "clientip", "remote-addr", "remote-address", "external-address", "viewer-address",
	"x-original", "x-envoy", "tailscale",
}

func isProxyHeader(name string) bool {
	words := "-" + strings.ReplaceAll(strings.ToLower(name), "_", "-") + "-"
	return slices.ContainsFunc(proxyMarks, func(mark string) bool { return strings.Contains(words, "-"+mark+"-") })
}
