package index

import "math"

// nearSearch is one search. It compares keys, which grow with distance.
type nearSearch struct {
	*Nearest
	x, y  float64
	earth earthPoint

	polygon int32
	best    float64 // the key of polygon, or while that is None, of the radius

	inHand int32   // the polygon whose edges are being measured
	bound  float64 // what one of them must not exceed
}

func (s *nearSearch) start(n *Nearest, x, y float64) {
	if s.Nearest, s.x, s.y, s.polygon = n, x, y, None; n.onEarth() {
		s.earth.set(x, y, n.radians, n.turn)
	}
}

func (s *nearSearch) result(limit float64) (polygon int32, distance float64) {
	switch {
	case s.polygon == None:
		return None, 0
	case s.onEarth():
		return s.polygon, min(s.earth.metres(s.best), limit)
	}
	return s.polygon, min(s.best, limit)
}

func (s *nearSearch) key(distance float64) float64 {
	if s.onEarth() {
		return s.earth.key(distance)
	}
	return distance
}

// toBox returns a key no greater than that of any point in the box.
func (s *nearSearch) toBox(b Box) float64 {
	if s.onEarth() {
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
func (s *nearSearch) around(radius float64, visit func(position, Box) bool) {
	search := func(x, dx, dy float64) {
		s.ix.partsMeeting(Box{x - dx, s.y - dy, x + dx, s.y + dy}, visit)
	}
	if !s.onEarth() {
		search(s.x, radius, radius)
		return
	}
	s.earth.setWindow(radius)
	dx, dy := s.earth.reachX, s.earth.reachY
	turn, all := s.earth.turn, s.ix.whole().bounds
	if dx >= turn/2 {
		search(0, math.Inf(1), dy)
		return
	}
	x := s.earth.x
	for turns := math.Ceil((all.MinX - dx - x) / turn); x+turns*turn-dx <= all.MaxX; turns++ {
		search(x+turns*turn, dx, dy)
	}
}

// begin takes a polygon in hand, unless it cannot win. It becomes the best if
// it is nearer, or as near and lower-numbered.
func (s *nearSearch) begin(polygon int32) bool {
	switch s.inHand, s.bound = polygon, s.best; {
	case s.polygon == None || polygon < s.polygon:
		s.bound *= 1 + s.tie
	case polygon > s.polygon:
		s.bound *= 1 - s.tie
		return s.best > 0
	}
	return true
}

// try measures a part, unless its box is too far.
func (s *nearSearch) try(at position, box Box) {
	if s.begin(s.ix.parts[at].polygon) && s.toBox(box) <= s.bound {
		tree := s.chainsOf(at)
		s.open(tree, len(tree.levels)-1, 0)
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
		if s.onEarth() {
			key = s.earth.toEdge(x[i-1], y[i-1], x[i], y[i], s.bound)
		} else {
			key = toEdge(s.x, s.y, x[i-1], y[i-1], x[i], y[i])
		}
		if key <= s.bound {
			s.polygon, s.best, s.bound = s.inHand, key, key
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
