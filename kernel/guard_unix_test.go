//go:build linux || darwin

package kernel

import (
	"os"
	"syscall"
	"testing"
	"unsafe"
)

// guarded copies s to just before an unreadable page, so that any overrun faults.
func guarded[T any](t *testing.T, s []T) []T {
	var item T
	size, page := len(s)*int(unsafe.Sizeof(item)), os.Getpagesize()
	end := (size/page + 1) * page
	memory, err := syscall.Mmap(-1, 0, end+page, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { syscall.Munmap(memory) })
	if err := syscall.Mprotect(memory[end:], syscall.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	placed := unsafe.Slice((*T)(unsafe.Pointer(&memory[end-size])), len(s))
	copy(placed, s)
	return placed
}
