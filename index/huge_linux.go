package index

import (
	"syscall"
	"unsafe"
)

// table returns an empty slice with room for n items that will be read at random.
//
// It asks for huge pages. Without them nearly every read of a large table also
// misses the address cache, which under a hypervisor costs more than the read.
func table[T any](n int) []T {
	const hugePage = 2 << 20
	s := make([]T, 0, n)
	if size := bytesOf(s); size >= 2*hugePage {
		// Only advice: the table works the same if it is refused.
		syscall.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), size), syscall.MADV_HUGEPAGE)
	}
	return s
}
