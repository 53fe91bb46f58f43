package crs

import (
	"math"
	"unsafe"
)

// Apply returns the points in the polygons' coordinates, and shows them to the
// survey, which may be nil. It returns x and y themselves if no point changes,
// and otherwise fills bufX and bufY, which must be at least as long and may be
// x and y. It does not allocate.
//
// A point that is not finite stays so, a latitude beyond the pole gives NaN, and
// a point that cannot be projected gives Nowhere.
func (a *Alignment) Apply(x, y, bufX, bufY []float64, survey *Survey) (alignedX, alignedY []float64) {
	if survey != nil && a.checked && !survey.hit.Load() {
		survey.observe(a, x, y)
	}
	if len(a.steps) == 0 && !a.needsFolding(x, y) {
		return x, y
	}
	bufX, bufY = bufX[:len(x)], bufY[:len(x)]
	beyond := 0
	for i := 0; i < len(x); i += blockSize {
		j := min(i+blockSize, len(x))
		copy(bufX[i:j], x[i:j])
		copy(bufY[i:j], y[i:j])
		beyond += a.transform(bufX[i:j], bufY[i:j])
	}
	if survey != nil && beyond > 0 {
		survey.beyondPole.Add(int64(beyond))
	}
	return bufX, bufY
}

// needsFolding reports whether transform might change a point although there are no steps.
func (a *Alignment) needsFolding(x, y []float64) bool {
	if a.quarter == 0 {
		return false
	}
	safe := min(-a.west, a.east)
	if safe > 0 && within(x, safe) && within(y, a.quarter) {
		return false
	}
	for i, lon := range x {
		if lon < a.west || lon > a.east || y[i] < -a.quarter || y[i] > a.quarter {
			return true
		}
	}
	return false
}

// within reports whether every value is a number of at most the limit's magnitude.
//
// This is all that the commonest job pays for alignment, so it has no branch per
// value: magnitudes order as their bits do, and a larger one carries into the sign.
func within(values []float64, limit float64) bool {
	bits := unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(values))), len(values))
	headroom := math.MaxInt64 &^ math.Float64bits(limit)
	carry := func(b uint64) uint64 { return (b + headroom) ^ b }
	var carries uint64
	for ; len(bits) > 8; bits = bits[8:] {
		carries |= carry(bits[0]) | carry(bits[1]) | carry(bits[2]) | carry(bits[3]) |
			carry(bits[4]) | carry(bits[5]) | carry(bits[6]) | carry(bits[7])
	}
	for _, b := range bits {
		carries |= carry(b)
	}
	return carries>>63 == 0
}

// transform aligns at most blockSize points in place, and counts the latitudes beyond the pole.
func (a *Alignment) transform(x, y []float64) (beyond int) {
	var null [blockSize]bool
	y = y[:len(x)]
	for i := range x {
		switch {
		case !finite(x[i], y[i]):
			null[i] = true
		case a.quarter == 0:
		case math.Abs(y[i]) > a.quarter:
			null[i] = true
			beyond++
		case math.Abs(x[i]) > 4*a.quarter && len(a.steps) > 0:
			x[i] = math.NaN() // Sentinels such as 999 must not wrap around into a polygon.
		}
	}
	for _, step := range a.steps {
		step(x, y)
	}
	for i := range x {
		switch {
		case null[i]:
			x[i], y[i] = math.NaN(), math.NaN()
		case !finite(x[i], y[i]):
			x[i], y[i] = Nowhere, Nowhere
		case a.turn != 0:
			x[i] = a.fold(x[i])
		}
	}
	return beyond
}

// fold moves x by one turn of the globe, into the polygons' period.
func (a *Alignment) fold(x float64) float64 {
	switch {
	case x < a.west && x >= -a.turn:
		return x + a.turn
	case x > a.east && x <= a.turn:
		return x - a.turn
	}
	return x
}
