package ws

import (
	"context"
	"time"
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

// isTooFast knows a gateway's 429. The server's own --rate-limit does not count what is paced here.
func isTooFast(err error) bool { return stateOf(err) == stateThrottled }

// pause reports whether ctx has outlasted it.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
