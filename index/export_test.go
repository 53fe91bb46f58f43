package index

import "context"

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// WithPlan returns a new index at full size, with cells of a forced size.
func (ix *Index) WithPlan(workers, topCells, budget int) *Index {
	with := ix.growing()
	if with.growsCells() {
		must(with.growFull(context.Background(), workers, plan{topSizes{topCells}, budget}))
	}
	return with
}

// WithTop returns a new index that has taken its first step, to a top grid of a forced size.
// With small, it treats the parts as it would very many small ones.
func (ix *Index) WithTop(workers, topCells int, small bool) *Index {
	with := ix.growing()
	if with.growsCells() {
		must(with.growTop(context.Background(), workers, topSizes{topCells}, small))
	}
	return with
}

func (ix *Index) growing() *Index {
	options := ix.options
	options.SlabsOnly = false
	return New(ix.polygons, options)
}

// GrowTop gives each group a top grid of a forced size, or none if that is 0.
func (g Grouped) GrowTop(sizes []int, small bool) {
	for i := range sizes {
		sizes[i] *= min(g.ix.groups[i].edges, 1)
	}
	if g.ix.growsCells() {
		must(g.ix.growTop(context.Background(), 2, sizes, small))
	}
}

// Index returns the index within, which must not be asked about points.
func (g Grouped) Index() *Index { return g.ix }

// GrowFiner acts as if each point so far were to come so many times more.
func (ix *Index) GrowFiner(factor float64) {
	if c := ix.cells.Load(); c != nil && c.survey != nil {
		must(ix.growFiner(context.Background(), 2, c, factor))
	}
}

// Grade names how far the index has grown.
func (ix *Index) Grade() string {
	switch c := ix.cells.Load(); {
	case c == nil:
		return "slabs"
	case c.survey == nil:
		return "full"
	case len(c.grids) > 0:
		return "finer"
	case c.small:
		return "top, with small parts"
	}
	return "top"
}

// CellBytes returns what the finer grids and the leaves take.
func (ix *Index) CellBytes() int {
	if c := ix.cells.Load(); c != nil {
		return bytesOf(c.grids) + bytesOf(c.tests)
	}
	return 0
}

// HoldTurn acts as a call that is growing the index, until release is called.
func (ix *Index) HoldTurn() (release func()) {
	ix.growth.turn <- struct{}{}
	return ix.growth.endTurn
}

// Damage makes building cells panic, once the profile is known.
func (ix *Index) Damage() {
	ix.profileOf(0)
	ix.polygons.y = nil
}

// Area returns the area by which Smallest picks.
func (ix *Index) Area(polygon int) float64 { return new(areaSweep).area(ix.shapes, polygon) }

// Search is Find without the patches.
func (n *Nearest) Search(x, y float64) (int32, float64) { return n.within(x, y, n.limit, nil) }

// Listed returns the length of the shortlist that answers for a point, if one does.
func (n *Nearest) Listed(x, y float64) (edges int, ok bool) {
	if list := n.shortlistAt(x, y, new(listRoom)); list != nil {
		return len(list.edges), true
	}
	return 0, false
}
