package text

import (
	"io"
	"slices"
	"sync"
)

// Buffer is reusable memory.
type Buffer struct{ Data []byte }

var buffers = sync.Pool{New: func() any { return new(Buffer) }}

// NewBuffer returns an empty buffer with room for a chunk and its results.
func NewBuffer() *Buffer {
	b := buffers.Get().(*Buffer)
	b.Data = slices.Grow(b.Data[:0], chunkSize+chunkSize/4)
	return b
}

// Release gives the buffer up for reuse.
func (b *Buffer) Release() { buffers.Put(b) }

// Writer returns a function that writes the buffer to w and releases it.
func (b *Buffer) Writer(w io.Writer) func() error {
	return func() error {
		defer b.Release()
		_, err := w.Write(b.Data)
		return err
	}
}
