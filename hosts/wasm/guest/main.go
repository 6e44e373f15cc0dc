//go:build wasip1

// Command guest is the core as a wasip1 reactor. docs/wasm.md describes its two exports.
package main

import (
	"unsafe"

	"kwdb-mcp-server/hosts/wasm/dispatch"
)

// Globals keep the collector off the buffers while the host uses them.
var request, response []byte

//go:wasmexport reserve
func reserve(size uint32) unsafe.Pointer {
	request, response = make([]byte, size), nil
	return unsafe.Pointer(unsafe.SliceData(request))
}

//go:wasmexport call
func call() uint64 {
	request, response = nil, dispatch.Call(request)
	return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(response))))<<32 | uint64(len(response))
}

func main() {}
