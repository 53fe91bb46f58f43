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
	slabs  *slabs
	rising []extent  // by their lowest height
	ends   []float64 // the first height above each chain, ascending
	listed []extent  // in the open slab
}

// extent is a chain that spans the heights from low up to, but not including, end.
type extent struct {
	low, end float64
	chain    kernel.Chain
}

// add appends the slabs of a part, and returns how many chains a typical one lists.
func (c *slabCutter) add(part Part) float64 {
	c.rising, c.ends, c.listed = c.rising[:0], c.ends[:0], c.listed[:0]
	for first, end := range part.spans() {
		for start := first; start < end-1; start += kernel.ChainEdges {
			edges := min(kernel.ChainEdges, end-1-start)
			low, high := rangeOf(part.set.y[start : start+edges+1])
			above := math.Nextafter(high, math.Inf(1))
			c.rising = append(c.rising, extent{low, above, kernel.Chain{Start: uint32(start), Lanes: uint8(1<<edges - 1)}})
			c.ends = append(c.ends, above)
		}
	}
	if len(c.rising) <= slack {
		c.emit(math.Inf(-1), c.rising)
		return float64(len(c.rising))
	}
	slices.SortFunc(c.rising, func(a, b extent) int { return int(bit(a.low > b.low) - bit(a.low < b.low)) })
	slices.Sort(c.ends)

	bottom, top := c.rising[0].low, c.ends[len(c.ends)-1]
	floor, fewest, typical := bottom, math.MaxInt32, 0.0
	for begun, ended := 0, 0; ended < len(c.ends); {
		height, fresh := c.ends[ended], begun
		if begun < len(c.rising) {
			height = min(height, c.rising[begun].low)
		}
		for begun < len(c.rising) && c.rising[begun].low == height {
			begun++
		}
		for ended < len(c.ends) && c.ends[ended] == height {
			ended++
		}
		fewest = min(fewest, begun-ended)
		if height == top || len(c.listed)+begun-fresh > 2*fewest+slack {
			c.emit(floor, c.listed)
			typical += float64(len(c.listed)) * fraction(floor, height, bottom, top)
			c.listed = slices.DeleteFunc(c.listed, func(e extent) bool { return e.end <= height })
			floor, fewest = height, begun-ended
		}
		c.listed = append(c.listed, c.rising[fresh:begun]...)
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
