//go:build wasip1

// Command probe has the guest's exports, and does what the core never does, so that tests can see the sandbox hold.
package main

import (
	"strconv"
	"strings"
	"syscall"
	"time"
	"unsafe"
)

var (
	request  []byte
	response string
	hoard    [][]byte
	calls    int
)

//go:wasmexport reserve
func reserve(size uint32) unsafe.Pointer {
	request = make([]byte, size)
	return unsafe.Pointer(unsafe.SliceData(request))
}

//go:wasmexport call
func call() uint64 {
	calls++
	verb, argument, _ := strings.Cut(string(request), " ")
	if verb == "stray" {
		return 0xffff0000<<32 | 8
	}
	response = obey(verb, argument)
	return uint64(uintptr(unsafe.Pointer(unsafe.StringData(response))))<<32 | uint64(len(response))
}

func obey(verb, argument string) string {
	switch verb {
	case "open":
		if _, err := syscall.Open(argument, syscall.O_RDONLY, 0); err != nil {
			return "refused"
		}
		return "opened"
	case "descriptor":
		fd, _ := strconv.Atoi(argument)
		if syscall.Fstat(fd, new(syscall.Stat_t)) != nil {
			return "refused"
		}
		return "opened"
	case "environment":
		return strings.Join(syscall.Environ(), " ")
	case "clock":
		return strconv.FormatInt(time.Now().Unix(), 10)
	case "allocate":
		mebibytes, _ := strconv.Atoi(argument)
		hoard = append(hoard, make([]byte, mebibytes<<20))
	case "spin":
		for {
		}
	case "panic":
		panic(argument)
	}
	return strconv.Itoa(calls)
}

func main() {}
