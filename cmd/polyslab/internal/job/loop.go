package job

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime/debug"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest"
	"github.com/polyslab/polyslab/internal/coords"
)

// work is what a job does with one block, on a worker.
type work func(ctx context.Context, t *task) error

// task is a block on its way through the loop.
type task struct {
	block  ingest.Block
	batch  arrow.RecordBatch // the block's decoded columns
	finish func() error      // set by work; called in row order
	held   []interface{ Release() }
	err    error
	done   chan struct{}
}

// hold keeps something until the task has finished or been given up.
func (t *task) hold(r interface{ Release() }) { t.held = append(t.held, r) }

// within places an error that is about no one row.
func (t *task) within(err error) error {
	if t.batch.NumRows() == 0 {
		return err
	}
	return fmt.Errorf("%s or after: %w", t.block.Place(0), err)
}

func (t *task) release() {
	for _, r := range t.held {
		r.Release()
	}
	if t.block != nil {
		t.block.Release()
	}
}

// run takes every block through do, and ends with the check of the whole run.
func (j *Job) run(ctx context.Context, request ingest.Request, do work) error {
	request.BadRowsNull = j.spec.Options.BadRowsNull
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	// The first blocks are read and decoded while the index is built.
	expected := j.Points.Rows()
	prepared := sync.OnceValue(func() error { return j.Classifier.Expect(ctx, expected) })
	go prepared()
	var rows int64
	err := loop(ctx, j.Points.Blocks(ctx, request), j.spec.Options.Workers, func(ctx context.Context, t *task) error {
		if err := prepared(); err != nil {
			return err
		}
		return j.inBlock(t, do(ctx, t))
	}, func(n int64) {
		if rows += n; j.spec.Progress != nil {
			j.spec.Progress(rows, expected)
		}
	})
	if err != nil {
		return err
	}
	return j.inPoints(j.Classifier.Check())
}

// inBlock gives an error its place in the points' file.
func (j *Job) inBlock(t *task, err error) error {
	if bad, ok := errors.AsType[*polyslab.RowError](err); ok {
		return coords.Placed(bad, t.block.Place(bad.Row))
	}
	return j.inPoints(err)
}

// loop decodes blocks and does work on them in parallel, and finishes each as
// soon as those before it are finished. A few blocks for each worker are in
// memory at once. The error it returns is the first in row order, so it does not
// depend on the number of workers.
func loop(ctx context.Context, blocks iter.Seq2[ingest.Block, error], workers int, do work, finished func(rows int64)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	inOrder, waiting := make(chan *task, workers+1), make(chan *task, workers+2)

	// Nothing waits for the reader, which a silent pipe could hold for ever.
	go func() {
		defer close(inOrder)
		for block, err := range blocks {
			t := &task{block: block, err: err, done: make(chan struct{})}
			select {
			case inOrder <- t:
				waiting <- t // has room for all of inOrder and the task being finished
			case <-ctx.Done():
				t.release()
				return
			}
			if err != nil {
				return
			}
		}
	}()

	var group errgroup.Group
	for range workers {
		group.Go(func() error {
			for t := range until(ctx, waiting) {
				if t.err == nil {
					t.err = t.work(ctx, do)
				}
				close(t.done)
			}
			return nil
		})
	}

	var current *task
	group.Go(func() error {
		defer cancel()
		for current = range until(ctx, inOrder) {
			select {
			case <-current.done:
			case <-ctx.Done():
				return ctx.Err()
			}
			if current.err == nil && current.finish != nil {
				current.err = current.finish()
			}
			if current.err != nil {
				return current.err
			}
			finished(current.batch.NumRows())
			current.release()
			current = nil
		}
		return ctx.Err()
	})

	err := group.Wait()
	if current != nil {
		current.release()
	}
	go func() {
		for t := range inOrder {
			t.release()
		}
	}()
	return err
}

// until yields tasks until there are no more or ctx is done.
func until(ctx context.Context, tasks <-chan *task) iter.Seq[*task] {
	return func(yield func(*task) bool) {
		for ctx.Err() == nil {
			select {
			case t, ok := <-tasks:
				if !ok || !yield(t) {
					return
				}
			case <-ctx.Done():
			}
		}
	}
}

func (t *task) work(ctx context.Context, do work) (err error) {
	if t.batch, err = t.block.Decode(); err != nil {
		return err
	}
	t.hold(t.batch)

	// Columns that are mapped from a damaged file can point anywhere.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = t.within(fmt.Errorf("damaged, or in a form that is not supported: %v", cause))
		}
	}()
	return do(ctx, t)
}
