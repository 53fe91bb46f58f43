// Package ordered works on a sequence of items in parallel, and gives the
// results in the items' order. The error that ends a run is the first in that
// order, so nothing depends on the number of workers.
//
// It may import only the standard library and errgroup.
package ordered

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// Workers returns the number of workers that an option asks for.
func Workers(option int) int { return cmp.Or(max(option, 0), runtime.GOMAXPROCS(0)) }

// Each calls work on each item, on the workers, and then use on each result, in
// order, on the caller's goroutine. The items are read on another, meanwhile.
// Nothing is left running when it returns.
func Each[Item, Result any](items iter.Seq2[Item, error], workers int, work func(Item) (Result, error), use func(Result) error) error {
	run := Map[Item, Result]{
		Workers: workers,
		Ahead:   2 * Workers(workers),
		Work:    func(_ context.Context, item Item) (Result, error) { return work(item) },
	}.Start(context.Background(), items)
	defer run.Close()
	for run.Next() {
		if err := use(run.Result()); err != nil {
			return err
		}
	}
	return run.Err()
}

// Map is work to be done on each item. A panic in it, or in reading the items,
// is an error, since no caller could recover one on another goroutine.
type Map[Item, Result any] struct {
	Workers int // 0 for all cores
	Ahead   int // how many items may wait behind the current one; at least Workers
	Work    func(context.Context, Item) (Result, error)
	// Release, if set, is called once for each item, when its result has been used
	// or given up. The result is zero if Work did not run.
	Release func(Item, Result)
}

// Run is a Map under way. Its methods are for one goroutine.
type Run[Item, Result any] struct {
	m       Map[Item, Result]
	ctx     context.Context
	cancel  context.CancelFunc
	workers errgroup.Group
	inOrder chan *task[Item, Result] // closed when the items end
	readErr error                    // set before that

	current *task[Item, Result]
	ended   bool
	err     error
}

type task[Item, Result any] struct {
	item   Item
	result Result
	err    error
	done   chan struct{}
}

// Start begins to read the items. The caller ends the run with Close or Abandon.
func (m Map[Item, Result]) Start(ctx context.Context, items iter.Seq2[Item, error]) *Run[Item, Result] {
	m.Workers = Workers(m.Workers)
	r := &Run[Item, Result]{m: m, inOrder: make(chan *task[Item, Result], max(m.Ahead, m.Workers))}
	r.ctx, r.cancel = context.WithCancel(ctx)
	waiting := make(chan *task[Item, Result], cap(r.inOrder)+1)
	go func() {
		defer close(r.inOrder)
		r.readErr = r.read(items, waiting)
	}()
	for range m.Workers {
		r.workers.Go(func() error {
			for r.ctx.Err() == nil {
				select {
				case t := <-waiting:
					r.work(t)
				case <-r.ctx.Done():
				}
			}
			return nil
		})
	}
	return r
}

func (r *Run[Item, Result]) read(items iter.Seq2[Item, error], waiting chan<- *task[Item, Result]) (err error) {
	defer catch(&err)
	for item, err := range items {
		if err != nil {
			return err
		}
		t := &task[Item, Result]{item: item, done: make(chan struct{})}
		select {
		case r.inOrder <- t:
		case <-r.ctx.Done():
			r.release(t)
			return r.ctx.Err()
		}
		if err := r.ctx.Err(); err != nil {
			return err
		}
		waiting <- t // has room for all of inOrder and the current task
	}
	return nil
}

func (r *Run[Item, Result]) work(t *task[Item, Result]) {
	defer close(t.done)
	defer catch(&t.err)
	t.result, t.err = r.m.Work(r.ctx, t.item)
}

func catch(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("damaged: %v", cause)
	}
}

func (r *Run[Item, Result]) release(t *task[Item, Result]) {
	if t != nil && r.m.Release != nil {
		r.m.Release(t.item, t.result)
	}
}

// Next releases the current result and waits for the next, but not for any item
// after it. It returns false at the end, or at the first error.
func (r *Run[Item, Result]) Next() bool {
	if r.ended {
		return false
	}
	r.release(r.current)
	r.current = nil
	r.err = r.await()
	if r.ended = r.err != nil || r.current == nil; r.ended {
		r.cancel()
	}
	return !r.ended
}

func (r *Run[Item, Result]) await() error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	select {
	case r.current = <-r.inOrder:
	case <-r.ctx.Done():
		return r.ctx.Err()
	}
	if r.current == nil {
		return r.readErr
	}
	select {
	case <-r.current.done:
		return r.current.err
	case <-r.ctx.Done():
		return r.ctx.Err()
	}
}

// Result returns the result that Next has just waited for.
func (r *Run[Item, Result]) Result() Result { return r.current.result }

// Err returns the error that made Next return false, if one did.
func (r *Run[Item, Result]) Err() error { return r.err }

// Close stops the work, waits for it and for a read that is under way, and releases what is left.
func (r *Run[Item, Result]) Close() {
	r.stop()
	r.drain()
}

// Abandon is Close without the wait for the reader, which a silent pipe could
// hold for ever. What is left is released in the background.
func (r *Run[Item, Result]) Abandon() {
	r.stop()
	go r.drain()
}

func (r *Run[Item, Result]) stop() {
	r.cancel()
	_ = r.workers.Wait() // The errors are in the tasks.
	r.release(r.current)
	r.current, r.ended = nil, true
}

func (r *Run[Item, Result]) drain() {
	for t := range r.inOrder {
		r.release(t)
	}
}
