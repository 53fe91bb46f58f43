package condition

import (
	"math"
	"math/bits"
	"slices"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/value"
	"github.com/polyslab/polyslab/kernel"
)

// ladder turns numbers or times into small integers that compare with the polygons' bounds
// as they do. A value's rank is the place of the last bound that is not above it.
type ladder struct {
	bounds []value.Scalar // ascending, from openLow, and without openHigh
	majors []float64      // theirs, and then padding that no value reaches
	fine   bool           // a value may be below a bound that has the same Major

	// The line is cut into even buckets, so that only the bounds in one need bisecting.
	buckets kernel.Axis
	first   []int32 // by bucket: the least rank of a value in it
	step    int32   // the first of the bisection
}

// Every value lies between these, even an infinite one.
var openLow, openHigh = value.Scalar{Major: math.Inf(-1)}, value.Scalar{Major: math.Inf(+1), Minor: 1}

// newLadder also returns the ranks that lie between each low bound and its high one.
func newLadder(low, high []value.Scalar) (*ladder, []index.Range) {
	l := new(ladder)
	for _, bounds := range [][]value.Scalar{{openLow, openHigh}, low, high} {
		// Sorting each alone is quick for bounds that come in order.
		sorted := slices.Clone(bounds)
		slices.SortFunc(sorted, value.Compare)
		l.bounds = merged(l.bounds, sorted)
	}
	l.bounds = l.bounds[:len(l.bounds)-1]
	l.layBuckets()
	ranges := make([]index.Range, len(low))
	for i := range ranges {
		if ranges[i].High = l.rankOf(high[i]); high[i] == openHigh {
			ranges[i].High = l.ranks()
		}
		ranges[i].Low = min(l.rankOf(low[i]), ranges[i].High)
	}
	return l, ranges
}

// ranks returns how many there are.
func (l *ladder) ranks() int32 { return int32(len(l.bounds)) }

// merged returns the distinct values of two ascending lists.
func merged(a, b []value.Scalar) []value.Scalar {
	both := make([]value.Scalar, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if b[0].Less(a[0]) {
			a, b = b, a
		}
		both, a = append(both, a[0]), a[1:]
	}
	return slices.Compact(append(append(both, a...), b...))
}

func (l *ladder) layBuckets() {
	const margin = 6.5 // buckets, in which evenly spaced bounds that are skipped below stay apart
	n := len(l.bounds)
	buckets := 16 + min(2*n, max(n, 1<<16))
	l.buckets, l.first = kernel.Axis{Scale: 1, Last: uint32(buckets - 1)}, make([]int32, buckets+1)
	// The outermost bounds may stand for "always", as the year 9999 does.
	if skip := min(2, n/4); n > 2 {
		least, most := l.bounds[1+skip].Major, l.bounds[n-1-skip].Major
		if scale := (float64(buckets) - 2*margin) / (most - least); scale > 0x1p-900 && scale < 0x1p900 {
			l.buckets.Origin, l.buckets.Scale = least-margin/scale, scale
		}
	}
	most := int32(0)
	l.majors = make([]float64, 0, n+64)
	for i, bound := range l.bounds {
		l.majors, l.fine = append(l.majors, bound.Major), l.fine || bound.Minor != 0 || bound.Huge()
		if i > 0 {
			l.first[l.buckets.Fixed(bound.Major)+1]++
		}
	}
	for bucket := range buckets {
		most = max(most, l.first[bucket+1])
		l.first[bucket+1] += l.first[bucket]
	}
	l.step = 1 << bits.Len32(uint32(most)) / 2
	l.majors = append(l.majors, slices.Repeat([]float64{math.NaN()}, 2*int(l.step))...)
}

func (l *ladder) rankOf(v value.Scalar) int32 {
	bucket := l.buckets.Fixed(v.Major)
	rank := l.first[bucket]
	below, found := slices.BinarySearchFunc(l.bounds[rank+1:l.first[bucket+1]+1], v, value.Compare)
	if found {
		below++
	}
	return rank + int32(below)
}

// rank sets the ranks of up to chunkRows values by their Major alone, and reports whether it is sure of all.
func (l *ladder) rank(majors []float64, ranks []int32) (sure bool) {
	var buckets [chunkRows]uint32
	l.buckets.FixAll(majors, buckets[:])
	sure, ranks = true, ranks[:len(majors)]
	for i, major := range majors {
		if ranks[i] = l.first[buckets[i]]; math.IsNaN(major) {
			sure = false
		}
	}
	// A step at a time for all, so that none waits on its own last step.
	for step, bounds := l.step, l.majors; step > 0; step /= 2 {
		for i, rank := range ranks {
			ranks[i] = rank + step&-bit(majors[i] >= bounds[rank+step])
		}
	}
	return sure && !l.fine
}

// unsure reports whether a value needs rankOf, given what rank made of it.
func (l *ladder) unsure(major float64, rank int32) bool {
	return math.IsNaN(major) || l.fine && major == l.majors[rank]
}

func bit(b bool) int32 {
	if b {
		return 1
	}
	return 0
}
