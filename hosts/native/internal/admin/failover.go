package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// headStart is how long a host has before the next is asked as well. A frozen node accepts a connection,
// so only time tells it from a live one. Every request is a read, and may be sent twice.
const headStart = time.Second

// unreachableError is a failure of one host, which another may not share. A refused password is not one.
type unreachableError struct{ error }

func (u unreachableError) Unwrap() error { return u.error }

func isUnreachable(err error) bool {
	_, ok := errors.AsType[unreachableError](err)
	return ok
}

// inOrder puts the hosts that have failed last, so that no call waits for one while another answers.
func (c *Client) inOrder() []*host {
	c.mu.Lock()
	defer c.mu.Unlock()
	working := slices.DeleteFunc(slices.Clone(c.hosts), func(h *host) bool { return slices.Contains(c.failed, h) })
	return append(working, c.failed...)
}

func (c *Client) hasFailed(h *host) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Contains(c.failed, h)
}

func (c *Client) setFailed(h *host, failed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failed = slices.DeleteFunc(c.failed, func(other *host) bool { return other == h }); failed {
		c.failed = append(c.failed, h)
	}
}

// askAny gives the outcome at the first host that answers.
func askAny[T any](ctx context.Context, c *Client, ask func(context.Context, *host) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, queryTimeout, errSlow)
	defer cancel()
	type outcome struct {
		at    int
		value T
		err   error
	}
	hosts := c.inOrder()
	outcomes, failures := make(chan outcome, len(hosts)), make([]error, len(hosts))
	var nothing T
	for asked, ended := 0, 0; ended < len(hosts); {
		var headStartOver <-chan time.Time
		if at := asked; at < len(hosts) {
			go func() {
				value, err := ask(ctx, hosts[at])
				outcomes <- outcome{at, value, err}
			}()
			asked, headStartOver = asked+1, time.After(headStart)
		}
		select {
		case <-headStartOver:
		case o := <-outcomes:
			if isUnreachable(o.err) {
				failures[o.at], ended = o.err, ended+1
				continue
			}
			for _, overtaken := range hosts[:o.at] {
				c.setFailed(overtaken, true)
			}
			c.setFailed(hosts[o.at], false)
			if o.err != nil {
				return nothing, fmt.Errorf("the admin API at %s: %w", hosts[o.at].url(), o.err)
			}
			return o.value, nil
		}
	}
	return nothing, noHostAnswersError(hosts, failures[0])
}

func noHostAnswersError(hosts []*host, first error) error {
	err := fmt.Errorf("the admin API at %s: %w", hosts[0].url(), first)
	var others []string
	for _, h := range hosts[1:] {
		others = append(others, h.url())
	}
	if others == nil {
		return err
	}
	return fmt.Errorf("%w. No answer came from %.500s either", err, strings.Join(others, ", "))
}
