package transport

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"kwdb-mcp-server/hosts/native/caller"
)

const maxQueuedNotifications = 1024

var (
	errNoReply = errors.New("the client can no longer answer")
	encoders   = sync.Pool{New: func() any { return new(encoder) }}
)

// peer is the session of one client that has a stream to itself: stdio, or SSE.
type peer struct {
	clientState
	server *server.MCPServer
	calls  *scheduler
	ctx    context.Context // ends with the peer
	end    context.CancelCauseFunc
	life   context.Context // ends when shutdown cancels the calls that are left

	writing sync.Mutex
	out     io.Writer
	framing framing

	hasNotified   atomic.Bool
	notifications chan mcp.JSONRPCNotification
	flushRequests chan chan struct{}

	replies sync.Map // request id to chan *message
}

var _ interface {
	server.SessionWithClientInfo
	server.SessionWithElicitation
	server.SessionWithProtocolVersion
} = (*peer)(nil)

// newPeer registers a session, which lasts until close.
func newPeer(ctx, life context.Context, s *server.MCPServer, out io.Writer, f framing) (*peer, error) {
	p := &peer{
		clientState:   clientState{id: rand.Text()},
		server:        s,
		life:          life,
		out:           out,
		framing:       f,
		notifications: make(chan mcp.JSONRPCNotification, maxQueuedNotifications),
		flushRequests: make(chan chan struct{}),
	}
	if err := s.RegisterSession(ctx, p); err != nil {
		return nil, err
	}
	p.ctx, p.end = context.WithCancelCause(s.WithContext(ctx, p))
	p.calls = newScheduler(p.answer)
	go p.forwardNotifications()
	return p, nil
}

// close cancels the peer's calls, except for writes that have begun, and waits for them all. At shutdown
// those are cancelled too, and get a moment to stop their statements.
func (p *peer) close() {
	p.end(nil)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer context.AfterFunc(p.life, func() { time.AfterFunc(cancelGrace, cancel) })()
	p.calls.drain(ctx)
	p.server.UnregisterSession(ctx, p.id)
}

// receive routes one message. ctx derives from p.ctx. Only a full backlog makes it wait for other calls.
func (p *peer) receive(ctx context.Context, m *message) {
	switch {
	case m.refusal != nil:
		p.reject(m)
	case m.isReply():
		p.deliverReply(m)
		p.conclude(m, nil, nil)
	case m.isCancellation():
		p.calls.cancel(m.Params.RequestID)
		p.conclude(m, nil, nil)
	case m.isNotification(), m.Method == mcp.MethodInitialize, m.Method == mcp.MethodPing:
		p.answer(ctx, m)
	default:
		if !p.calls.start(ctx, m) {
			p.conclude(m, refuse(m.ID, mcp.INTERNAL_ERROR, "the server is shutting down"), nil)
		}
	}
}

// reject reports a message that cannot be served. If it was a reply, the call that waits for it fails instead.
func (p *peer) reject(m *message) {
	if p.deliverReply(&message{ID: m.refusal.ID, Error: &m.refusal.Error}) {
		p.conclude(m, nil, nil)
	} else {
		p.conclude(m, m.refusal, nil)
	}
}

// answer serves one message. ctx ends with the peer, or when the client cancels the call.
func (p *peer) answer(ctx context.Context, m *message) {
	if ctx.Err() != nil { // while it was queued
		p.conclude(m, nil, nil)
		return
	}
	call := ctx
	var exchange *caller.Exchange
	if m.Method == mcp.MethodToolsCall {
		call, exchange = caller.BeginExchange(ctx, p.life)
		defer context.AfterFunc(ctx, func() {
			if cancelledByClient(ctx) {
				exchange.Cancel(errCancelled)
			}
		})()
	}
	defer func() {
		if recover() != nil {
			exchange.End(undelivered)
			p.concludeAfterPanic(m)
		}
	}()
	response := p.server.HandleMessage(call, m.raw)
	if cancelledByClient(ctx) {
		response = nil // the protocol wants no answer to it
	} else if failed, ok := response.(mcp.JSONRPCError); ok {
		response = shortened(failed)
	}
	p.conclude(m, response, exchange)
}

func cancelledByClient(ctx context.Context) bool { return errors.Is(context.Cause(ctx), errCancelled) }

func (p *peer) concludeAfterPanic(m *message) {
	if m.isRequest() {
		p.conclude(m, internalError(m), nil)
	} else {
		p.conclude(m, nil, nil)
	}
}

// conclude is the last step of every message: it sends the response, or adds it to the answer of m's batch.
// response is nil if m gets none, and exchange unless m has called a tool.
func (p *peer) conclude(m *message, response mcp.JSONRPCMessage, exchange *caller.Exchange) {
	if m.batch == nil {
		delivered := response != nil && p.send(response)
		exchange.End(func() bool { return delivered })
		return
	}
	var e encoder
	if response != nil {
		e.message(response)
	}
	if e.err != nil {
		exchange.End(undelivered)
		e.buf = encodeRefusal(unencodable(m.ID, e.err))
	}
	m.batch.settle(m, e.buf, exchange)
}

// send writes m after every notification that is already queued.
func (p *peer) send(m mcp.JSONRPCMessage) (written bool) {
	p.flushNotifications()
	return p.writeMessage(m)
}

func (p *peer) sendArray(array []byte, _ bool) (written bool) {
	p.flushNotifications()
	return p.write(p.framing.around(array))
}

func (p *peer) flushNotifications() {
	if !p.hasNotified.Load() {
		return
	}
	flushed := make(chan struct{})
	select {
	case p.flushRequests <- flushed:
		<-flushed
	case <-p.ctx.Done():
	}
}

func (p *peer) writeMessage(m mcp.JSONRPCMessage) (written bool) {
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	*e = encoder{buf: append(e.buf[:0], p.framing.prefix...)}
	if e.message(m); e.err != nil {
		if response, ok := m.(mcp.JSONRPCResponse); ok {
			p.writeMessage(unencodable(response.ID, e.err))
		}
		return false
	}
	e.raw(p.framing.suffix)
	return p.write(e.buf)
}

// write ends the peer if its client cannot be reached.
func (p *peer) write(b []byte) (written bool) {
	p.writing.Lock()
	defer p.writing.Unlock()
	if p.ctx.Err() != nil {
		return false
	}
	_, err := p.out.Write(b)
	if err != nil {
		p.end(fmt.Errorf("write to the client: %w", err))
	}
	return err == nil
}

// NotificationChannel also notes that answers must now keep order with notifications.
func (p *peer) NotificationChannel() chan<- mcp.JSONRPCNotification {
	p.hasNotified.Store(true)
	return p.notifications
}

func (p *peer) forwardNotifications() {
	for {
		select {
		case n := <-p.notifications:
			p.writeMessage(n)
		case flushed := <-p.flushRequests:
			for range len(p.notifications) {
				p.writeMessage(<-p.notifications)
			}
			close(flushed)
		case <-p.ctx.Done():
			return
		}
	}
}
