package mcpserver

import (
	"context"
	"crypto/sha256"
	"maps"
	"sync"
	"sync/atomic"
	"time"
)

const (
	outcomeLifetime = 5 * time.Minute
	maxOutcomes     = 4096
	// Past maxOutcomeBytes an outcome is kept without its envelope.
	maxOutcomeBytes = 32 << 20
)

// writeKey is the same for two calls only if their caller, tenant, tool and arguments are.
type writeKey [sha256.Size]byte

// outcome is how a write ended.
type outcome struct {
	ended time.Time
	rows  int64
	// failure is the text of the error, which is short. It is empty after a success.
	failure  string
	envelope []byte
}

func (o *outcome) expired() bool { return time.Since(o.ended) > outcomeLifetime }

// undelivered keeps the outcomes that callers never got. Identical writes take turns, because whether
// one is a repeat is known only when the answer of the one before has been sent.
type undelivered struct {
	mu       sync.Mutex
	turns    map[writeKey]*turn
	outcomes map[writeKey]*outcome
}

// turn is one call's sole use of its key.
type turn struct {
	key  writeKey
	over chan struct{}
	// earlier is the outcome that the caller has yet to get, if there is one.
	earlier *outcome
	// overlapped says that an identical write ran, and was answered, while this call waited.
	overlapped bool
	// answered is set before the answer is sent, so a call that follows from that answer does not overlap.
	answered atomic.Bool
	// wrote may be read once over is closed.
	wrote bool
}

func newUndelivered() *undelivered {
	return &undelivered{turns: map[writeKey]*turn{}, outcomes: map[writeKey]*outcome{}}
}

// await waits until no identical call is unfinished. The turn must be ended with finish.
func (u *undelivered) await(ctx context.Context, key writeKey) (*turn, error) {
	mine := &turn{key: key, over: make(chan struct{})}
	for {
		current := u.take(mine)
		if current == mine {
			return mine, nil
		}
		running := !current.answered.Load()
		select {
		case <-current.over:
			mine.overlapped = mine.overlapped || running && current.wrote
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// take gives t its key if that is free, and returns the turn that has the key now.
func (u *undelivered) take(t *turn) *turn {
	u.mu.Lock()
	defer u.mu.Unlock()
	if current := u.turns[t.key]; current != nil {
		return current
	}
	u.turns[t.key] = t
	if kept := u.outcomes[t.key]; kept != nil && !kept.expired() {
		t.earlier = kept
	}
	delete(u.outcomes, t.key)
	return t
}

// finish ends a turn. undeliveredOutcome is the outcome that its caller did not get, or nil.
func (u *undelivered) finish(t *turn, undeliveredOutcome *outcome) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if undeliveredOutcome != nil {
		u.keep(t.key, *undeliveredOutcome)
	}
	delete(u.turns, t.key)
	close(t.over)
}

func (u *undelivered) keep(key writeKey, o outcome) {
	maps.DeleteFunc(u.outcomes, func(_ writeKey, kept *outcome) bool { return kept.expired() })
	var oldest writeKey
	size := len(o.envelope)
	for other, kept := range u.outcomes {
		size += len(kept.envelope)
		if known := u.outcomes[oldest]; known == nil || kept.ended.Before(known.ended) {
			oldest = other
		}
	}
	if len(u.outcomes) >= maxOutcomes {
		delete(u.outcomes, oldest)
	}
	if size > maxOutcomeBytes {
		o.envelope = nil
	}
	u.outcomes[key] = &o
}
