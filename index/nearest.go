package index

import (
	"cmp"
	"math"
	"slices"
	"sync/atomic"
)

// Nearest finds the polygon whose boundary is nearest to a point, within a limit.
// It is safe for concurrent use.
//
// The R-tree gives the parts in reach. When a point first comes near a part, its
// chains are packed into nested boxes, so that a search
// opens only the boxes nearer than its best edge.
// Where many points come, patches spare them that search.
type Nearest struct {
	ix      *Index
	limit   float64
	radians float64 // in a unit of longitude or latitude; 0 on the plane
	turn    float64 // units in 360°
	tie     float64 // keys within this fraction of each other count as equal
	step    float64 // the radius to try first, so that a wide limit does not list every part
	packed  []atomic.Pointer[chainTree]
	patches patches
}

// Nearest returns a search that measures on the plane, in the polygons' units.
func (ix *Index) Nearest(limit float64) *Nearest {
	return ix.prepare(&Nearest{limit: limit, tie: 0x1p-40})
}

// NearestOnEarth returns a search that measures in metres, for x and y that are
// longitude and latitude, with so many degrees in their unit. The edges stay
// straight in x and y.
func (ix *Index) NearestOnEarth(limit, degrees float64) *Nearest {
	return ix.prepare(&Nearest{limit: limit, tie: 0x1p-26, radians: degrees * math.Pi / 180, turn: 360 / degrees})
}

func (ix *Index) prepare(n *Nearest) *Nearest {
	all := ix.whole().bounds
	side := max(all.MaxX/2-all.MinX/2, all.MaxY/2-all.MinY/2, 0)
	n.ix, n.step = ix, side*n.perUnit()/math.Sqrt(float64(len(ix.parts)+1))
	n.packed = make([]atomic.Pointer[chainTree], len(ix.parts))
	n.patches.cover(all, n.limit/n.perUnit(), min(patchesPerEdge*ix.edges, topPatches))
	return n
}

func (n *Nearest) onEarth() bool { return n.radians != 0 }

// perUnit returns the length of a unit of x or y, on the equator.
func (n *Nearest) perUnit() float64 { return cmp.Or(n.radians*equatorRadius, 1) }

// reaches reports whether anything can be near a point at y: it is not beyond a pole.
func (n *Nearest) reaches(y float64) bool { return !n.onEarth() || math.Abs(y) <= n.turn/4*(1+n.tie) }

// Find returns the nearest polygon and the distance to its boundary, or None.
// Of polygons that are equally near, but for rounding, it gives the lowest-numbered.
func (n *Nearest) Find(x, y float64) (polygon int32, distance float64) {
	room := listRooms.Get().(*listRoom)
	defer listRooms.Put(room)
	return n.find(x, y, room)
}

func (n *Nearest) find(x, y float64, room *listRoom) (polygon int32, distance float64) {
	switch list := n.shortlistAt(x, y, room); list {
	case nil:
		return n.within(x, y, n.limit, nil)
	case outOfReach:
		return None, 0
	default:
		return n.among(list, x, y, room)
	}
}

// FindAmong is Find for only the polygons that accept allows.
func (n *Nearest) FindAmong(x, y float64, accept func(polygon int32) bool) (polygon int32, distance float64) {
	return n.within(x, y, n.limit, accept)
}

// FindIn is Find for only a few of the polygons, however many others are nearer.
func (n *Nearest) FindIn(x, y float64, polygons []int32) (polygon int32, distance float64) {
	ix := n.ix
	if !n.reaches(y) || slices.ContainsFunc(polygons, func(p int32) bool { return ix.Parts(p) > fewParts }) {
		return n.within(x, y, n.limit, func(p int32) bool { return slices.Contains(polygons, p) })
	}
	var s nearSearch
	s.start(n, x, y)
	s.best = s.key(n.limit)
	for _, polygon := range polygons {
		at, _ := slices.BinarySearchFunc(ix.parts, ix.Rank(polygon), func(p part, rank int32) int { return cmp.Compare(ix.Rank(p.polygon), rank) })
		for ; at < len(ix.parts) && ix.parts[at].polygon == polygon; at++ {
			s.try(position(at), *ix.box(ix.parts[at]))
		}
	}
	return s.result(n.limit)
}

// Adopt is Find for each point whose owner is None. It sets the owner, and the
// distance unless distances is nil, of those that have a polygon in reach.
func (n *Nearest) Adopt(x, y []float64, owners []int32, distances []float64) {
	room, b := listRooms.Get().(*listRoom), blocks.Get().(*block)
	defer listRooms.Put(room)
	defer b.release()
	for start := 0; start < len(x); start += blockSize {
		end := min(start+blockSize, len(x))
		x, y, owners := x[start:end], y[start:end], owners[start:end]
		for points := range slices.Chunk(n.patches.sift(x, y, owners, b.inGrids[:]), fetchPoints) {
			n.patches.fetch(x, y, points)
			for _, i := range points {
				owner, distance := n.find(x[i], y[i], room)
				if owners[i] = owner; distances != nil {
					distances[start+int(i)] = distance
				}
			}
		}
	}
}

// within is Find by way of the R-tree, for any limit.
func (n *Nearest) within(x, y, limit float64, accept func(polygon int32) bool) (polygon int32, distance float64) {
	if len(n.packed) == 0 || !n.reaches(y) {
		return None, 0
	}
	var s nearSearch
	s.start(n, x, y)
	if !n.onEarth() && !(s.toBox(n.ix.whole().bounds) <= limit*(1+n.tie)) {
		return None, 0
	}
	for radius := min(limit, cmp.Or(n.step, limit)); ; radius = min(limit, 4*radius) {
		s.best = s.key(radius)
		s.around(radius*(1+0x1p-20), func(at position, box Box) bool {
			if accept == nil || accept(n.ix.parts[at].polygon) {
				s.try(at, box)
			}
			return true
		})
		if s.polygon != None || radius >= limit {
			return s.result(limit)
		}
	}
}

func (n *Nearest) chainsOf(at position) *chainTree {
	tree := n.packed[at].Load()
	if tree == nil {
		// Workers that race here build equal trees.
		tree = packChains(n.ix.source(n.ix.parts[at]))
		n.packed[at].Store(tree)
	}
	return tree
}
