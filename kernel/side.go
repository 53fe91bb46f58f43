package kernel

import (
	"cmp"
	"math"
	"math/big"
)

// determinant returns ax*by - ay*bx for an edge whose ends are given relative
// to the point, and whether its sign is sure to be that of the exact value.
//
// With u = 2^-53, each product carries three roundings and the difference one,
// which cannot flip a result above (3u+16u²)(|l|+|r|) (Shewchuk 1997). We allow
// 4u, plus a floor for underflow. |l+r| is that sum when the signs agree; when
// they differ nothing cancels, and any bound will do. Overflow makes the bound
// Inf or NaN, which fails the comparison.
func determinant(ax, ay, bx, by float64) (det float64, sure bool) {
	// The conversions forbid fused multiply-add, so every CPU rounds alike.
	l, r := float64(ax*by), float64(ay*bx)
	return l - r, math.Abs(l-r) > float64(0x1p-51*math.Abs(l+r))+0x1p-1022
}

// side returns +1 if p is left of the line from a to b, -1 if right, 0 if on it.
// The answer is exact for all finite coordinates.
func side(ax, ay, bx, by, px, py float64) int {
	dax, e0 := twoSum(ax, -px)
	day, e1 := twoSum(ay, -py)
	dbx, e2 := twoSum(bx, -px)
	dby, e3 := twoSum(by, -py)
	// A difference is zero only if it is exactly so. This is a point on a vertex
	// or on a level or upright edge, the commonest case on a game's grid.
	if (dax == 0 || dby == 0) && (day == 0 || dbx == 0) {
		return 0
	}
	if det, sure := determinant(dax, day, dbx, dby); sure {
		return cmp.Compare(det, 0)
	}
	if e0 == 0 && e1 == 0 && e2 == 0 && e3 == 0 && moderate(dax, day, dbx, dby) {
		l, lErr := twoProduct(dax, dby)
		r, rErr := twoProduct(day, dbx)
		// Rounding never swaps two values, so the errors matter only in a tie.
		return cmp.Or(cmp.Compare(l, r), cmp.Compare(lErr, rErr))
	}
	if moderate(ax, ay, bx, by, px, py) {
		return signOfProducts(&[6][2]float64{{ax, by}, {-ax, py}, {-px, by}, {-ay, bx}, {ay, px}, {py, bx}})
	}
	return bigProduct(ax, px, by, py).Cmp(bigProduct(ay, py, bx, px))
}

// moderate reports whether products of the values, their rounding errors and
// short sums of both are all safe from overflow and underflow.
func moderate(values ...float64) bool {
	for _, v := range values {
		if v = math.Abs(v); v > 0x1p450 || v < 0x1p-450 && v != 0 {
			return false
		}
	}
	return true
}

// signOfProducts returns the sign of a sum of products, which it holds without
// error as floats that share no bits, smallest first. The last has the sign.
func signOfProducts(factors *[6][2]float64) int {
	var store [12]float64
	sum := store[:0]
	for _, f := range factors {
		product, err := twoProduct(f[0], f[1])
		for _, carry := range [2]float64{err, product} {
			grown := sum[:0]
			for _, term := range sum {
				if carry, term = twoSum(carry, term); term != 0 {
					grown = append(grown, term)
				}
			}
			if sum = grown; carry != 0 {
				sum = append(sum, carry)
			}
		}
	}
	if len(sum) == 0 {
		return 0
	}
	return cmp.Compare(sum[len(sum)-1], 0)
}

// twoSum returns the rounded sum and what rounding took from it.
func twoSum(a, b float64) (sum, err float64) {
	sum = a + b
	fromB := sum - a
	return sum, (a - (sum - fromB)) + (b - fromB)
}

// twoProduct returns the rounded product and what rounding took from it.
func twoProduct(a, b float64) (product, err float64) {
	product = float64(a * b)
	return product, math.FMA(a, b, -product)
}

// bigProduct returns (a-b)(c-d) exactly: a difference spans at most 2099 bits.
func bigProduct(a, b, c, d float64) *big.Float {
	exact := func() *big.Float { return new(big.Float).SetPrec(2 * 2099) }
	return exact().Mul(exact().Sub(big.NewFloat(a), big.NewFloat(b)), exact().Sub(big.NewFloat(c), big.NewFloat(d)))
}
