package index

import (
	"math"
	"slices"
	"sync"
	"unsafe"
)

// shortlist holds every edge that can be the nearest, or tie with it, for some
// point of a patch.
type shortlist struct {
	edges []sheetEdge
	sheet
}

// sheet is a flat map of a patch, with its centre as the origin and its height
// as the unit. Measuring there is quick and nearly right, so only the edges that
// come close to the best need measuring properly.
type sheet struct {
	x, y           float64 // the centre
	scaleX, scaleY float64

	// An edge that is properly as near as another is, on the sheet, at most
	// stretch times as far, plus slack.
	stretch, slack float64
	reach          float64 // the limit
}

func (s *sheet) place(x, y float64) (u, v float64) { return (x - s.x) * s.scaleX, (y - s.y) * s.scaleY }

// rival returns the greatest square at which an edge may be as near as something at a distance.
func (s *sheet) rival(distance float64) float64 {
	distance = distance*s.stretch + s.slack
	return distance * distance
}

// sheetEdge is an edge by its middle, its direction and half its length.
type sheetEdge struct {
	x, y, dx, dy, half float64
	first              uint32 // vertex
	polygon            int32
}

// outOfReach is the list of every patch that has no edge within the limit.
var outOfReach = new(shortlist)

const (
	mostListed = 512
	// leeway is for rounding, the flattening of the Earth, and the error in measuring on it.
	leeway = 1.02
)

func (l *shortlist) bytes() int {
	return int(unsafe.Sizeof(*l)) + bytesOf(l.edges)
}

// square returns the square of the distance from a point of the sheet.
func (e *sheetEdge) square(u, v float64) float64 {
	u, v = u-e.x, v-e.y
	beyond, across := positive(math.Abs(u*e.dx+v*e.dy)-e.half), u*e.dy-v*e.dx
	return beyond*beyond + across*across
}

// foot returns the edge's nearest point to a point of the sheet.
func (e *sheetEdge) foot(u, v float64) (_, _ float64) {
	along := min(max((u-e.x)*e.dx+(v-e.y)*e.dy, -e.half), e.half)
	return e.x + along*e.dx, e.y + along*e.dy
}

// measureAll returns each edge's square, in room, and the least.
func (l *shortlist) measureAll(room []float64, u, v float64) ([]float64, float64) {
	squares, least := room[:len(l.edges)], uint64(math.MaxUint64)
	for i := range l.edges {
		square := l.edges[i].square(u, v)
		squares[i], least = square, min(least, math.Float64bits(square)) // Integers need no care for NaN.
	}
	return squares, math.Float64frombits(least)
}

// among is Find for a point of the list's patch.
func (n *Nearest) among(l *shortlist, x, y float64) (polygon int32, distance float64) {
	var room [2 * longList]float64
	squares := room[:]
	if len(l.edges) > len(room) {
		squares = new([mostListed]float64)[:] // on the stack, and cleared only if needed
	}
	u, v := l.place(x, y)
	squares, least := l.measureAll(squares, u, v)
	if least > l.rival(l.reach) {
		return None, 0
	}
	s, rival := n.searchFrom(x, y), l.rival(math.Sqrt(least))
	s.best = s.key(n.limit)
	for i, square := range squares {
		if e := &l.edges[i]; square <= rival && s.begin(e.polygon) {
			s.measure(run{e.first, e.first + 2})
		}
	}
	return s.result(n.limit)
}

var gathered = sync.Pool{New: func() any { return new([mostListed]sheetEdge) }}

// shortlistOf returns the list for the patch with a centre and a side, or nil if
// too many edges are near it or the Earth is too curved there. It starts from
// the list of a patch around it, if there is one and its sheet fits well.
func (n *Nearest) shortlistOf(x, y, side float64, around *shortlist) *shortlist {
	if around != nil && around.stretch < 1.005 {
		return around.narrowed(x, y, side)
	}
	if !n.reaches(y) {
		return nil
	}
	corner := leeway * side * n.perUnit() / math.Sqrt2
	polygon, distance := n.within(x, y, leeway*(n.limit+corner), nil)
	if polygon == None {
		return outOfReach
	}
	radius := leeway * (min(n.limit, distance+corner) + corner)

	s, aspect, perUnit, distortion := n.searchFrom(x, y), 1.0, 1.0, 0x1p-30
	if n.onEarth() {
		aspect, perUnit, distortion = s.earth.flatten(radius)
	}
	unit := side * perUnit
	room := gathered.Get().(*[mostListed]sheetEdge)
	defer gathered.Put(room)
	all := shortlist{
		room[:0],
		sheet{x: x, y: y, scaleX: aspect / side, scaleY: 1 / side, stretch: 1 + 2.25*distortion, reach: n.limit / unit},
	}
	if !(distortion < 0.05) || !all.gather(&s, radius, radius/unit) {
		return nil
	}
	return all.narrowed(x, y, side)
}

// gather lists the edges within a radius of the centre, if they are few enough.
func (l *shortlist) gather(s *nearSearch, radius, onSheet float64) (ok bool) {
	x, y := s.ix.polygons.x, s.ix.polygons.y
	farthest, ok := math.Abs(l.x)*l.scaleX+math.Abs(l.y)*l.scaleY, true
	add := func(polygon int32, r run) bool {
		for i := r.first; i+1 < r.end && ok; i++ {
			u, v := l.place(x[i], y[i])
			if s.onEarth() {
				// An edge much longer might come near the other way round the Earth.
				u, ok = -s.earth.east(x[i])*l.scaleX, math.Abs(x[i+1]-x[i]) < s.turn/4
			}
			du, dv := (x[i+1]-x[i])*l.scaleX, (y[i+1]-y[i])*l.scaleY
			e := sheetEdge{x: u + du/2, y: v + dv/2, dx: 1, first: i, polygon: polygon}
			if long := length(du, dv); long > 0x1p-500 {
				e.dx, e.dy, e.half = du/long, dv/long, long/2
			}
			if ok = ok && len(l.edges) < mostListed; ok && e.square(0, 0) <= l.rival(onSheet) {
				l.edges, farthest = append(l.edges, e), max(farthest, math.Abs(e.x)+math.Abs(e.y)+e.half)
			}
		}
		return ok
	}
	bound := s.key(radius)
	near := func(b Box) bool { return s.toBox(b) <= bound }
	s.around(radius, func(at position, _ Box) bool {
		t := s.treeOf(at)
		return t.visit(len(t.levels)-1, 0, near, func(r run) bool { return add(s.ix.parts[at].polygon, r) }) && ok
	})
	// Rounding errors grow with the numbers from which a distance is worked out.
	l.slack = 0x1p-42 * farthest
	return ok
}

// narrowed returns the list for a patch within l's. It drops the edges that are
// beyond reach of it, or that one point of another edge beats all over it.
//
// The places where a point q beats a point z form a disc or a half-plane, so
// those where q beats all of an edge are convex, and the corners speak for the
// patch. The points tried for q are each corner's nearest.
func (l *shortlist) narrowed(x, y, side float64) *shortlist {
	if len(l.edges) == 0 {
		return outOfReach
	}
	u, v := l.place(x, y)
	du, dv := leeway*side/2*l.scaleX, leeway*side/2*l.scaleY
	corners := [4][2]float64{{u - du, v - dv}, {u + du, v - dv}, {u - du, v + dv}, {u + du, v + dv}}
	var squares [4][mostListed]float64 // from each corner to each edge
	var rivals [4][4]float64           // of each q, at each corner
	for i, c := range corners {
		filled, least := l.measureAll(squares[i][:], c[0], c[1])
		qu, qv := l.edges[slices.Index(filled, least)].foot(c[0], c[1])
		for j, c := range corners {
			rivals[i][j] = l.rival(length(c[0]-qu, c[1]-qv))
		}
	}
	reach, kept := l.rival(l.reach+length(du, dv)), make([]uint16, 0, mostListed)
	for i := range l.edges {
		var beaten int32
		for _, r := range &rivals {
			beaten |= bit(squares[0][i] > r[0]) & bit(squares[1][i] > r[1]) & bit(squares[2][i] > r[2]) & bit(squares[3][i] > r[3])
		}
		if beaten == 0 && l.edges[i].square(u, v) <= reach {
			kept = append(kept, uint16(i))
		}
	}
	if len(kept) == 0 {
		return outOfReach
	}
	narrow := &shortlist{make([]sheetEdge, len(kept)), l.sheet}
	for j, i := range kept {
		narrow.edges[j] = l.edges[i]
	}
	return narrow
}
