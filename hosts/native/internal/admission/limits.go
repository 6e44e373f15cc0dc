// Package admission decides whether a call may run now: within the limits on a caller and on the server, and with
// a confirmation that is good. Nothing queues here.
package admission

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"kwdb-mcp-server/hosts/native/caller"
)

const (
	// One tenant may hold a quarter of the calls, so a stalled database leaves room for the others.
	maxCalls          = 512
	maxCallsPerTenant = 128
	maxCallers        = 10000

	sweepInterval         = time.Second // between searches for callers to forget
	minAdvisedWaitSeconds = 0.1         // less would be printed as 0.0
)

// errBusy says that too many calls are running.
var errBusy = errors.New("the server is busy")

// Limits counts the calls of one server.
type Limits struct {
	perSecond float64

	mu        sync.Mutex
	calls     int
	byTenant  map[string]int
	byCaller  map[string]*rate.Limiter
	lastSweep time.Time
}

// NewLimits allows each caller perSecond calls, and as many at once; 0 is no limit.
func NewLimits(perSecond float64) *Limits {
	return &Limits{perSecond: perSecond, byTenant: map[string]int{}, byCaller: map[string]*rate.Limiter{}}
}

// Enter admits a call, which must then Leave.
func (l *Limits) Enter(who, tenant string, now time.Time) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.byTenant[tenant] >= maxCallsPerTenant:
		return fmt.Errorf("%w: %d calls are already running on this database; try again shortly", errBusy, maxCallsPerTenant)
	case l.calls >= maxCalls:
		return fmt.Errorf("%w: %d calls are already running; try again shortly", errBusy, maxCalls)
	}
	if l.perSecond > 0 {
		if err := l.countTowardRate(who, now); err != nil {
			return err
		}
	}
	l.calls++
	l.byTenant[tenant]++
	return nil
}

func (l *Limits) countTowardRate(who string, now time.Time) error {
	limiter := l.byCaller[who]
	if limiter == nil {
		if now.Sub(l.lastSweep) > sweepInterval { // a full bucket is the same as none
			maps.DeleteFunc(l.byCaller, func(_ string, b *rate.Limiter) bool { return b.TokensAt(now) >= float64(b.Burst()) })
			l.lastSweep = now
		}
		if len(l.byCaller) >= maxCallers {
			return fmt.Errorf("%w: too many callers; try again shortly", errBusy)
		}
		limiter = rate.NewLimiter(rate.Limit(l.perSecond), int(math.Ceil(l.perSecond)))
		l.byCaller[who] = limiter
	}
	if !limiter.AllowN(now, 1) {
		return fmt.Errorf("%w, over %g a second (--rate-limit); try again in %.1f s", caller.ErrTooFast, l.perSecond, max(1/l.perSecond, minAdvisedWaitSeconds))
	}
	return nil
}

// Leave ends a call.
func (l *Limits) Leave(tenant string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.calls--
	if l.byTenant[tenant]--; l.byTenant[tenant] == 0 {
		delete(l.byTenant, tenant)
	}
}

// InFlight is the number of running calls.
func (l *Limits) InFlight() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.calls
}

// Refusal is the reason why the server sent nothing to the database.
type Refusal string

func (r Refusal) Error() string { return "refused: " + string(r) }
