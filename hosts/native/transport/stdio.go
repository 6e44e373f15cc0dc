package transport

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/mark3labs/mcp-go/mcp"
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
		err := receiveLines(p.ctx, bufio.NewReaderSize(in, 64<<10), func(m *message) { p.receive(caller.With(p.ctx, m.tenant), m) }, p.reject)
		p.calls.drain(p.ctx)
		p.fail(fmt.Errorf("read from the client: %w", err))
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

// receiveLines hands on each line of in as a message, or as the reason why it is none.
func receiveLines(ctx context.Context, in *bufio.Reader, receive func(*message), reject func(*mcp.JSONRPCError)) error {
	for ctx.Err() == nil {
		head, tail, err := readLine(in)
		line := bytes.TrimSpace(bytes.TrimPrefix(head, byteOrderMark))
		switch {
		case tail != nil:
			reject(tooLarge(line, tail))
		case len(line) > MaxMessageBytes:
			reject(tooLarge(line, line))
		case len(line) > 0:
			m, refusal := parseMessage(line)
			if refusal == nil {
				refusal = m.readTenant()
			}
			if refusal != nil {
				reject(refusal)
			} else {
				receive(m)
			}
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// readLine returns a line in head. Of one far over the limit it keeps only the start, and the end in tail.
func readLine(in *bufio.Reader) (head, tail []byte, err error) {
	const room = MaxMessageBytes + len("\ufeff\r\n")
	for {
		part, err := in.ReadSlice('\n')
		switch {
		case len(head) <= room:
			head = append(head, part...)
		case tail == nil:
			tail = append(bytes.Clone(lastBytes(head)), lastBytes(part)...)
		default:
			tail = append(lastBytes(tail), lastBytes(part)...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return head, tail, err
		}
	}
}
