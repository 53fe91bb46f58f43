package polyslab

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
	// blockRows is the unit of work. It is a multiple of 512, so that two workers
	// never write to the same cache line of a bitmap.
	blockRows = coords.BlockRows
	// blocksPerWorker is the least work that repays waking another core.
	blocksPerWorker = 3
)

// workspace is one worker's memory for the block in hand.
type workspace struct {
	coords.Block
	inside, finite [blockRows / 8]byte
	owners         [blockRows]int32
	matches        matches
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// task is work on rows that can be done in any order, a block at a time.
type task interface {
	do(w *workspace, start, end int) error
}

type taskFunc func(w *workspace, start, end int) error

func (f taskFunc) do(w *workspace, start, end int) error { return f(w, start, end) }

// crew is the goroutines that share a task. Each claims the next block, so that
// neither a late start nor a costly stretch of rows leaves the others idle.
type crew struct {
	task task
	rows int
	next atomic.Int64

	mu       sync.Mutex
	err      error
	failedAt int
}

// each does a task on the calling goroutine, and on as many others as the rows
// repay and concurrent calls leave room for. It returns when all have stopped.
func (e *engine) each(ctx context.Context, rows int, t task) error {
	room := e.opts.Workers - int(e.busy.Add(1))
	helpers := max(0, min(room, rows/(blocksPerWorker*blockRows)-1))
	defer e.busy.Add(-1)
	if err := ctx.Err(); err != nil {
		return err
	}
	if helpers == 0 {
		alone := crew{task: t, rows: rows}
		return alone.work(ctx)
	}
	e.busy.Add(int32(helpers))
	defer e.busy.Add(-int32(helpers))
	shared := &crew{task: t, rows: rows}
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

func (c *crew) work(ctx context.Context) (err error) {
	start := 0
	defer func() {
		if err != nil {
			c.fail(start, err)
		}
	}()
	defer catch(&err)
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	for err == nil {
		if start = int(c.next.Add(blockRows)) - blockRows; start >= c.rows {
			break
		}
		if err = ctx.Err(); err == nil {
			err = c.task.do(w, start, min(start+blockRows, c.rows))
		}
	}
	return err
}

// fail stops the crew. Every earlier block has been claimed and will be finished,
// so keeping the earliest error reports the same row for any number of workers.
func (c *crew) fail(start int, err error) {
	c.next.Add(int64(c.rows))
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil || start < c.failedAt {
		c.err, c.failedAt = err, start
	}
}

// catch, when deferred, turns a panic into an error. A batch whose buffers are
// shorter than it claims causes one, and on a worker no caller could recover it.
func catch(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("a damaged batch or an internal fault: %v", cause)
	}
}
