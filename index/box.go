package index

import "math"

// Box is a closed, axis-aligned rectangle.
type Box struct{ MinX, MinY, MaxX, MaxY float64 }

// Empty reports whether the box holds no point, as the bounds of nothing do.
func (b Box) Empty() bool { return b.MinX > b.MaxX }

// Union returns the box around both.
func (b Box) Union(c Box) Box {
	return Box{min(b.MinX, c.MinX), min(b.MinY, c.MinY), max(b.MaxX, c.MaxX), max(b.MaxY, c.MaxY)}
}

// share returns the fraction of b's area that c, which lies within it, covers.
func (b Box) share(c Box) float64 {
	return fraction(c.MinX, c.MaxX, b.MinX, b.MaxX) * fraction(c.MinY, c.MaxY, b.MinY, b.MaxY)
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
	b.MinX, b.MaxX = rangeOf(x)
	b.MinY, b.MaxY = rangeOf(y)
	return b
}

func rangeOf(values []float64) (lo, hi float64) {
	lo, hi = math.Inf(1), math.Inf(-1)
	for _, v := range values {
		lo, hi = min(lo, v), max(hi, v)
	}
	return lo, hi
}
