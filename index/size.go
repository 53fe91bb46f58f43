package index

import (
	"math"

	"github.com/polyslab/polyslab/kernel"
)

// This file decides how large a top grid, and the whole index, may be.

// leastSurveyEffort returns the effort of the very smallest top grid.
func (ix *Index) leastSurveyEffort() float64 {
	return float64(20_000 + edgeEffort*ix.edges + partEffort*len(ix.parts))
}

// bestTop returns the size of top grid that answers so many points soonest, and its effort with theirs.
func (ix *Index) bestTop(points float64) (best int, effort float64) {
	p, chains := ix.profile(), float64(ix.edges/kernel.ChainEdges+len(ix.parts))
	crowding := 1.0
	if len(ix.parts) > manyParts {
		crowding = 16 // Such sets are buildings or parcels in towns, where the points are too.
	}
	for n, least := ix.largestTop(3*len(ix.parts)/2, ix.limit()/4), math.Inf(1); ; n /= 2 {
		_, _, crossings := p.shape(n)
		fixed := ix.leastSurveyEffort() + crossingEffort*crossings + (3+2*p.covered)*float64(n) + points*lookupEffort
		tests := points * testEffort * (chains + crossings) / float64(n)
		// A larger grid does better than this on clustered points, so a smaller must win clearly.
		if crowded := fixed + crowding*tests; best == 0 || crowded < 0.9*least {
			best, effort, least = n, fixed+tests, crowded
		}
		if n < 2*fewestCells*fewestCells {
			return best, effort
		}
	}
}

// limit returns the bytes that cells may take. It leaves room for the R-tree and
// every slab, and gives small sets less than they may have, so that they build at once.
func (ix *Index) limit() int {
	holes := min(max(len(ix.polygons.rings)-len(ix.polygons.parts), 0), ix.edges)
	slabs := 9*ix.edges + 60*(len(ix.parts)+holes)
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
