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
	"slices"
	"strings"

	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/egress"
)

const (
	maxReplyBytes = 8 << 20

	whereItIs = "Give the node's --http-addr, not its SQL port, with --admin-base-url or X-Admin-Base-URL"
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
}

// post sends to the first base that can be reached, and remembers it. With no body it is a GET.
func (c *Client) post(ctx context.Context, route string, body []byte, authorize func(*http.Request)) (a answer, err error) {
	c.mu.Lock()
	bases := slices.Clone(c.bases)
	c.mu.Unlock()
	for i, base := range bases {
		a, err = c.send(ctx, address(base, route), body, authorize)
		if to := a.redirect; to != nil && base.Scheme == "http" && to.Scheme == "https" && egress.SameHost(to.Hostname(), base.Hostname()) {
			base.Scheme, base.Host = to.Scheme, to.Host
			a, err = c.send(ctx, address(base, route), body, authorize)
		}
		if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
			continue
		}
		c.mu.Lock()
		c.bases = slices.Insert(slices.Delete(bases, i, i+1), 0, base)
		c.mu.Unlock()
		break
	}
	if a.redirect != nil {
		return a, fmt.Errorf("it redirects to %s://%.100s, and only a redirect to HTTPS on the same host is followed. "+
			"If that is KWDB, give it with --admin-base-url", a.redirect.Scheme, a.redirect.Host)
	}
	return a, explain(ctx, err)
}

func address(base url.URL, route string) *url.URL {
	path, query, _ := strings.Cut(route, "?")
	to := base.JoinPath(path)
	to.RawQuery = query
	return to
}

func (c *Client) send(ctx context.Context, to *url.URL, body []byte, authorize func(*http.Request)) (answer, error) {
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
	response, err := c.http.Do(request)
	if err != nil {
		return answer{}, errors.Unwrap(err) // without the URL, which Query adds
	}
	defer response.Body.Close()
	if response.Header.Get("Server") == caller.ServerHeader {
		return answer{}, errOwnPort
	}
	a := answer{status: response.StatusCode}
	if a.status/100 == 3 {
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

func explain(ctx context.Context, err error) error {
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	_, network := errors.AsType[net.Error](err)
	switch {
	case err == nil, errors.Is(err, errOwnPort), errors.Is(err, errTooLarge), errors.Is(err, egress.ErrRefused):
		return err
	case ctx.Err() != nil:
		return fmt.Errorf("%w. Check that no firewall drops the admin port", context.Cause(ctx))
	case unverified || strings.Contains(err.Error(), "x509"):
		return fmt.Errorf("%w. Name the cluster's CA with sslrootcert, and use a host that its certificate lists", err)
	case errors.Is(err, http.ErrSchemeMismatch):
		return errors.New("it does not speak HTTPS; give an http:// address with --admin-base-url")
	case network:
		return fmt.Errorf("it cannot be reached (%w). Check that the node is running. %s", err, whereItIs)
	}
	// Go's error would quote whatever another kind of service sent.
	return errors.New("it does not answer in HTTP. " + whereItIs)
}
