package index

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/polyslab/polyslab/kernel"
)

// slabs buckets one part's chains by height.
//
// Invariant: a chain with a point at height y is listed in slab heights.Fixed(y).
// Fixed never swaps two values, and each chain is listed from the slab of its
// lowest point to that of its highest.
type slabs struct {
	heights kernel.Axis
	x, y    float64  // the origin of the entries
	starts  []uint32 // each slab's first entry, and then the end of the last
	entries []entry
}

// entry is a chain in a slab, with enough about it to spare most from the kernel.
// Rounding to float32 never swaps two values either, so a strict comparison of
// these numbers holds for the true ones.
type entry struct {
	left, right float32 // its extent in x
	from, to    float32 // the heights of its first and last vertices
	chain       kernel.Chain
}

// fewEdges is the most edges of a part that is quicker to test whole than by slabs.
const fewEdges = 32

// slabsOf returns a part's slabs, or nil if it has few edges. They are cut when a point first needs them.
func (s *shapes) slabsOf(p part) *slabs {
	source := s.source(p)
	if source.edges() <= fewEdges {
		return nil
	}
	slot := &(*s.slabs.get(s.newSlots))[p.number]
	if slot.Load() == nil {
		// Workers that race here cut equal slabs.
		if cut := cutSlabs(source); slot.CompareAndSwap(nil, cut) {
			s.slabBytes.Add(int64(bytesOf(cut.starts) + bytesOf(cut.entries)))
		}
	}
	return slot.Load()
}

func (s *shapes) newSlots() *[]atomic.Pointer[slabs] {
	slots := make([]atomic.Pointer[slabs], len(s.polygons.parts))
	s.slabBytes.Add(int64(bytesOf(slots)))
	return &slots
}

// measured is a chain while slabs are being cut.
type measured struct {
	entry
	low, high   float64
	first, last uint32 // slab
}

var measuredChains = sync.Pool{New: func() any { return new([]measured) }}

func cutSlabs(p Part) *slabs {
	room := measuredChains.Get().(*[]measured)
	defer measuredChains.Put(room)
	bounds, y := p.Bounds(), p.set.y
	s, chains := &slabs{x: bounds.MinX, y: bounds.MinY}, resize(*room, p.edges()/kernel.ChainEdges+1)[:0]
	rise := 0.0 // halves cannot overflow when subtracted
	for r := range p.chains() {
		box := p.set.boxOf(r)
		e := entry{float32(box.MinX - s.x), float32(box.MaxX - s.x), float32(y[r.first] - s.y), float32(y[r.end-1] - s.y), r.chain()}
		chains, rise = append(chains, measured{entry: e, low: box.MinY, high: box.MaxY}), rise+(box.MaxY/2-box.MinY/2)
	}
	*room = chains

	// Each floor adds an entry for every chain that spans it. So many floors keep
	// the entries to about twice the chains, even in a comb.
	height, floors := bounds.MaxY/2-bounds.MinY/2, 0
	if spanning := rise / height; spanning < math.MaxFloat64 {
		floors = int(float64(len(chains)) / max(spanning, 1))
	}
	s.heights = kernel.Axis{Origin: bounds.MinY, Scale: min(float64(max(floors, 1))/2/math.Abs(height), 0x1p1000), Last: uint32(floors)}

	// A counting sort. Each slab's count is two places on, and its next free place then one.
	starts := make([]uint32, floors+3)
	for i := range chains {
		c := &chains[i]
		c.first, c.last = s.heights.Fixed(c.low), s.heights.Fixed(c.high)
		for slab := c.first; slab <= c.last; slab++ {
			starts[slab+2]++
		}
	}
	for i := 2; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	s.starts, s.entries = starts, make([]entry, starts[len(starts)-1])
	for i := range chains {
		c := &chains[i]
		for slab := c.first; slab <= c.last; slab++ {
			s.entries[starts[slab+1]] = c.entry
			starts[slab+1]++
		}
	}
	return s
}

// at returns the slab for a height.
func (s *slabs) at(y float64) []entry {
	slab := s.heights.Fixed(y)
	return s.entries[s.starts[slab]:s.starts[slab+1]]
}

// siftEntries is the most entries to sift at once.
const siftEntries = 128

// sift puts in near the chains that the kernel must test, and returns their number
// and the winding number of the others. A chain wholly left of the point misses
// its ray, and one wholly right crosses it as the line between its ends does.
func (s *slabs) sift(entries []entry, x, y float64, near *[siftEntries]kernel.Chain) (n, winding int32) {
	u, v := float32(x-s.x), float32(y-s.y)
	for i := range entries {
		e := &entries[i]
		fromBelow, toBelow := bit(e.from < v), bit(e.to < v)
		passes := bit(e.left > u) & (fromBelow | bit(e.from > v)) & (toBelow | bit(e.to > v))
		winding += (fromBelow - toBelow) & -passes
		near[n&(siftEntries-1)] = e.chain
		n += bit(e.right >= u) - passes
	}
	return n, winding
}
