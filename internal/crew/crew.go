// Package crew shares the rows of a batch among cores, a block at a time.
//
// It may import internal/coords and errgroup.
package crew

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/polyslab/polyslab/internal/coords"
)

const (
	// BlockRows is the unit of work. It is a multiple of 512, so that two workers
	// never write to the same cache line of a bitmap.
	BlockRows = coords.BlockRows
	// blocksPerWorker is the least work that repays waking another core.
	blocksPerWorker = 3
)

// Blocks returns the number of blocks that so many rows make.
func Blocks(rows int) int { return (rows + BlockRows - 1) / BlockRows }

// Task is work on rows that can be done in any order, a block at a time.
type Task interface {
	Do(start, end int) error
}

// Func is a Task that cannot fail.
type Func func(start, end int)

// Do calls f.
func (f Func) Do(start, end int) error {
	f(start, end)
	return nil
}

// Crew is the cores that concurrent calls share. The zero Crew is the caller alone.
type Crew struct {
	Workers int
	busy    atomic.Int32
}

// Each does a task on the calling goroutine, and on as many others as the rows
// repay and concurrent calls leave room for. It returns when all have stopped.
func (c *Crew) Each(ctx context.Context, rows int, task Task) error {
	room := c.Workers - int(c.busy.Add(1))
	helpers := max(0, min(room, rows/(blocksPerWorker*BlockRows)-1))
	defer c.busy.Add(-1)
	if err := ctx.Err(); err != nil {
		return err
	}
	if helpers == 0 {
		alone := progress{task: task, rows: rows}
		return alone.work(ctx)
	}
	c.busy.Add(int32(helpers))
	defer c.busy.Add(-int32(helpers))
	shared := &progress{task: task, rows: rows}
	var group errgroup.Group
	for range helpers {
		group.Go(func() error { return shared.work(ctx) })
	}
	// The scheduler holds the newest goroutine back for this core, and lets another
	// take it only after a sleep as long as 25,000 points. So it is the caller that moves.
	runtime.Gosched()
	if err := shared.work(ctx); group.Wait() == nil && err == nil {
		return nil
	}
	return shared.err
}

// progress is how far a task has got. Each worker claims the next block, so that
// neither a late start nor a costly stretch of rows leaves the others idle.
type progress struct {
	task Task
	rows int
	next atomic.Int64

	mu       sync.Mutex
	err      error
	failedAt int
}

func (p *progress) work(ctx context.Context) (err error) {
	start := 0
	defer func() {
		if err != nil {
			p.fail(start, err)
		}
	}()
	defer Catch(&err)
	for err == nil {
		if start = int(p.next.Add(BlockRows)) - BlockRows; start >= p.rows {
			break
		}
		if err = ctx.Err(); err == nil {
			err = p.task.Do(start, min(start+BlockRows, p.rows))
		}
	}
	return err
}

// fail stops the workers. Every earlier block has been claimed and will be finished,
// so keeping the earliest error reports the same row for any number of workers.
func (p *progress) fail(start int, err error) {
	p.next.Add(int64(p.rows))
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err == nil || start < p.failedAt {
		p.err, p.failedAt = err, start
	}
}

// Catch, when deferred, turns a panic into an error. A batch whose buffers are
// shorter than it claims causes one, and on a worker no caller could recover it.
func Catch(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("a damaged batch or an internal fault: %v", cause)
	}
}
