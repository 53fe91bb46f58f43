package table

import (
	"sync/atomic"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Arena is memory that is recycled all at once, when its last user releases it.
// Retain and Release are safe for concurrent use, and Make is not.
// A nil Arena gives memory that is left to the collector.
type Arena struct {
	users atomic.Int32
	held  []*Buffer
}

// NewArena returns an arena whose one user is the caller.
func NewArena() *Arena {
	a := new(Arena)
	a.Retain()
	return a
}

// Make returns n values that hold whatever their last user left in them.
func Make[T ~uint8 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64](a *Arena, n int) []T {
	size := n * int(unsafe.Sizeof(T(0)))
	if a == nil || size <= 1<<(minClass-1) {
		return make([]T, n, n+8)[:n:n] // the spare room gives even a few bytes the alignment of a word
	}
	b := NewBuffer(size)
	a.held = append(a.held, b)
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b.Data))), n)
}

// Retain adds a user.
func (a *Arena) Retain() { a.users.Add(1) }

// Release removes a user.
func (a *Arena) Release() {
	if a.users.Add(-1) == 0 {
		for _, b := range a.held {
			b.Release()
		}
		a.held = nil
	}
}

// Buffer returns an Arrow buffer that is a user of the arena until it is released.
func (a *Arena) Buffer(b []byte) *memory.Buffer {
	if a == nil || b == nil {
		return memory.NewBufferBytes(b)
	}
	a.Retain()
	return memory.NewBufferWithAllocator(b, user{arena: a})
}

// user is the allocator of an immutable buffer, which calls nothing but Free.
type user struct {
	memory.Allocator
	arena *Arena
}

func (u user) Free([]byte) { u.arena.Release() }
