package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/result"
	"kwdb-mcp-server/hosts/native/caller"
)

const (
	progressInterval = 500 * time.Millisecond
	// Every notification repeats the token, so a longer one gets none.
	maxProgressTokenBytes = 256
)

// reportProgress tells a client that asked for it that the call is alive, until stop returns. The total
// is never known, so progress is the seconds that have passed.
func (s *Server) reportProgress(ctx context.Context, c *call) (stop func()) {
	if meta := c.request.Params.Meta; meta == nil || meta.ProgressToken == nil || c.exchange == nil {
		return func() {}
	}
	token := sync.OnceValue(func() json.RawMessage { return progressTokenOf(c.exchange.Request) }) // most calls end before it is needed
	stopping := make(chan struct{})
	go func() {
		for tick := time.Tick(progressInterval); ; {
			select {
			case <-tick:
				if len(token()) > maxProgressTokenBytes {
					continue
				}
				seconds := time.Since(c.started).Round(time.Millisecond).Seconds()
				message := fmt.Sprintf("running for %.0f s", seconds)
				if rows := c.rows.Load(); rows > 0 {
					message = fmt.Sprintf("%d rows read", rows)
					if c.wrote.Load() {
						message = fmt.Sprintf("%d rows sent", rows)
					}
				}
				// A client that misses one gets the next.
				_ = s.MCP.SendNotificationToClient(ctx, string(mcp.MethodNotificationProgress),
					map[string]any{"progressToken": token(), "progress": seconds, "message": message})
			case <-stopping:
				return
			}
		}
	}()
	return func() { stopping <- struct{}{} }
}

// keepRequest keeps a message's own text, as mcp-go reads a numeric progress token into a float, which rounds it above 2^53.
func keepRequest(ctx context.Context, _, message any) error {
	if exchange := caller.ExchangeFrom(ctx); exchange != nil {
		exchange.Request, _ = message.(json.RawMessage)
	}
	return nil
}

func progressTokenOf(request []byte) json.RawMessage {
	var message struct {
		Params struct {
			Meta struct{ ProgressToken json.RawMessage } `json:"_meta"`
		}
	}
	_ = json.Unmarshal(request, &message) // mcp-go has read it already
	return message.Params.Meta.ProgressToken
}

// countingSink keeps a call's row count current, for its progress and its history.
type countingSink struct {
	sink result.Sink
	call *call
}

func (s countingSink) Begin(columns []result.Column) {
	s.call.rows.Store(0)
	s.sink.Begin(columns)
}

func (s countingSink) Add(row [][]byte) bool {
	s.call.rows.Add(1)
	return s.sink.Add(row)
}
