package admin

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"kwdb-mcp-server/core/metrics"
)

const queryTimeout = 20 * time.Second

var errSlow = fmt.Errorf("no answer in %s", queryTimeout)

// Client is one cluster's admin API, as one user.
type Client struct {
	hosts []*host // in the order in which they were named

	mu     sync.Mutex
	failed []*host // those whose latest request failed, the longest ago first
}

// URL is where the client now sends its requests.
func (c *Client) URL() string { return c.inOrder()[0].url() }

// Query gives a series for each query. Its errors name the cause and the fix.
func (c *Client) Query(ctx context.Context, window metrics.Window, queries []metrics.Query) ([]metrics.Series, error) {
	body, err := json.Marshal(metrics.NewRequest(window, queries))
	if err != nil {
		return nil, err
	}
	return askAny(ctx, c, func(ctx context.Context, h *host) ([]metrics.Series, error) {
		series, err := h.query(ctx, body, queries)
		if slices.ContainsFunc(series, metrics.Series.MayBeUnmeasured) {
			if vars, err := h.vars(ctx); err == nil { // without the version, the series stay as they came
				metrics.MarkUnmeasured(series, metrics.ParseVars(vars).Version)
			}
		}
		return series, err
	})
}

// Get gives the body of a route such as /_status/statements. The caller escapes the path, which may end in a query.
// Its errors name the cause and the fix.
func (c *Client) Get(ctx context.Context, path string) ([]byte, error) {
	answer, err := c.get(ctx, path)
	return answer.body, err
}

func (c *Client) get(ctx context.Context, path string) (answer, error) {
	return askAny(ctx, c, func(ctx context.Context, h *host) (answer, error) { return h.get(ctx, path) })
}
