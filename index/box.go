package index

import (
	"math"

	"github.com/polyslab/polyslab/kernel"
)

// Box is a closed, axis-aligned rectangle.
type Box struct{ MinX, MinY, MaxX, MaxY float64 }

var emptyBox = Box{math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)}

// Empty reports whether the box holds no point, as the bounds of nothing do.
func (b Box) Empty() bool { return b.MinX > b.MaxX }

// Union returns the box around both.
func (b Box) Union(c Box) Box {
	return Box{min(b.MinX, c.MinX), min(b.MinY, c.MinY), max(b.MaxX, c.MaxX), max(b.MaxY, c.MaxY)}
}

// include is Union in place. Its branches are several times quicker than min and
// max, which must care for NaN, when most boxes change nothing.
func (b *Box) include(c *Box) {
	if c.MinX < b.MinX {
		b.MinX = c.MinX
	}
	if c.MinY < b.MinY {
		b.MinY = c.MinY
	}
	if c.MaxX > b.MaxX {
		b.MaxX = c.MaxX
	}
	if c.MaxY > b.MaxY {
		b.MaxY = c.MaxY
	}
}

// meets returns 1 if the boxes share a point, and otherwise 0.
func (b *Box) meets(c *kernel.Box) int32 {
	return bit(b.MinX <= c[2]) & bit(c[0] <= b.MaxX) & bit(b.MinY <= c[3]) & bit(c[1] <= b.MaxY)
}

// holds returns 1 if the point is in the box, and otherwise 0.
func (b *Box) holds(x, y float64) int32 {
	return bit(b.MinX <= x) & bit(x <= b.MaxX) & bit(b.MinY <= y) & bit(y <= b.MaxY)
}

// fraction returns the length from a to b as a part of that from lo to hi, at most 1.
func fraction(a, b, lo, hi float64) float64 {
	// Halves cannot overflow when subtracted.
	if part, whole := math.Abs(b/2-a/2), hi/2-lo/2; part < whole {
		return part / whole
	}
	return 1
}

func boxOf(x, y []float64) (b Box) {
	b.MinX, b.MinY, b.MaxX, b.MaxY = kernel.Bounds(x, y)
	return b
}
