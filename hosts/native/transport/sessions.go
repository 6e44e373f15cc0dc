package transport

import (
	"container/list"
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/server"
)

// sweepsPerIdlePeriod lets an idle session outstay its time by at most a quarter.
const sweepsPerIdlePeriod = 4

type sessionEntry struct {
	id           string
	owner        owner
	ctx          context.Context // ends with the session, or at shutdown
	end          context.CancelFunc
	element      *list.Element // in sessionTable.byUse
	lastUsed     time.Time
	openRequests int
	client       server.SessionWithProtocolVersion // mcp-go's record of the handshake
}

// sessionTable is the Mcp-Session-Ids that this process has issued and still remembers.
type sessionTable struct {
	serving context.Context
	limit   int
	forget  func(id string)

	mu    sync.Mutex
	byID  map[string]*sessionEntry
	byUse list.List // least recently used first
}

func newSessionTable(serving context.Context, limit int, forget func(id string)) *sessionTable {
	return &sessionTable{serving: serving, limit: limit, forget: forget, byID: map[string]*sessionEntry{}}
}

// issue makes an id, evicting a session if the table is full.
func (t *sessionTable) issue(to owner) string {
	s := &sessionEntry{id: rand.Text(), owner: to, lastUsed: time.Now()}
	s.ctx, s.end = context.WithCancel(t.serving)
	var evicted *sessionEntry
	t.mu.Lock()
	if len(t.byID) >= t.limit {
		evicted = t.leastUsed()
		t.remove(evicted)
	}
	t.byID[s.id], s.element = s, t.byUse.PushBack(s)
	t.mu.Unlock()
	if evicted != nil {
		t.forget(evicted.id)
	}
	return s.id
}

// Validate accepts no id at all, as well as a known one.
func (t *sessionTable) Validate(id string) (terminated bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return id != "" && t.byID[id] == nil, nil
}

func (t *sessionTable) Terminate(id string) (notAllowed bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s := t.byID[id]; s != nil {
		t.remove(s)
	}
	return false, nil
}

// acquire marks a session as in use until release. It returns nil for an id that is unknown or another's.
func (t *sessionTable) acquire(id string, asker owner) *sessionEntry {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.byID[id]
	if s == nil || s.owner != asker {
		return nil
	}
	s.openRequests++
	t.byUse.MoveToBack(s.element)
	return s
}

func (t *sessionTable) release(s *sessionEntry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s.openRequests--
	s.lastUsed = time.Now()
	t.byUse.MoveToBack(s.element)
}

// attach keeps the first of the records that mcp-go makes for a session, which is that of its handshake.
func (t *sessionTable) attach(client server.SessionWithProtocolVersion) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s := t.byID[client.SessionID()]; s != nil && s.client == nil {
		s.client = client
	}
}

// revision is the one that a session has negotiated. It is empty for an unknown id.
func (t *sessionTable) revision(id string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s := t.byID[id]; s != nil && s.client != nil {
		return s.client.ProtocolVersion()
	}
	return ""
}

// leastUsed passes over sessions with a request open, unless all have one.
func (t *sessionTable) leastUsed() *sessionEntry {
	for e := t.byUse.Front(); e != nil; e = e.Next() {
		if s := e.Value.(*sessionEntry); s.openRequests == 0 {
			return s
		}
	}
	return t.byUse.Front().Value.(*sessionEntry)
}

func (t *sessionTable) remove(s *sessionEntry) {
	delete(t.byID, s.id)
	t.byUse.Remove(s.element)
	s.end()
}

// expire drops idle sessions until shutdown.
func (t *sessionTable) expire(idle time.Duration) {
	for tick := time.Tick(idle / sweepsPerIdlePeriod); ; {
		select {
		case <-tick:
			for _, id := range t.removeIdle(idle) {
				t.forget(id)
			}
		case <-t.serving.Done():
			return
		}
	}
}

func (t *sessionTable) removeIdle(idle time.Duration) (ids []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for id, s := range t.byID {
		if s.openRequests == 0 && time.Since(s.lastUsed) > idle {
			t.remove(s)
			ids = append(ids, id)
		}
	}
	return ids
}
