// Package wasm runs the core as a WebAssembly module, in a sandbox. docs/reference/wasm.md describes the interface.
package wasm

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
)

// maxRequestBytes leaves room for the longest SQL with every byte escaped.
const maxRequestBytes = 32 << 20

// errClosed is the error of a call on a closed Runner.
var errClosed = errors.New("the WebAssembly runner is closed")

// limits bound a Runner.
type limits struct {
	instances   int
	memoryBytes uint32 // of an instance
	callTime    time.Duration
	// grace is how long a cancelled call may go on. Stopping it costs its instance, and most calls end sooner.
	grace time.Duration
}

const (
	pageBytes = 64 << 10
	// Linear memory never shrinks, so an instance that has grown past this is not kept.
	maxIdleBytes = 64 << 20
)

// Runner runs calls on a pool of instances of one module. It is safe for concurrent use.
type Runner struct {
	limits  limits
	runtime wazero.Runtime
	module  wazero.CompiledModule

	// A call holds one of the slots, and an instance from idle or a new one.
	slots chan struct{}
	idle  chan *instance

	lifetime    context.Context
	endLifetime context.CancelFunc
	closeOnce   sync.Once
}

// NewRunner compiles the module and starts its first instance. The runner outlives ctx.
func NewRunner(ctx context.Context, module []byte) (*Runner, error) {
	return newRunner(ctx, module, limits{instances: 4, memoryBytes: 512 << 20, callTime: 30 * time.Second, grace: 100 * time.Millisecond})
}

func newRunner(ctx context.Context, module []byte, l limits) (*Runner, error) {
	config := wazero.NewRuntimeConfig().WithMemoryLimitPages(l.memoryBytes / pageBytes).WithCloseOnContextDone(true)
	r := &Runner{limits: l, runtime: wazero.NewRuntimeWithConfig(ctx, config),
		slots: make(chan struct{}, l.instances), idle: make(chan *instance, l.instances)}
	r.lifetime, r.endLifetime = context.WithCancel(context.Background())
	if err := r.load(ctx, module); err != nil {
		r.Close()
		return nil, fmt.Errorf("loading the WebAssembly module: %w", err)
	}
	return r, nil
}

func (r *Runner) load(ctx context.Context, module []byte) (err error) {
	if _, err = wasi_snapshot_preview1.Instantiate(ctx, r.runtime); err != nil {
		return err
	}
	if r.module, err = r.runtime.CompileModule(experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0)), module); err != nil {
		return err
	}
	first, err := newInstance(ctx, r.runtime, r.module)
	if err == nil {
		r.idle <- first
	}
	return err
}

// Close stops the calls that are running, and frees the module.
func (r *Runner) Close() {
	r.closeOnce.Do(func() {
		r.endLifetime()
		for range cap(r.slots) {
			r.slots <- struct{}{}
		}
		_ = r.runtime.Close(context.Background()) // the instances hold no files
	})
}

// Call sends a dispatch.Request as JSON, and returns the response. A request that the core rejects is a
// response too: an error means that the call was too large, was stopped or trapped.
func (r *Runner) Call(ctx context.Context, request []byte) ([]byte, error) {
	if len(request) > maxRequestBytes {
		return nil, fmt.Errorf("the request is over %d MiB", maxRequestBytes>>20)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case r.slots <- struct{}{}:
		defer func() { <-r.slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-r.lifetime.Done():
		return nil, errClosed
	}
	running, stop := context.WithTimeout(r.lifetime, r.limits.callTime)
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(r.limits.grace, stop) })()

	response, err := r.run(running, request)
	switch {
	case r.lifetime.Err() != nil:
		return nil, errClosed
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && running.Err() != nil:
		return nil, fmt.Errorf("the WebAssembly module was stopped at its time limit of %s", r.limits.callTime)
	case errors.Is(err, errOutOfMemory):
		return nil, fmt.Errorf("%w: its limit is %d MiB", err, r.limits.memoryBytes>>20)
	}
	return response, err
}

func (r *Runner) run(ctx context.Context, request []byte) (response []byte, err error) {
	var in *instance
	select {
	case in = <-r.idle:
	default:
		if in, err = newInstance(ctx, r.runtime, r.module); err != nil {
			return nil, err
		}
	}
	response, err = in.call(ctx, request)
	// wazero closes an instance from another goroutine, so one whose context has ended may yet be closed.
	if err != nil || ctx.Err() != nil || in.module.Memory().Size() > maxIdleBytes {
		in.close()
	} else {
		r.idle <- in
	}
	return response, err
}

//go:embed module
var built embed.FS

// Embedded returns the module that was built into this binary.
func Embedded() ([]byte, error) {
	module, err := built.ReadFile("module/core.wasm")
	if err != nil {
		return nil, errors.New("this binary was built without the WebAssembly module; run make build")
	}
	return module, nil
}
