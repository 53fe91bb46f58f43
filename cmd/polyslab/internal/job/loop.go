package job

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime/debug"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest"
	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/ordered"
)

// work is what a job does with one block, on a worker.
type work func(ctx context.Context, t *task) error

// task is a block on its way through the loop.
type task struct {
	block  ingest.Block
	batch  arrow.RecordBatch // the block's decoded columns
	finish func() error      // set by work; called in row order
	held   []interface{ Release() }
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

// run takes every block through do, and ends with the check of the whole run.
// Each match has do keep so many bytes, beside its number.
func (j *Job) run(ctx context.Context, request ingest.Request, matchBytes int, do work) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	request.MaxRows = j.maxRows(matchBytes)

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
// soon as those before it are finished. A few blocks for each worker are in memory at once.
func loop(ctx context.Context, blocks iter.Seq2[ingest.Block, error], workers int, do work, finished func(rows int64)) error {
	run := ordered.Map[ingest.Block, *task]{
		Workers: workers,
		Ahead:   workers + 1,
		Work: func(ctx context.Context, block ingest.Block) (*task, error) {
			t := &task{block: block}
			return t, t.work(ctx, do)
		},
		Release: func(block ingest.Block, t *task) {
			for i := 0; t != nil && i < len(t.held); i++ {
				t.held[i].Release()
			}
			block.Release()
		},
	}.Start(ctx, blocks)
	defer run.Abandon() // nothing waits for the reader, which a silent pipe could hold for ever
	for run.Next() {
		t := run.Result()
		if t.finish != nil {
			if err := t.finish(); err != nil {
				return err
			}
		}
		finished(t.batch.NumRows())
	}
	return run.Err()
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
