package index

import "context"

// WithPlan builds cells of a forced size.
func (ix *Index) WithPlan(workers, topCells, budget int) *Index {
	with, err := ix.withPlan(context.Background(), workers, plan{topCells, budget})
	if err != nil {
		panic(err)
	}
	return with
}

// CellBytes returns what the finer grids and the leaves take.
func (ix *Index) CellBytes() int { return bytesOf(ix.cells.grids) + bytesOf(ix.cells.tests) }

// Search is Find without the patches.
func (n *Nearest) Search(x, y float64) (int32, float64) { return n.within(x, y, n.limit, nil) }

// Listed returns the length of the shortlist that answers for a point, if one does.
func (n *Nearest) Listed(x, y float64) (edges int, ok bool) {
	if list := n.shortlistAt(x, y); list != nil {
		return len(list.edges), true
	}
	return 0, false
}
