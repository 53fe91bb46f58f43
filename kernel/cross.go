package kernel

import (
	"math"
	"math/bits"
)

const (
	// ChainEdges is the most edges in a chain: one for each lane of a 512-bit vector.
	ChainEdges = 8
	// Padding is how many elements must follow the last vertex, so that a vector
	// load of any chain stays within its slice.
	Padding = ChainEdges
	// OnEdge stands in place of a winding number for a point that lies on an edge.
	OnEdge = math.MinInt32
	// unsure is what the floating-point filter leaves for exact arithmetic.
	unsure = math.MinInt32 + 1
)

// Vertices holds closed rings end to end, followed by Padding spare elements.
type Vertices struct{ X, Y []float64 }

// Chain selects up to ChainEdges edges without copying them. Bit i of each mask
// stands for the edge from vertex Start+i to the next.
//
// Its winding number about a point counts the selected edges that cross the
// point's rightward ray: +1 if upward, -1 if downward. An edge owns its lower
// end only, so a ray through a vertex is counted once. The last three fields
// let a caller account for edges that it knows to lie right of the point.
type Chain struct {
	Start    uint32
	Lanes    uint8 // the edges to test; the next two masks lie within it
	Leaves   uint8 // -1 for each of these lanes whose first vertex is not above the point
	Arrives  uint8 // +1 for each of these lanes whose second vertex is not above the point
	Backdrop int8  // added as it is
}

// Windings sets out[i] to the exact winding number of chains[i] about the finite
// point x[i], y[i], or OnEdge. It fetches ahead, so that the cache misses of
// many points overlap.
func (v *Vertices) Windings(chains []Chain, x, y []float64, out []int32) {
	n := len(chains)
	x, y, out = x[:n], y[:n], out[:n]
	v.findMasks(chains, x, y, out)
	done, anyUnsure := countAll(chains, out)
	for i := done; i < n; i++ {
		out[i] = chains[i].count(masks(out[i]))
		anyUnsure = anyUnsure || out[i] == unsure
	}
	if !anyUnsure {
		return
	}
	for i, w := range out {
		if w == unsure {
			out[i] = v.crossExact(chains[i], x[i], y[i])
		}
	}
}

// findMasksGo is the twin of the vector kernels.
func (v *Vertices) findMasksGo(chains []Chain, x, y []float64, out []int32) {
	// Go has no prefetch, but these loads wait for no branch, so their misses overlap.
	for i, c := range chains {
		out[i] = int32(math.Float64bits(v.X[c.Start+1]) ^ math.Float64bits(v.Y[c.Start+1]))
	}
	for i, c := range chains {
		out[i] = int32(v.masksGo(c, x[i], y[i]))
	}
}

func (v *Vertices) masksGo(c Chain, x, y float64) (m masks) {
	vx, vy := v.window(c)
	for lanes := c.Lanes; lanes != 0; lanes &= lanes - 1 {
		i := bits.TrailingZeros8(lanes) & 7
		ay, by := vy[i]-y, vy[i+1]-y
		det, sure := determinant(vx[i]-x, ay, vx[i+1]-x, by)
		// An edge wholly above or below the point counts for nothing on either side.
		if !sure && !(ay*by > 0) {
			return m
		}
		m |= masksOf(ay > 0, by > 0, det < 0) << i
	}
	return m
}

// crossExact returns the winding number or OnEdge, whatever the filter said.
func (v *Vertices) crossExact(c Chain, x, y float64) int32 {
	vx, vy := v.window(c)
	var m masks
	for lanes := c.Lanes; lanes != 0; lanes &= lanes - 1 {
		i := bits.TrailingZeros8(lanes) & 7
		ax, ay, bx, by := vx[i], vy[i], vx[i+1], vy[i+1]
		// East of an edge is its right if it points up.
		right := (ax < x) == (ay < by)
		if outside := bit(ay > y)&bit(by > y) | bit(ay < y)&bit(by < y) | bit(ax < x)&bit(bx < x) | bit(ax > x)&bit(bx > x); outside == 0 {
			s := side(ax, ay, bx, by, x, y)
			if s == 0 {
				return OnEdge
			}
			right = s < 0
		}
		m |= masksOf(ay > y, by > y, right) << i
	}
	return c.count(m)
}

func (v *Vertices) window(c Chain) (x, y *[ChainEdges + 1]float64) {
	return (*[ChainEdges + 1]float64)(v.X[c.Start:]), (*[ChainEdges + 1]float64)(v.Y[c.Start:])
}

// masks holds four bytes with a bit for each lane: whether the edge's first vertex is above
// the point, whether its second is, whether the point is on its right, and whether that is sure.
type masks uint32

// masksOf returns lane 0 of an edge that is sure.
func masksOf(aAbove, bAbove, right bool) masks {
	return masks(bit(aAbove) | bit(bAbove)<<8 | bit(right)<<16 | 1<<24)
}

// count returns the winding number, or unsure. An upward edge crosses the ray if the
// point is on its left, and a downward edge if the point is on its right.
func (c Chain) count(m masks) int32 {
	if c.Lanes&^uint8(m>>24) != 0 {
		return unsure
	}
	a, b, r := uint8(m), uint8(m>>8), uint8(m>>16)
	up, down := b&^a&^r&c.Lanes, a&^b&r&c.Lanes
	plus, minus := uint16(up)|uint16(c.Arrives&^b)<<8, uint16(down)|uint16(c.Leaves&^a)<<8
	return int32(c.Backdrop) + int32(bits.OnesCount16(plus)-bits.OnesCount16(minus))
}
