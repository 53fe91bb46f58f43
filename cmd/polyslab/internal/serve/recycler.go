package serve

import (
	"sync"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

// recycler is an allocator for message bodies, which are overwritten at once.
// It hands freed ones out again uncleared, while they are still in the cache.
type recycler struct{ freed sync.Pool }

func (r *recycler) Allocate(size int) []byte {
	if b, ok := r.freed.Get().(*[]byte); ok && cap(*b) >= size {
		return (*b)[:size]
	}
	return memory.DefaultAllocator.Allocate(size)
}

func (r *recycler) Reallocate(size int, b []byte) []byte {
	return memory.DefaultAllocator.Reallocate(size, b)
}

func (r *recycler) Free(b []byte) { r.freed.Put(&b) }
