package crs

import "math"

// These functions work on a block of points at a time. A formula evaluated
// point by point is one long chain of operations that wait for each other; in
// short loops the processor overlaps many points. They also skip what package
// math spends on exact last bits, huge arguments and branches that scattered
// points mispredict. The error is about 1e-14, under a micrometre on the ground.
//
// A result may be written over an argument.

// blockSize points stay in the first-level cache from one loop to the next.
const blockSize = 256

// scratch holds an intermediate value for each point of a block.
type scratch [blockSize]float64

// sincos takes angles of at most a few turns.
func sincos(angle, sin, cos []float64) {
	sin, cos = sin[:len(angle)], cos[:len(angle)]
	for i, x := range angle {
		// Adding 1.5 × 2^52 rounds to an integer, and leaves it in the lowest bits.
		halfTurns := float64(x*(1/math.Pi)) + 0x1.8p52
		cos[i] = math.Float64frombits(math.Float64bits(halfTurns)<<63 | 0x3ff<<52) // ±1
		sin[i] = x - (halfTurns-0x1.8p52)*math.Pi
	}
	for i, x := range sin {
		// Taylor's series, for |x| <= π/2.
		t, sign := x*x, cos[i]
		t2 := t * t
		t4 := t2 * t2
		sin[i] = sign * x * (1 - t*(1./6) + t2*(1./120-t*(1./5040)) + t4*(1./362880-t*(1./39916800)+
			t2*(1./6227020800-t*(1./1307674368000))+t4*(1./355687428096000-t*(1./121645100408832000))))
		cos[i] = sign * (1 - t*(1./2) + t2*(1./24-t*(1./720)) + t4*(1./40320-t*(1./3628800)+
			t2*(1./479001600-t*(1./87178291200))+t4*(1./20922789888000-t*(1./6402373705728000))))
	}
}

// atan2 gives the angle of each vector x, y; some finite angle if both are 0.
func atan2(y, x, angle []float64) {
	var tan scratch
	x, angle = x[:len(y)], angle[:len(y)]
	for i := range y {
		// Fold into the first quadrant and turn back by 45°. Adding a vector's
		// length to its abscissa halves its angle; twice brings that within ±π/16.
		along, across := math.Abs(y[i])+math.Abs(x[i])+1e-100, math.Abs(y[i])-math.Abs(x[i])
		along += math.Sqrt(along*along + across*across)
		along += math.Sqrt(along*along + across*across)
		tan[i] = across / along
	}
	for i, t := range tan[:len(y)] {
		fromAxis := math.Pi/4 - 4*t*oddSeries(-t*t)
		angle[i] = math.Copysign(math.Pi/2-math.Copysign(fromAxis, x[i]), y[i])
	}
}

// oddSeries returns 1 + u/3 + u²/5 + ..., for |u| <= 0.04. Times x, that is
// atanh x if u is x², and atan x if u is -x².
func oddSeries(u float64) float64 {
	u2 := u * u
	return 1 + u*(1./3) + u2*(1./5+u*(1./7)) + u2*u2*(1./9+u*(1./11)+u2*(1./13+u*(1./15)+u2*(1./17)))
}

// log replaces each number by its natural logarithm.
func log(x []float64) {
	var whole scratch
	for i, v := range x {
		if !(v > 1e-300 && v < 1e300) {
			x[i], whole[i] = 0, math.Log(v)
			continue
		}
		// v is m × 2^k, with m between √½ and √2.
		const rootHalf = 0x3fe6a09e667f3bcd
		bits := int64(math.Float64bits(v))
		k := (bits - rootHalf) >> 52
		m := math.Float64frombits(uint64(bits - k<<52))
		x[i], whole[i] = (m-1)/(m+1), float64(k)*math.Ln2
	}
	for i, s := range x {
		x[i] = whole[i] + 2*s*oddSeries(s*s)
	}
}

// exp replaces each number x by e to the power factor × x.
func exp(x []float64, factor float64) {
	var whole scratch
	for i, v := range x {
		if v *= factor; !(v > -700 && v < 700) {
			x[i], whole[i] = 0, math.Exp(v)
			continue
		}
		k := float64(v*math.Log2E) + 0x1.8p52
		x[i], whole[i] = v-(k-0x1.8p52)*math.Ln2, math.Float64frombits((math.Float64bits(k)+1023)<<52)
	}
	for i, r := range x {
		// Padé's approximant, for |r| <= ln √2.
		t := r * r
		even, odd := 30240+t*(3360+t*30), r*(15120+t*(420+t))
		x[i] = whole[i] * (even + odd) / (even - odd)
	}
}
