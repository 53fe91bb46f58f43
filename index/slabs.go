package index

import (
	"math"
	"math/bits"
	"slices"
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
	x, y    float64  // the origin of the spans
	starts  []uint32 // each slab's first entry, and then the end of the last
	// Entry i is lane i%8 of spans[i/8]. Taking away the origin and rounding to
	// float32 never swaps two values either, so a strict comparison there is true.
	spans []kernel.Spans
}

// packed names a chain in one word.
func (r run) packed() uint32 { return r.first*kernel.ChainEdges + (r.end - r.first - 2) }

func unpack(packed uint32) kernel.Chain {
	return kernel.Chain{Start: packed / kernel.ChainEdges, Lanes: uint8(2<<(packed%kernel.ChainEdges) - 1)}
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
			s.slabBytes.Add(int64(bytesOf(cut.starts) + bytesOf(cut.spans)))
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
	left, right, from, to float32
	packed                uint32
	low, high             float64
	first, last           uint32 // slab
}

var measuredChains = sync.Pool{New: func() any { return new([]measured) }}

func cutSlabs(p Part) *slabs {
	room := measuredChains.Get().(*[]measured)
	defer measuredChains.Put(room)
	bounds, y := p.Bounds(), p.set.y
	firstRing, endRing := span(p.set.parts, p.number, len(p.set.rings))
	s, chains := &slabs{x: bounds.MinX, y: bounds.MinY}, slices.Grow((*room)[:0], p.edges()/kernel.ChainEdges+endRing-firstRing)
	rise := 0.0 // halves cannot overflow when subtracted
	for r := range p.chains() {
		box := p.set.boxOf(r)
		chains = chains[:len(chains)+1]
		c := &chains[len(chains)-1]
		c.left, c.right, c.from, c.to = float32(box.MinX-s.x), float32(box.MaxX-s.x), float32(y[r.first]-s.y), float32(y[r.end-1]-s.y)
		c.packed, c.low, c.high = r.packed(), box.MinY, box.MaxY
		rise += box.MaxY/2 - box.MinY/2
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
	s.starts, s.spans = starts, make([]kernel.Spans, (starts[len(starts)-1]+7)/8)
	for i := range chains {
		c := &chains[i]
		for slab := c.first; slab <= c.last; slab++ {
			to, lane := &s.spans[starts[slab+1]/8], starts[slab+1]%8
			to.Left[lane], to.Right[lane], to.From[lane], to.To[lane], to.Chains[lane] = c.left, c.right, c.from, c.to, c.packed
			starts[slab+1]++
		}
	}
	return s
}

// entries is a range of a part's entries.
type entries struct{ start, end uint32 }

// at returns the slab for a height.
func (s *slabs) at(y float64) entries {
	slab := s.heights.Fixed(y)
	return entries{s.starts[slab], s.starts[slab+1]}
}

// siftEntries is the most entries that are sifted at once.
const siftEntries = 8 * kernel.MaxSpans

// sift takes some entries from the start of e. It puts in near the chains that the
// kernel must test, and returns their number and the winding number of the others.
func (s *slabs) sift(e *entries, x, y float64, near *[siftEntries]kernel.Chain) (n, winding int) {
	first := e.start &^ 7
	end := min(e.end, first+siftEntries)
	spans, wanted := s.spans[first/8:(end+7)/8], ^uint64(0)>>(siftEntries-(end-first))>>(e.start%8)<<(e.start%8)
	tested, up, down := kernel.Sift(spans, float32(x-s.x), float32(y-s.y))
	for tested &= wanted; tested != 0; tested &= tested - 1 {
		i := uint(bits.TrailingZeros64(tested))
		near[n&(siftEntries-1)] = unpack(spans[i/8].Chains[i%8])
		n++
	}
	e.start = end
	return n, bits.OnesCount64(up&wanted) - bits.OnesCount64(down&wanted)
}
