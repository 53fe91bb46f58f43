package index

import (
	"slices"

	"github.com/polyslab/polyslab/kernel"
)

// LocateIn returns where a finite point lies in one polygon, whatever the others do.
func (ix *Index) LocateIn(polygon int32, x, y float64) (location Location) {
	for source := range ix.polygons.Parts(int(polygon)) {
		if p := (part{polygon, int32(source.number)}); ix.box(p).holds(x, y) != 0 {
			location = max(location, ix.fill(p).locate(ix.winding(p, x, y)))
		}
	}
	return location
}

// winding returns pair.winding for a part and a point in its box.
func (ix *Index) winding(p part, x, y float64) int64 {
	b := blocks.Get().(*block)
	b.alone.x[0], b.alone.y[0] = x, y
	b.x, b.y, b.pairs = b.alone.x[:], b.alone.y[:], append(b.pairs[:0], pair{number: p.number})
	ix.wind(b)
	winding := b.pairs[0].winding
	b.pairs = b.pairs[:0]
	b.release()
	return winding
}

// Candidate is a part whose box holds a point, and what its edges say of the point.
type Candidate struct {
	Polygon  int
	Winding  int // counter-clockwise turns, with y up; 0 on the boundary, where there is no such number
	Location Location
}

// Explain returns the candidates for a point, in the order in which they are picked.
func (ix *Index) Explain(x, y float64) (candidates []Candidate) {
	var positions []position
	if kernel.Finite(x, y) {
		ix.partsMeeting(Box{x, y, x, y}, func(at position, _ Box) bool {
			positions = append(positions, at)
			return true
		})
	}
	slices.Sort(positions)
	for _, at := range positions {
		p := ix.parts[at]
		winding := ix.winding(p, x, y)
		c := Candidate{int(p.polygon), int(winding), ix.fill(p).locate(winding)}
		if c.Location == OnBoundary {
			c.Winding = 0
		}
		candidates = append(candidates, c)
	}
	return candidates
}
