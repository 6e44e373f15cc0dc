package admin

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/internal/egress"
)

const (
	maxReplyBytes = 8 << 20

	addressAdvice = "Give the node's --http-addr, not its SQL port, with --admin-base-url or X-Admin-Base-URL"
)

var (
	errOwnPort = errors.New("that is this MCP server's own port, not KWDB's; both default to 8080. " +
		"Move this server with --port, or give KWDB's address with --admin-base-url")
	errTooLarge = fmt.Errorf("its answer is over %d MiB; ask for a shorter window or fewer metrics", maxReplyBytes>>20)
)

type answer struct {
	status   int
	body     []byte
	session  *http.Cookie
	redirect *url.URL
	date     time.Time // by the node's clock, if it told
	withheld error     // why the request went without the password, if it did
}

// lacksLogin reports a request that did not even name a user. The commercial route may refuse that in any words.
func (a answer) lacksLogin() bool { return a.withheld != nil && !errors.Is(a.withheld, errNoPassword) }

// isUnavailable reports a node that is starting or stopping, or a proxy that has lost it.
func (a answer) isUnavailable() bool {
	return a.status == http.StatusBadGateway || a.status == http.StatusServiceUnavailable || a.status == http.StatusGatewayTimeout
}

func (a answer) unavailable() error {
	return unreachableError{fmt.Errorf("it answered HTTP %d. Check that the node is running", a.status)}
}

// request is a POST, or a GET when there is no body. It follows a redirect to HTTPS on the same host.
func (h *host) request(ctx context.Context, route string, body []byte, authorize func(*http.Request)) (answer, error) {
	base := *h.base.Load()
	a, err := h.send(ctx, address(base, route), body, authorize)
	if to := a.redirect; to != nil && isUpgradeToHTTPS(base, *to) {
		base.Scheme, base.Host = to.Scheme, to.Host
		if a, err = h.send(ctx, address(base, route), body, authorize); err == nil {
			h.base.Store(&base)
		}
	}
	if a.redirect != nil {
		return a, fmt.Errorf("it redirects to %s://%.100s, and only a redirect to HTTPS on the same host is followed. "+
			"If that is KWDB, give it with --admin-base-url", a.redirect.Scheme, a.redirect.Host)
	}
	return a, withAdvice(ctx, err)
}

func isUpgradeToHTTPS(from, to url.URL) bool {
	return from.Scheme == "http" && to.Scheme == "https" && egress.SameHost(to.Hostname(), from.Hostname())
}

func address(base url.URL, route string) *url.URL {
	path, query, _ := strings.Cut(route, "?")
	to := base.JoinPath(path)
	to.RawQuery = query
	return to
}

func (h *host) send(ctx context.Context, to *url.URL, body []byte, authorize func(*http.Request)) (answer, error) {
	method := http.MethodPost
	if body == nil {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(ctx, method, to.String(), bytes.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	authorize(request)
	response, err := h.http.Do(request)
	if err != nil {
		return answer{}, errors.Unwrap(err) // without the URL, which the Client adds
	}
	defer response.Body.Close()
	if response.Header.Get("Server") == caller.ServerHeader {
		return answer{}, errOwnPort
	}
	a := answer{status: response.StatusCode}
	a.date, _ = http.ParseTime(response.Header.Get("Date"))
	if isRedirect := a.status/100 == 3; isRedirect {
		a.redirect, err = response.Location()
		return a, err
	}
	for _, cookie := range response.Cookies() {
		if cookie.Name == "session" {
			a.session = cookie
		}
	}
	if a.body, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1)); len(a.body) > maxReplyBytes {
		return answer{}, errTooLarge
	}
	return a, err
}

func withAdvice(ctx context.Context, err error) error {
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	_, network := errors.AsType[net.Error](err)
	switch {
	case err == nil, errors.Is(err, errOwnPort), errors.Is(err, errTooLarge), errors.Is(err, egress.ErrRefused):
		return err
	case ctx.Err() != nil:
		return unreachableError{fmt.Errorf("%w: a node is frozen or overloaded, the cluster has lost its quorum, or a firewall drops the admin port. "+
			"check-health tells which", context.Cause(ctx))}
	case unverified || strings.Contains(err.Error(), "x509"):
		return fmt.Errorf("%w. Name the cluster's CA with sslrootcert, and use a host that its certificate lists", err)
	case errors.Is(err, http.ErrSchemeMismatch):
		return errors.New("it does not speak HTTPS; give an http:// address with --admin-base-url")
	case network:
		return unreachableError{fmt.Errorf("it cannot be reached (%w). Check that the node is running. %s", err, addressAdvice)}
	}
	// Go's error would quote whatever another kind of service sent.
	return unreachableError{errors.New("it does not answer in HTTP. " + addressAdvice)}
}
