package transport

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/mark3labs/mcp-go/server"

	"kwdb-mcp-server/hosts/native/caller"
)

// ServeStdio serves one client, a message a line. At the end of in it finishes every call and returns nil.
// s must announce no list changes: a subscription to them would be a call that never finishes.
// If out breaks, it finishes the writes that have begun.
// When ctx ends it cancels the calls and returns nil, leaving behind a read of in that may still be blocked.
func ServeStdio(ctx context.Context, s *server.MCPServer, in io.Reader, out io.Writer) error {
	p, err := newPeer(ctx, ctx, s, out, lineFraming)
	if err != nil {
		return err
	}
	defer p.close()
	go func() {
		err := lineReceiver{
			receive:   func(m *message) { p.receive(caller.With(p.ctx, m.tenant), m) },
			revision:  p.ProtocolVersion,
			sendArray: p.sendArray,
		}.readAll(p.ctx, in)
		p.calls.drain(p.ctx)
		p.end(fmt.Errorf("read from the client: %w", err))
	}()
	return awaitStop(ctx, p.ctx)
}

// awaitStop waits for a client's session to end. The end of its input, or of ctx, is no error.
func awaitStop(ctx, session context.Context) error {
	<-session.Done()
	if err := context.Cause(session); ctx.Err() == nil && !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}
