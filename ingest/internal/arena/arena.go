// Package arena recycles the large buffers of a pipeline. Fresh ones would each
// be zeroed, faulted in and collected, which costs more than decoding into them.
//
// It may import Arrow v18's memory package and the standard library.
package arena

import (
	"math/bits"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Buffers of 2^minClass to 2^maxClass bytes are recycled.
const (
	minClass = 12
	maxClass = 24
)

var pools [maxClass + 1]sync.Pool

// Arena is memory that is recycled all at once, when its last user releases it.
// Retain and Release are safe for concurrent use, and Make is not.
// A nil Arena gives memory that is left to the collector.
type Arena struct {
	users atomic.Int32
	held  []*[]uint64
}

// New returns an arena whose one user is the caller.
func New() *Arena {
	a := new(Arena)
	a.Retain()
	return a
}

// Make returns n values that hold whatever their last user left in them.
func Make[T ~uint8 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64](a *Arena, n int) []T {
	size := n * int(unsafe.Sizeof(T(0)))
	class := bits.Len(uint(size - 1))
	if a == nil || class < minClass || class > maxClass {
		return make([]T, n, n+8)[:n:n] // the spare room gives even a few bytes the alignment of a word
	}
	words, _ := pools[class].Get().(*[]uint64)
	if words == nil {
		words = new(make([]uint64, 1<<class/8))
	}
	a.held = append(a.held, words)
	return unsafe.Slice((*T)(unsafe.Pointer(&(*words)[0])), n)
}

// Retain adds a user.
func (a *Arena) Retain() { a.users.Add(1) }

// Release removes a user.
func (a *Arena) Release() {
	if a.users.Add(-1) == 0 {
		for _, words := range a.held {
			pools[bits.Len(uint(8*len(*words)-1))].Put(words)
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
