package wasm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
)

var (
	errOutOfMemory = errors.New("the WebAssembly module ran out of memory")
	errBadAddress  = errors.New("the WebAssembly module gave an address outside its memory")
)

// instance runs one call at a time.
type instance struct {
	module          api.Module
	reserve, answer api.Function
	stderr          crashOutput
}

func newInstance(ctx context.Context, runtime wazero.Runtime, compiled wazero.CompiledModule) (*instance, error) {
	in := &instance{}
	// By default wazero grants no files, sockets or environment, and fakes the clocks and randomness.
	config := wazero.NewModuleConfig().WithName("").WithStartFunctions("_initialize").WithStderr(&in.stderr)
	var err error
	if in.module, err = runtime.InstantiateModule(ctx, compiled, config); err != nil {
		return nil, in.trapError(err)
	}
	in.reserve, in.answer = in.module.ExportedFunction("reserve"), in.module.ExportedFunction("call")
	if in.reserve == nil || in.answer == nil {
		in.close()
		return nil, errors.New("it does not export reserve and call")
	}
	return in, nil
}

func (in *instance) call(ctx context.Context, request []byte) ([]byte, error) {
	address, err := in.reserve.Call(ctx, uint64(len(request)))
	if err != nil {
		return nil, in.trapError(err)
	}
	if !in.module.Memory().Write(uint32(address[0]), request) {
		return nil, errBadAddress
	}
	packed, err := in.answer.Call(ctx)
	if err != nil {
		return nil, in.trapError(err)
	}
	start, length := uint32(packed[0]>>32), uint32(packed[0])
	response, ok := in.module.Memory().Read(start, length)
	if !ok {
		return nil, errBadAddress
	}
	return bytes.Clone(response), nil
}

func (in *instance) close() { _ = in.module.Close(context.Background()) }

// trapError prefers what the guest's runtime printed, since its trap says only "unreachable".
func (in *instance) trapError(err error) error {
	cause, _, _ := strings.Cut(string(in.stderr), "\n")
	switch {
	case strings.HasPrefix(cause, "runtime: out of memory"), strings.HasPrefix(cause, "fatal error: out of memory"):
		return errOutOfMemory
	case cause != "":
		return fmt.Errorf("the WebAssembly module trapped: %s", cause)
	}
	return fmt.Errorf("the WebAssembly module trapped: %w", err)
}

// crashOutput keeps the start of the guest's stderr, which it writes only as it dies.
type crashOutput []byte

func (w *crashOutput) Write(p []byte) (int, error) {
	const kept = 500
	*w = append(*w, p[:min(len(p), kept-len(*w))]...)
	return len(p), nil
}
