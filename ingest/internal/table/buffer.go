package table

import (
	"io"
	"math/bits"
	"slices"
	"sync"
)

// Buffers of 2^minClass to 2^maxClass bytes are recycled.
const (
	minClass = 12
	maxClass = 24
)

var pools [maxClass + 1]sync.Pool

// Buffer is reusable memory. Fresh memory would be zeroed, faulted in and
// collected, which costs more than decoding into it.
type Buffer struct {
	Data  []byte
	class int // it goes back to the pool that it came from, however it has grown
}

// NewBuffer returns an empty buffer with room for at least size bytes.
func NewBuffer(size int) *Buffer {
	class := bits.Len(uint(max(size, 1<<minClass) - 1))
	if class > maxClass {
		return &Buffer{make([]byte, 0, size), class}
	}
	if b, ok := pools[class].Get().(*Buffer); ok {
		return b
	}
	return &Buffer{make([]byte, 0, 1<<class), class}
}

// Extend adds n bytes, which hold anything, and returns them.
func (b *Buffer) Extend(n int) []byte {
	start := len(b.Data)
	b.Data = slices.Grow(b.Data, n)[:start+n]
	return b.Data[start:]
}

// Release gives the buffer up for reuse, unless it is nil.
func (b *Buffer) Release() {
	if b != nil && 1<<b.class <= cap(b.Data) && cap(b.Data) <= 1<<maxClass {
		b.Data = b.Data[:0]
		pools[b.class].Put(b)
	}
}

// Writer returns a function that writes the buffer to w and releases it.
func (b *Buffer) Writer(w io.Writer) func() error {
	return func() error {
		defer b.Release()
		_, err := w.Write(b.Data)
		return err
	}
}
