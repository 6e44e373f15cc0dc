package transport

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/mark3labs/mcp-go/server"

	"kwdb-mcp-server/hosts/native/caller"
)

// ServeStdio serves one client, a message a line. At the end of in it finishes every call and returns nil.
// When ctx ends it cancels the calls and returns nil, leaving behind a read of in that may still be blocked.
func ServeStdio(ctx context.Context, s *server.MCPServer, in io.Reader, out io.Writer) error {
	p, err := newPeer(ctx, s, out, framing{suffix: "\n"})
	if err != nil {
		return err
	}
	defer p.close()
	go func() {
		err := receiveLines(p, bufio.NewReaderSize(in, 64<<10))
		p.calls.drain(p.ctx)
		p.fail(fmt.Errorf("read from the client: %w", err))
	}()
	<-p.ctx.Done()
	if err := context.Cause(p.ctx); ctx.Err() == nil && !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func receiveLines(p *peer, in *bufio.Reader) error {
	for p.ctx.Err() == nil {
		head, tail, err := readLine(in)
		line := bytes.TrimSpace(bytes.TrimPrefix(head, byteOrderMark))
		switch {
		case tail != nil:
			p.reject(tooLarge(line, tail))
		case len(line) > MaxMessageBytes:
			p.reject(tooLarge(line, line))
		case len(line) > 0:
			receiveLine(p, line)
		}
		if err != nil {
			return err
		}
	}
	return p.ctx.Err()
}

func receiveLine(p *peer, line []byte) {
	m, refusal := parseMessage(line)
	var tenant caller.Caller
	if refusal == nil {
		tenant, refusal = m.tenant()
	}
	switch {
	case refusal != nil:
		p.reject(refusal)
	case tenant == caller.Caller{}:
		p.receive(p.ctx, m)
	default:
		p.receive(caller.With(p.ctx, tenant), m)
	}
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
