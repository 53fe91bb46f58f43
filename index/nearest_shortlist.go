package index

import (
	"math"
	"slices"
	"sync"
	"unsafe"

	"github.com/polyslab/polyslab/kernel"
)

// shortlist holds every edge that can be the nearest, or tie with it, for some
// point of a patch.
type shortlist struct {
	edges    []listedEdge
	segments []kernel.Segments // the same on the sheet, and then some that are far away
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

// rival returns the least square at which an edge cannot be as near as something at a distance.
func (s *sheet) rival(distance float64) kernel.Square {
	distance = distance*s.stretch + s.slack
	return kernel.SquareOf(distance*distance) + 1
}

type listedEdge struct {
	first   uint32 // vertex
	polygon int32
}

// segment is an edge on the sheet by its middle, its direction and half its length.
type segment struct{ x, y, dx, dy, half float64 }

// outOfReach is the list of every patch that has no edge within the limit.
var outOfReach = new(shortlist)

const (
	mostListed = 2048
	// leeway is for rounding, the flattening of the Earth, and the error in measuring on it.
	leeway = 1.02
)

func (l *shortlist) bytes() int {
	return int(unsafe.Sizeof(*l)) + bytesOf(l.edges) + bytesOf(l.segments)
}

func (l *shortlist) add(e listedEdge, s segment) {
	i := len(l.edges)
	if i%8 == 0 {
		const far = 0x1p60
		l.segments = append(l.segments, kernel.Segments{X: [8]float32{far, far, far, far, far, far, far, far}, DX: [8]float32{1, 1, 1, 1, 1, 1, 1, 1}})
	}
	to, j := &l.segments[i/8], i%8
	to.X[j], to.Y[j], to.DX[j], to.DY[j], to.Half[j] = float32(s.x), float32(s.y), float32(s.dx), float32(s.dy), float32(s.half)
	l.edges = append(l.edges, e)
}

func (l *shortlist) segment(i int) segment {
	s, j := &l.segments[i/8], i%8
	return segment{float64(s.X[j]), float64(s.Y[j]), float64(s.DX[j]), float64(s.DY[j]), float64(s.Half[j])}
}

// foot returns the segment's nearest point to a point of the sheet.
func (s segment) foot(u, v float64) (_, _ float64) {
	along := min(max((u-s.x)*s.dx+(v-s.y)*s.dy, -s.half), s.half)
	return s.x + along*s.dx, s.y + along*s.dy
}

// listRoom is working memory for the longest list.
type listRoom struct {
	squares   [5][mostListed]kernel.Square
	positions [mostListed]int32
	edges     [mostListed]listedEdge
	segments  [mostListed / 8]kernel.Segments
}

var listRooms = sync.Pool{New: func() any { return new(listRoom) }}

// among is Find for a point of the list's patch.
func (n *Nearest) among(l *shortlist, x, y float64, room *listRoom) (polygon int32, distance float64) {
	u, v := l.place(x, y)
	squares := room.squares[0][:8*len(l.segments)]
	least := kernel.Squares(l.segments, float32(u), float32(v), squares)
	if least >= l.rival(l.reach) {
		return None, 0
	}
	var s nearSearch
	s.start(n, x, y)
	s.best = s.key(n.limit)
	for _, i := range kernel.Below(squares, l.rival(least.Root()), room.positions[:]) {
		if e := l.edges[i]; s.begin(e.polygon) {
			s.measure(run{e.first, e.first + 2})
		}
	}
	return s.result(n.limit)
}

// shortlistOf returns the list for the patch with a centre and a side, or nil if
// too many edges are near it or the Earth is too curved there. It starts from
// the list of a patch around it, if there is one and its sheet fits well.
func (n *Nearest) shortlistOf(x, y, side float64, around *shortlist, room *listRoom) *shortlist {
	if around != nil && around.stretch < 1.005 {
		return around.narrowed(x, y, side, room)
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

	var s nearSearch
	s.start(n, x, y)
	aspect, perUnit, distortion := 1.0, 1.0, 0x1p-20
	if n.onEarth() {
		aspect, perUnit, distortion = s.earth.flatten(radius)
	}
	unit := side * perUnit
	all := shortlist{
		room.edges[:0], room.segments[:0],
		sheet{x: x, y: y, scaleX: aspect / side, scaleY: 1 / side, stretch: 1 + 2.25*distortion, reach: n.limit / unit},
	}
	if !(distortion < 0.05) || !all.gather(&s, radius, radius/unit) {
		return nil
	}
	return all.narrowed(x, y, side, room)
}

// gather lists the edges within a radius of the centre, if they are few enough.
func (l *shortlist) gather(s *nearSearch, radius, onSheet float64) (ok bool) {
	x, y := s.ix.polygons.x, s.ix.polygons.y
	farthest, ok := 1.0, true
	add := func(polygon int32, r run) bool {
		for i := r.first; i+1 < r.end && ok; i++ {
			u, v := l.place(x[i], y[i])
			if s.onEarth() {
				// An edge much longer might come near the other way round the Earth.
				u, ok = -s.earth.east(x[i])*l.scaleX, math.Abs(x[i+1]-x[i]) < s.turn/4
			}
			du, dv := (x[i+1]-x[i])*l.scaleX, (y[i+1]-y[i])*l.scaleY
			e := segment{x: u + du/2, y: v + dv/2, dx: 1}
			if long := length(du, dv); long > 0x1p-500 {
				e.dx, e.dy, e.half = du/long, dv/long, long/2
			}
			if ok = ok && len(l.edges) < mostListed; ok && !(length(e.foot(0, 0)) > onSheet*l.stretch) {
				l.add(listedEdge{i, polygon}, e)
				farthest = max(farthest, math.Abs(e.x)+math.Abs(e.y)+e.half)
			}
		}
		return ok
	}
	bound := s.key(radius)
	near := func(b Box) bool { return s.toBox(b) <= bound }
	s.around(radius, func(at position, _ Box) bool {
		t := s.chainsOf(at)
		return t.visit(len(t.levels)-1, 0, near, func(r run) bool { return add(s.ix.parts[at].polygon, r) }) && ok
	})
	// Rounding errors grow with the numbers from which a distance is worked out:
	// the coordinates in float64, and the places on the sheet in float32.
	l.slack = 0x1p-42*(math.Abs(l.x)*l.scaleX+math.Abs(l.y)*l.scaleY) + 0x1p-19*farthest
	return ok && farthest < 0x1p40
}

// narrowed returns the list for a patch within l's. It drops the edges that are
// beyond reach of it, or that one point of another edge beats all over it.
//
// The places where a point q beats a point z form a disc or a half-plane, so
// those where q beats all of an edge are convex, and the corners speak for the
// patch. The points tried for q are each corner's nearest.
func (l *shortlist) narrowed(x, y, side float64, room *listRoom) *shortlist {
	if len(l.edges) == 0 {
		return outOfReach
	}
	u, v := l.place(x, y)
	du, dv := leeway*side/2*l.scaleX, leeway*side/2*l.scaleY
	corners := [4][2]float64{{u - du, v - dv}, {u + du, v - dv}, {u - du, v + dv}, {u + du, v + dv}}
	squares := &room.squares       // to each edge from each corner, and then from the centre
	var rivals [4][4]kernel.Square // of each q, at each corner
	for i, c := range corners {
		least := kernel.Squares(l.segments, float32(c[0]), float32(c[1]), squares[i][:])
		qu, qv := l.segment(slices.Index(squares[i][:], least)).foot(c[0], c[1])
		for j, c := range corners {
			rivals[i][j] = l.rival(length(c[0]-qu, c[1]-qv))
		}
	}
	kernel.Squares(l.segments, float32(u), float32(v), squares[4][:])
	kept := room.positions[:0]
	for _, i := range kernel.Below(squares[4][:len(l.edges)], l.rival(l.reach+length(du, dv)), room.positions[:]) {
		var beaten int32
		for _, r := range &rivals {
			beaten |= bit(squares[0][i] >= r[0]) & bit(squares[1][i] >= r[1]) & bit(squares[2][i] >= r[2]) & bit(squares[3][i] >= r[3])
		}
		kept = append(kept, i)[:len(kept)+int(1-beaten)]
	}
	if len(kept) == 0 {
		return outOfReach
	}
	narrow := &shortlist{make([]listedEdge, 0, len(kept)), make([]kernel.Segments, 0, (len(kept)+7)/8), l.sheet}
	for _, i := range kept {
		narrow.add(l.edges[i], l.segment(int(i)))
	}
	return narrow
}
