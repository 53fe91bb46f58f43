package index

import (
	"cmp"
	"math"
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
	patches [patchesASide * patchesASide]atomic.Uint32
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
	if n.isFar(x, y) {
		return None, 0
	}
	return n.within(x, y, n.limit)
}

// The polygons' box is cut into patches, and each remembers whether any edge is
// in reach of it. Most unmatched points are far from all, and need no search.
const patchesASide = 256

// A patch's states. It is probed on its second point, so scattered points pay nothing.
const (
	unseen = iota
	seenOnce
	far
	near
)

func (n *Nearest) isFar(x, y float64) bool {
	b := n.ix.bounds
	width, height := (b.MaxX-b.MinX)/patchesASide, (b.MaxY-b.MinY)/patchesASide
	column, row := math.Floor((x-b.MinX)/width), math.Floor((y-b.MinY)/height)
	// No path to the centre is longer than the one along the axes; that is checked, against rounding.
	cx, cy, radius := b.MinX+(column+0.5)*width, b.MinY+(row+0.5)*height, (width+height)/2
	if !(0 <= column && column < patchesASide && 0 <= row && row < patchesASide && math.Abs(x-cx)+math.Abs(y-cy) <= radius && radius < math.MaxFloat64) {
		return false
	}
	patch := &n.patches[int(row)*patchesASide+int(column)]
	state := patch.Load()
	switch state {
	case unseen:
		patch.Store(seenOnce)
	case seenOnce:
		if n.radians != 0 {
			radius *= n.radians * equatorRadius
		}
		// The margin is for the flattening of the Earth, and the error in measuring on it.
		reach := 1.02 * (n.limit + radius)
		if state = near; n.radians == 0 || math.Abs(cy) <= n.turn/4 {
			if polygon, _ := n.within(cx, cy, reach); polygon == None {
				state = far
			}
		}
		patch.Store(state)
	}
	return state == far
}

func (n *Nearest) within(x, y, limit float64) (polygon int32, distance float64) {
	s := nearSearch{Nearest: n, x: x, y: y, polygon: None}
	tie := 0x1p-40
	if n.radians != 0 {
		s.earth, tie = newEarthPoint(x, y, n.radians, n.turn), 0x1p-26
		if !(math.Abs(y) <= n.turn/4*(1+tie)) {
			return None, 0
		}
	}
	if len(n.packed) == 0 || n.radians == 0 && !(s.toBox(n.ix.bounds) <= limit*(1+tie)) {
		return None, 0
	}
	for radius := min(limit, cmp.Or(n.step, limit)); ; radius = min(limit, 4*radius) {
		s.best = s.key(radius)
		s.around(radius*(1+0x1p-20), func(low, high [2]float64, position int32) bool {
			s.try(position, Box{low[0], low[1], high[0], high[1]}, tie)
			return true
		})
		switch {
		case s.polygon != None && n.radians != 0:
			return s.polygon, min(s.earth.metres(s.best), limit)
		case s.polygon != None:
			return s.polygon, min(s.best, limit)
		case radius >= limit:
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
