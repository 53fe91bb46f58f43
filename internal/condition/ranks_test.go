package condition

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/polyslab/polyslab/internal/value"
)

func TestRanksCompareAsValuesDo(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 1))
		scale, fine := []float64{1, 0.1, 1e-320, 1e300, 1 << 60}[r.IntN(5)], r.IntN(2)
		draw := func(minors int) value.Scalar {
			if r.IntN(10) == 0 {
				return value.Scalar{Major: []float64{math.Inf(1), math.Inf(-1), 253402300800, math.Copysign(0, -1)}[r.IntN(4)]}
			}
			return value.Scalar{Major: scale * float64(r.IntN(40)-20), Minor: int64(r.IntN(1 + 2*minors))}
		}
		low, high := make([]value.Scalar, r.IntN(30)), []value.Scalar{}
		for i := range low {
			if low[i], high = draw(fine), append(high, draw(fine)); r.IntN(5) == 0 {
				high[i] = openHigh
			}
		}
		l, ranges := newLadder(low, high)
		for range 100 {
			v, rank := draw(1), []int32{0}
			if !l.rank([]float64{v.Major}, rank) && l.unsure(v.Major, rank[0]) {
				rank[0] = l.rankOf(v)
			}
			for i, within := range ranges {
				if want := !v.Less(low[i]) && v.Less(high[i]); within.Holds(rank[0]) != want {
					t.Fatalf("seed %d: whether %v is from %v to %v should be %v", seed, v, low[i], high[i], want)
				}
			}
		}
	}
}
