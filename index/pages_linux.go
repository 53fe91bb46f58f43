package index

import (
	"syscall"
	"unsafe"
)

const hugePage = 2 << 20

// table returns an empty slice with room for n items that will be read at random.
//
// It asks for huge pages. Without them nearly every read of a large table also
// misses the address cache, which under a hypervisor costs more than the read.
func table[T any](n int) []T {
	s := make([]T, 0, n)
	if bytesOf(s) >= 2*hugePage {
		// Only advice: the table works the same if it is refused.
		syscall.Madvise(memoryOf(s), syscall.MADV_HUGEPAGE)
	}
	return s
}

// filled is told that a table has got so many more items. Now and then it has another
// core bring in the pages that come next, which would take as long as reading a file into them.
func filled[T any](s []T, added int) {
	const populateWrite, stride = 23, 2 * hugePage // MADV_POPULATE_WRITE changes no byte
	size := int(unsafe.Sizeof(s[0]))
	if at := len(s) * size / stride; at != (len(s)-added)*size/stride && (at+2)*stride <= bytesOf(s) {
		go syscall.Madvise(memoryOf(s)[(at+1)*stride:][:stride], populateWrite)
	}
}

func memoryOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), bytesOf(s))
}
