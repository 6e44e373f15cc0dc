package ws

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/native/remote"
)

const (
	statusInterval = time.Second
	// throttledInterval leaves most of a gateway's quota to the server's other clients.
	throttledInterval = 5 * time.Second
	// answerTimeout is for tools/list, which touches no database.
	answerTimeout = 3 * time.Second
	// databaseTimeout is above the server's own 3 s for finding its database.
	databaseTimeout = 5 * time.Second
	// databaseRetry spaces the looks for a missing database, which count under --rate-limit.
	databaseRetry = 3 * time.Second
)

// serverState is what the console last saw of the MCP server.
type serverState string

const (
	stateConnected    serverState = "connected"
	stateUnreachable  serverState = "unreachable"
	stateSilent       serverState = "silent"
	stateUnauthorized serverState = "unauthorized"
	stateThrottled    serverState = "throttled"
	stateFailing      serverState = "failing"
)

// status is all that a page knows of the server. Without a connection it has only State and Cause.
type status struct {
	State       serverState       `json:"state"`
	Cause       string            `json:"cause,omitempty"`
	Tools       []json.RawMessage `json:"tools,omitempty"`
	Writers     []string          `json:"writers,omitempty"`
	CannotWrite string            `json:"cannot_write,omitempty"`
	Database    *databaseInfo     `json:"database,omitempty"`
}

// databaseInfo is a part of kwdb://product_info. With no database, Notice says why.
type databaseInfo struct {
	Version struct {
		Number string `json:"version"`
		Full   string `json:"full_version"`
	} `json:"version_info"`
	Notice string `json:"notice,omitempty"`
}

func (d *databaseInfo) isFound() bool { return d != nil && d.Version.Full != "" }

// followStatus pushes the server's status whenever it changes.
func (p *peer) followStatus(ctx context.Context) {
	var shown status
	show := func(s status) {
		if ctx.Err() == nil && !reflect.DeepEqual(s, shown) {
			p.send(reply{Event: "status", Status: &s})
			shown = s
		}
	}
	var session string
	var nextDatabaseLook time.Time
	for ctx.Err() == nil {
		now := p.server.check(ctx)
		if now.State == stateConnected {
			// A new session means a restart, perhaps on another database.
			if current := p.server.link.SessionID(ctx); shown.State == stateConnected && current == session {
				now.Database = shown.Database
			} else {
				session, nextDatabaseLook = current, time.Time{}
			}
		}
		show(now)
		if now.State == stateConnected && !now.Database.isFound() && time.Now().After(nextDatabaseLook) {
			if database, err := p.server.database(ctx); err == nil { // the next check tells of a failing server
				now.Database = database
				show(now)
			}
			nextDatabaseLook = time.Now().Add(databaseRetry)
		}
		if now.State == stateThrottled {
			pause(ctx, throttledInterval)
		} else {
			pause(ctx, statusInterval)
		}
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

func (u *upstream) check(ctx context.Context) status {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	list, err := u.listTools(ctx)
	switch {
	case err == nil:
		return status{State: stateConnected, Tools: list.entries, Writers: list.writers(), CannotWrite: u.whyNoWrites(list)}
	case ctx.Err() != nil:
		return status{State: stateSilent, Cause: fmt.Sprintf("the server has not answered in %s", answerTimeout)}
	}
	return status{State: stateOf(err), Cause: err.Error()}
}

func stateOf(err error) serverState {
	if refusal, ok := errors.AsType[*remote.StatusError](err); ok {
		switch refusal.Code {
		case http.StatusUnauthorized:
			return stateUnauthorized
		case http.StatusTooManyRequests:
			return stateThrottled
		}
	}
	if errors.Is(err, remote.ErrUnreachable) {
		return stateUnreachable
	}
	return stateFailing
}

type resourceResult struct{ Contents []struct{ Text string } }

func (u *upstream) database(ctx context.Context) (*databaseInfo, error) {
	ctx, cancel := context.WithTimeout(ctx, databaseTimeout)
	defer cancel()
	resource, err := fetch[resourceResult](ctx, u, mcp.MethodResourcesRead, `{"uri":"kwdb://product_info"}`)
	if err != nil {
		return nil, err
	}
	if len(resource.Contents) == 0 {
		return nil, errors.New("kwdb://product_info is empty")
	}
	var info databaseInfo
	return &info, json.Unmarshal([]byte(resource.Contents[0].Text), &info)
}
