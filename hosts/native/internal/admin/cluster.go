package admin

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"kwdb-mcp-server/core/metrics"
)

const (
	livenessRoute = "/_admin/v1/liveness"
	varsRoute     = "/_status/vars"

	// Both routes are answered from a node's memory.
	surveyTimeout = 2500 * time.Millisecond
)

// Nodes lists every node that the cluster has had, by id, with its state. It needs no admin role.
func (c *Client) Nodes(ctx context.Context) ([]metrics.Node, error) {
	liveness, err := c.liveness(ctx)
	if err != nil {
		return nil, err
	}
	nodes, err := liveness.Nodes()
	if err != nil {
		return nil, fmt.Errorf("the admin API at %s: %w", c.URL(), err)
	}
	return nodes, nil
}

func (c *Client) liveness(ctx context.Context) (metrics.Liveness, error) {
	answer, err := c.get(ctx, livenessRoute)
	return metrics.Liveness{Body: string(answer.body), AtMS: cmp.Or(answer.date, time.Now()).UnixMilli()}, err
}

// Survey asks every host about itself, and then one about the others. It takes 5 seconds at most, whatever
// state the cluster is in, and takes back a host that has recovered.
func (c *Client) Survey(ctx context.Context) metrics.Survey {
	survey := metrics.Survey{Hosts: make([]metrics.Host, len(c.hosts))}
	var asking sync.WaitGroup
	for i, h := range c.hosts {
		asking.Go(func() { survey.Hosts[i] = c.surveyHost(ctx, h) })
	}
	asking.Wait()
	// On a secure node this needs a quorum, as the login cookie is looked up in a table.
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	if liveness, err := c.liveness(ctx); err == nil {
		survey.Liveness = liveness
	}
	return survey
}

func (c *Client) surveyHost(ctx context.Context, h *host) metrics.Host {
	timeout := surveyTimeout
	if isPassedOver := c.hasFailed(h) && c.inOrder()[0] != h; isPassedOver {
		timeout = headStart
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	vars, err := h.vars(ctx)
	surveyed := metrics.Host{URL: h.url(), Vars: vars}
	switch {
	case isUnreachable(err) && ctx.Err() != nil:
		surveyed.Silence = metrics.Hangs
	case isUnreachable(err):
		surveyed.Silence = metrics.Unreachable
	}
	c.setFailed(h, surveyed.Silence != "" || metrics.ParseVars(vars).IsCutOff())
	return surveyed
}

// vars is the node's current metrics, which need neither a login nor a quorum.
func (h *host) vars(ctx context.Context) (string, error) {
	answer, err := h.request(ctx, varsRoute, nil, func(*http.Request) {})
	switch {
	case err != nil:
		return "", err
	case answer.isUnavailable():
		return "", answer.unavailable()
	}
	return string(answer.body), nil
}
