package transport

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
)

const preflightLifetimeSeconds = "600"

// guard keeps web pages away from the server, other than local ones and those that the operator names.
type guard struct {
	origins    map[string]bool
	publicHost string
}

func newGuard(allowOrigins []string, publicHost string) (guard, error) {
	g := guard{origins: map[string]bool{}, publicHost: publicHost}
	for _, entry := range allowOrigins {
		entry = strings.TrimSpace(entry)
		if origin, _ := parseOrigin(entry); origin != "" {
			g.origins[origin] = true
		} else if entry == "*" {
			g.origins[entry] = true
		} else if entry != "" {
			return g, fmt.Errorf("--allow-origin %q needs a scheme and a host, as in https://app.example.com", entry)
		}
	}
	return g, nil
}

// admit reports whether r should be served. It answers refusals and CORS preflights itself.
func (g guard) admit(w http.ResponseWriter, r *http.Request) bool {
	if !g.allowsHost(r) {
		http.Error(w, explainRefusedHost(r), http.StatusForbidden)
		return false
	}
	header := w.Header()
	header.Add("Vary", "Origin")
	sent := r.Header.Get("Origin")
	if sent == "" {
		return true
	}
	if !g.allowsOrigin(sent) {
		http.Error(w, "forbidden: this Origin is not in --allow-origin", http.StatusForbidden)
		return false
	}
	header.Set("Access-Control-Allow-Origin", sent)
	header.Set("Access-Control-Expose-Headers", mcp.HeaderSessionID+", WWW-Authenticate, Retry-After")
	if r.Method != http.MethodOptions {
		return true
	}
	header.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	header.Set("Access-Control-Max-Age", preflightLifetimeSeconds)
	w.WriteHeader(http.StatusNoContent)
	return false
}

func (g guard) allowsOrigin(sent string) bool {
	origin, host := parseOrigin(sent)
	return IsLoopback(host) || g.origins[origin] || g.origins["*"]
}

// allowsHost stops DNS rebinding: a request that arrives on loopback must be addressed to it, or to BASE_URL.
func (g guard) allowsHost(r *http.Request) bool {
	if local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr); !ok || !local.IP.IsLoopback() {
		return true
	}
	host := (&url.URL{Host: r.Host}).Hostname()
	isAnyAddress := host == "0.0.0.0" || host == "::"
	isPublicHost := host != "" && strings.EqualFold(host, g.publicHost)
	return IsLoopback(host) || isAnyAddress || isPublicHost
}

func explainRefusedHost(r *http.Request) string {
	address := url.URL{Scheme: "http", Host: r.Host}
	if r.TLS != nil {
		address.Scheme = "https"
	}
	return "forbidden: the Host header does not name this machine. If it is a name by which your clients reach the server, " +
		"as from a container or through a proxy, start the server with BASE_URL=" + address.String()
}

// parseOrigin returns a URL's origin as a browser spells it, and its host name. Both are empty if it has none.
func parseOrigin(text string) (origin, host string) {
	u, err := url.Parse(strings.ToLower(text))
	if err != nil || u.Scheme == "" || u.Host == "" {
		return "", ""
	}
	hasDefaultPort := u.Scheme == "http" && u.Port() == "80" || u.Scheme == "https" && u.Port() == "443"
	if hasDefaultPort {
		u.Host = strings.TrimSuffix(u.Host, ":"+u.Port())
	}
	return u.Scheme + "://" + u.Host, u.Hostname()
}

// IsLoopback reports whether a host name or address means this machine.
func IsLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback() || strings.EqualFold(host, "localhost")
}
