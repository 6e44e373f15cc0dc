package transport

import (
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"
)

// clientState is what mcp-go records about a client, through its session interfaces.
type clientState struct {
	id          string
	initialized atomic.Bool

	mu           sync.Mutex
	info         mcp.Implementation
	capabilities mcp.ClientCapabilities
	version      string
}

func load[T any](mu *sync.Mutex, field *T) T {
	mu.Lock()
	defer mu.Unlock()
	return *field
}

func store[T any](mu *sync.Mutex, field *T, value T) {
	mu.Lock()
	defer mu.Unlock()
	*field = value
}

func (c *clientState) SessionID() string                  { return c.id }
func (c *clientState) Initialize()                        { c.initialized.Store(true) }
func (c *clientState) Initialized() bool                  { return c.initialized.Load() }
func (c *clientState) GetClientInfo() mcp.Implementation  { return load(&c.mu, &c.info) }
func (c *clientState) SetClientInfo(v mcp.Implementation) { store(&c.mu, &c.info, v) }
func (c *clientState) ProtocolVersion() string            { return load(&c.mu, &c.version) }
func (c *clientState) SetProtocolVersion(v string)        { store(&c.mu, &c.version, v) }

func (c *clientState) GetClientCapabilities() mcp.ClientCapabilities {
	return load(&c.mu, &c.capabilities)
}

func (c *clientState) SetClientCapabilities(v mcp.ClientCapabilities) {
	store(&c.mu, &c.capabilities, v)
}
