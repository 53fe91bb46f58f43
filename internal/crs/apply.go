package crs

import (
	"math"
	"slices"
	"unsafe"
)

// Apply returns the points in the polygons' coordinates, and shows them to the
// survey, which may be nil. It returns x and y themselves if no point changes,
// and otherwise fills bufX and bufY, which must be at least as long and may be
// x and y. It does not allocate.
//
// A point that is not finite stays so, an impossible longitude or latitude gives
// NaN, and a point that cannot be projected gives Nowhere.
func (a *Alignment) Apply(x, y, bufX, bufY []float64, survey *Survey) (alignedX, alignedY []float64) {
	var sample *sample
	if survey != nil && a.kind != "" {
		sample = survey.sampleFor(a)
		sample.observe(x, y)
	}
	if !a.moves() && !a.needsFolding(x, y) {
		return x, y
	}
	bufX, bufY = bufX[:len(x)], bufY[:len(x)]
	for i := 0; i < len(x); i += blockSize {
		j := min(i+blockSize, len(x))
		copy(bufX[i:j], x[i:j])
		copy(bufY[i:j], y[i:j])
		impossible, accuracy := a.transform(bufX[i:j], bufY[i:j])
		if sample != nil && impossible > 0 {
			survey.impossible.Add(int64(impossible))
		}
		if sample != nil {
			sample.shifted(accuracy)
		}
	}
	return bufX, bufY
}

// needsFolding reports whether transform might change a point although the route moves none.
func (a *Alignment) needsFolding(x, y []float64) bool {
	if a.quarter == 0 {
		return false
	}
	safe := math.Nextafter(min(-a.west, a.east), 0)
	if safe > 0 && within(x, safe) && within(y, a.quarter) {
		return false
	}
	for i, lon := range x {
		if lon <= a.west || lon >= a.east || a.impossible(lon, y[i]) {
			return true
		}
	}
	return false
}

// impossible reports whether a longitude or latitude is out of range. A
// placeholder such as -999 must not wrap around into a polygon.
func (a *Alignment) impossible(lon, lat float64) bool {
	return math.Abs(lon) > 4*a.quarter || math.Abs(lat) > a.quarter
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

// transform aligns at most blockSize points in place. It counts the impossible
// ones, and returns the accuracy of the datum shifts.
func (a *Alignment) transform(x, y []float64) (impossible int, accuracy float64) {
	var null [blockSize]bool
	y = y[:len(x)]
	for i := range x {
		switch {
		case !finite(x[i], y[i]):
			null[i] = true
		case a.quarter != 0 && a.impossible(x[i], y[i]):
			null[i] = true
			impossible++
		}
	}
	accuracy = a.follow(x, y)
	for i := range x {
		switch {
		case null[i]:
			x[i], y[i] = math.NaN(), math.NaN()
		case !finite(x[i], y[i]):
			x[i], y[i] = Nowhere, Nowhere
		case a.turn != 0:
			if x[i] = a.fold(x[i]); a.seam && (x[i] == a.west || x[i] == a.east) {
				x[i] = a.points.Side(a.west, a.east, y[i])
			}
		}
	}
	return impossible, accuracy
}

// Twins returns the other longitude of each point on the antimeridian, and NaN for the
// rest. It is nil if there is no such point, or if the polygons reach only one side.
func (a *Alignment) Twins(alignedX []float64) (twins []float64) {
	if !a.seam {
		return nil
	}
	for i, x := range alignedX {
		if x != a.west && x != a.east {
			continue
		}
		if twins == nil {
			twins = slices.Repeat([]float64{math.NaN()}, len(alignedX))
		}
		if twins[i] = a.west; x == a.west {
			twins[i] = a.east
		}
	}
	return twins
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
