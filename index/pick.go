package index

import (
	"cmp"
	"math"
	"slices"
)

// Pick says which of several matching polygons owns a point.
type Pick uint8

// The ways to pick.
const (
	First    Pick = iota // the lowest-numbered
	Last                 // the highest-numbered, which is the topmost in a drawing
	Smallest             // the one of least planar area; of equals, the lowest-numbered
	All                  // as First, and cells keep the hidden polygons, so that Matches is fast
)

// order returns the polygons' numbers, the preferred first.
func (pick Pick) order(p *Polygons) []int32 {
	order := make([]int32, p.Len())
	for i := range order {
		order[i] = int32(i)
	}
	switch pick {
	case Last:
		slices.Reverse(order)
	case Smallest:
		areas := make([]float64, p.Len())
		for polygon := range areas {
			for part := range p.Parts(polygon) {
				areas[polygon] += part.area()
			}
		}
		slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(areas[a], areas[b]), cmp.Compare(a, b)) })
	}
	return order
}

// area returns the area of the largest ring, less each other ring within its
// box and plus each beyond it. That is the true area of a shell with holes,
// whatever the rings' order and direction.
func (p Part) area() float64 {
	var shell Box
	var largest, total float64
	for x, y := range p.Rings() {
		if a := ringArea(x, y); a >= largest {
			largest, shell = a, boxOf(x, y)
		}
	}
	for x, y := range p.Rings() {
		if shell.Union(boxOf(x, y)) == shell {
			total -= ringArea(x, y)
		} else {
			total += ringArea(x, y)
		}
	}
	// The loop took the shell itself for a hole.
	if area := math.Abs(total + 2*largest); !math.IsNaN(area) {
		return area
	}
	return math.Inf(1)
}

func ringArea(x, y []float64) float64 {
	var twice float64
	for i := 2; i < len(x); i++ {
		// The conversions forbid fused multiply-add, so every CPU orders alike.
		twice += float64((x[i-1]-x[0])*(y[i]-y[0])) - float64((x[i]-x[0])*(y[i-1]-y[0]))
	}
	return math.Abs(twice) / 2
}
