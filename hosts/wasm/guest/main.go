//go:build wasip1 || deadcode

// Command guest is the core as a wasip1 reactor. docs/reference/wasm.md describes its two exports.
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

// main never runs in a reactor. It shows the exports to deadcode, which does not take them for entry points.
func main() {
	reserve(0)
	call()
}
