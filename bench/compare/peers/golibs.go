package main

import (
	"iter"

	"github.com/golang/geo/s2"
	"github.com/tidwall/geojson/geometry"
	"github.com/tidwall/rtree"

	"github.com/polyslab/polyslab/index"
)

// classifier returns a bitmap of the points that are inside.
type classifier func(x, y []float64) []byte

func pointByPoint(contains func(x, y float64) bool) classifier {
	return func(x, y []float64) []byte {
		inside := make([]byte, (len(x)+7)/8)
		for i := range x {
			if contains(x[i], y[i]) {
				inside[i/8] |= 1 << (i % 8)
			}
		}
		return inside
	}
}

func parts(p *index.Polygons) iter.Seq[index.Part] {
	return func(yield func(index.Part) bool) {
		for polygon := range p.Len() {
			for part := range p.Parts(polygon) {
				if !yield(part) {
					return
				}
			}
		}
	}
}

// newTidwall is tidwall/geojson's polygons, with their default edge index, in an R-tree.
func newTidwall(p *index.Polygons) classifier {
	var tree rtree.RTreeG[*geometry.Poly]
	for part := range parts(p) {
		var rings [][]geometry.Point
		for x, y := range part.Rings() {
			ring := make([]geometry.Point, len(x))
			for i := range ring {
				ring[i] = geometry.Point{X: x[i], Y: y[i]}
			}
			rings = append(rings, ring)
		}
		if len(rings) > 0 {
			poly := geometry.NewPoly(rings[0], rings[1:], geometry.DefaultIndexOptions)
			box := poly.Rect()
			tree.Insert([2]float64{box.Min.X, box.Min.Y}, [2]float64{box.Max.X, box.Max.Y}, poly)
		}
	}
	return pointByPoint(func(x, y float64) (inside bool) {
		tree.Search([2]float64{x, y}, [2]float64{x, y}, func(_, _ [2]float64, poly *geometry.Poly) bool {
			inside = poly.ContainsPoint(geometry.Point{X: x, Y: y})
			return !inside
		})
		return inside
	})
}

// newS2 is S2's shape index. The plane is laid on a face of its cube, where
// straight edges are great circles, so that it answers the same question.
func newS2(p *index.Polygons) classifier {
	box := p.Bounds()
	scale := 1 / max(box.MaxX-box.MinX, box.MaxY-box.MinY)
	onSphere := func(x, y float64) s2.Point {
		return s2.PointFromCoords(1, (x-box.MinX)*scale-0.5, (y-box.MinY)*scale-0.5)
	}
	shapes := s2.NewShapeIndex()
	for part := range parts(p) {
		var loops []*s2.Loop
		for x, y := range part.Rings() {
			var points []s2.Point
			for i := 1; i < len(x); i++ {
				if x[i] != x[i-1] || y[i] != y[i-1] {
					points = append(points, onSphere(x[i], y[i]))
				}
			}
			if len(points) >= 3 {
				loop := s2.LoopFromPoints(points)
				if loop.ContainsPoint(s2.PointFromCoords(-1, 0, 0)) {
					loop.Invert()
				}
				loops = append(loops, loop)
			}
		}
		if len(loops) > 0 {
			shapes.Add(s2.PolygonFromLoops(loops))
		}
	}
	shapes.Build()
	query := s2.NewContainsPointQuery(shapes, s2.VertexModelClosed)
	return pointByPoint(func(x, y float64) bool { return query.Contains(onSphere(x, y)) })
}
