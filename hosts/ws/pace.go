package ws

import (
	"context"
	"strings"
	"time"

	"kwdb-mcp-server/hosts/native/caller"
)

const (
	slowInterval = 5 * time.Second
	slowPeriod   = 10 * time.Minute
)

// pace spaces the console's own requests. Once one is refused as too fast, it leaves most of the
// allowance to the assistant, which may share it.
type pace struct {
	usual     time.Duration
	slowUntil time.Time
}

// wait follows a request that ended with err.
func (p *pace) wait(ctx context.Context, err error) {
	if isTooFast(err) {
		p.slowUntil = time.Now().Add(slowPeriod)
	}
	if time.Now().Before(p.slowUntil) {
		pause(ctx, slowInterval)
	} else {
		pause(ctx, p.usual)
	}
}

// isTooFast knows a gateway's 429, and the server's own refusal, which comes as a tool's text.
func isTooFast(err error) bool {
	return err != nil && (stateOf(err) == stateThrottled || strings.Contains(err.Error(), caller.ErrTooFast.Error()))
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
