package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"kwdb-mcp-server/core/metrics"
)

const (
	openRoute       = "/ts/query"
	commercialRoute = "/restapi/ts/query"
	queryTimeout    = 20 * time.Second
)

var (
	errNoRoute = errors.New("it has neither " + openRoute + " nor " + commercialRoute + ", so it is not KWDB's admin API. " + whereItIs)
	errSlow    = fmt.Errorf("no answer in %s", queryTimeout)
)

// Client is one cluster's admin API, as one user.
type Client struct {
	http           *http.Client
	user, password string
	withheld       bool // the credentials are the operator's, and the URL is not

	commercial atomic.Bool
	cookie     atomic.Pointer[http.Cookie]

	mu    sync.Mutex
	bases []url.URL // the one that last answered is first
}

// URL is where the client now sends its requests.
func (c *Client) URL() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bases[0].String()
}

// Query gives a series for each query. Its errors name the cause and the fix.
func (c *Client) Query(ctx context.Context, window metrics.Window, queries []metrics.Query) ([]metrics.Series, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, queryTimeout, errSlow)
	defer cancel()
	body, err := json.Marshal(metrics.NewRequest(window, queries))
	if err != nil {
		return nil, err
	}
	// The open-source route is tried first, as it shows a wrong port or a redirect before any password is sent.
	commercial := c.commercial.Load()
	series, err := c.queryEdition(ctx, commercial, body, queries)
	if errors.Is(err, errNoRoute) {
		commercial = !commercial
		series, err = c.queryEdition(ctx, commercial, body, queries)
	}
	if !errors.Is(err, errNoRoute) {
		c.commercial.Store(commercial)
	}
	if err != nil {
		return nil, fmt.Errorf("the admin API at %s: %w", c.URL(), err)
	}
	return series, nil
}

func (c *Client) queryEdition(ctx context.Context, commercial bool, body []byte, queries []metrics.Query) ([]metrics.Series, error) {
	post, route := c.postWithCookie, openRoute
	if commercial {
		post, route = c.postWithBasic, commercialRoute
	}
	answer, err := post(ctx, route, body)
	if err != nil {
		return nil, err
	}
	series, err := metrics.ParseReply(answer.body, queries)
	refusal, refused := errors.AsType[*metrics.Refusal](err)
	switch {
	case answer.status == http.StatusUnauthorized, refused && strings.Contains(refusal.Text, "password"):
		return nil, c.loginError()
	case answer.status == http.StatusForbidden, refused && strings.Contains(refusal.Text, "privilege"):
		return nil, fmt.Errorf("user %q may not read metrics; grant it the admin role", c.user)
	case answer.status == http.StatusNotFound, answer.status == http.StatusMethodNotAllowed:
		return nil, errNoRoute
	case refused:
		if c.password != "" {
			refusal.Text = strings.ReplaceAll(refusal.Text, c.password, "***")
		}
		return nil, fmt.Errorf("it refused the request: %w", refusal)
	case answer.status != http.StatusOK:
		return nil, fmt.Errorf("it answered HTTP %d. %s", answer.status, whereItIs)
	case err != nil:
		return nil, errNoRoute
	}
	return series, nil
}

func (c *Client) postWithBasic(ctx context.Context, route string, body []byte) (answer, error) {
	return c.post(ctx, route, body, func(r *http.Request) { r.SetBasicAuth(c.user, c.password) })
}

// postWithCookie logs in when the node asks: an insecure one never does, and a secure one again after 7 days.
func (c *Client) postWithCookie(ctx context.Context, route string, body []byte) (answer, error) {
	addCookie := func(r *http.Request) {
		if cookie := c.cookie.Load(); cookie != nil {
			r.AddCookie(cookie)
		}
	}
	first, err := c.post(ctx, route, body, addCookie)
	if err != nil || first.status != http.StatusUnauthorized || c.password == "" {
		return first, err
	}
	credentials, err := json.Marshal(struct {
		User     string `json:"username"`
		Password string `json:"password"`
	}{c.user, c.password})
	if err != nil {
		return answer{}, err
	}
	login, err := c.post(ctx, "/login", credentials, func(*http.Request) {})
	if err != nil || login.session == nil {
		return login, err
	}
	c.cookie.Store(login.session)
	return c.post(ctx, route, body, addCookie)
}

func (c *Client) loginError() error {
	switch {
	case c.withheld:
		return errors.New("it wants a login, and the server's own credentials are not sent to a host that a header names. " +
			"Send X-Database-URI too, or list the host in --allow-db-host")
	case c.password == "":
		return errors.New("it wants a login by password, not by certificate: put a user and password in the connection string")
	}
	return fmt.Errorf("it refused the password of user %q; check the user and password in the connection string", c.user)
}
