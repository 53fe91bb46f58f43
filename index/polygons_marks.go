package index

import (
	"iter"
	"slices"
)

// Mark is a point or a line of a feature. It encloses nothing and no index sees
// it; it is kept so that a caller can report it, or make an area of it.
type Mark struct {
	Polygon int
	// XY is x0, y0, x1, y1, ... for a point or a closed line, and nil for an open line.
	XY []float64
}

// AddMark notes a point, or the vertices of a line, as belonging to the last polygon.
func (p *Polygons) AddMark(xy []float64) {
	if len(p.polygons) == 0 {
		p.AddPolygon()
	}
	m := Mark{Polygon: p.Len() - 1}
	if n := len(xy); n == 2 || n >= 8 && xy[0] == xy[n-2] && xy[1] == xy[n-1] {
		m.XY = slices.Clone(xy)
	}
	p.marks = append(p.marks, m)
}

// Marks yields the points and lines, in the order of their polygons.
func (p *Polygons) Marks() iter.Seq[Mark] { return slices.Values(p.marks) }
