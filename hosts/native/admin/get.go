package admin

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"kwdb-mcp-server/core/metrics"
)

// ErrForbidden is in the error of a request that the user logged in for, and may not make.
var ErrForbidden = errors.New("it needs the admin role")

const livenessRoute = "/_admin/v1/liveness"

// Get gives the body of a route such as /_status/statements. The caller escapes the path, which may end in a query.
// Its errors name the cause and the fix.
func (c *Client) Get(ctx context.Context, path string) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, queryTimeout, errSlow)
	defer cancel()
	answer, err := c.postWithCookie(ctx, path, nil)
	switch {
	case err != nil:
	case answer.status == http.StatusOK:
		return answer.body, nil
	case answer.status == http.StatusUnauthorized:
		err = c.loginError()
	case answer.status == http.StatusForbidden:
		err = fmt.Errorf("user %q may not read %.200s: %w", c.user, path, ErrForbidden)
	case answer.status == http.StatusNotFound:
		err = fmt.Errorf("it has no %.200s. %s", path, whereItIs)
	default:
		err = fmt.Errorf("it answered HTTP %d to %.200s", answer.status, path)
	}
	return nil, fmt.Errorf("the admin API at %s: %w", c.URL(), err)
}

// Nodes lists every node that the cluster has had, by id, with its state. It needs no admin role and no quorum.
func (c *Client) Nodes(ctx context.Context) ([]metrics.Node, error) {
	body, err := c.Get(ctx, livenessRoute)
	if err != nil {
		return nil, err
	}
	nodes, err := metrics.ParseLiveness(body)
	if err != nil {
		return nil, fmt.Errorf("the admin API at %s: %w", c.URL(), err)
	}
	return nodes, nil
}
