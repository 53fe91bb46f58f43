//go:build unix

package ipc

import (
	"os"

	"golang.org/x/sys/unix"
)

// mapFile returns nil if the file cannot be mapped.
func mapFile(f *os.File, size int64) []byte {
	data, err := unix.Mmap(int(f.Fd()), 0, int(size), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil
	}
	return data
}

func unmap(data []byte) error { return unix.Munmap(data) }

// forget takes a mapping's pages out of the process. Those still in use come
// back from the system's cache.
func forget(data []byte) {
	unix.Madvise(data, unix.MADV_DONTNEED) // only advice, so failure changes nothing
}
