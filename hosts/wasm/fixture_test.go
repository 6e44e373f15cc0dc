package wasm

import (
	"bytes"
	"context"
	"encoding/json"
	"sync"
	"testing"

	"kwdb-mcp-server/hosts/wasm/dispatch"
	"kwdb-mcp-server/hosts/wasm/wasmtest"
)

var shared struct {
	once   sync.Once
	runner *Runner
	err    error
}

// coreRunner is shared by the tests, since compiling takes seconds.
func coreRunner(t testing.TB) *Runner {
	t.Helper()
	module := wasmtest.Module(t)
	shared.once.Do(func() { shared.runner, shared.err = NewRunner(context.Background(), module) })
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	return shared.runner
}

// sameBytes sends a request to the module and to native code, and returns their common response.
func sameBytes(t *testing.T, request []byte) []byte {
	t.Helper()
	got, err := coreRunner(t).Call(t.Context(), request)
	if want := dispatch.Call(request); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("%.1000s\n  wasm: %.1000s, %v\nnative: %.1000s", request, got, err, want)
	}
	return got
}

// conform is sameBytes with types.
func conform[T any](t *testing.T, request dispatch.Request) dispatch.Response[T] {
	t.Helper()
	encoded, err := json.Marshal(request)
	if err != nil {
		t.Fatal(err)
	}
	return decode[dispatch.Response[T]](t, sameBytes(t, encoded))
}

func decode[T any](t *testing.T, encoded []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(encoded, &value); err != nil {
		t.Fatalf("%.1000s: %v", encoded, err)
	}
	return value
}
