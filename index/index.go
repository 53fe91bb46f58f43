// Package index finds the polygons that hold a point, exactly.
//
// The base is the slabs: each part's edges are bucketed by height, and the parts
// are held in an R-tree. As points come, cells are laid over the plane and cut
// finer where the points fall; most know their answer without looking at an edge,
// and the rest test a few or ask the slabs. Nothing is built before it is needed.
//
// It may import kernel, tidwall/rtree and errgroup, and knows nothing of Arrow or files.
package index

import (
	"slices"
	"sync/atomic"

	"github.com/polyslab/polyslab/kernel"
)

// Boundary says whether a point on a polygon's boundary matches it.
type Boundary uint8

// The boundary rules.
const (
	Include Boundary = iota
	Exclude
)

// Location is where a point lies in relation to a polygon.
type Location uint8

// The locations.
const (
	Exterior Location = iota
	OnBoundary
	Interior
)

func (l Location) String() string { return [...]string{"exterior", "boundary", "interior"}[l] }

// The owners that are not polygons. They equal the words kernel.Outside and kernel.NotFinite.
const (
	None    = -1 // the point matches no polygon
	Invalid = -2 // the point has a NaN or infinite coordinate
)

// Options are the rules that an index answers by.
type Options struct {
	Boundary Boundary
	Fill     Fill // if set, overrides every part's own rule
	Pick     Pick
	// SlabsOnly keeps the index from growing cells, so that the slabs can be timed alone.
	SlabsOnly bool
}

// Index answers queries on a set of polygons. It grows as points come, which
// changes its speed and never an answer. It is safe for concurrent use.
type Index struct {
	*shapes
	parts  []part  // group by group, each in the order in which its polygons are picked
	groups []group // one, unless the index is that of a Grouped
	edges  int

	ranges   [][]Range // see Grouped
	overlaps bool      // cells keep the polygons that others hide

	cells  atomic.Pointer[cells] // nil until the points repay them
	growth growth
}

// shapes is what an index shares with those that Among and Grouped make of it.
type shapes struct {
	options  Options
	polygons *Polygons
	vertices kernel.Vertices
	ranks    []int32 // by polygon, for Smallest

	slabs     lazy[[]atomic.Pointer[slabs]] // by a part's number
	slabBytes atomic.Int64
}

// part is a Part that has a ring.
type part struct {
	polygon int32
	number  int32 // its position in Polygons
}

// group is the parts that a point is tested against.
type group struct {
	bounds     Box
	first, end position
	edges      int
	tree       lazy[tree]
}

func (g *group) size() int { return int(g.end - g.first) }

// position is a part's place in Index.parts. Of the parts that hold a point, the one at the least owns it.
type position int32

// New returns an index that shares p's vertices. It looks at none of them yet.
func New(p *Polygons, options Options) *Index {
	if options.Fill == 0 && !slices.Contains(p.fills, NonZero) {
		options.Fill = EvenOdd // which spares looking up each part's
	}
	s := &shapes{options: options, polygons: p}
	if n := len(p.x); n > 0 {
		s.vertices = kernel.Vertices{X: p.x[:n+kernel.Padding], Y: p.y[:n+kernel.Padding]}
	}
	ix := s.index(1, len(p.parts))
	for _, polygon := range s.order() {
		ix.addParts(polygon)
	}
	ix.groups[0].bounds, ix.groups[0].end, ix.groups[0].edges, ix.edges = p.Bounds(), position(len(ix.parts)), p.Edges(), p.Edges()
	if len(ix.parts) == 0 {
		ix.cells.Store(&cells{top: kernel.Stack{Planes: []kernel.Plane{oneCell}, Words: []kernel.Word{kernel.Outside}}})
	}
	return ix
}

func (s *shapes) index(groups, parts int) *Index {
	ix := &Index{shapes: s, parts: table[part](parts), groups: table[group](groups)[:groups], overlaps: s.options.Pick == All}
	ix.growth.turn = make(chan struct{}, 1)
	return ix
}

func (ix *Index) addParts(polygon int32) {
	set := ix.polygons
	for number, end := span(set.polygons, int(polygon), len(set.parts)); number < end; number++ {
		if first, end := span(set.parts, number, len(set.rings)); first < end {
			ix.parts = append(ix.parts, part{polygon, int32(number)})
		}
	}
}

// Parts returns how many parts a polygon has.
func (ix *Index) Parts(polygon int32) int {
	first, end := span(ix.polygons.polygons, int(polygon), len(ix.polygons.parts))
	return end - first
}

// whole returns the one group of an index that is not a Grouped's.
func (ix *Index) whole() *group { return &ix.groups[0] }

func (s *shapes) source(p part) Part { return Part{s.polygons, int(p.number)} }
func (s *shapes) box(p part) *Box    { return &s.polygons.boxes[p.number] }

func (s *shapes) fill(p part) Fill {
	if s.options.Fill != 0 {
		return s.options.Fill
	}
	return s.polygons.fills[p.number]
}

// Bytes returns the memory that the index takes now, beside the polygons. The
// R-tree's share is an estimate.
func (ix *Index) Bytes() int {
	n := bytesOf(ix.parts) + bytesOf(ix.groups) + bytesOf(ix.ranks) + int(ix.slabBytes.Load())
	for i := range ix.groups {
		if t := ix.groups[i].tree.made.Load(); t != nil {
			n += t.bytes()
		}
	}
	if c := ix.cells.Load(); c != nil {
		n += c.bytes()
	}
	return n
}
