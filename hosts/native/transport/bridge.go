package transport

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/remote"
)

const maxBridgedCalls = 256

// bridge joins a stdio client to a remote server.
type bridge struct {
	link  *remote.Link
	ctx   context.Context
	fail  context.CancelCauseFunc
	slots chan struct{}
	calls sync.WaitGroup
	// listening ends with the client's input, after which nothing can be asked of it.
	listening context.Context
	running   sync.Map // request id to context.CancelCauseFunc
	questions sync.Map // the ids of the server's requests that the client has yet to answer

	writing sync.Mutex
	out     io.Writer
}

// Bridge relays one stdio client's messages over link. It ends as ServeStdio does.
func Bridge(ctx context.Context, link *remote.Link, in io.Reader, out io.Writer) error {
	defer link.Close()
	b := &bridge{link: link, out: out, slots: make(chan struct{}, maxBridgedCalls)}
	b.ctx, b.fail = context.WithCancelCause(ctx)
	var endOfInput context.CancelFunc
	b.listening, endOfInput = context.WithCancel(b.ctx)
	go func() {
		err := receiveLines(b.ctx, bufio.NewReaderSize(in, 64<<10), b.receive, b.reject)
		endOfInput()
		b.calls.Wait()
		b.fail(fmt.Errorf("read from the client: %w", err))
	}()
	return awaitStop(ctx, b.ctx)
}

func (b *bridge) receive(m *message) {
	switch {
	case m.ID.IsNil() && string(m.Method) == string(mcp.MethodNotificationCancelled):
		if cancel, ok := b.running.Load(m.Params.RequestID.String()); ok {
			cancel.(context.CancelCauseFunc)(remote.ErrCancelled)
		}
	case m.Method == "":
		b.questions.Delete(m.ID.String())
		_ = b.link.Send(b.ctx, m.raw, b.write) // if it is lost, the call that asked fails
	case m.ID.IsNil():
		_ = b.link.Send(b.ctx, m.raw, b.write)
	case m.Method == mcp.MethodInitialize:
		b.relay(b.ctx, m)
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
		parent = b.listening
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

func (b *bridge) relay(ctx context.Context, m *message) {
	answered := false
	err := b.link.Send(ctx, m.raw, func(raw []byte) {
		var e struct {
			ID     mcp.RequestId
			Method string
		}
		_ = json.Unmarshal(raw, &e)
		answered = answered || e.Method == ""
		if e.Method != "" && !e.ID.IsNil() {
			b.questions.Store(e.ID.String(), nil)
			stop := context.AfterFunc(b.listening, func() { b.abandon(e.ID) })
			context.AfterFunc(ctx, func() {
				stop()
				b.questions.Delete(e.ID.String())
			})
		}
		b.write(raw)
	})
	if err == nil {
		err = errors.New("the server ended the call with no answer, so the outcome is unknown")
	}
	if !answered && ctx.Err() == nil {
		b.reject(refuse(m.ID, mcp.INTERNAL_ERROR, "--remote "+b.link.URL()+": "+err.Error()))
	}
}

// abandon tells the server that a question will get no answer.
func (b *bridge) abandon(id mcp.RequestId) {
	if _, open := b.questions.LoadAndDelete(id.String()); open {
		refusal, _ := result.Marshal(refuse(id, mcp.INTERNAL_ERROR, errNoReply.Error()))
		_ = b.link.Send(b.ctx, refusal, b.write)
	}
}

func (b *bridge) reject(refusal *mcp.JSONRPCError) {
	line, _ := result.Marshal(refusal)
	b.write(line)
}

func (b *bridge) write(message []byte) {
	b.writing.Lock()
	defer b.writing.Unlock()
	// In JSON a line break can only be white space.
	if _, err := b.out.Write(append(bytes.ReplaceAll(message, []byte("\n"), nil), '\n')); err != nil {
		b.fail(fmt.Errorf("write to the client: %w", err))
	}
}
