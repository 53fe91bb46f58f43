package index

import (
	"context"
	"runtime"
	"sync/atomic"
)

// This file decides when the index grows. Each step is taken once the points to
// come are likely to repay it. Those are the rest of the ones last announced,
// and four times as many as came before them. The steps are:
//
//  1. a top grid, whose cells get plain leaves; later, perhaps a larger one;
//  2. finer cells within those that many points visit;
//  3. full size, in which every cell gets its share of the memory limit.

// What things take, in about nanoseconds. Only the ratios matter.
const (
	lookupEffort = 2  // a point in the top grid
	testEffort   = 13 // a chain
	searchEffort = 30 // a point in the R-tree
	pairEffort   = 25 // a point in a part's slab, before its entries

	plantEffort    = 100 // a part in the R-tree
	edgeEffort     = 5   // an edge in the top grid
	partEffort     = 100 // a part there
	crossingEffort = 120 // an edge there that leaves a cell
	byteEffort     = 4   // a byte of finer cells
)

type growth struct {
	seen, effort atomic.Int64 // the points answered, and what they took
	expected     atomic.Int64 // what seen will reach
	announced    atomic.Int64 // the points that last raised it
	nextReview   atomic.Int64 // an effort

	// turn is a lock that a query only tries for, and that Prepare waits for with a context.
	// It guards the rest.
	turn     chan struct{}
	reviewed struct{ seen, effort int64 }
	profiles []*profile // by group, once needed
	fault    error      // stops all growth
}

func (g *growth) tryTurn() bool {
	select {
	case g.turn <- struct{}{}:
		return true
	default:
		return false
	}
}

func (g *growth) endTurn() { <-g.turn }

// Expect says that so many more points are coming, so that the index can grow at
// once to what they repay, on up to workers goroutines, or all cores if that is 0.
// It does not wait if another call is growing the index.
func (ix *Index) Expect(ctx context.Context, points int64, workers int) error {
	g := &ix.growth
	if c := ix.cells.Load(); points <= 0 || c != nil && c.survey == nil {
		return nil
	}
	seen := g.seen.Load()
	total := seen + min(points, 1<<50)
	if total <= g.expected.Load() {
		return nil
	}
	g.announced.Store(total - seen)
	// Small batches are left to the reviews that their effort brings.
	if g.expected.Store(total); points < seen/2 {
		return nil
	}
	return ix.review(ctx, workers)
}

// Prepare builds all of the index, which takes at most 100 bytes an edge plus 4 MB,
// on up to workers goroutines, or all cores if that is 0. Queries carry on meanwhile.
func (ix *Index) Prepare(ctx context.Context, workers int) error {
	select {
	case ix.growth.turn <- struct{}{}:
		defer ix.growth.endTurn()
	case <-ctx.Done():
		return ctx.Err()
	}
	workers = allCoresIfZero(workers)
	if c := ix.cells.Load(); (c == nil || c.survey != nil) && ix.growsCells() {
		if err := ix.growFull(ctx, workers, ix.fullPlan()); err != nil {
			return err
		}
	}
	const partsAtOnce = 64
	return inParallel(ctx, workers, 1+(len(ix.parts)+partsAtOnce-1)/partsAtOnce, func(i int) {
		if i == 0 {
			ix.plantAll()
			return
		}
		for _, p := range ix.parts[(i-1)*partsAtOnce : min(i*partsAtOnce, len(ix.parts))] {
			ix.slabsOf(p)
		}
	})
}

func allCoresIfZero(workers int) int {
	if workers <= 0 {
		return runtime.GOMAXPROCS(0)
	}
	return workers
}

// currentCells returns the cells for the next block, or nil. It reviews the index
// first if the effort spent has grown by a good part.
func (ix *Index) currentCells() *cells {
	c := ix.cells.Load()
	if g := &ix.growth; (c == nil || c.survey != nil) && g.effort.Load() >= g.nextReview.Load() {
		_ = ix.review(context.Background(), 1) // A fault is kept for the next caller that can be told.
		return ix.cells.Load()
	}
	return c
}

// countVisits counts a sample of the points that their top cells have not answered.
func (ix *Index) countVisits(c *cells, b *block, points []int32) {
	if len(points) == 0 || c.tooSoonToCut(ix.growth.seen.Load()) || !ix.growth.tryTurn() {
		return
	}
	s := c.survey
	stride := 1 + int(min(ix.growth.seen.Load()/int64(4*s.sites+4096), 63))
	for ; s.skip < len(points); s.skip += stride {
		i := point(points[s.skip])
		s.visits[c.top.Planes[b.groupOf(i)].Cell(b.u[i], b.v[i])] += float32(stride)
	}
	s.skip -= len(points)
	ix.growth.endTurn()
}

// review takes the next step if it would be repaid, unless another call has the turn.
func (ix *Index) review(ctx context.Context, workers int) error {
	g := &ix.growth
	if !ix.growsCells() || !g.tryTurn() {
		return nil
	}
	defer g.endTurn()
	if g.fault != nil {
		return g.fault
	}
	err := ix.step(ctx, allCoresIfZero(workers))
	if ctx.Err() == nil {
		g.fault = err
	}
	// The next is due when the effort has trebled, or after about a tenth of a second
	// of it. It looks at every top cell, so it also waits until that is a small part.
	effort, wait := g.effort.Load(), int64(4096)
	if c := ix.cells.Load(); c != nil {
		wait += 6 * int64(len(c.top.Words))
	}
	g.nextReview.Store(effort + min(2*effort, 100e6) + wait)
	return err
}

// step takes at most one step.
func (ix *Index) step(ctx context.Context, workers int) error {
	g, c := &ix.growth, ix.cells.Load()
	if c != nil && c.survey == nil {
		return nil
	}
	seen, effort := g.seen.Load(), g.effort.Load()
	coming := float64(max(g.expected.Load()-seen, 0) + 4*max(seen-g.announced.Load(), 0))
	perPoint := slabsEffort(len(ix.parts) / len(ix.groups))
	if seen > g.reviewed.seen {
		perPoint = float64(effort-g.reviewed.effort) / float64(seen-g.reviewed.seen)
	}
	g.reviewed.seen, g.reviewed.effort = seen, effort

	// Full size is little faster than cells that have followed the points, so it waits until it is cheap.
	if max(float64(effort), coming*lookupEffort) > 8*byteEffort*float64(ix.limit()) {
		return ix.growFull(ctx, workers, ix.fullPlan())
	}
	asItIs := coming * perPoint
	if c == nil && len(ix.groups) == 1 && ix.whole().tree.made.Load() == nil {
		asItIs += plantEffort * float64(len(ix.parts))
	}
	if asItIs > surveyEffort(ix.edges, len(ix.parts)) {
		sizes, effort := ix.bestTops(coming)
		// The estimate is for uniform points. Those near edges do worse, until cells have followed them.
		if n := sizes.total(); 1.5*effort < asItIs && n > 0 && (c == nil || n >= 4*c.survey.asked) {
			return ix.growTop(ctx, workers, sizes, ix.boxesSuffice(coming))
		}
	}
	if c == nil || seen == 0 || c.tooSoonToCut(seen) {
		return nil
	}
	// Where points have fallen says little of the far future, as they may come in order.
	return ix.growFiner(ctx, workers, c, min(coming/float64(seen), 16))
}
