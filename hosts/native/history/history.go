// Package history keeps account of finished calls: the recent ones in memory, every one in an audit file, and their
// numbers as Prometheus metrics.
package history

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"kwdb-mcp-server/core/result"
)

// With every field cut to its limit, a full Log holds about 7 MiB.
const (
	maxEntries        = 1000
	maxStatementBytes = 4096
	maxArgumentBytes  = 1024
	maxErrorBytes     = 1024
	maxNameBytes      = 100
)

// Outcome is how a call ended.
type Outcome string

// The outcomes.
const (
	OK        Outcome = "ok"
	Refused   Outcome = "refused" // by this server: nothing was sent
	Failed    Outcome = "error"
	Cancelled Outcome = "cancelled"
	Asked     Outcome = "asked" // for confirmation: the answer comes as another call
)

// Entry is one call, with its secrets masked.
type Entry struct {
	// ID is the call's end in Unix microseconds, made unique. So ids grow across restarts, and say
	// nothing of other tenants' calls.
	ID        int64     `json:"id"`
	Time      time.Time `json:"time"`
	Caller    string    `json:"caller"`
	Client    string    `json:"client,omitempty"`
	Tool      string    `json:"tool"`
	Statement string    `json:"statement,omitempty"`
	// Arguments are those other than sql.
	Arguments map[string]json.RawMessage `json:"arguments,omitempty"`
	// Masked says that *** stands for a secret in the statement or the arguments, and is not the caller's own text.
	Masked bool `json:"masked,omitempty"`
	// Cut says that the statement was shortened or the arguments left out.
	Cut        bool    `json:"cut,omitempty"`
	DurationMS float64 `json:"duration_ms"`
	Rows       int64   `json:"rows"`
	Outcome    Outcome `json:"outcome"`
	Error      string  `json:"error,omitempty"`
	UndoID     string  `json:"undo_id,omitempty"`
}

type tenantEntry struct {
	tenant string
	Entry
}

// Log is the latest calls of all tenants.
type Log struct {
	mu     sync.Mutex
	ring   []tenantEntry
	oldest int
	lastID int64
}

// Add keeps a shortened copy of e, and returns the id that it gave it.
func (l *Log) Add(tenant string, e Entry) int64 {
	size := 0
	for _, value := range e.Arguments {
		size += len(value)
	}
	if size > maxArgumentBytes {
		e.Arguments = nil
	}
	e.Cut = size > maxArgumentBytes || len(e.Statement) > maxStatementBytes
	e.Statement, e.Error = result.Cut(e.Statement, maxStatementBytes), result.Cut(e.Error, maxErrorBytes)
	e.Caller, e.Client = result.Cut(e.Caller, maxNameBytes), result.Cut(e.Client, maxNameBytes)

	l.mu.Lock()
	defer l.mu.Unlock()
	l.lastID = max(l.lastID+1, time.Now().UnixMicro())
	e.ID = l.lastID
	if len(l.ring) < maxEntries {
		l.ring = append(l.ring, tenantEntry{tenant, e})
	} else {
		l.ring[l.oldest], l.oldest = tenantEntry{tenant, e}, (l.oldest+1)%maxEntries
	}
	return e.ID
}

// Filter chooses among a tenant's calls.
type Filter struct {
	After      int64
	Search     string
	FailedOnly bool
}

// Find returns a tenant's matching calls, oldest first.
func (l *Log) Find(tenant string, f Filter) []Entry {
	var found []Entry
	l.mu.Lock()
	for i := range l.ring {
		if k := &l.ring[(l.oldest+i)%len(l.ring)]; k.tenant == tenant && k.ID > f.After {
			found = append(found, k.Entry)
		}
	}
	l.mu.Unlock()
	search := strings.ToLower(strings.TrimSpace(f.Search))
	return slices.DeleteFunc(found, func(e Entry) bool {
		failed := e.Outcome != OK && e.Outcome != Asked
		matches := search == "" || e.mentions(search)
		return !matches || f.FailedOnly && !failed
	})
}

func (e Entry) mentions(lower string) bool {
	texts := []string{e.Tool, e.Caller, e.Client, e.Statement, e.Error}
	for _, value := range e.Arguments {
		texts = append(texts, string(value))
	}
	return strings.Contains(strings.ToLower(strings.Join(texts, "\n")), lower)
}
