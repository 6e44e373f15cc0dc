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
	"kwdb-mcp-server/hosts/native/database"
	"kwdb-mcp-server/hosts/native/egress"
)

const (
	defaultPort = "8080"
	maxClients  = 256
	maxURLBytes = 2048
)

// Clients keeps a Client, and so a route and a cookie, for each tenant and admin URL.
type Clients struct {
	operatorURL string
	policy      *egress.Policy

	mu    sync.Mutex
	byKey map[clientKey]*Client
}

type clientKey struct{ tenant, url string }

// NewClients takes --admin-base-url, which may be empty.
func NewClients(operatorURL string, policy *egress.Policy) (*Clients, error) {
	if operatorURL = strings.TrimSpace(operatorURL); operatorURL != "" {
		if _, err := parseBase(operatorURL, false); err != nil {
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
	key := clientKey{url: strings.TrimSpace(headerURL)}
	var login database.Login
	if tenant != nil {
		key.tenant, login = tenant.ID, tenant.Login()
	}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if client, ok := cs.byKey[key]; ok {
		return client, nil
	}
	client, err := cs.newClient(login, key.url)
	if err != nil {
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

func (cs *Clients) newClient(login database.Login, headerURL string) (*Client, error) {
	c := &Client{user: login.User, password: login.Password}
	var err error
	if c.bases, err = cs.bases(login, headerURL); err != nil {
		return nil, err
	}
	transport := &http.Transport{
		DialContext:       cs.policy.DialChecked,
		TLSClientConfig:   cmp.Or(login.Verify, &tls.Config{InsecureSkipVerify: true}),
		DisableKeepAlives: true, // calls are rare, and a forgotten client must hold no socket
	}
	switch first := c.bases[0]; {
	case cs.isOperators(login, first):
		transport.DialContext = cs.policy.Dial
	case headerURL != "":
		if err := cs.policy.Admit(first.Hostname(), portOf(first)); err != nil {
			return nil, fmt.Errorf("is refused: %w", err)
		}
		onDatabaseHost := slices.ContainsFunc(login.Hosts, func(host string) bool { return egress.SameHost(host, first.Hostname()) })
		if login.Operator && !onDatabaseHost && !cs.policy.Lists(first.Hostname(), portOf(first)) {
			c.user, c.password, c.withheld = "", "", true
		}
	}
	c.http = &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return c, nil
}

// bases lists where the admin API may be: the named URL, or each host of the database.
func (cs *Clients) bases(login database.Login, headerURL string) ([]url.URL, error) {
	texts := []string{cmp.Or(headerURL, cs.operatorURL)}
	if texts[0] == "" {
		texts = nil
		for _, host := range login.Hosts {
			texts = append(texts, (&url.URL{Host: net.JoinHostPort(host, defaultPort)}).String()[len("//"):])
		}
	}
	bases := make([]url.URL, len(texts))
	for i, text := range texts {
		var err error
		if bases[i], err = parseBase(text, login.Secure); err != nil {
			return nil, err
		}
	}
	return bases, nil
}

// isOperators reports whether base is where the operator's own settings lead.
func (cs *Clients) isOperators(login database.Login, base url.URL) bool {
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
	case err != nil || len(text) > maxURLBytes || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		return url.URL{}, errors.New("must look like http://host:8080")
	case u.User != nil:
		return url.URL{}, errors.New("must hold no user or password: those of the connection string are used")
	case bare && u.Port() == "":
		u.Host = net.JoinHostPort(u.Hostname(), defaultPort)
	}
	path := strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(u.Path, "/"), commercialRoute), openRoute)
	return url.URL{Scheme: u.Scheme, Host: u.Host, Path: path}, nil
}

func portOf(u url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}
