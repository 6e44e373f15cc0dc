package transport

import (
	"bytes"
	"slices"
	"sync"
	"time"

	"kwdb-mcp-server/hosts/native/caller"
)

// maxWriteAnswerHold is how long a write's answer waits for the rest of its batch. An identical write waits for
// that answer to be delivered, so with one in the same batch neither would otherwise end.
const maxWriteAnswerHold = 2 * time.Second

// batchAnswer gathers the answers to a batch's members, and sends them as one array in the members' order.
// Once a write's answer has been held for too long, it sends what it has, and from then on each answer as it comes.
type batchAnswer struct {
	send    sendArray
	maxHold time.Duration

	mu        sync.Mutex
	unsettled int
	held      []heldAnswer
	overdue   bool
}

// sendArray writes an array of answers. last says that no other follows.
type sendArray func(array []byte, last bool) (delivered bool)

type heldAnswer struct {
	position int
	encoded  []byte
	exchange *caller.Exchange
}

// answerTogether ties members to one answer. Each of them must then be settled, once.
func answerTogether(members []*message, maxHold time.Duration, send sendArray) {
	b := &batchAnswer{send: send, maxHold: maxHold, unsettled: len(members)}
	for i, m := range members {
		m.batch, m.position = b, i
	}
}

// settle takes a member's answer, or nil if it gets none. It ends exchange when the answer's fate is known.
func (b *batchAnswer) settle(m *message, encoded []byte, exchange *caller.Exchange) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.unsettled--
	if encoded == nil {
		exchange.End(undelivered)
	} else {
		b.held = append(b.held, heldAnswer{m.position, encoded, exchange})
	}
	if b.unsettled == 0 || b.overdue {
		b.sendHeld()
	} else if encoded != nil && exchange.AwaitsDelivery() {
		time.AfterFunc(b.maxHold, b.stopHolding)
	}
}

func (b *batchAnswer) stopHolding() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.overdue = true
	b.sendHeld()
}

func (b *batchAnswer) sendHeld() {
	if len(b.held) == 0 {
		return // JSON-RPC forbids an empty array
	}
	slices.SortFunc(b.held, func(x, y heldAnswer) int { return x.position - y.position })
	answers := make([][]byte, len(b.held))
	for i, answer := range b.held {
		answers[i] = answer.encoded
	}
	delivered := b.send(slices.Concat([]byte("["), bytes.Join(answers, []byte(",")), []byte("]")), b.unsettled == 0)
	for _, answer := range b.held {
		answer.exchange.End(func() bool { return delivered })
	}
	b.held = nil
}

func undelivered() bool { return false }
