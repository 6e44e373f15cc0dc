package transport

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
)

const (
	maxRunningCalls = 64
	// The backlog lets a peer read past waiting calls to a cancellation or a reply. Beyond it, reading pauses.
	maxBacklogBytes   = 16 << 20
	callOverheadBytes = 1024 // what a queued call holds besides its message
	// The runtime rounds this up to 16 KiB, the largest stack that it keeps ready.
	callStackBytes = 12 << 10
	// cancelGrace is how long cancelled calls get to stop their statements.
	cancelGrace = 5 * time.Second
)

var errCancelled = errors.New("cancelled by the client")

type call struct {
	*message
	key      string
	ctx      context.Context
	cancel   context.CancelCauseFunc
	done     chan struct{}
	previous chan struct{} // done of an unfinished call with the same id
}

func (c *call) weight() int { return len(c.raw) + callOverheadBytes }

// scheduler runs one client's calls in order of arrival, a bounded number at once.
type scheduler struct {
	answer func(context.Context, *message) // gets every call, even one that was cancelled in the backlog

	mu            sync.Mutex
	changed       *sync.Cond
	byID          map[string]*call
	backlog       []*call
	backlogBytes  int
	workers       int
	awaitingReply int           // calls that wait for a reply from the client
	noReplies     chan struct{} // closes when the replies that calls wait for can no longer be read
	draining      bool
}

func newScheduler(answer func(context.Context, *message)) *scheduler {
	s := &scheduler{answer: answer, byID: map[string]*call{}, noReplies: make(chan struct{})}
	s.changed = sync.NewCond(&s.mu)
	return s
}

// start runs or queues a call, which can be cancelled from the moment that start returns.
// It reports false once the scheduler is draining.
func (s *scheduler) start(ctx context.Context, m *message) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.backlogBytes >= maxBacklogBytes && !s.draining {
		if everyWorkerAwaitsAReply := s.awaitingReply >= maxRunningCalls; everyWorkerAwaitsAReply {
			// No reply can be read until one of them finishes, so they are told to give up.
			close(s.noReplies)
			s.noReplies = make(chan struct{})
		}
		s.changed.Wait()
	}
	if s.draining {
		return false
	}
	c := &call{message: m, key: m.ID.String(), done: make(chan struct{})}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	if earlier := s.byID[c.key]; earlier != nil {
		c.previous = earlier.done
	}
	s.byID[c.key] = c
	if s.workers < maxRunningCalls {
		s.workers++
		go s.work(c)
	} else {
		s.backlog = append(s.backlog, c)
		s.backlogBytes += c.weight()
	}
	return true
}

func (s *scheduler) work(c *call) {
	reserveStack()
	for ; c != nil; c = s.finish(c) {
		if c.previous != nil {
			// Hand-written scripts repeat ids, which mcp-go would refuse if the calls overlapped.
			<-c.previous
		}
		s.answer(c.ctx, c.message)
	}
}

// reserveStack grows a new goroutine's stack in one step, while it is empty. Otherwise the runtime copies it
// several times in the middle of a call, which is a quarter of what the protocol costs a small one.
//
//go:noinline
func reserveStack() {
	var room [callStackBytes]byte
	runtime.KeepAlive(&room)
}

// finish retires c and returns its worker's next call, or nil if the worker should exit.
func (s *scheduler) finish(c *call) *call {
	c.cancel(nil)
	close(c.done)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byID[c.key] == c {
		delete(s.byID, c.key)
	}
	s.changed.Broadcast()
	if len(s.backlog) == 0 {
		s.workers--
		return nil
	}
	next := s.backlog[0]
	s.backlog[0], s.backlog = nil, s.backlog[1:]
	s.backlogBytes -= next.weight()
	return next
}

func (s *scheduler) cancel(id mcp.RequestId) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.byID[id.String()]; c != nil {
		c.cancel(errCancelled)
	}
}

// awaitClient notes, until done, that a call waits for the client. noReplies closes if no reply can arrive.
func (s *scheduler) awaitClient() (noReplies <-chan struct{}, done func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.awaitingReply++
	s.changed.Broadcast()
	return s.noReplies, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.awaitingReply--
	}
}

// drain takes no more calls, fails those that wait for a reply, and waits for the rest or for ctx.
func (s *scheduler) drain(ctx context.Context) {
	defer context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.changed.Broadcast()
	})()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.draining {
		s.draining = true
		close(s.noReplies)
		s.changed.Broadcast()
	}
	for s.workers > 0 && ctx.Err() == nil {
		s.changed.Wait()
	}
}
