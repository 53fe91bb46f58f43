package kernel

import (
	"errors"
	"math"
)

// The classic methods, for comparison. Each takes one closed ring and tests every
// edge in plain floating point, so it can be wrong for a point very near one.

// Crossing is the textbook ray-crossing loop. It reports whether the point's
// rightward ray crosses the ring an odd number of times, or the point is on it.
func Crossing(xs, ys []float64, x, y float64) (odd, onEdge bool) {
	for i := 1; i < len(xs); i++ {
		ax, ay, bx, by := xs[i-1], ys[i-1], xs[i], ys[i]
		if (ay > y) != (by > y) {
			meets := ax + (y-ay)/(by-ay)*(bx-ax)
			if meets == x {
				return false, true
			}
			odd = odd != (meets > x)
		} else if ay == y && (ax == x || by == y && (ax < x) != (bx < x)) {
			return false, true
		}
	}
	return odd, false
}

// AngleSum adds the signed angles that the edges subtend at the point, and
// reports whether they come to an odd number of whole turns.
func AngleSum(xs, ys []float64, x, y float64) (odd bool) {
	var angle float64
	for i := 1; i < len(xs); i++ {
		ax, ay, bx, by := xs[i-1]-x, ys[i-1]-y, xs[i]-x, ys[i]-y
		angle += math.Atan2(ax*by-ay*bx, ax*bx+ay*by)
	}
	return int(math.Round(angle/(2*math.Pi)))%2 != 0
}

// Convex is a convex ring.
type Convex struct {
	xs, ys []float64
	inward float64 // +1 if the inside is on the left of each edge, -1 if on the right
}

// NewConvex checks that a ring, in either direction, is convex and has an area.
func NewConvex(xs, ys []float64) (Convex, error) {
	var corners []int
	for i := 1; i < len(xs); i++ {
		if xs[i] != xs[i-1] || ys[i] != ys[i-1] {
			corners = append(corners, i)
		}
	}
	inward, peaks := 0, 0
	rises := func(a, b int) bool { return ys[a] < ys[b] || ys[a] == ys[b] && xs[a] < xs[b] }
	for i, a := range corners {
		b, c := corners[(i+1)%len(corners)], corners[(i+2)%len(corners)]
		turn := side(xs[a], ys[a], xs[b], ys[b], xs[c], ys[c])
		if turn*inward < 0 {
			return Convex{}, errors.New("it turns both left and right")
		}
		if turn != 0 {
			inward = turn
		}
		peaks += int(bit(rises(a, b) && !rises(b, c)))
	}
	switch {
	case inward == 0:
		return Convex{}, errors.New("it has no area")
	case peaks > 1:
		return Convex{}, errors.New("it goes round more than once, or doubles back")
	}
	return Convex{xs, ys, float64(inward)}, nil
}

// Contains reports whether the point is on the inner side of every edge, or on it.
func (c Convex) Contains(x, y float64) bool {
	xs, ys := c.xs, c.ys
	for i := 1; i < len(xs); i++ {
		if ((xs[i]-xs[i-1])*(y-ys[i-1])-(ys[i]-ys[i-1])*(x-xs[i-1]))*c.inward < 0 {
			return false
		}
	}
	return true
}
