package ws

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/remote"
)

const (
	statusInterval = time.Second
	// answerTimeout is for tools/list, which touches no database.
	answerTimeout = 3 * time.Second
	// databaseTimeout is above the server's own 3 s for finding its database.
	databaseTimeout = 5 * time.Second
	// databaseRetry spaces the looks for a missing database.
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
	Hints       argumentHints     `json:"hints,omitempty"`
	Writers     []string          `json:"writers,omitempty"`
	CannotWrite string            `json:"cannot_write,omitempty"`
	Database    *databaseInfo     `json:"database,omitempty"`
	// DatabaseDown is why the server cannot reach its database, or "".
	DatabaseDown string `json:"database_down,omitempty"`
	Session      string `json:"session,omitempty"`
}

// databaseInfo is a part of kwdb://product_info. With no database, Notice says why.
type databaseInfo struct {
	Version struct {
		Number string `json:"version"`
		Full   string `json:"full_version"`
	} `json:"version_info"`
	Notice string `json:"notice,omitempty"`
}

// mayAppear is false for a server that was given no database, which only a restart can change.
func (d *databaseInfo) mayAppear() bool {
	return d == nil || d.Version.Full == "" && !strings.Contains(d.Notice, caller.ErrNoTenant.Error())
}

func (d *databaseInfo) whyDown() string {
	if !d.mayAppear() {
		return ""
	}
	return strings.TrimPrefix(d.Notice, "The version is unknown: ")
}

// setDatabaseDown keeps an outage's first cause. Later ones differ by a port's number, and each would be announced.
func (s *status) setDatabaseDown(cause string) {
	if cause == "" || s.DatabaseDown == "" {
		s.DatabaseDown = cause
	}
}

// changeStatus tells the page, if change makes a difference.
func (p *peer) changeStatus(change func(*status)) {
	p.showing.Lock()
	defer p.showing.Unlock()
	next := p.shown
	change(&next)
	if !reflect.DeepEqual(next, p.shown) {
		p.shown = next
		p.send(reply{Event: "status", Status: &next})
	}
}

func (p *peer) showTools(list *toolList) {
	p.changeStatus(func(s *status) {
		if s.Session != list.session { // a restart, perhaps on another database
			*s = status{Session: list.session}
		}
		s.State, s.Tools, s.Hints = stateConnected, list.entries, list.hints
		s.Writers, s.CannotWrite = list.writers, p.server.whyNoWrites(list)
	})
}

// followStatus watches the server for as long as the page is open.
func (p *peer) followStatus(ctx context.Context) {
	pace := pace{usual: statusInterval}
	var lastCheck databaseCheck
	for ctx.Err() == nil {
		list, err := p.server.check(ctx)
		switch {
		case err == nil:
			p.showTools(list)
			if lastCheck.session != list.session {
				lastCheck = databaseCheck{session: list.session}
			}
			p.showDatabase(ctx, &lastCheck)
		case ctx.Err() == nil:
			lastCheck = databaseCheck{}
			p.changeStatus(func(s *status) { *s = status{State: stateOf(err), Cause: err.Error()} })
		}
		pace.wait(ctx, err)
	}
}

// databaseCheck is the last time that the server was asked for its database, which counts under --rate-limit.
type databaseCheck struct {
	session string
	at      time.Time
	found   *databaseInfo
}

func (p *peer) showDatabase(ctx context.Context, last *databaseCheck) {
	if !last.found.mayAppear() {
		p.pingDatabase(ctx)
		return
	}
	if time.Since(last.at) < databaseRetry {
		return
	}
	found := &databaseInfo{}
	err := p.server.fetchDocument(ctx, databaseTimeout, mcp.MethodResourcesRead, `{"uri":"kwdb://product_info"}`, found)
	last.at = time.Now()
	if err == nil { // the next check tells of a failing server
		last.found = found
		p.changeStatus(func(s *status) {
			s.Database = found
			s.setDatabaseDown(found.whyDown())
		})
	}
}

// pingDatabase tells when a database that has been found goes away, and when it is back.
func (p *peer) pingDatabase(ctx context.Context) {
	var answer struct{ Data struct{ Unreachable string } }
	if p.server.fetchDocument(ctx, databaseTimeout, mcp.MethodToolsCall, `{"name":"ping-database"}`, &answer) == nil {
		p.changeStatus(func(s *status) { s.setDatabaseDown(answer.Data.Unreachable) })
	}
}

var errSilent = fmt.Errorf("the server has not answered in %s", answerTimeout)

func (u *upstream) check(ctx context.Context) (*toolList, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	list, err := u.listTools(ctx)
	if err != nil && ctx.Err() != nil {
		return nil, errSilent
	}
	// A tunnel or a container's port takes the connection, and drops it, when nothing is behind it.
	if dropped, ok := errors.AsType[*remote.NoAnswerError](err); ok {
		return nil, fmt.Errorf("%w: %w", remote.ErrUnreachable, dropped.Cause)
	}
	return list, err
}

func stateOf(err error) serverState {
	switch refusal, refused := errors.AsType[*remote.StatusError](err); {
	case refused && refusal.Code == http.StatusUnauthorized:
		return stateUnauthorized
	case refused && refusal.Code == http.StatusTooManyRequests:
		return stateThrottled
	case errors.Is(err, errSilent):
		return stateSilent
	case errors.Is(err, remote.ErrUnreachable):
		return stateUnreachable
	}
	return stateFailing
}
