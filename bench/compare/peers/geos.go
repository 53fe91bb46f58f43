package main

// #cgo CFLAGS: -O3 -march=native
// #cgo LDFLAGS: -lgeos_c
// #include "loop.h"
import "C"

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/polyslab/polyslab/index"
)

func init() { C.start() }

func geosVersion() string { return C.GoString(C.GEOSversion()) }

// geos is each part as a prepared GEOS polygon, behind a packed R-tree. The loop
// over the points is in C, so no query pays for a call from Go.
type geos struct {
	shapes   []*C.GEOSGeometry
	prepared []*C.GEOSPreparedGeometry
	nodes    []C.Node
}

type entry struct {
	index.Box
	child int
}

func newGEOS(p *index.Polygons) *geos {
	var (
		g       geos
		entries []entry
		xs, ys  []float64
		ends    []C.int
	)
	for part := range parts(p) {
		xs, ys, ends = xs[:0], ys[:0], ends[:0]
		for x, y := range part.Rings() {
			xs, ys = append(xs, x...), append(ys, y...)
			for range 4 - len(x) { // GEOS wants four vertices
				xs, ys = append(xs, x[0]), append(ys, y[0])
			}
			ends = append(ends, C.int(len(xs)))
		}
		if len(ends) == 0 {
			continue
		}
		shape := C.part_new((*C.double)(&xs[0]), (*C.double)(&ys[0]), &ends[0], C.int(len(ends)))
		var box [4]C.double
		C.GEOSGeom_getExtent(shape, &box[0], &box[1], &box[2], &box[3])
		entries = append(entries, entry{index.Box{MinX: float64(box[0]), MinY: float64(box[1]), MaxX: float64(box[2]), MaxY: float64(box[3])}, ^len(g.shapes)})
		g.shapes, g.prepared = append(g.shapes, shape), append(g.prepared, C.part_prepare(shape, (box[0]+box[2])/2, (box[1]+box[3])/2))
	}
	if len(entries) == 0 { // a box that holds nothing
		entries, g.prepared = append(entries, entry{Box: p.Bounds()}), append(g.prepared, nil)
	}
	for len(entries) > 1 || len(g.nodes) == 0 {
		entries = g.pack(entries)
	}
	return &g
}

// pack adds one level of nodes, by sort-tile-recursive, and returns their entries.
func (g *geos) pack(entries []entry) (parents []entry) {
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.MinX+a.MaxX, b.MinX+b.MaxX) })
	for tile := range slices.Chunk(entries, C.FANOUT*int(math.Ceil(math.Sqrt(float64(len(entries))/C.FANOUT)))) {
		slices.SortFunc(tile, func(a, b entry) int { return cmp.Compare(a.MinY+a.MaxY, b.MinY+b.MaxY) })
		for group := range slices.Chunk(tile, C.FANOUT) {
			var node C.Node
			for i := range node.min_x {
				node.min_x[i] = C.double(math.Inf(1))
			}
			all := group[0].Box
			for i, e := range group {
				node.min_x[i], node.min_y[i], node.max_x[i], node.max_y[i] = C.double(e.MinX), C.double(e.MinY), C.double(e.MaxX), C.double(e.MaxY)
				node.child[i] = C.int(e.child)
				all = all.Union(e.Box)
			}
			parents, g.nodes = append(parents, entry{all, len(g.nodes)}), append(g.nodes, node)
		}
	}
	return parents
}

func (g *geos) classify(x, y []float64) []byte {
	inside := make([]byte, (len(x)+7)/8)
	C.classify(&g.nodes[0], C.int(len(g.nodes)-1), &g.prepared[0], (*C.double)(&x[0]), (*C.double)(&y[0]), C.long(len(x)), (*C.uchar)(&inside[0]))
	return inside
}

func (g *geos) close() {
	for i := range g.shapes {
		C.GEOSPreparedGeom_destroy(g.prepared[i])
		C.GEOSGeom_destroy(g.shapes[i])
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
