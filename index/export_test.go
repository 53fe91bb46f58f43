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
func (n *Nearest) Search(x, y float64) (int32, float64) { return n.within(x, y, n.limit) }

// Listed reports whether a point is answered from a shortlist with edges in it.
func (n *Nearest) Listed(x, y float64) bool {
	list := n.shortlistAt(x, y)
	return list != nil && list != outOfReach
}
