package wasm

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"kwdb-mcp-server/hosts/wasm/wasmtest"
)

// probed sends commands to testdata/probe, which answers most with its instance's count of calls.
type probed struct {
	*Runner
	t *testing.T
}

func (p probed) answers(command, want string) {
	p.t.Helper()
	if got, err := p.Call(p.t.Context(), []byte(command)); err != nil || string(got) != want {
		p.t.Errorf("%s: got %q, %v; want %q", command, got, err, want)
	}
}

// fails also checks that the instance is replaced.
func (p probed) fails(command, want string) {
	p.t.Helper()
	if got, err := p.Call(p.t.Context(), []byte(command)); err == nil || !strings.Contains(err.Error(), want) {
		p.t.Errorf("%s: got %q, %v; want the error %q", command, got, err, want)
	}
	p.answers("count", "1")
}

// spin starts a call that never ends by itself, and returns once it has taken an instance.
func (p probed) spin(ctx context.Context) <-chan error {
	idle, ended := len(p.idle), make(chan error, 1)
	go func() {
		_, err := p.Call(ctx, []byte("spin"))
		ended <- err
	}()
	for len(p.idle) == idle {
		runtime.Gosched()
	}
	return ended
}

func TestSandbox(t *testing.T) {
	module := wasmtest.Build(t, "./testdata/probe")
	runner, err := newRunner(t.Context(), module, limits{instances: 2, memoryBytes: 128 << 20, callTime: time.Minute, grace: time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	defer runner.Close()
	// The steps share the runner, in order.
	step := func(name string, run func(*testing.T, probed)) {
		t.Run(name, func(t *testing.T) { run(t, probed{runner, t}) })
	}

	step("no files, sockets or environment", func(t *testing.T, p probed) {
		file := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(file, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		for _, path := range []string{file, "sandbox_test.go", "."} {
			p.answers("open "+path, "refused")
		}
		// WASI hands over folders and sockets as the descriptors after stderr.
		p.answers("descriptor 2", "opened")
		p.answers("descriptor 3", "refused")
		p.answers("environment", "")
	})
	step("no real clock", func(t *testing.T, p probed) {
		got, err := p.Call(t.Context(), []byte("clock"))
		if seconds, _ := strconv.ParseInt(string(got), 10, 64); err != nil || time.Unix(seconds, 0).UTC().Format(time.DateOnly) != "2022-01-01" {
			t.Errorf("got %s, %v; want wazero's fixed day", got, err)
		}
	})
	step("an instance is kept until it traps", func(_ *testing.T, p probed) {
		p.fails("panic on purpose", "trapped: panic: on purpose")
		p.answers("count", "2")
		p.fails("stray", "outside its memory")
	})
	step("memory cap", func(_ *testing.T, p probed) {
		p.fails("allocate 129", "out of memory: its limit is 128 MiB")
	})
	step("a swollen instance is dropped", func(_ *testing.T, p probed) {
		p.fails("panic to start afresh", "trapped")
		p.answers("allocate 65", "2")
		p.answers("count", "1")
	})
	step("time cap", func(t *testing.T, p probed) {
		p.limits.callTime = 50 * time.Millisecond
		_, err := p.Call(t.Context(), []byte("spin"))
		if p.limits.callTime = time.Minute; err == nil || !strings.Contains(err.Error(), "time limit of 50ms") {
			t.Errorf("got %v", err)
		}
		p.answers("count", "1")
	})
	step("a cancelled call costs the others nothing", func(t *testing.T, p probed) {
		p.fails("panic to start afresh", "trapped")
		ctx, cancel := context.WithCancel(t.Context())
		ended := p.spin(ctx)
		p.answers("count", "1")
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Errorf("the running call: %v", err)
		}
		if _, err := p.Call(ctx, []byte("count")); !errors.Is(err, context.Canceled) {
			t.Errorf("a later call: %v", err)
		}
		p.answers("count", "2")
	})
	step("request cap", func(t *testing.T, p probed) {
		if _, err := p.Call(t.Context(), make([]byte, maxRequestBytes+1)); err == nil || !strings.Contains(err.Error(), "over 32 MiB") {
			t.Errorf("got %v", err)
		}
	})
	step("closing stops calls", func(t *testing.T, p probed) {
		p.fails("panic to start afresh", "trapped")
		ended := p.spin(t.Context())
		p.Close()
		_, later := p.Call(t.Context(), []byte("count"))
		if running := <-ended; !errors.Is(running, errClosed) || !errors.Is(later, errClosed) {
			t.Errorf("got %v and %v", running, later)
		}
	})
}

func TestOtherModulesAreRefused(t *testing.T) {
	for module, want := range map[string]string{"text": "invalid magic number", "\x00asm\x01\x00\x00\x00": "does not export"} {
		if _, err := NewRunner(t.Context(), []byte(module)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", module, err, want)
		}
	}
}
