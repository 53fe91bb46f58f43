// Package index finds the polygons that hold a point, exactly.
//
// There are two routes to the same answers. Each part's edges are bucketed into
// horizontal slabs, and the parts are held in an R-tree: that is quick to build
// and answers any point. For large jobs the plane is also cut into cells, most
// of which know their answer without looking at an edge.
//
// It may import kernel, tidwall/rtree and errgroup, and knows nothing of Arrow or files.
package index

import (
	"slices"
	"unsafe"

	"github.com/tidwall/rtree"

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

// The owners that are not polygons.
const (
	None    = -1               // the point matches no polygon
	Invalid = kernel.NotFinite // the point has a NaN or infinite coordinate
)

// Options are the rules that an index answers by.
type Options struct {
	Boundary Boundary
	Fill     Fill // if set, overrides every part's own rule
	Pick     Pick
	// Overlaps has cells keep the polygons that others hide, so that Matches is fast. Pick All implies it.
	Overlaps bool
}

// Index answers queries on a set of polygons. It grows as points come, which
// changes its speed and never an answer. It is safe for concurrent use.
type Index struct {
	options   Options
	polygons  *Polygons
	vertices  kernel.Vertices
	bounds    Box
	parts     []part               // in the order in which their polygons are picked
	tree      *rtree.RTreeG[int32] // positions in parts
	slabs     slabs
	work      float64 // the chains that the R-tree route tests for a typical point
	cells     *cells  // nil until it has grown
	growth    *growth
	ranks     []int32
	byPolygon map[int32][]int32
}

// part is a Part that has a ring.
type part struct {
	polygon, number    int32  // number is its position in Polygons
	firstSlab, endSlab uint32 // its range in slabs
	fill               Fill
}

// New builds the slabs and the R-tree. The index shares p's vertices.
func New(p *Polygons, options Options) *Index {
	options.Overlaps = options.Overlaps || options.Pick == All
	order := options.Pick.order(p)
	ix := build(p, options, order)
	ix.ranks = make([]int32, len(order))
	for rank, polygon := range order {
		ix.ranks[polygon] = int32(rank)
	}
	return ix
}

// Rank returns a polygon's place in the order of picking: of several matches, the least owns a point.
func (ix *Index) Rank(polygon int32) int32 { return ix.ranks[polygon] }

// Among returns an index of some of the polygons, which keep their numbers and their rules.
func (ix *Index) Among(polygons []int32) *Index {
	among := build(ix.polygons, ix.options, slices.SortedFunc(slices.Values(polygons), func(a, b int32) int { return int(ix.Rank(a) - ix.Rank(b)) }))
	among.ranks = ix.ranks
	return among
}

// LocateIn returns where a finite point lies in one polygon, whatever the others do.
func (ix *Index) LocateIn(polygon int32, x, y float64) (location Location) {
	for _, position := range ix.byPolygon[polygon] {
		p := &ix.parts[position]
		location = max(location, p.fill.locate(ix.winding(p, x, y)))
	}
	return location
}

func build(p *Polygons, options Options, order []int32) *Index {
	ix := &Index{growth: new(growth), byPolygon: map[int32][]int32{}, options: options, polygons: p, bounds: boxOf(nil, nil), tree: new(rtree.RTreeG[int32])}
	if n := len(p.x); n > 0 {
		ix.vertices = kernel.Vertices{X: p.x[:n+kernel.Padding], Y: p.y[:n+kernel.Padding]}
	}
	ix.parts = make([]part, 0, len(order))
	cutter, typical := slabCutter{slabs: &ix.slabs}, make([]float32, 0, len(order))
	for _, polygon := range order {
		for source := range p.Parts(int(polygon)) {
			box, first := source.Bounds(), len(ix.slabs.floors)
			if box.Empty() {
				continue
			}
			chains := cutter.add(source)
			fill := source.Fill()
			if options.Fill != 0 {
				fill = options.Fill
			}
			ix.tree.Insert([2]float64{box.MinX, box.MinY}, [2]float64{box.MaxX, box.MaxY}, int32(len(ix.parts)))
			ix.byPolygon[polygon] = append(ix.byPolygon[polygon], int32(len(ix.parts)))
			ix.parts = append(ix.parts, part{polygon, int32(source.number), uint32(first), uint32(len(ix.slabs.floors)), fill})
			ix.bounds, typical = ix.bounds.Union(box), append(typical, float32(chains))
		}
	}
	ix.tree.Scan(func(lo, hi [2]float64, position int32) bool {
		ix.work += float64(typical[position]) * ix.bounds.share(Box{lo[0], lo[1], hi[0], hi[1]})
		return true
	})
	ix.slabs.finish()
	return ix
}

// Bytes returns the memory that the index takes, beside the vertices. The
// R-tree's share is an estimate.
func (ix *Index) Bytes() int {
	if grown := ix.growth.grown.Load(); grown != nil {
		ix = grown
	}
	// A node of the R-tree has room for 64 boxes and values, and is about half full.
	const perTreeItem = 2 * (32 + 4)
	n := bytesOf(ix.parts) + perTreeItem*len(ix.parts) +
		bytesOf(ix.slabs.floors) + bytesOf(ix.slabs.starts) + bytesOf(ix.slabs.chains)
	if c := ix.cells; c != nil {
		n += bytesOf(c.top.Words) + bytesOf(c.grids) + bytesOf(c.tests)
	}
	return n
}

func bytesOf[T any](s []T) int {
	var item T
	return cap(s) * int(unsafe.Sizeof(item))
}
