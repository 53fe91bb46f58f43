package index

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sync/errgroup"
)

// lazy is a value that is made when first needed.
type lazy[T any] struct {
	made atomic.Pointer[T]
	mu   sync.Mutex
}

func (l *lazy[T]) get(build func() *T) *T {
	if made := l.made.Load(); made != nil {
		return made
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.made.Load() == nil {
		l.made.Store(build())
	}
	return l.made.Load()
}

// inParallel calls do for 0 to n-1 on up to workers goroutines. A panic in do comes back as an error.
func inParallel(ctx context.Context, workers, n int, do func(i int)) error {
	var taken atomic.Int64
	work := func() (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				taken.Add(int64(n))
				err = fmt.Errorf("an internal fault while building the index: %v", cause)
			}
		}()
		for i := int(taken.Add(1)) - 1; i < n; i = int(taken.Add(1)) - 1 {
			if err := ctx.Err(); err != nil {
				return err
			}
			do(i)
		}
		return nil
	}
	if min(workers, n) <= 1 {
		return work()
	}
	var group errgroup.Group
	for range min(workers, n) {
		group.Go(work)
	}
	return group.Wait()
}

// bit converts without a branch.
func bit(b bool) int32 {
	if b {
		return 1
	}
	return 0
}

// share returns the fraction part/whole of total.
func share(total, part, whole int) int {
	return int(float64(total) * float64(part) / float64(max(whole, 1)))
}

// resize returns a slice of length n that holds what s has held, or zeros.
func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// reserve makes room for n more items. It doubles, as append would copy a large slice five times over.
func reserve[T any](s []T, n int) []T {
	if cap(s)-len(s) < n {
		s = append(table[T](len(s)+max(n, len(s)+4)), s...)
	}
	return s
}

func push[T any](s []T, item T) []T { return append(reserve(s, 1), item) }

// extended adds an item that holds anything, for the caller to fill in. Appending a
// struct whose fields were just set would stall, as the copy cannot forward those stores.
func extended[T any](s *[]T) *T {
	n := len(*s)
	if n == cap(*s) {
		*s = reserve(*s, 1)
	}
	*s = (*s)[:n+1]
	return &(*s)[n]
}

func bytesOf[T any](s []T) int {
	var item T
	return cap(s) * int(unsafe.Sizeof(item))
}
