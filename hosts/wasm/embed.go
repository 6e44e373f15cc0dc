package wasm

import (
	"embed"
	"errors"
)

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
