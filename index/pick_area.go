package index

import (
	"cmp"
	"math"
	"slices"

	"github.com/polyslab/polyslab/kernel"
)

// areaSweep measures the area that a polygon covers under its fill rules, so
// that rings which cross themselves or lie within others count as they match.
//
// It cuts the polygon into strips at the height of every vertex and crossing.
// Within a strip the covered width changes evenly, so the width at its middle
// gives its area. The conversions forbid fused multiply-add, so every CPU orders alike.
type areaSweep struct {
	edges    []sweptEdge // by their lower ends
	active   []sweptEdge // those across the strip, from left to right
	heights  []float64
	rules    []kernel.Rule // by part
	windings []int32       // by part; zero between strips
}

// sweptEdge rises from x, low to the height high.
type sweptEdge struct {
	x, low, high, slope float64
	middle              float64 // its x at the middle of the strip
	part, turn          int32
}

func (e *sweptEdge) at(y float64) float64 { return e.x + float64((y-e.low)*e.slope) }

// sweepLimit bounds the pairs of an edge and a strip, for each edge and, beyond
// that, for a whole set. Past it strips are made taller, and the area is an estimate.
const sweepLimitPerEdge, sweepLimit = 256, 1 << 22

func (s *areaSweep) area(shapes *shapes, polygon int) float64 {
	s.load(shapes, polygon)
	if len(s.edges) == 0 {
		return 0
	}
	spare := sweepLimit/shapes.polygons.Len() + sweepLimitPerEdge*len(s.edges)
	stride := 1
	if len(s.heights) > sweepLimitPerEdge {
		stride += s.pairs() / spare
	}

	area, waiting := 0.0, s.edges
	s.active = s.active[:0]
	for i := 0; i < len(s.heights)-1; i += stride {
		low, ceiling := s.heights[i], s.heights[min(i+stride, len(s.heights)-1)]
		waiting = s.advance(waiting, low, ceiling)
		for high := ceiling; low < ceiling; {
			s.order(low/2 + high/2)
			if spare -= len(s.active); spare > 0 && stride == 1 {
				if crossing := s.firstCrossing(low, high); crossing < high {
					high = crossing
					continue
				}
			}
			area += float64(s.width() * (high - low))
			low, high = high, ceiling
		}
	}
	if !(area < math.MaxFloat64) {
		return math.Inf(1)
	}
	// Areas that are equal but for rounding should tie.
	const noise = 1 << 16
	return math.Float64frombits((math.Float64bits(area) + noise/2) &^ (noise - 1))
}

// pairs counts the strips that each edge is in, before any is cut at a crossing.
func (s *areaSweep) pairs() (n int) {
	for _, e := range s.edges {
		low, _ := slices.BinarySearch(s.heights, e.low)
		high, _ := slices.BinarySearch(s.heights, e.high)
		n += high - low
	}
	return n
}

// load lists a polygon's edges, measured from one of its vertices.
func (s *areaSweep) load(shapes *shapes, polygon int) {
	s.edges, s.heights, s.rules = s.edges[:0], s.heights[:0], s.rules[:0]
	var x0, y0 float64
	for source := range shapes.polygons.Parts(polygon) {
		for x, y := range source.Rings() {
			if len(s.edges) == 0 {
				x0, y0 = x[0], y[0]
			}
			for b := 1; b < len(x); b++ {
				lower, upper, turn := b-1, b, int32(1)
				if y[b] < y[b-1] {
					lower, upper, turn = b, b-1, -1
				}
				if low, high := y[lower]-y0, y[upper]-y0; low < high {
					s.edges = append(s.edges, sweptEdge{x[lower] - x0, low, high, (x[upper] - x[lower]) / (high - low), 0, int32(len(s.rules)), turn})
					s.heights = append(s.heights, y[b]-y0)
				}
			}
		}
		s.rules = append(s.rules, shapes.fill(part{number: int32(source.number)}).rule())
	}
	s.windings = resize(s.windings, len(s.rules))
	slices.SortFunc(s.edges, func(a, b sweptEdge) int { return cmp.Compare(a.low, b.low) })
	slices.Sort(s.heights)
	s.heights = slices.Compact(s.heights)
}

// advance makes the active edges those across the middle of a strip, and returns those still to come.
func (s *areaSweep) advance(waiting []sweptEdge, low, high float64) []sweptEdge {
	middle, n := low/2+high/2, 0
	if middle >= high { // no float lies between them
		middle = low
	}
	for n < len(waiting) && waiting[n].low <= middle {
		n++
	}
	s.active = slices.DeleteFunc(append(s.active, waiting[:n]...), func(e sweptEdge) bool { return e.high <= middle })
	return waiting[n:]
}

func (s *areaSweep) order(middle float64) {
	for i := range s.active {
		s.active[i].middle = s.active[i].at(middle)
	}
	slices.SortFunc(s.active, func(a, b sweptEdge) int { return cmp.Compare(a.middle, b.middle) })
}

// firstCrossing returns the lowest height well within a strip at which neighbouring edges cross, or high.
func (s *areaSweep) firstCrossing(low, high float64) float64 {
	const margin = 0x1p-26
	first := high
	for i := 1; i < len(s.active); i++ {
		a, b := &s.active[i-1], &s.active[i]
		if below, above := b.at(low)-a.at(low), b.at(high)-a.at(high); (below < 0) != (above < 0) {
			along := below / (below - above)
			if y := low + float64(along*(high-low)); margin < along && along < 1-margin && y > low {
				first = min(first, y)
			}
		}
	}
	return first
}

// width returns how much of the strip's middle some part covers.
func (s *areaSweep) width() (width float64) {
	covering, from := int32(0), 0.0
	for i := range s.active {
		e := &s.active[i]
		if covering > 0 {
			width += e.middle - from
		}
		winding, interior := &s.windings[e.part], s.rules[e.part].InteriorBits()
		covering -= bit(*winding&interior != 0)
		*winding += e.turn
		covering, from = covering+bit(*winding&interior != 0), e.middle
	}
	return width
}
