package transport

import (
	"net/http"
	"sync/atomic"
)

const retryAfterSeconds = "5"

func unavailable(w http.ResponseWriter, reason string) {
	w.Header().Set("Retry-After", retryAfterSeconds)
	http.Error(w, reason+": try again later", http.StatusServiceUnavailable)
}

// streamSlots bounds the listening streams.
type streamSlots chan struct{}

// take answers 503 itself when no slot is free.
func (s streamSlots) take(w http.ResponseWriter) bool {
	select {
	case s <- struct{}{}:
		return true
	default:
		unavailable(w, "too many open streams")
		return false
	}
}

func (s streamSlots) release() { <-s }

const (
	// postOverhead stands for what a request holds besides its body.
	postOverhead = 64 << 10
	// unknownPostWeight is for a body of no declared length, which is seldom large.
	unknownPostWeight = MaxMessageBytes / 4
)

// postBudget bounds the POSTs in progress by their bytes, before any of them is read.
type postBudget struct {
	limit int64
	used  atomic.Int64
}

func (b *postBudget) bound(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			next(w, r)
			return
		}
		weight := min(r.ContentLength, MaxMessageBytes) + postOverhead
		if r.ContentLength < 0 {
			weight = unknownPostWeight
		}
		if release, ok := b.reserve(w, weight); ok {
			defer release()
			next(w, r)
		}
	}
}

// reserve answers 503 itself when weight does not fit.
func (b *postBudget) reserve(w http.ResponseWriter, weight int64) (release func(), ok bool) {
	if b.used.Add(weight) > b.limit {
		b.used.Add(-weight)
		unavailable(w, "too many requests at once")
		return nil, false
	}
	return func() { b.used.Add(-weight) }, true
}
