package transport

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/native/remote"
)

const maxBridgedCalls = 256

var errUnanswered = errors.New("the server ended the call with no answer, so the outcome is unknown")

// bridge joins a stdio client to a remote server. It relays a batch's members one by one, since each has its own
// tenant and can be cancelled alone.
type bridge struct {
	link  *remote.Link
	ctx   context.Context
	end   context.CancelCauseFunc
	slots chan struct{}
	calls sync.WaitGroup
	// inputOpen ends with the client's input, after which nothing can be asked of it.
	inputOpen context.Context
	running   sync.Map // request id to context.CancelCauseFunc
	questions sync.Map // the ids of the server's requests that the client has yet to answer
	revision  string   // from the handshake; only the goroutine that reads the client uses it

	writing sync.Mutex
	out     io.Writer
}

// Bridge relays one stdio client's messages over link. It ends as ServeStdio does.
func Bridge(ctx context.Context, link *remote.Link, in io.Reader, out io.Writer) error {
	defer link.Close()
	b := &bridge{link: link, out: out, slots: make(chan struct{}, maxBridgedCalls)}
	b.ctx, b.end = context.WithCancelCause(ctx)
	var endOfInput context.CancelFunc
	b.inputOpen, endOfInput = context.WithCancel(b.ctx)
	go func() {
		err := lineReceiver{receive: b.receive, revision: func() string { return b.revision }, sendArray: b.sendArray}.readAll(b.ctx, in)
		endOfInput()
		b.calls.Wait()
		b.end(fmt.Errorf("read from the client: %w", err))
	}()
	return awaitStop(ctx, b.ctx)
}

func (b *bridge) receive(m *message) {
	switch {
	case m.refusal != nil:
		b.conclude(m, encodeRefusal(m.refusal))
	case m.isCancellation():
		if cancel, ok := b.running.Load(m.Params.RequestID.String()); ok {
			cancel.(context.CancelCauseFunc)(remote.ErrCancelled)
		}
		b.conclude(m, nil)
	case m.isReply():
		b.questions.Delete(m.ID.String())
		_ = b.link.Send(b.ctx, m.raw, b.write) // if it is lost, the call that asked fails
		b.conclude(m, nil)
	case m.isNotification():
		_ = b.link.Send(b.ctx, m.raw, b.write)
		b.conclude(m, nil)
	case m.Method == mcp.MethodInitialize:
		b.revision = remote.NegotiatedRevision(b.relay(b.ctx, m))
	default:
		b.start(m)
	}
}

func (b *bridge) start(m *message) {
	select {
	case b.slots <- struct{}{}:
	case <-b.ctx.Done():
		return
	}
	parent := b.ctx
	if m.Method == mcp.MethodSubscriptionsListen {
		parent = b.inputOpen
	}
	ctx, cancel := context.WithCancelCause(parent)
	b.running.Store(m.ID.String(), cancel)
	b.calls.Go(func() {
		b.relay(ctx, m)
		b.running.Delete(m.ID.String())
		cancel(nil)
		<-b.slots
	})
}

// relay sends a request, and gives the client all that comes of it. It returns the server's answer, if any.
func (b *bridge) relay(ctx context.Context, m *message) (answer []byte) {
	err := b.link.Send(ctx, m.raw, func(raw []byte) {
		var received struct {
			ID     mcp.RequestId
			Method string
		}
		_ = json.Unmarshal(raw, &received)
		if received.Method == "" && answer == nil {
			answer = raw
			b.conclude(m, answer)
			return
		}
		if isQuestion := received.Method != "" && !received.ID.IsNil(); isQuestion {
			b.trackQuestion(ctx, received.ID)
		}
		b.write(raw)
	})
	switch {
	case answer != nil:
	case ctx.Err() != nil:
		b.conclude(m, nil)
	default:
		b.conclude(m, encodeRefusal(refuse(m.ID, mcp.INTERNAL_ERROR, "--remote "+b.link.URL()+": "+cmp.Or(err, errUnanswered).Error())))
	}
	return answer
}

// trackQuestion abandons a question if the client's input ends while the call that asked it runs.
func (b *bridge) trackQuestion(call context.Context, id mcp.RequestId) {
	b.questions.Store(id.String(), nil)
	stop := context.AfterFunc(b.inputOpen, func() { b.abandon(id) })
	context.AfterFunc(call, func() {
		stop()
		b.questions.Delete(id.String())
	})
}

// abandon tells the server that a question will get no answer.
func (b *bridge) abandon(id mcp.RequestId) {
	if _, open := b.questions.LoadAndDelete(id.String()); open {
		_ = b.link.Send(b.ctx, encodeRefusal(refuse(id, mcp.INTERNAL_ERROR, errNoReply.Error())), b.write)
	}
}

// conclude writes m's answer, or adds it to that of m's batch. answer is nil if m gets none.
func (b *bridge) conclude(m *message, answer []byte) {
	if m.batch != nil {
		m.batch.settle(m, answer, nil)
	} else if answer != nil {
		b.write(answer)
	}
}

func (b *bridge) sendArray(array []byte, _ bool) (delivered bool) {
	b.write(array)
	return b.ctx.Err() == nil
}

func (b *bridge) write(message []byte) {
	b.writing.Lock()
	defer b.writing.Unlock()
	// In JSON a line break can only be white space.
	if _, err := b.out.Write(append(bytes.ReplaceAll(message, []byte("\n"), nil), '\n')); err != nil {
		b.end(fmt.Errorf("write to the client: %w", err))
	}
}
