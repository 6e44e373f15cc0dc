package transport

import (
	"net/http"
	"sync/atomic"
)

func unavailable(w http.ResponseWriter, reason string) {
	w.Header().Set("Retry-After", "5")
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

// postOverhead stands for what a request holds besides its body.
const postOverhead = 64 << 10

// postBudget bounds the POSTs in progress by their bytes, before any of them is read.
type postBudget struct {
	limit int64
	used  atomic.Int64
}

func (b *postBudget) bound(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			weight := min(r.ContentLength, MaxMessageBytes) + postOverhead
			if r.ContentLength < 0 {
				weight = MaxMessageBytes / 4 // unknown, and seldom large
			}
			defer b.used.Add(-weight)
			if b.used.Add(weight) > b.limit {
				unavailable(w, "too many requests at once")
				return
			}
		}
		next(w, r)
	}
}
