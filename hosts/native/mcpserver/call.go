package mcpserver

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/caller"
)

// statementArgument is the name under which every tool takes its SQL.
const statementArgument = "sql"

// call is one use of a tool.
type call struct {
	request  *mcp.CallToolRequest
	tool     *tool
	exchange *caller.Exchange
	given    map[string]json.RawMessage
	// malformed says that the arguments are not a JSON object.
	malformed bool
	// statement is the caller's SQL, if the call has any.
	statement string
	// sql is what an error's hint is about: statement, unless the tool has gone on to other SQL.
	sql string
	// maskedSQL gives statement without its secrets. However often it is called, it masks once.
	maskedSQL func() string
	// maskedOthers does the same for the other arguments.
	maskedOthers func() maskedValues

	started time.Time
	// began is false for a call that was turned away for overload.
	began bool
	// rows is how many rows the call has returned or changed so far.
	rows atomic.Int64
	// wrote says that the tool has begun to change data.
	wrote atomic.Bool
	// undoID names what was saved before the write, or is "".
	undoID string
	// turn is the place of a writing tool's call among identical ones.
	turn *turn
}

func newCall(ctx context.Context, t *tool, request *mcp.CallToolRequest) *call {
	c := &call{request: request, tool: t, exchange: caller.ExchangeFrom(ctx), started: time.Now()}
	raw := request.Params.RawArguments
	c.malformed = len(raw) > 0 && json.Unmarshal(raw, &c.given) != nil
	if t.takesStatement() {
		_ = json.Unmarshal(c.given[statementArgument], &c.statement) // stays empty unless it is a string
	}
	c.sql = c.statement
	c.maskedSQL = sync.OnceValue(func() string { return sqltext.MaskSecrets(c.statement) })
	c.maskedOthers = sync.OnceValue(c.maskOthers)
	return c
}

// beginWriting must be called just before a tool sends anything that changes data. From then on a broken
// connection does not stop the call, and an answer that cannot be delivered is kept for the caller's repeat.
func (c *call) beginWriting() {
	if !c.wrote.Swap(true) {
		c.exchange.Hold()
	}
}
