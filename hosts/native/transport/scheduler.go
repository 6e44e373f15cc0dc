package transport

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
)

const (
	maxRunningCalls = 64
	// The backlog lets a peer read past waiting calls to a cancellation or a reply. Beyond it, reading pauses.
	maxBacklogBytes   = 16 << 20
	callOverheadBytes = 1024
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
	answer func(context.Context, *message)

	mu           sync.Mutex
	changed      *sync.Cond
	byID         map[string]*call
	unfinished   int
	backlog      []*call
	backlogBytes int
	workers      int
	spare        chan *call // an idle worker, kept for its grown stack
	asking       int        // calls that wait for a reply from the client
	unheard      chan struct{}
	draining     bool

	// listening ends when draining starts, and subscriptions end with it.
	listening     context.Context
	stopListening context.CancelFunc
}

func newScheduler(answer func(context.Context, *message)) *scheduler {
	s := &scheduler{answer: answer, byID: map[string]*call{}, unheard: make(chan struct{})}
	s.changed = sync.NewCond(&s.mu)
	s.listening, s.stopListening = context.WithCancel(context.Background())
	return s
}

// start runs or queues a call, which can be cancelled from the moment that start returns.
// It reports false once the scheduler is draining.
func (s *scheduler) start(ctx context.Context, m *message) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.backlogBytes >= maxBacklogBytes && !s.draining {
		if s.asking >= maxRunningCalls {
			// Every worker waits for a reply that cannot be read until one of them finishes.
			close(s.unheard)
			s.unheard = make(chan struct{})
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
	s.unfinished++
	switch {
	case s.spare != nil:
		s.spare <- c
		s.spare = nil
	case s.workers < maxRunningCalls:
		s.workers++
		go s.work(c)
	default:
		s.backlog = append(s.backlog, c)
		s.backlogBytes += c.weight()
	}
	return true
}

func (s *scheduler) work(c *call) {
	for ; c != nil; c = s.finish(c) {
		if c.previous != nil {
			// Hand-written scripts repeat ids, which mcp-go would refuse if the calls overlapped.
			<-c.previous
		}
		if c.ctx.Err() == nil {
			s.answer(c.ctx, c.message)
		}
	}
}

// finish retires c and returns its worker's next call, or nil if the worker should exit.
func (s *scheduler) finish(c *call) *call {
	c.cancel(nil)
	close(c.done)
	s.mu.Lock()
	if s.byID[c.key] == c {
		delete(s.byID, c.key)
	}
	s.unfinished--
	s.changed.Broadcast()
	var next *call
	switch {
	case len(s.backlog) > 0:
		next, s.backlog[0] = s.backlog[0], nil
		s.backlog = s.backlog[1:]
		s.backlogBytes -= next.weight()
	case s.spare != nil || s.draining:
		s.workers--
	default:
		spare := make(chan *call, 1)
		s.spare = spare
		s.mu.Unlock()
		return <-spare
	}
	s.mu.Unlock()
	return next
}

func (s *scheduler) cancel(id mcp.RequestId) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.byID[id.String()]; c != nil {
		c.cancel(errCancelled)
	}
}

// awaitClient notes, until done, that a call waits for the client. unheard closes if no reply can arrive.
func (s *scheduler) awaitClient() (unheard <-chan struct{}, done func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asking++
	s.changed.Broadcast()
	return s.unheard, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.asking--
	}
}

// drain takes no more calls, ends those that only more input could end, and waits for the rest or for ctx.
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
		s.stopListening()
		close(s.unheard)
		if s.spare != nil {
			close(s.spare)
			s.spare = nil
		}
		s.changed.Broadcast()
	}
	for s.unfinished > 0 && ctx.Err() == nil {
		s.changed.Wait()
	}
}
