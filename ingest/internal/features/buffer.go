package features

import (
	"slices"
	"sync"
)

// Buffer is reusable memory for the bytes of a run. Getting fresh pages from the
// system would cost more than decoding what is put in them.
type Buffer struct{ Data []byte }

var buffers = sync.Pool{New: func() any { return &Buffer{make([]byte, 0, 2*RunBytes)} }}

// NewBuffer returns an empty buffer.
func NewBuffer() *Buffer { return buffers.Get().(*Buffer) }

// Extend adds n bytes, which hold anything, and returns them.
func (b *Buffer) Extend(n int) []byte {
	start := len(b.Data)
	b.Data = slices.Grow(b.Data, n)[:start+n]
	return b.Data[start:]
}

// Release gives the buffer up for reuse, unless it is nil.
func (b *Buffer) Release() {
	if b != nil {
		b.Data = b.Data[:0]
		buffers.Put(b)
	}
}
