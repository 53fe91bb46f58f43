// Package parallel spreads the reading of a file over several cores, and keeps
// its results and errors in file order.
//
// It may import only the standard library and errgroup.
package parallel

import (
	"cmp"
	"fmt"
	"iter"
	"runtime"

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
