package caller

import (
	"context"
	"sync"
)

// Exchange is one request and its answer. A nil one, as when no transport is in use, is never dropped.
// It lets a tool outlive its client's connection. A transport begins and ends one for each request.
type Exchange struct {
	// Request is the message as the client wrote it. It is set before the tool runs.
	Request []byte

	connection context.Context
	cancel     context.CancelCauseFunc
	// These stop the connection's end, and the server's, from cancelling the call.
	ignoreDrop, ignoreShutdown func() bool

	mu    sync.Mutex
	atEnd func(delivered bool)
}

type exchangeKey struct{}

// BeginExchange returns the context of a call. It has connection's values, and ends with life; until Hold, it
// also ends with connection.
func BeginExchange(connection, life context.Context) (context.Context, *Exchange) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(connection))
	e := &Exchange{connection: connection, cancel: cancel}
	e.ignoreDrop = context.AfterFunc(connection, func() { cancel(context.Cause(connection)) })
	e.ignoreShutdown = context.AfterFunc(life, func() { cancel(context.Canceled) })
	return context.WithValue(ctx, exchangeKey{}, e), e
}

// ExchangeFrom returns the exchange that ctx carries, or nil.
func ExchangeFrom(ctx context.Context) *Exchange {
	e, _ := ctx.Value(exchangeKey{}).(*Exchange)
	return e
}

// Hold keeps the call running if the connection breaks from now on. If it has broken already, the
// call is cancelled by the time that Hold returns.
func (e *Exchange) Hold() {
	if e == nil {
		return
	}
	e.ignoreDrop()
	if e.connection.Err() != nil {
		e.Cancel(context.Cause(e.connection))
	}
}

// Cancel stops the call, held or not.
func (e *Exchange) Cancel(cause error) { e.cancel(cause) }

// AtEnd has report called once the answer has been sent, or could not be.
func (e *Exchange) AtEnd(report func(delivered bool)) {
	if e == nil {
		report(true)
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.atEnd = report
}

// AwaitsDelivery reports whether a tool has asked, with AtEnd, what becomes of the answer.
func (e *Exchange) AwaitsDelivery() bool {
	if e == nil {
		return false
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.atEnd != nil
}

// End releases the exchange. delivered is asked only if a tool wants to know.
func (e *Exchange) End(delivered func() bool) {
	if e == nil {
		return
	}
	e.ignoreDrop()
	e.ignoreShutdown()
	e.cancel(nil)
	e.mu.Lock()
	report := e.atEnd
	e.atEnd = nil
	e.mu.Unlock()
	if report != nil {
		report(delivered())
	}
}
