// Package admin reads metrics from KWDB's admin HTTP API, in the open-source and commercial editions.
package admin

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/egress"
)

const (
	defaultPort   = "8080"
	maxClients    = 256
	maxURLBytes   = 2048
	maxListedURLs = 32
)

// Clients keeps a Client, and so a route and a cookie, for each tenant and admin URL.
type Clients struct {
	operatorURL string
	policy      *egress.Policy

	mu    sync.Mutex
	byKey map[clientKey]*Client
}

type clientKey struct {
	tenant *database.Tenant
	url    string
}

// NewClients takes --admin-base-url: nothing, one URL, or several with commas between.
func NewClients(operatorURL string, policy *egress.Policy) (*Clients, error) {
	if operatorURL = strings.TrimSpace(operatorURL); operatorURL != "" {
		if _, err := parseList(operatorURL, false); err != nil {
			return nil, fmt.Errorf("--admin-base-url %w", err)
		}
	}
	return &Clients{operatorURL: operatorURL, policy: policy, byKey: map[clientKey]*Client{}}, nil
}

// Named reports whether the caller or the operator gave an admin URL.
func (cs *Clients) Named(headerURL string) bool {
	return strings.TrimSpace(headerURL) != "" || cs.operatorURL != ""
}

// For is the client of a tenant and a caller's X-Admin-Base-URL. The tenant may be nil if a URL is Named.
func (cs *Clients) For(tenant *database.Tenant, headerURL string) (*Client, error) {
	key := clientKey{tenant, strings.TrimSpace(headerURL)}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if client, ok := cs.byKey[key]; ok {
		return client, nil
	}
	client, err := cs.newClient(tenant, key.url)
	if err != nil && key.url == "" {
		return nil, fmt.Errorf("the admin API's address %w", err)
	} else if err != nil {
		return nil, fmt.Errorf("%s %w", caller.AdminHeader, err)
	}
	for other := range cs.byKey { // any one makes way: it costs its tenant a login
		if len(cs.byKey) < maxClients {
			break
		}
		delete(cs.byKey, other)
	}
	cs.byKey[key] = client
	return client, nil
}

func (cs *Clients) newClient(tenant *database.Tenant, headerURL string) (*Client, error) {
	var login database.Login
	if tenant != nil {
		login = tenant.Login()
	}
	bases, err := cs.bases(login, headerURL)
	if err != nil {
		return nil, err
	}
	c := &Client{hosts: make([]*host, len(bases))}
	for i, base := range bases {
		if c.hosts[i], err = cs.newHost(tenant, login, base, headerURL); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (cs *Clients) newHost(tenant *database.Tenant, login database.Login, base url.URL, headerURL string) (*host, error) {
	h := &host{credentials: credentials{user: login.User, password: login.Password, tenant: tenant, urlIsNamed: cs.Named(headerURL)}}
	h.base.Store(&base)
	transport := &http.Transport{
		DialContext:       cs.policy.DialChecked,
		TLSClientConfig:   cmp.Or(login.Verify, &tls.Config{InsecureSkipVerify: true}),
		DisableKeepAlives: true, // calls are rare, and a forgotten client must hold no socket
	}
	// An insecure node tells its metrics to anyone, so a stranger reaches only listed addresses, whoever chose them.
	isStrangers := tenant != nil && tenant.IsStrangers()
	switch {
	case !isStrangers && cs.isOperatorsURL(login, base):
		transport.DialContext = cs.policy.Dial
	case isStrangers || headerURL != "":
		if err := cs.policy.Admit(base.Hostname(), portOf(base)); err != nil {
			return nil, fmt.Errorf("is refused: %w", err)
		}
		onDatabaseHost := slices.ContainsFunc(login.Hosts, func(host string) bool { return egress.SameHost(host, base.Hostname()) })
		h.hostIsForeign = login.Operator && !onDatabaseHost && !cs.policy.Lists(base.Hostname(), portOf(base))
	}
	h.http = &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return h, nil
}

// bases lists where the admin API may be: the named URLs, or each host of the database.
func (cs *Clients) bases(login database.Login, headerURL string) ([]url.URL, error) {
	if named := cmp.Or(headerURL, cs.operatorURL); named != "" {
		return parseList(named, login.Secure)
	}
	var texts []string
	for _, host := range login.Hosts {
		texts = append(texts, (&url.URL{Host: net.JoinHostPort(host, defaultPort)}).String()[len("//"):])
	}
	return parseBases(texts, login.Secure)
}

func parseList(list string, secure bool) ([]url.URL, error) {
	if strings.Count(list, ",") >= maxListedURLs {
		return nil, fmt.Errorf("may list %d URLs at most", maxListedURLs)
	}
	return parseBases(strings.Split(strings.Trim(list, ", "), ","), secure)
}

func parseBases(texts []string, secure bool) (bases []url.URL, err error) {
	for _, text := range texts {
		base, err := parseBase(strings.TrimSpace(text), secure)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(bases, base) {
			bases = append(bases, base)
		}
	}
	return bases, nil
}

// isOperatorsURL reports whether base is where the operator's own settings lead.
func (cs *Clients) isOperatorsURL(login database.Login, base url.URL) bool {
	if cs.operatorURL == "" && !login.Operator {
		return false
	}
	own, _ := cs.bases(login, "") // one that does not parse matches nothing
	return slices.Contains(own, base)
}

// parseBase also takes a bare host, and the address of a route or of a page of KWDB's console.
func parseBase(text string, secure bool) (url.URL, error) {
	scheme := "http://"
	if secure {
		scheme = "https://"
	}
	bare := !strings.Contains(text, "://")
	if bare {
		text = scheme + text
	}
	u, err := url.Parse(text)
	switch {
	case err != nil || len(text) > maxURLBytes || !isWebAddress(u):
		return url.URL{}, errors.New("must look like http://host:8080, with commas between several")
	case u.User != nil:
		return url.URL{}, errors.New("must hold no user or password: those of the connection string are used")
	case bare && u.Port() == "":
		u.Host = net.JoinHostPort(u.Hostname(), defaultPort)
	}
	path := strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(u.Path, "/"), commercialRoute), openRoute)
	return url.URL{Scheme: u.Scheme, Host: u.Host, Path: path}, nil
}

func isWebAddress(u *url.URL) bool {
	return u.Hostname() != "" && (u.Scheme == "http" || u.Scheme == "https")
}

func portOf(u url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}
