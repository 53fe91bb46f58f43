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
	"cmp"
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
	// Overlaps has cells keep the polygons that others hide, so that Matches is fast. Pick All implies it.
	Overlaps bool
	// SlabsOnly keeps the index from growing cells, so that the slabs can be timed alone.
	SlabsOnly bool
}

// Index answers queries on a set of polygons. It grows as points come, which
// changes its speed and never an answer. It is safe for concurrent use.
type Index struct {
	*shapes
	parts  []part // in the order in which their polygons are picked
	bounds Box
	edges  int

	tree   lazy[tree]
	cells  atomic.Pointer[cells] // nil until the points repay them
	growth growth
}

// shapes is what an index shares with those that Among makes of it.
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

// position is a part's place in Index.parts. Of the parts that hold a point, the one at the least owns it.
type position int32

// New returns an index that shares p's vertices. It looks at none of them yet.
func New(p *Polygons, options Options) *Index {
	options.Overlaps = options.Overlaps || options.Pick == All
	if options.Fill == 0 && !slices.Contains(p.fills, NonZero) {
		options.Fill = EvenOdd // which spares looking up each part's
	}
	s := &shapes{options: options, polygons: p}
	if n := len(p.x); n > 0 {
		s.vertices = kernel.Vertices{X: p.x[:n+kernel.Padding], Y: p.y[:n+kernel.Padding]}
	}
	ix := s.index(s.order(), len(p.parts))
	ix.edges = p.Edges()
	return ix
}

// Among returns an index of some of the polygons, which keep their numbers and their rules.
func (ix *Index) Among(polygons []int32) *Index {
	byRank := slices.SortedFunc(slices.Values(polygons), func(a, b int32) int { return cmp.Compare(ix.Rank(a), ix.Rank(b)) })
	among := ix.index(byRank, len(polygons))
	for _, p := range among.parts {
		among.edges += among.source(p).edges()
	}
	return among
}

func (s *shapes) index(polygons []int32, parts int) *Index {
	ix := &Index{shapes: s, parts: table[part](parts), bounds: emptyBox}
	ix.growth.turn = make(chan struct{}, 1)
	for _, polygon := range polygons {
		for source := range s.polygons.Parts(int(polygon)) {
			if box := &s.polygons.boxes[source.number]; !box.Empty() {
				ix.parts = append(ix.parts, part{polygon, int32(source.number)})
				ix.bounds.include(box)
			}
		}
	}
	if len(ix.parts) == 0 {
		everywhere := kernel.Axis{Scale: 1}
		ix.cells.Store(&cells{top: kernel.Grid{X: everywhere, Y: everywhere, Words: []kernel.Word{kernel.Outside}}})
	}
	return ix
}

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
	n := bytesOf(ix.parts) + bytesOf(ix.ranks) + int(ix.slabBytes.Load())
	if t := ix.tree.made.Load(); t != nil {
		n += t.bytes()
	}
	if c := ix.cells.Load(); c != nil {
		n += c.bytes()
	}
	return n
}
