package index

import (
	"math"
	"slices"

	"github.com/polyslab/polyslab/kernel"
)

// This file is the route through the R-tree and the slabs. Its points are finite.

// candidates calls visit, until it returns false, with the position of each part
// whose box holds the point, in no particular order.
func (ix *Index) candidates(x, y float64, visit func(position int32) bool) {
	point := [2]float64{x, y}
	ix.tree.Search(point, point, func(_, _ [2]float64, position int32) bool { return visit(position) })
}

// winding returns a part's winding number about the point, or kernel.OnEdge.
func (ix *Index) winding(p *part, x, y float64) int32 {
	return ix.vertices.Winding(ix.slabs.chainsOf(ix.slabs.find(p, y)), x, y)
}

// search returns the point's owner and location. With anyMatch it stops at the
// first match it finds, and says only that there is one.
func (ix *Index) search(x, y float64, anyMatch bool) (int32, Location) {
	// The earliest parts that touch the point, and that have it in their interior.
	touching, holding := int32(math.MaxInt32), int32(math.MaxInt32)
	found := noMatch
	ix.candidates(x, y, func(position int32) bool {
		if position > holding {
			return true
		}
		p := &ix.parts[position]
		location := p.fill.locate(ix.winding(p, x, y))
		if location != Exterior && position < touching {
			touching, found.touching = position, p.polygon
		}
		if location == Interior {
			holding, found.holding = position, p.polygon
		}
		return !anyMatch || !ix.matches(location)
	})
	return found.decide(ix.options.Boundary)
}

// searchAll appends the polygon of each part that matches the point.
func (ix *Index) searchAll(x, y float64, polygons []int32) []int32 {
	ix.candidates(x, y, func(position int32) bool {
		if p := &ix.parts[position]; ix.matches(p.fill.locate(ix.winding(p, x, y))) {
			polygons = append(polygons, p.polygon)
		}
		return true
	})
	return polygons
}

// Candidate is a part whose box holds a point, and what its edges say of the point.
type Candidate struct {
	Polygon  int
	Winding  int // counter-clockwise turns, with y up; 0 on the boundary, where there is no such number
	Location Location
}

// Explain returns the candidates for a point, in the order in which they are picked.
func (ix *Index) Explain(x, y float64) []Candidate {
	if !kernel.Finite(x, y) {
		return nil
	}
	var positions []int32
	ix.candidates(x, y, func(position int32) bool {
		positions = append(positions, position)
		return true
	})
	slices.Sort(positions)
	candidates := make([]Candidate, len(positions))
	for i, position := range positions {
		p := &ix.parts[position]
		winding := ix.winding(p, x, y)
		candidates[i] = Candidate{Polygon: int(p.polygon), Location: p.fill.locate(winding)}
		if winding != kernel.OnEdge {
			candidates[i].Winding = int(winding)
		}
	}
	return candidates
}
