package index

import (
	"context"
	"sync"
	"sync/atomic"
)

type growth struct {
	mu    sync.Mutex
	seen  atomic.Int64
	grown atomic.Pointer[Index]
}

// Expect says that so many more points are coming, so that the index can grow
// at once, on up to workers goroutines, to the size that they repay.
func (ix *Index) Expect(ctx context.Context, points int64, workers int) error {
	if points <= 0 || ix.growth.grown.Load() != nil || points < ix.breakEven()-ix.growth.seen.Load() {
		return nil
	}
	return ix.Prepare(ctx, workers)
}

// Prepare grows the index to its full size.
func (ix *Index) Prepare(ctx context.Context, workers int) error {
	ix.growth.mu.Lock()
	defer ix.growth.mu.Unlock()
	if ix.growth.grown.Load() != nil {
		return nil
	}
	grown, err := ix.withPlan(ctx, workers, ix.plan())
	if err == nil {
		ix.growth.grown.Store(grown)
	}
	return err
}

func (ix *Index) grownFor(points int) *Index {
	if ix.cells != nil {
		return ix
	}
	ix.Expect(context.Background(), int64(points), 1)
	if grown := ix.growth.grown.Load(); grown != nil {
		return grown
	}
	ix.growth.seen.Add(int64(points))
	return ix
}
