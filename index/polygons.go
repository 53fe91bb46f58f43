package index

import (
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/polyslab/polyslab/kernel"
)

// MaxVertices is the most vertices, and the most polygons, that one set may hold.
const MaxVertices = 1 << 28

var errTooLarge = fmt.Errorf("more than the limit of %d vertices or polygons; split them into several sets", MaxVertices)

// Fill is the rule that says which side of a part's rings is its interior.
type Fill uint8

// The zero Fill means "not stated": even-odd for a part, no override in Options.
const (
	EvenOdd Fill = iota + 1 // interior where the winding number is odd
	NonZero                 // interior where the winding number is not zero
)

// Polygons is a set of polygons numbered from 0. A polygon is the union of its
// parts, and a part is a set of rings with a fill rule.
//
// The zero value is empty and ready to add to. A set must not change once an
// index has been built on it, because the index shares its vertices.
type Polygons struct {
	x, y     []float64 // every ring, closed; kernel.Padding spare capacity follows
	rings    []uint32  // each ring's first vertex
	parts    []uint32  // each part's first ring
	fills    []Fill    // each part's rule
	boxes    []Box     // around each part
	polygons []uint32  // each polygon's first part
	bounds   Box       // around every vertex, once there is one
	marks    []Mark
}

// AddPolygon starts the next polygon. One that gets no ring keeps its number
// and matches nothing.
func (p *Polygons) AddPolygon() {
	p.polygons = push(p.polygons, uint32(len(p.parts)))
}

// AddPart starts a part of the last polygon, or of the first if there is none yet.
func (p *Polygons) AddPart(fill Fill) {
	if len(p.polygons) == 0 {
		p.AddPolygon()
	}
	p.parts = push(p.parts, uint32(len(p.rings)))
	p.fills, p.boxes = push(p.fills, max(fill, EvenOdd)), push(p.boxes, emptyBox)
	filled(p.boxes, 1)
}

// AddRing copies the vertices x0, y0, x1, y1, ... into the last polygon's last
// part, starting an even-odd part if it has none. The ring closes itself.
func (p *Polygons) AddRing(xy []float64) error {
	if len(p.polygons) == 0 || int(p.polygons[len(p.polygons)-1]) == len(p.parts) {
		p.AddPart(EvenOdd)
	}
	n := len(xy) / 2
	switch {
	case len(xy)%2 != 0:
		return fmt.Errorf("a ring has %d numbers; give an x and a y for each vertex", len(xy))
	case max(len(p.x)+n, len(p.polygons)) >= MaxVertices:
		return errTooLarge
	case n == 0:
		return nil
	}
	start := len(p.x)
	p.Grow(n + 1)
	x, y := p.x[start:start+n+1], p.y[start:start+n+1]
	if !separate(x[:n], y[:n], xy) {
		i := slices.IndexFunc(xy, func(v float64) bool { return !kernel.Finite(v, 0) }) / 2
		return fmt.Errorf("vertex %d of a ring is (%v, %v); every vertex must be finite", i, xy[2*i], xy[2*i+1])
	}
	if n == 1 || x[0] != x[n-1] || y[0] != y[n-1] {
		x[n], y[n] = x[0], y[0]
		n++
	}
	p.x, p.y = p.x[:start+n], p.y[:start+n]
	p.endRing(start)
	return nil
}

// endRing makes a ring of the vertices from start on. Its box is taken now, while they are in the cache.
func (p *Polygons) endRing(start int) {
	p.rings = push(p.rings, uint32(start))
	ring := boxOf(p.x[start:], p.y[start:])
	if start == 0 {
		p.bounds = ring
	}
	p.bounds.include(&ring)
	p.boxes[len(p.boxes)-1].include(&ring)
	filled(p.x, len(p.x)-start)
	filled(p.y, len(p.y)-start)
}

// separate copies pairs, and reports whether all are finite.
func separate(x, y, xy []float64) bool {
	// Only an exponent of all ones carries into the sign.
	const exponent, one = 0x7ff << 52, 1 << 52
	var carries uint64
	y, xy = y[:len(x)], xy[:2*len(x)]
	for i := range x {
		a, b := xy[2*i], xy[2*i+1]
		x[i], y[i] = a, b
		carries |= (math.Float64bits(a)&exponent + one) | (math.Float64bits(b)&exponent + one)
	}
	return carries>>63 == 0
}

// Grow makes room for so many more vertices, so that adding them copies nothing.
func (p *Polygons) Grow(vertices int) {
	if n := min(vertices, MaxVertices) + kernel.Padding; cap(p.x)-len(p.x) < n {
		// Doubling, as append would copy a large set five times over; and with
		// make, which leaves fresh pages untouched.
		size := len(p.x) + max(n, len(p.x))
		p.x, p.y = append(table[float64](size), p.x...), append(table[float64](size), p.y...)
	}
}

// GrowPolygons makes room for so many more polygons of one ring each.
func (p *Polygons) GrowPolygons(n int) {
	n = min(n, MaxVertices)
	p.polygons, p.parts, p.rings = reserve(p.polygons, n), reserve(p.parts, n), reserve(p.rings, n)
	p.fills, p.boxes = reserve(p.fills, n), reserve(p.boxes, n)
}

// Append adds copies of the polygons of each set, numbered after those already here.
func (p *Polygons) Append(sets ...*Polygons) error {
	vertices, polygons := 0, 0
	for _, q := range sets {
		vertices, polygons = vertices+len(q.x), polygons+q.Len()
	}
	if max(len(p.x)+vertices, p.Len()+polygons) >= MaxVertices {
		return errTooLarge
	}
	p.Grow(vertices)
	p.GrowPolygons(polygons)
	for _, q := range sets {
		for _, m := range q.marks {
			p.marks = append(p.marks, Mark{m.Polygon + p.Len(), m.XY})
		}
		for polygon := range q.Len() {
			p.AddPolygon()
			p.copyParts(q, polygon)
		}
	}
	return nil
}

// Select returns a copy in which the polygons that keep rejects are empty, so
// that the others keep their numbers.
func (p *Polygons) Select(keep func(polygon int) bool) *Polygons {
	kept := new(Polygons)
	for polygon := range p.Len() {
		kept.AddPolygon()
		if keep(polygon) {
			kept.copyParts(p, polygon)
		}
	}
	kept.marks = slices.DeleteFunc(slices.Clone(p.marks), func(m Mark) bool { return !keep(m.Polygon) })
	return kept
}

func (p *Polygons) copyParts(from *Polygons, polygon int) {
	for part := range from.Parts(polygon) {
		p.AddPart(part.Fill())
		for x, y := range part.Rings() {
			p.Grow(len(x))
			p.x, p.y = append(p.x, x...), append(p.y, y...)
			p.endRing(len(p.x) - len(x))
		}
	}
}

// Len returns the number of polygons, empty ones included.
func (p *Polygons) Len() int { return len(p.polygons) }

// Vertices returns the number of vertices, counting each ring's closing one.
func (p *Polygons) Vertices() int { return len(p.x) }

// Edges returns the number of edges.
func (p *Polygons) Edges() int { return len(p.x) - len(p.rings) }

// Bounds returns the box around every vertex.
func (p *Polygons) Bounds() Box {
	if len(p.x) == 0 {
		return emptyBox
	}
	return p.bounds
}

// Parts yields the parts of a polygon.
func (p *Polygons) Parts(polygon int) iter.Seq[Part] {
	return func(yield func(Part) bool) {
		for i, end := span(p.polygons, polygon, len(p.parts)); i < end; i++ {
			if !yield(Part{p, i}) {
				return
			}
		}
	}
}

// Part is a view of one part of a polygon.
type Part struct {
	set    *Polygons
	number int
}

// Fill returns the part's fill rule.
func (p Part) Fill() Fill { return p.set.fills[p.number] }

// Rings yields the x and y of each closed ring. They must not be changed.
func (p Part) Rings() iter.Seq2[[]float64, []float64] {
	return func(yield func(x, y []float64) bool) {
		for first, end := range p.spans() {
			if !yield(p.set.x[first:end:end], p.set.y[first:end:end]) {
				return
			}
		}
	}
}

// Bounds returns the box around the part.
func (p Part) Bounds() Box { return p.set.boxes[p.number] }

// edges returns the number of the part's edges.
func (p Part) edges() int {
	first, end := span(p.set.parts, p.number, len(p.set.rings))
	if first == end {
		return 0
	}
	_, last := span(p.set.rings, end-1, len(p.set.x))
	return last - int(p.set.rings[first]) - (end - first)
}

// chains yields the part's edges, up to kernel.ChainEdges at a time.
func (p Part) chains() iter.Seq[run] {
	return func(yield func(run) bool) {
		for first, end := range p.spans() {
			for ; first < end-1; first += kernel.ChainEdges {
				if !yield(run{uint32(first), uint32(min(first+kernel.ChainEdges+1, end))}) {
					return
				}
			}
		}
	}
}

// run is a range of a ring's vertices.
type run struct{ first, end uint32 }

func (p *Polygons) boxOf(r run) Box { return boxOf(p.x[r.first:r.end], p.y[r.first:r.end]) }

// spans yields each ring's range of vertices.
func (p Part) spans() iter.Seq2[int, int] {
	return func(yield func(first, end int) bool) {
		for i, end := span(p.set.parts, p.number, len(p.set.rings)); i < end; i++ {
			if !yield(span(p.set.rings, i, len(p.set.x))) {
				return
			}
		}
	}
}

// span returns the range of item i, given where each item starts and the last ends.
func span(starts []uint32, i, end int) (int, int) {
	if i+1 < len(starts) {
		end = int(starts[i+1])
	}
	return int(starts[i]), end
}
