package index

import (
	"cmp"
	"slices"
)

// Pick says which of several matching polygons owns a point.
type Pick uint8

// The ways to pick.
const (
	First    Pick = iota // the lowest-numbered
	Last                 // the highest-numbered, which is the topmost in a drawing
	Smallest             // the one of least planar area under its fill rule; of equals, the lowest-numbered
	All                  // as First, and cells keep the hidden polygons, so that Matches is fast
)

// order returns the polygons' numbers, the preferred first, and settles their ranks.
func (s *shapes) order() []int32 {
	order := make([]int32, s.polygons.Len())
	for i := range order {
		order[i] = int32(i)
	}
	switch s.options.Pick {
	case Last:
		slices.Reverse(order)
	case Smallest:
		var sweep areaSweep
		areas := make([]float64, len(order))
		for polygon := range areas {
			areas[polygon] = sweep.area(s, polygon)
		}
		slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(areas[a], areas[b]), cmp.Compare(a, b)) })
		s.ranks = make([]int32, len(order))
		for rank, polygon := range order {
			s.ranks[polygon] = int32(rank)
		}
	}
	return order
}

// Rank returns a polygon's place in the order of picking: of several matches, the least owns a point.
func (ix *Index) Rank(polygon int32) int32 {
	switch ix.options.Pick {
	case Last:
		return int32(ix.polygons.Len()-1) - polygon
	case Smallest:
		return ix.ranks[polygon]
	}
	return polygon
}
