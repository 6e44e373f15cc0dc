package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"kwdb-mcp-server/core/metrics"
)

const (
	openRoute       = "/ts/query"
	commercialRoute = "/restapi/ts/query"
)

var errNoRoute = errors.New("it has neither " + openRoute + " nor " + commercialRoute + ", so it is not KWDB's admin API. " + addressAdvice)

// host is one node's admin API. Credentials and cookies are its own, so none passes to another entry of a list.
type host struct {
	http *http.Client
	credentials

	base       atomic.Pointer[url.URL] // a redirect to HTTPS changes it
	commercial atomic.Bool
	cookie     atomic.Pointer[http.Cookie]
}

func (h *host) url() string { return h.base.Load().String() }

func (h *host) query(ctx context.Context, body []byte, queries []metrics.Query) ([]metrics.Series, error) {
	// The open-source route is tried first, as it shows a wrong port or a redirect before any password is sent.
	commercial := h.commercial.Load()
	series, err := h.queryEdition(ctx, commercial, body, queries)
	if errors.Is(err, errNoRoute) {
		commercial = !commercial
		series, err = h.queryEdition(ctx, commercial, body, queries)
	}
	if !errors.Is(err, errNoRoute) {
		h.commercial.Store(commercial)
	}
	return series, err
}

func (h *host) get(ctx context.Context, path string) (answer, error) {
	a, err := h.requestWithCookie(ctx, path, nil)
	switch {
	case err != nil, a.status == http.StatusOK:
		return a, err
	case a.status == http.StatusUnauthorized:
		return a, h.loginError(a)
	case a.status == http.StatusForbidden:
		return a, fmt.Errorf("user %q may not read %.200s: it needs the admin role", h.user, path)
	case a.status == http.StatusNotFound:
		return a, fmt.Errorf("it has no %.200s. %s", path, addressAdvice)
	case a.isUnavailable():
		return a, a.unavailable()
	}
	return a, fmt.Errorf("it answered HTTP %d to %.200s", a.status, path)
}

func (h *host) queryEdition(ctx context.Context, commercial bool, body []byte, queries []metrics.Query) ([]metrics.Series, error) {
	request, route := h.requestWithCookie, openRoute
	if commercial {
		request, route = h.requestWithBasic, commercialRoute
	}
	answer, err := request(ctx, route, body)
	if err != nil {
		return nil, err
	}
	series, err := metrics.ParseReply(answer.body, queries)
	refusal, refused := errors.AsType[*metrics.Refusal](err)
	switch {
	case answer.status == http.StatusUnauthorized, refused && (strings.Contains(refusal.Text, "password") || answer.lacksLogin()):
		return nil, h.loginError(answer)
	case answer.status == http.StatusForbidden, refused && strings.Contains(refusal.Text, "privilege"):
		return nil, fmt.Errorf("user %q may not read metrics; grant it the admin role", h.user)
	case answer.status == http.StatusNotFound, answer.status == http.StatusMethodNotAllowed:
		return nil, errNoRoute
	case answer.isUnavailable():
		return nil, answer.unavailable()
	case refused:
		if h.password != "" {
			refusal.Text = strings.ReplaceAll(refusal.Text, h.password, "***")
		}
		return nil, fmt.Errorf("it refused the request: %w", refusal)
	case answer.status != http.StatusOK:
		return nil, fmt.Errorf("it answered HTTP %d. %s", answer.status, addressAdvice)
	case err != nil:
		return nil, errNoRoute
	}
	return series, nil
}

// requestWithBasic asks without a password that is withheld, so that the answer still tells what is at the address.
func (h *host) requestWithBasic(ctx context.Context, route string, body []byte) (answer, error) {
	withheld := h.whyWithheld(ctx, h.base.Load())
	a, err := h.request(ctx, route, body, func(r *http.Request) {
		switch {
		case withheld == nil:
			r.SetBasicAuth(h.user, h.password)
		case errors.Is(withheld, errNoPassword): // an insecure node takes the user alone
			r.SetBasicAuth(h.user, "")
		}
	})
	a.withheld = withheld
	return a, err
}

// requestWithCookie logs in when the node asks: an insecure one never does, and a secure one again after 7 days.
func (h *host) requestWithCookie(ctx context.Context, route string, body []byte) (answer, error) {
	addCookie := func(r *http.Request) {
		if cookie := h.cookie.Load(); cookie != nil {
			r.AddCookie(cookie)
		}
	}
	first, err := h.request(ctx, route, body, addCookie)
	if err != nil || first.status != http.StatusUnauthorized {
		return first, err
	}
	if first.withheld = h.whyWithheld(ctx, h.base.Load()); first.withheld != nil {
		return first, nil //nolint:nilerr // the 401 is the answer, and carries why no login followed
	}
	form, err := json.Marshal(struct {
		User     string `json:"username"`
		Password string `json:"password"`
	}{h.user, h.password})
	if err != nil {
		return answer{}, err
	}
	login, err := h.request(ctx, "/login", form, func(*http.Request) {})
	if err != nil || login.session == nil {
		return login, err
	}
	h.cookie.Store(login.session)
	return h.request(ctx, route, body, addCookie)
}

func (h *host) loginError(refused answer) error {
	if refused.withheld != nil {
		return fmt.Errorf("it wants a login, and %w", refused.withheld)
	}
	return fmt.Errorf("it refused the password of user %q; check the user and password in the connection string", h.user)
}
