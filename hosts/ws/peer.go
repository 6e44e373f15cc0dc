package ws

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/history"
	"kwdb-mcp-server/hosts/native/remote"
	"kwdb-mcp-server/hosts/native/transport"
)

const maxCallsPerPeer = 32

// request is a message from the page.
type request struct {
	ID        int64           `json:"id"`
	Op        string          `json:"op"`
	SQL       string          `json:"sql"`
	Dialect   string          `json:"dialect"`
	Method    string          `json:"method"`
	Params    json.RawMessage `json:"params"`
	Confirmed bool            `json:"confirmed"`
	// Answers says that the page will put the server's questions about this call to the person.
	Answers bool `json:"answers"`
	// Session is that of the status under which a write was previewed. The write runs in no other.
	Session string `json:"session"`
}

func (r request) dialect() sqltext.Dialect {
	if r.Dialect == "postgresql" {
		return sqltext.PostgreSQL
	}
	return sqltext.KWDB
}

// reply is a message to the page: the answer to the request with its ID, or an Event.
type reply struct {
	ID                int64           `json:"id,omitempty"`
	Verdict           *sqltext.Report `json:"verdict,omitempty"`
	Targets           []string        `json:"targets,omitempty"`
	Request           string          `json:"request,omitempty"`
	Response          string          `json:"response,omitempty"`
	NeedsConfirmation bool            `json:"needs_confirmation,omitempty"`
	Milliseconds      float64         `json:"ms,omitempty"`

	Event   string          `json:"event,omitempty"`
	Server  string          `json:"server,omitempty"`
	Version string          `json:"version,omitempty"`
	Calls   []history.Entry `json:"calls,omitzero"`
	Status  *status         `json:"status,omitempty"`
	// Question is what the server asks about the call with this ID.
	Question string `json:"question,omitempty"`

	Error string `json:"error,omitempty"`
}

// peer is one open page.
type peer struct {
	*Console
	conn    *websocket.Conn
	drop    context.CancelFunc
	writing sync.Mutex
	running sync.Map // request id to context.CancelCauseFunc
	asked   sync.Map // request id to the chan bool that takes the person's answer
	showing sync.Mutex
	shown   status // what the page was last sent; guarded by showing
	calls   chan struct{}
	work    sync.WaitGroup
}

func (c *Console) serve(conn *websocket.Conn) {
	ctx, drop := context.WithCancel(c.open)
	p := &peer{Console: c, conn: conn, drop: drop, calls: make(chan struct{}, maxCallsPerPeer)}
	defer p.work.Wait()
	defer drop()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	conn.SetReadLimit(transport.MaxMessageBytes)
	extendDeadline := func(string) error { return conn.SetReadDeadline(time.Now().Add(c.options.PeerTimeout)) }
	conn.SetPongHandler(extendDeadline)

	p.send(reply{Event: "hello", Server: c.server.link.URL(), Version: c.options.Version})
	p.work.Go(func() { p.ping(ctx) })
	p.work.Go(func() { p.followStatus(ctx) })
	p.work.Go(func() { p.followHistory(ctx) })
	for extendDeadline("") == nil {
		_, message, err := conn.ReadMessage()
		if err != nil {
			return
		}
		var r request
		if err := json.Unmarshal(message, &r); err != nil {
			p.send(reply{ID: r.ID, Error: "the message cannot be read: " + err.Error()})
		} else {
			p.receive(ctx, r)
		}
	}
}

func (p *peer) receive(ctx context.Context, r request) {
	switch r.Op {
	case "classify":
		p.answer(ctx, r, p.classify)
	case "targets":
		p.send(reply{ID: r.ID, Targets: targetsOf(r.SQL, r.dialect())})
	case "rpc":
		p.start(ctx, r)
	case "answer":
		if answer, ok := p.asked.LoadAndDelete(r.ID); ok {
			answer.(chan bool) <- r.Confirmed
		}
	case "cancel":
		if cancel, ok := p.running.Load(r.ID); ok {
			cancel.(context.CancelCauseFunc)(remote.ErrCancelled)
		}
	default:
		p.send(reply{ID: r.ID, Error: "op must be classify, targets, rpc, answer or cancel"})
	}
}

func (p *peer) start(ctx context.Context, r request) {
	select {
	case p.calls <- struct{}{}:
	default:
		p.send(reply{ID: r.ID, Error: "too many calls at once: wait for one, or cancel it"})
		return
	}
	ctx, cancel := context.WithCancelCause(ctx)
	p.running.Store(r.ID, cancel)
	p.work.Go(func() {
		p.answer(ctx, r, p.call)
		p.running.Delete(r.ID)
		cancel(nil)
		<-p.calls
	})
}

func (p *peer) answer(ctx context.Context, r request, handle func(context.Context, request) (reply, error)) {
	started := time.Now()
	answer, err := handle(ctx, r)
	if err != nil && ctx.Err() != nil {
		answer = reply{Error: "cancelled"}
	} else if err != nil {
		answer = reply{Error: err.Error()}
	}
	answer.ID, answer.Milliseconds = r.ID, float64(time.Since(started).Nanoseconds())/1e6
	p.send(answer)
}

func (p *peer) classify(ctx context.Context, r request) (reply, error) {
	report, err := p.options.Runner.Classify(ctx, r.SQL, r.dialect(), *p.options.DefaultLimit)
	return reply{Verdict: &report}, err
}

func (p *peer) send(r reply) {
	p.writing.Lock()
	defer p.writing.Unlock()
	_ = p.conn.SetWriteDeadline(time.Now().Add(p.options.PeerTimeout))
	if p.conn.WriteJSON(r) != nil {
		p.drop()
	}
}

func (p *peer) ping(ctx context.Context) {
	for pause(ctx, p.options.PeerTimeout/3) {
		if p.conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(p.options.PeerTimeout)) != nil {
			p.drop()
		}
	}
}
