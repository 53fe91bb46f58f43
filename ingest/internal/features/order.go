package features

import (
	"cmp"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Workers returns the number of workers that an option asks for.
func Workers(option int) int { return cmp.Or(max(option, 0), runtime.GOMAXPROCS(0)) }

// InOrder calls read on each item, on the workers, and then use on each result,
// in order, on the caller's goroutine. It returns the error of the first item that has one.
func InOrder[Item, Result any](items iter.Seq2[Item, error], workers int, read func(Item) (Result, error), use func(Result) error) error {
	type task struct {
		result Result
		err    error
		done   chan struct{}
	}
	var (
		queue []*task
		group errgroup.Group
	)
	group.SetLimit(Workers(workers))
	defer group.Wait() // the errors are in the tasks
	drainTo := func(length int) error {
		for ; len(queue) > length; queue[0], queue = nil, queue[1:] {
			if <-queue[0].done; queue[0].err != nil {
				return queue[0].err
			}
			if err := use(queue[0].result); err != nil {
				return err
			}
		}
		return nil
	}
	for item, err := range items {
		if err != nil {
			return cmp.Or(drainTo(0), err)
		}
		t := &task{done: make(chan struct{})}
		queue = append(queue, t)
		group.Go(func() error {
			defer close(t.done)
			defer func() {
				// Package ingest can guard only its own goroutine against a library's panic.
				if cause := recover(); cause != nil {
					t.err = fmt.Errorf("damaged: %v", cause)
				}
			}()
			t.result, t.err = read(item)
			return nil
		})
		if err := drainTo(2 * Workers(workers)); err != nil {
			return err
		}
	}
	return drainTo(0)
}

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

// Release gives the buffer up for reuse.
func (b *Buffer) Release() {
	b.Data = b.Data[:0]
	buffers.Put(b)
}
