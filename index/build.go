package index

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/polyslab/polyslab/kernel"
)

// plan sets the size of the cells. It changes speed and memory, never an answer.
type plan struct {
	topCells int
	budget   int // bytes for the finer grids and the leaves
}

// plan gives small sets less than they may have, so that they build at once.
// The top grid stops at 1 MB: from a quarter of that to twice it, what a larger
// grid settles it loses in cache misses.
func (ix *Index) plan() plan {
	edges := ix.polygons.Edges()
	topCells := min(1<<14+8*edges, 1<<18)
	return plan{topCells, min(90*edges+min(300_000+100*edges, 3_800_000)-4*topCells-ix.Bytes(), maxBudget)}
}

// breakEven estimates how many points it takes for cells to save the time that building them costs.
func (ix *Index) breakEven() int64 {
	// In nanoseconds on one core; only the ratios matter.
	const perByte, search, perChain = 9, 130, 8
	return int64(perByte*float64(max(ix.plan().budget, 0))/(search+perChain*ix.work)) + 1
}

// maxBudget keeps every offset within its field of a word.
const maxBudget = 4 * kernel.MaxFinerWords

// bandRows is how many rows of the top grid are built together. Bands are
// independent, as an edge's effect on a backdrop stays within its row.
const bandRows = 8

// band is a run of rows, with the finer grids and leaves that its words refer to.
type band struct {
	region
	words  []int32
	weight int // about how many cells its edges touch
	grids  []int32
	tests  []test
}

func (ix *Index) withPlan(ctx context.Context, workers int, p plan) (*Index, error) {
	with := *ix
	if len(ix.parts) == 0 {
		everywhere := kernel.Axis{Scale: 1}
		with.cells = &cells{top: kernel.Grid{X: everywhere, Y: everywhere, Words: []int32{None}}}
		return &with, nil
	}
	x, y := ix.layOut(p.topCells, p.budget)
	top := kernel.Grid{X: x, Y: y, Words: make([]int32, x.Cells()*y.Cells())}
	g := ix.geometry(x, y)
	bands, weight := g.bands(&top)

	if workers <= 0 {
		workers = runtime.GOMAXPROCS(0)
	}
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(workers, len(bands)) {
		group.Go(func() error {
			r := refiner{geometry: g}
			for i := int(taken.Add(1)) - 1; i < len(bands) && ctx.Err() == nil; i = int(taken.Add(1)) - 1 {
				r.fillBand(&bands[i], share(p.budget, bands[i].weight, weight))
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	with.cells = join(top, bands)
	return &with, nil
}

// share returns the fraction part/whole of total.
func share(total, part, whole int) int {
	return int(float64(total) * float64(part) / float64(max(whole, 1)))
}

// bands buckets the edges by band, and returns the sum of the bands' weights.
func (g *geometry) bands(top *kernel.Grid) (bands []band, weight int) {
	const height = bandRows << kernel.CellBits
	bands = make([]band, (top.Y.Cells()+bandRows-1)/bandRows)
	eachEdge := func(visit func(p piece, a, b fixed, first, last int32)) {
		for position, part := range g.parts {
			for first, end := range (Part{g.polygons, int(part.number)}).spans() {
				for edge := first; edge < end-1; edge++ {
					a, b := g.vertices[edge], g.vertices[edge+1]
					visit(piece{edge: int32(edge), part: int32(position)}, a, b, min(a.v, b.v)/height, max(a.v, b.v)/height)
				}
			}
		}
	}
	counts := make([]int, len(bands))
	eachEdge(func(_ piece, a, b fixed, first, last int32) {
		crossed := distance(a.u>>kernel.CellBits, b.u>>kernel.CellBits) + distance(a.v>>kernel.CellBits, b.v>>kernel.CellBits)
		if first != last {
			crossed /= last - first + 1
		}
		for i := first; i <= last; i++ {
			counts[i]++
			bands[i].weight += 1 + (1+cellWeight)*int(crossed)
		}
	})
	for i := range bands {
		b, columns := &bands[i], top.X.Cells()
		b.lo.v = int32(i * height)
		b.hi = fixed{g.last.u, min(b.lo.v+(height-1), g.last.v)}
		b.pieces, b.rest = make([]piece, 0, counts[i]), None
		b.words = top.Words[i*bandRows*columns : min((i+1)*bandRows*columns, len(top.Words))]
		weight += b.weight
	}
	eachEdge(func(p piece, _, _ fixed, first, last int32) {
		for i := first; i <= last; i++ {
			bands[i].pieces = append(bands[i].pieces, p)
		}
	})
	return bands, weight
}

func distance(a, b int32) int32 { return max(a-b, b-a) }

// join lays the bands' grids and tests end to end, and moves the words that refer to them.
func join(top kernel.Grid, bands []band) *cells {
	grids, tests := 0, 0
	for _, b := range bands {
		grids, tests = grids+len(b.grids), tests+len(b.tests)
	}
	c := &cells{top, table[int32](grids), table[test](tests)}
	for _, b := range bands {
		gridOffset, testOffset := int32(len(c.grids)/kernel.GridUnit), int32(len(c.tests))
		move := func(word int32) int32 {
			return word + gridOffset&-bit(word < firstLeaf) + testOffset&-bit(uint32(word-firstLeaf) < askTree-firstLeaf)
		}
		for i, word := range b.words {
			b.words[i] = move(word)
		}
		for _, word := range b.grids {
			c.grids = append(c.grids, move(word))
		}
		for _, t := range b.tests {
			t.miss = move(t.miss)
			c.tests = append(c.tests, t)
		}
	}
	return c
}
