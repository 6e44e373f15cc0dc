package kwdbtest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
)

type replayer struct {
	t      testing.TB
	header header

	mu   sync.Mutex
	left map[string][]*exchange
	sent map[*exchange]bool
}

func startReplay(t testing.TB, path string) string {
	t.Helper()
	h, exchanges, err := readRecording(path)
	if err != nil {
		t.Fatalf("no usable recording: %v; %s", err, recordAgain)
	}
	r := &replayer{t: t, header: h, left: groupByKey(withoutAbandonedReads(exchanges)), sent: map[*exchange]bool{}}
	t.Cleanup(func() { r.reportUnsentWrites(exchanges) }) // runs once serve's connections have ended
	return serve(t, h.login, r.handle)
}

// withoutAbandonedReads drops a read that its client left, if the same read was answered at another time. Whether
// a cancelled read gets sent depends on timing, and a call that took its turn instead would wait for ever.
func withoutAbandonedReads(exchanges []*exchange) []*exchange {
	byKey := groupByKey(exchanges)
	isAnswered := func(e *exchange) bool { return e.Closed || e.txStatus() != "" }
	return slices.DeleteFunc(slices.Clone(exchanges), func(e *exchange) bool {
		return !isAnswered(e) && !e.isWrite() && slices.ContainsFunc(byKey[e.key()], isAnswered)
	})
}

func (r *replayer) handle(_ context.Context, c *Client) {
	if !c.admit(r.take(c.login, c.startup())) {
		return
	}
	batches, txStatus := newBatcher(), "I"
	for message := c.Next(); message != nil; message = c.Next() {
		if _, ok := message.(*pgproto3.Flush); ok {
			r.t.Errorf("a Flush cannot be replayed: end the batch with a Sync")
			return
		}
		switch batch := batches.add(message); {
		case batch == nil:
		case txStatus == "": // the node was still at work when the recorded client left
		case isPing(batch):
			if _, ok := message.(*pgproto3.Query); ok {
				c.answer(reply{Ack: "Empty"})
			}
			c.answer(reply{Ready: txStatus})
		default:
			e := r.take(c.login, batch)
			c.answer(e.Reply...)
			if e.Closed {
				return
			}
			txStatus = e.txStatus()
		}
	}
}

// take returns the next exchange recorded for a batch; the last one repeats. A miss fails the test.
func (r *replayer) take(as login, batch []string) *exchange {
	key := r.header.newExchange(as, batch).key()
	r.mu.Lock()
	defer r.mu.Unlock()
	same := r.left[key]
	if len(same) == 0 {
		miss := fmt.Sprintf("not in the recording, for %s in %q:\n\t%s\n%s", as.User, as.Database, strings.Join(batch, "\n\t"), recordAgain)
		r.t.Errorf("%s", miss)
		return &exchange{Reply: []reply{{Error: &report{Severity: "FATAL", Code: "58000", Message: miss}}}, Closed: true}
	}
	if len(same) > 1 {
		r.left[key] = same[1:]
	}
	r.sent[same[0]] = true
	return same[0]
}
