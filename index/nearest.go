package index

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sync/atomic"
)

// Nearest finds the polygon whose boundary is nearest to a point, within a limit.
// It is safe for concurrent use.
//
// The R-tree gives the parts in reach. A part's slabs order its chains by height;
// when a point first comes near, they are cut across as well and packed into
// nested boxes, so that a search opens only the boxes nearer than its best edge.
type Nearest struct {
	ix      *Index
	limit   float64
	radians float64 // in a unit of longitude or latitude; 0 on the plane
	turn    float64 // units in 360°
	step    float64 // the radius to try first, so that a wide limit does not list every part
	packed  []atomic.Pointer[chainTree]
}

// Nearest returns a search that measures on the plane, in the polygons' units.
func (ix *Index) Nearest(limit float64) *Nearest {
	side := max(ix.bounds.MaxX/2-ix.bounds.MinX/2, ix.bounds.MaxY/2-ix.bounds.MinY/2, 0)
	return &Nearest{ix: ix, limit: limit, step: side / math.Sqrt(float64(len(ix.parts)+1)), packed: make([]atomic.Pointer[chainTree], len(ix.parts))}
}

// NearestOnEarth returns a search that measures in metres, for x and y that are
// longitude and latitude, with so many degrees in their unit. The edges stay
// straight in x and y.
func (ix *Index) NearestOnEarth(limit, degrees float64) *Nearest {
	n := ix.Nearest(limit)
	n.radians, n.turn = degrees*math.Pi/180, 360/degrees
	n.step *= n.radians * equatorRadius
	return n
}

// Find returns the nearest polygon and the distance to its boundary, or None.
// Of polygons that are equally near, but for rounding, it gives the lowest-numbered.
func (n *Nearest) Find(x, y float64) (polygon int32, distance float64) {
	s := nearSearch{Nearest: n, x: x, y: y, polygon: None}
	tie := 0x1p-40
	if n.radians != 0 {
		s.earth, tie = newEarthPoint(x, y, n.radians, n.turn), 0x1p-26
		if !(math.Abs(y) <= n.turn/4*(1+tie)) {
			return None, 0
		}
	}
	if len(n.packed) == 0 || n.radians == 0 && !(s.toBox(n.ix.bounds) <= n.limit*(1+tie)) {
		return None, 0
	}
	for radius := min(n.limit, cmp.Or(n.step, n.limit)); ; radius = min(n.limit, 4*radius) {
		s.best = s.key(radius)
		s.around(radius*(1+0x1p-20), func(low, high [2]float64, position int32) bool {
			s.try(position, Box{low[0], low[1], high[0], high[1]}, tie)
			return true
		})
		switch {
		case s.polygon != None && n.radians != 0:
			return s.polygon, min(s.earth.metres(s.best), n.limit)
		case s.polygon != None:
			return s.polygon, min(s.best, n.limit)
		case radius >= n.limit:
			return None, 0
		}
	}
}

// nearSearch is one search. It compares keys, which grow with distance.
type nearSearch struct {
	*Nearest
	x, y  float64
	earth earthPoint

	polygon int32
	best    float64 // the key of polygon, or while that is None, of the radius

	bound float64 // what an edge of the part in hand must not exceed
	found bool    // one has not
}

func (s *nearSearch) key(distance float64) float64 {
	if s.radians != 0 {
		return s.earth.key(distance)
	}
	return distance
}

// toBox returns a key no greater than that of any point in the box.
func (s *nearSearch) toBox(b Box) float64 {
	if s.radians != 0 {
		return s.earth.toBox(b)
	}
	return length(gap(s.x, b.MinX, b.MaxX), gap(s.y, b.MinY, b.MaxY))
}

func gap(v, low, high float64) float64 {
	switch {
	case v < low:
		return low - v
	case v > high:
		return v - high
	}
	return 0
}

// around visits the parts whose boxes may come within a radius.
func (s *nearSearch) around(radius float64, visit func(low, high [2]float64, position int32) bool) {
	search := func(x, dx, dy float64) {
		s.ix.tree.Search([2]float64{x - dx, s.y - dy}, [2]float64{x + dx, s.y + dy}, visit)
	}
	if s.radians == 0 {
		search(s.x, radius, radius)
		return
	}
	s.earth.setWindow(radius)
	dx, dy := s.earth.reachX, s.earth.reachY
	turn, all := s.earth.turn, s.ix.bounds
	if dx >= turn/2 {
		search(0, math.Inf(1), dy)
		return
	}
	x := s.earth.x
	for turns := math.Ceil((all.MinX - dx - x) / turn); x+turns*turn-dx <= all.MaxX; turns++ {
		search(x+turns*turn, dx, dy)
	}
}

// try makes a part's polygon the best if it is nearer, or as near and lower-numbered.
func (s *nearSearch) try(position int32, box Box, tie float64) {
	polygon := s.ix.parts[position].polygon
	switch s.bound, s.found = s.best, false; {
	case s.polygon == None || polygon < s.polygon:
		s.bound *= 1 + tie
	case polygon > s.polygon && s.best == 0:
		return
	case polygon > s.polygon:
		s.bound *= 1 - tie
	}
	if s.toBox(box) > s.bound {
		return
	}
	tree := s.packed[position].Load()
	if tree == nil {
		// Workers that race here build equal trees.
		tree = s.ix.packChains(&s.ix.parts[position])
		s.packed[position].Store(tree)
	}
	s.open(tree, len(tree.levels)-1, 0)
	if s.found {
		s.polygon, s.best = polygon, s.bound
	}
}

// open searches the boxes of a level that start at first, the nearest first.
func (s *nearSearch) open(t *chainTree, level, first int) {
	boxes := t.levels[level][first:min(first+fanOut, len(t.levels[level]))]
	var keys [fanOut]float64
	for i, box := range boxes {
		keys[i] = s.toBox(box)
	}
	for {
		next := 0
		for i := range boxes {
			if keys[i] < keys[next] {
				next = i
			}
		}
		if keys[next] > s.bound || math.IsInf(keys[next], 1) {
			return
		}
		keys[next] = math.Inf(1)
		if level > 0 {
			s.open(t, level-1, (first+next)*fanOut)
		} else {
			s.measure(t.runs[first+next])
		}
	}
}

func (s *nearSearch) measure(r run) {
	x, y := s.ix.polygons.x[r.first:r.end], s.ix.polygons.y[r.first:r.end]
	for i := 1; i < len(x); i++ {
		var key float64
		if s.radians != 0 {
			key = s.earth.toEdge(x[i-1], y[i-1], x[i], y[i], s.bound)
		} else {
			key = toEdge(s.x, s.y, x[i-1], y[i-1], x[i], y[i])
		}
		if key <= s.bound {
			s.bound, s.found = key, true
		}
	}
}

// toEdge returns the planar distance from a point to the edge from a to b. The
// conversions forbid fused multiply-add, so every CPU rounds alike.
func toEdge(x, y, ax, ay, bx, by float64) float64 {
	// A shared edge must measure the same from both its polygons.
	if bx < ax || bx == ax && by < ay {
		ax, ay, bx, by = bx, by, ax, ay
	}
	dx, dy := bx/2-ax/2, by/2-ay/2
	// A power of two keeps the products in range, and on a grid keeps them exact.
	half := length(dx, dy)
	scale := math.Float64frombits(max(2046-math.Float64bits(half)>>52, 1) << 52)
	dx, dy = dx*scale, dy*scale
	ax, ay, bx, by = ax-x, ay-y, bx-x, by-y
	before, after := -(float64(ax*dx) + float64(ay*dy)), float64(bx*dx)+float64(by*dy)
	switch {
	case half == 0 || before <= 0:
		return length(ax, ay)
	case after <= 0:
		return length(bx, by)
	case after < before: // The nearer end loses fewer digits.
		ax, ay = bx, by
	}
	return math.Abs(float64(ax*dy)-float64(ay*dx)) / (half * scale)
}

// length is math.Hypot, without its division where the squares are safe.
func length(x, y float64) float64 {
	if square := float64(x*x) + float64(y*y); square > 0x1p-900 && square < 0x1p900 || x == 0 && y == 0 {
		return math.Sqrt(square)
	}
	return math.Hypot(x, y)
}

const fanOut = 8

// chainTree is a part's chains under nested boxes. Level 0 has a box for each
// run, and each level above has one for every fanOut of the level below.
type chainTree struct {
	runs   []run
	levels [][]Box
}

// run is a chain's range of vertices.
type run struct{ first, end uint32 }

func (ix *Index) packChains(p *part) *chainTree {
	type boxed struct {
		run
		Box
	}
	var chains []boxed
	for slab := int(p.firstSlab); slab < int(p.endSlab); slab++ {
		for _, chain := range ix.slabs.chainsOf(slab) {
			r := run{chain.Start, chain.Start + uint32(bits.Len8(chain.Lanes)) + 1}
			// A chain is taken from the slab in which it begins.
			if box := boxOf(ix.polygons.x[r.first:r.end], ix.polygons.y[r.first:r.end]); box.MinY >= ix.slabs.floors[slab] {
				chains = append(chains, boxed{r, box})
			}
		}
	}
	// Bands of neighbouring slabs, each ordered by x, give roughly square boxes.
	band := fanOut
	for band*band < fanOut*len(chains) {
		band *= fanOut
	}
	t, boxes := &chainTree{runs: make([]run, 0, len(chains))}, make([]Box, 0, len(chains))
	for some := range slices.Chunk(chains, band) {
		slices.SortFunc(some, func(a, b boxed) int { return cmp.Compare(a.MinX, b.MinX) })
		for _, chain := range some {
			t.runs, boxes = append(t.runs, chain.run), append(boxes, chain.Box)
		}
	}
	for t.levels = [][]Box{boxes}; len(boxes) > fanOut; t.levels = append(t.levels, boxes) {
		var above []Box
		for group := range slices.Chunk(boxes, fanOut) {
			all := group[0]
			for _, box := range group[1:] {
				all = all.Union(box)
			}
			above = append(above, all)
		}
		boxes = above
	}
	return t
}
