package index

import (
	"context"
	"math"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/polyslab/polyslab/kernel"
)

// This file decides when the index grows. Each step is taken once the points to
// come are likely to repay it. Those are the rest of the ones last announced,
// and as many again as came before them. The steps are:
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
	profile      lazy[profile]

	// turn is a lock that a query only tries for, and that Prepare waits for with a context.
	// It guards the rest.
	turn     chan struct{}
	reviewed struct{ seen, effort int64 }
	fault    error // stops all growth
}

func (ix *Index) profile() *profile { return ix.growth.profile.get(ix.measure) }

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

// Prepare grows the index to its full size of at most 100 bytes an edge plus 4 MB,
// on up to workers goroutines, or all cores if that is 0. Queries carry on meanwhile.
func (ix *Index) Prepare(ctx context.Context, workers int) error {
	select {
	case ix.growth.turn <- struct{}{}:
		defer ix.growth.endTurn()
	case <-ctx.Done():
		return ctx.Err()
	}
	if c := ix.cells.Load(); c != nil && c.survey == nil || !ix.growsCells() {
		return nil
	}
	return ix.growFull(ctx, allCoresIfZero(workers), ix.fullPlan())
}

func allCoresIfZero(workers int) int {
	if workers <= 0 {
		return runtime.GOMAXPROCS(0)
	}
	return workers
}

func (ix *Index) growsCells() bool { return len(ix.parts) > 0 && !ix.options.SlabsOnly }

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
	if len(points) == 0 || !ix.growth.tryTurn() {
		return
	}
	s := c.survey
	stride := 1 + int(min(ix.growth.seen.Load()/int64(4*s.sites+4096), 63))
	for ; s.skip < len(points); s.skip += stride {
		i := point(points[s.skip])
		s.visits[c.cellAt(b.u[i], b.v[i])] += float32(stride)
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

func (ix *Index) step(ctx context.Context, workers int) error {
	g, c := &ix.growth, ix.cells.Load()
	if c != nil && c.survey == nil {
		return nil
	}
	seen, effort := g.seen.Load(), g.effort.Load()
	coming := float64(max(g.expected.Load()-seen, 0) + max(seen-g.announced.Load(), 0))
	perPoint := searchEffort + pairEffort + testEffort + math.Sqrt(float64(len(ix.parts))) // a guess at the slabs
	if seen > g.reviewed.seen {
		perPoint = float64(effort-g.reviewed.effort) / float64(seen-g.reviewed.seen)
	}
	g.reviewed.seen, g.reviewed.effort = seen, effort

	// Full size is little faster than cells that have followed the points, so it waits until it is cheap.
	if max(float64(effort), coming*lookupEffort) > 8*byteEffort*float64(ix.limit()) {
		return ix.growFull(ctx, workers, ix.fullPlan())
	}
	asItIs := coming * perPoint
	if c == nil && ix.tree.made.Load() == nil {
		asItIs += plantEffort * float64(len(ix.parts))
	}
	if asItIs > ix.leastSurveyEffort() {
		n, effort := ix.bestTop(coming)
		// The estimate is for uniform points. Those near edges do worse, until cells have followed them.
		if 1.5*effort < asItIs && (c == nil || n >= 4*c.survey.asked) {
			return ix.growTop(ctx, workers, n)
		}
	}
	if c == nil || seen == 0 {
		return nil
	}
	// Where points have fallen says little of the far future, as they may come in order.
	return ix.growFiner(ctx, workers, c, min(coming/float64(seen), 16))
}

func (ix *Index) leastSurveyEffort() float64 {
	return float64(20_000 + edgeEffort*ix.edges + partEffort*len(ix.parts))
}

// bestTop returns the size of top grid that answers so many points soonest, and its effort with theirs.
func (ix *Index) bestTop(points float64) (best int, least float64) {
	p, chains := ix.profile(), float64(ix.edges/kernel.ChainEdges+len(ix.parts))
	crowding := 1.0
	if len(ix.parts) > manyParts {
		crowding = 16 // Such sets are buildings or parcels in towns, where the points are too.
	}
	for n := ix.largestTop(3*len(ix.parts)/2, ix.limit()/4); ; n /= 2 {
		_, _, crossings := p.shape(n)
		build := ix.leastSurveyEffort() + crossingEffort*crossings + (3+2*p.covered)*float64(n)
		if effort := build + points*(lookupEffort+crowding*testEffort*(chains+crossings)/float64(n)); best == 0 || effort < 0.9*least { // A larger grid does better than this on clustered points.
			best, least = n, effort
		}
		if n < 2*fewestCells*fewestCells {
			return best, least
		}
	}
}

// limit returns the bytes that cells may take. It leaves room for the R-tree and
// every slab, and gives small sets less than they may have, so that they build at once.
func (ix *Index) limit() int {
	slabs := 9*ix.edges + 60*len(ix.parts)
	return min(max(99*ix.edges+min(300_000+100*ix.edges, 3_800_000)-slabs, 0), 1<<33)
}

// largestTop returns the most top cells whose leaves would take about half of so many
// bytes. Unless huge is more, it stops at 1 MB of words: from a quarter of that
// to twice it, what a larger grid settles it loses in cache misses.
func (ix *Index) largestTop(huge, bytes int) int {
	p := ix.profile()
	n := min(1<<14+8*ix.edges, max(1<<18, huge))
	for ; n > fewestCells*fewestCells; n /= 2 {
		_, _, leaves := p.shape(n)
		if ix.options.Overlaps {
			leaves += p.covered * float64(n) / 2
		}
		if 2*testBytes*leaves <= float64(bytes) && p.covered*float64(n) <= 2*float64(bytes) {
			break
		}
	}
	return n
}

// plan sets the size of full cells. It changes speed and memory, never an answer.
type plan struct {
	topCells int
	budget   int // bytes for the finer grids and the leaves
}

func (ix *Index) fullPlan() plan {
	n := ix.largestTop(len(ix.parts)/2, ix.limit())
	return plan{n, max(ix.limit()-4*n, 0)}
}

// maxExtra is the most bytes beyond plain leaves. It keeps every grid's offset within its word.
const maxExtra = 2 * kernel.MaxFinerWords

func (ix *Index) growFull(ctx context.Context, workers int, p plan) error {
	c, err := ix.surveyed(ctx, workers, p.topCells)
	if err != nil {
		return err
	}
	all := purse{left: p.budget}
	for _, b := range c.survey.bands {
		for i := range b.sites {
			all.need, all.weight = all.need+ix.need(&b.sites[i]), all.weight+b.sites[i].weight()
		}
	}
	leaves, extra := min(all.need, p.budget), min(max(p.budget-all.need, 0), maxExtra)
	commissions := commissionsFor(c.survey, func(b *band, i int) (order, bool) {
		s := &b.sites[i]
		return order{need: int32(share(leaves, ix.need(s), all.need)), extra: int32(share(extra, s.weight(), all.weight)), visits: float32(math.Inf(1))}, true
	})
	c.survey = nil
	return ix.publish(ix.refined(ctx, workers, *c, commissions))
}

func (ix *Index) need(s *site) int { return min(s.need(ix.slabsCost(s)), maxExtra) }

func (ix *Index) growTop(ctx context.Context, workers, asked int) error {
	for n := asked; ; n /= 4 {
		c, err := ix.surveyed(ctx, workers, n)
		if err != nil {
			return err
		}
		// The sample of edges may have made them seem shorter than they are.
		if 2*c.bytes() > ix.limit() && n > fewestCells*fewestCells {
			continue
		}
		c.survey.asked, c.survey.visits = asked, make([]float32, len(c.top.Words))
		commissions := commissionsFor(c.survey, func(b *band, i int) (order, bool) { return order{need: int32(ix.need(&b.sites[i]))}, true })
		return ix.publish(ix.refined(ctx, workers, *c, commissions))
	}
}

// growFiner cuts the top cells finer whose visits, times a factor, repay it.
func (ix *Index) growFiner(ctx context.Context, workers int, c *cells, factor float64) error {
	// Room is kept for the tables' spare capacity.
	room := min((ix.limit()-c.survey.bytes-bytesOf(c.top.Words))*2/3-testBytes*len(c.tests), maxExtra) - 4*len(c.grids)
	commissions := commissionsFor(c.survey, func(b *band, i int) (order, bool) {
		s := &b.sites[i]
		visits, chains := factor*float64(c.survey.visits[b.firstCell+s.cell]), float64(s.chains)
		if visits <= 16*float64(b.builtFor[i]) || s.bitsRepaid(visits) == 0 {
			return order{}, false
		}
		need, extra := ix.need(s), int(min(2*testBytes*chains+100+40*math.Sqrt(visits*chains), maxExtra))
		if need+extra > room {
			return order{}, false
		}
		b.builtFor[i], room = float32(visits), room-need-extra
		return order{need: int32(need), extra: int32(extra), visits: float32(visits)}, true
	})
	if len(commissions) == 0 {
		return nil
	}
	next := *c
	next.top.Words = slices.Clone(c.top.Words)
	return ix.publish(ix.refined(ctx, workers, next, commissions))
}

// commissionsFor gathers the orders that choose gives for each site of each band.
func commissionsFor(s *survey, choose func(b *band, site int) (order, bool)) (commissions []commission) {
	var orders []order
	for i := range s.bands {
		b := &s.bands[i]
		orders = slices.Grow(orders[:0], len(b.sites))
		for j := range b.sites {
			if o, ok := choose(b, j); ok {
				orders = append(orders, order{int32(j), o.need, o.extra, o.visits})
			}
		}
		if len(orders) > 0 {
			commissions = append(commissions, commission{band: b, orders: slices.Clone(orders)})
		}
	}
	return commissions
}

func (ix *Index) publish(c *cells, err error) error {
	if err == nil {
		ix.cells.Store(c)
	}
	return err
}
