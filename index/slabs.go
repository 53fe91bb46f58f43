package index

import (
	"math"
	"slices"

	"github.com/polyslab/polyslab/kernel"
)

// slabs holds every part's horizontal slabs, lowest first, end to end.
//
// Invariant: a chain with a point at height y is listed in its part's last slab
// whose floor is at most y.
type slabs struct {
	floors []float64
	starts []uint32 // each slab's first chain, and then the end of the last
	chains []kernel.Chain
}

// find returns the part's slab for height y, or its first if y is below them all.
func (s *slabs) find(p *part, y float64) int {
	slab := int(p.firstSlab)
	for n := int(p.endSlab - p.firstSlab); n > 1; n -= n / 2 {
		slab += n / 2 & -int(bit(s.floors[slab+n/2] <= y))
	}
	return slab
}

func (s *slabs) chainsOf(slab int) []kernel.Chain { return s.chains[s.starts[slab]:s.starts[slab+1]] }

// finish ends the last slab and returns the spare capacity.
func (s *slabs) finish() {
	s.starts = slices.Clone(append(s.starts, uint32(len(s.chains))))
	s.floors, s.chains = slices.Clone(s.floors), slices.Clone(s.chains)
}

// slack is how many chains a slab may list beyond twice the fewest that span any
// one height in it. A query so tests at most that many more than it must, and
// each cut is paid for by chains that began or ended, which keeps the total
// linear. Slabs of equal height would need quadratic space for a comb.
const slack = 4

// slabCutter buckets parts into slabs, reusing its buffers.
type slabCutter struct {
	slabs      *slabs
	extents    []extent
	lows, ends []event  // ascending
	listed     []extent // in the open slab
	sorter
}

// extent is a chain that spans the heights from low up to, but not including, end.
type extent struct {
	low, end float64
	chain    kernel.Chain
}

// add appends the slabs of a part, and returns how many chains a typical one lists.
func (c *slabCutter) add(part Part) float64 {
	c.extents, c.listed = c.extents[:0], c.listed[:0]
	for first, end := range part.spans() {
		c.extents = slices.Grow(c.extents, (end-first)/kernel.ChainEdges)
		for start := first; start < end-1; start += kernel.ChainEdges {
			edges := min(kernel.ChainEdges, end-1-start)
			low, high := rangeOf(part.set.y[start : start+edges+1])
			chain := kernel.Chain{Start: uint32(start), Lanes: uint8(1<<edges - 1)}
			c.extents = append(c.extents, extent{low, math.Nextafter(high, math.Inf(1)), chain})
		}
	}
	n := len(c.extents)
	if n <= slack {
		c.emit(math.Inf(-1), c.extents)
		return float64(n)
	}
	c.lows, c.ends = resize(c.lows, n), resize(c.ends, n)
	for i, e := range c.extents {
		c.lows[i], c.ends[i] = event{e.low, i}, event{e.end, i}
	}
	c.sort(c.lows)
	c.sort(c.ends)

	bottom, top := c.lows[0].height, c.ends[n-1].height
	floor, fewest, typical := bottom, math.MaxInt32, 0.0
	for begun, ended := 0, 0; ended < n; {
		height, fresh := c.ends[ended].height, begun
		if begun < n {
			height = min(height, c.lows[begun].height)
		}
		for begun < n && c.lows[begun].height == height {
			begun++
		}
		for ended < n && c.ends[ended].height == height {
			ended++
		}
		fewest = min(fewest, begun-ended)
		if height == top || len(c.listed)+begun-fresh > 2*fewest+slack {
			c.emit(floor, c.listed)
			typical += float64(len(c.listed)) * fraction(floor, height, bottom, top)
			c.listed = slices.DeleteFunc(c.listed, func(e extent) bool { return e.end <= height })
			floor, fewest = height, begun-ended
		}
		for _, e := range c.lows[fresh:begun] {
			c.listed = append(c.listed, c.extents[e.chain])
		}
	}
	return typical
}

func (c *slabCutter) emit(floor float64, listed []extent) {
	s := c.slabs
	s.floors, s.starts = append(s.floors, floor), append(s.starts, uint32(len(s.chains)))
	for _, e := range listed {
		s.chains = append(s.chains, e.chain)
	}
}

// bit converts without a branch.
func bit(b bool) int32 {
	if b {
		return 1
	}
	return 0
}
