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
