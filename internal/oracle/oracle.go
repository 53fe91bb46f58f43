// Package oracle locates a point by testing every edge in rational arithmetic.
// It shares no logic with the kernel or the index, so that tests and
// polyslab bench --verify have an independent answer.
//
// It may import index, for its types.
package oracle

import (
	"math/big"

	"github.com/polyslab/polyslab/index"
)

// Locate returns where a finite point lies in a polygon. A fill of 0 leaves each part its own.
func Locate(p *index.Polygons, polygon int, fill index.Fill, x, y float64) index.Location {
	location := index.Exterior
	for part := range p.Parts(polygon) {
		total, touches := 0, false
		for xs, ys := range part.Rings() {
			winding, onEdge := Winding(xs, ys, x, y)
			total, touches = total+winding, touches || onEdge
		}
		switch {
		case touches:
			location = index.OnBoundary
		case total%2 != 0, total != 0 && (fill == index.NonZero || fill == 0 && part.Fill() == index.NonZero):
			return index.Interior
		}
	}
	return location
}

// Winding returns the winding number of a closed ring about a point, unless the
// point is on an edge. It casts its ray upward, where the kernel's goes right.
func Winding(xs, ys []float64, x, y float64) (winding int, onEdge bool) {
	for i := 1; i < len(xs); i++ {
		ax, ay, bx, by, turn := xs[i-1], ys[i-1], xs[i], ys[i], -1
		if ax > bx {
			ax, ay, bx, by, turn = bx, by, ax, ay, +1
		}
		if x < ax || x > bx || y > ay && y > by {
			continue
		}
		above := +1
		if y >= ay || y >= by {
			if ax == bx {
				return 0, true
			}
			height := minus(by, ay)
			height.Mul(height, minus(x, ax)).Quo(height, minus(bx, ax))
			above = height.Cmp(minus(y, ay))
		}
		if above == 0 {
			return 0, true
		}
		if above > 0 && x < bx {
			winding += turn
		}
	}
	return winding, false
}

func minus(a, b float64) *big.Rat {
	difference := new(big.Rat).SetFloat64(a)
	return difference.Sub(difference, new(big.Rat).SetFloat64(b))
}
