package index

import (
	"math"

	"github.com/polyslab/polyslab/kernel"
)

// This file decides how large a top grid, and the whole index, may be.

// topSizes is about how many top cells each group gets, or 0 to leave it to the slabs.
type topSizes []int

func (sizes topSizes) total() (sum int) {
	for _, n := range sizes {
		sum += n
	}
	return sum
}

func (sizes topSizes) quarter() {
	for i, n := range sizes {
		sizes[i] = (n + 3) / 4
	}
}

// surveyEffort returns the effort of the very smallest top grid.
func surveyEffort(edges, parts int) float64 {
	return float64(20_000 + edgeEffort*edges + partEffort*parts)
}

// slabsEffort guesses at that of one point among so many parts.
func slabsEffort(parts int) float64 {
	return searchEffort + pairEffort + testEffort + math.Sqrt(float64(parts))
}

// bestTops returns the sizes that answer so many points soonest, and their effort with the points'.
func (ix *Index) bestTops(points float64) (sizes topSizes, effort float64) {
	sizes = make(topSizes, len(ix.groups))
	for i := range sizes {
		// It is not known how the points are shared among the groups, so each is given the benefit of the doubt.
		g := &ix.groups[i]
		coming := points * (float64(g.edges)/float64(ix.edges) + 1/float64(len(sizes))) / 2
		own := coming * slabsEffort(g.size())
		if g.edges > 0 && (len(sizes) == 1 || own > surveyEffort(g.edges, g.size())) {
			sizes[i], own = ix.bestTop(i, coming)
		}
		effort += own
	}
	return sizes, effort
}

func (ix *Index) bestTop(group int, points float64) (best int, effort float64) {
	g, p := &ix.groups[group], ix.profileOf(group)
	chains, crowding := float64(g.edges/kernel.ChainEdges+g.size()), 1.0
	if g.size() > manyParts {
		crowding = 16 // Such sets are buildings or parcels in towns, where the points are too.
	}
	for n, least := ix.largestTop(group, 3*g.size()/2, ix.limit()/4), math.Inf(1); ; n /= 2 {
		_, _, crossings := p.shape(n)
		fixed := surveyEffort(g.edges, g.size()) + crossingEffort*crossings + (3+2*p.covered)*float64(n) + points*lookupEffort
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
	edges := min(ix.edges, ix.polygons.Edges()) // A polygon in many groups earns no more.
	holes := min(max(len(ix.polygons.rings)-len(ix.polygons.parts), 0), edges)
	slabs := 9*edges + 60*(len(ix.parts)+holes+len(ix.groups)-1)
	return min(max(99*edges+min(300_000+100*edges, 3_800_000)-slabs, 0), 1<<33)
}

// growsCells is false if large polygons are in so many groups that even plain leaves
// for each would pass the limit. The groups share those polygons' slabs.
func (ix *Index) growsCells() bool {
	const leastPerEdge = 12 // bytes
	return len(ix.parts) > 0 && !ix.options.SlabsOnly && (ix.edges <= ix.polygons.Edges() || leastPerEdge*ix.edges <= ix.limit())
}

// largestTop returns a group's most top cells whose leaves would take about half of its share
// of so many bytes. Unless huge is more, it stops at 1 MB of words: from a quarter of that
// to twice it, what a larger grid settles it loses in cache misses.
func (ix *Index) largestTop(group, huge, bytes int) int {
	p, edges := ix.profileOf(group), ix.groups[group].edges
	n, own := min(1<<14/len(ix.groups)+8*edges, max(1<<18, huge)), float64(share(bytes, edges, ix.edges))
	for ; n > fewestCells*fewestCells; n /= 2 {
		_, _, leaves := p.shape(n)
		if ix.overlaps {
			leaves += p.covered * float64(n) / 2
		}
		if 2*testBytes*leaves <= own && p.covered*float64(n) <= 2*own {
			break
		}
	}
	return n
}

// plan sets the size of full cells. It changes speed and memory, never an answer.
type plan struct {
	tops   topSizes
	budget int // bytes for the finer grids and the leaves
}

func (ix *Index) fullPlan() plan {
	sizes := make(topSizes, len(ix.groups))
	for i := range sizes {
		// Among very many groups, cells would only add cache misses to the few tests of a small one.
		if g := &ix.groups[i]; g.edges > fewEdges || g.edges > 0 && len(sizes) <= manyParts {
			sizes[i] = ix.largestTop(i, g.size()/2, ix.limit())
		}
	}
	return plan{sizes, max(ix.limit()-4*sizes.total(), 0)}
}
