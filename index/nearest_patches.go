package index

import (
	"cmp"
	"math"
	"sync/atomic"
	"unsafe"

	"github.com/polyslab/polyslab/kernel"
)

// patches spares Nearest its search where many points come. The plane around the
// polygons is cut into square patches. One that has seen a few points gets a
// shortlist of the edges that can be nearest anywhere in it, and one that stays
// busy with a long list is cut finer. They change the time, never the answer.
type patches struct {
	x, y, perUnit float64 // the lowest corner, and the patches in a unit of length
	columns, rows int
	top           []patch
	far           []atomic.Uint64 // a bit for each whose list is outOfReach; these stay in cache
	spare         atomic.Int64    // bytes
}

const (
	topPatches     = 1 << 14
	patchesPerEdge = 8        // for a small set
	patchBudget    = 32 << 20 // bytes
	finerASide     = 4
	finest         = 4 // times that a patch may be cut

	// Each step is taken once the points have cost about as much as it will.
	listAfter = 3
	cutAfter  = 1 << 15 // edges measured
	perSearch = 1024    // what a search costs, in those
	longList  = 32
)

type patch struct {
	visits atomic.Int32
	list   atomic.Pointer[shortlist]
	finer  atomic.Pointer[finer]
}

type finer [finerASide * finerASide]patch

func (f *finer) at(u, v float64) *patch { return &f[uint(v)%finerASide*finerASide+uint(u)%finerASide] }

// cover lays the patches over a box and its surroundings, unless the finest would
// be so small beside their coordinates that rounding could misplace a point.
func (p *patches) cover(b Box, reach float64, count int) {
	span, farthest := max(b.MaxX-b.MinX, b.MaxY-b.MinY), max(-b.MinX, b.MaxX, -b.MinY, b.MaxY)
	if span > 0x1p-20*farthest && span > 0x1p-900 && farthest < 0x1p900 {
		border := min(max(2*reach, span/64), span/2)
		width, height := b.MaxX-b.MinX+2*border, b.MaxY-b.MinY+2*border
		p.x, p.y, p.perUnit = b.MinX-border, b.MinY-border, math.Sqrt(float64(count)*(height/width))/height
		p.columns, p.rows = int(width*p.perUnit)+1, int(height*p.perUnit)+1
	}
	p.top, p.far = make([]patch, p.columns*p.rows), make([]atomic.Uint64, p.columns*p.rows/64+1)
	p.spare.Store(patchBudget)
}

// at returns a point's position, counted in patches, and the number of its patch, or len(top).
func (p *patches) at(x, y float64) (u, v float64, number int) {
	u, v = (x-p.x)*p.perUnit, (y-p.y)*p.perUnit
	if 0 <= u && u < float64(p.columns) && 0 <= v && v < float64(p.rows) {
		return u, v, int(v)*p.columns + int(u)
	}
	return u, v, len(p.top)
}

// sift returns the positions of the points whose owner is None, less those in
// patches that are known to be out of reach. It stores them in room.
func (p *patches) sift(x, y []float64, owners, room []int32) []int32 {
	kept := 0
	for _, i := range kernel.Below(owners, 0, room) {
		_, _, number := p.at(x[i], y[i])
		room[kept] = i
		kept += int(bit(owners[i] == None)) &^ int(p.far[uint(number)/64].Load()>>(uint(number)%64))
	}
	return room[:kept]
}

// fetchPoints is how many points' lists stay in the nearest caches together.
const fetchPoints = 32

// fetch does nothing but read what some points will need. Each step is a loop of
// its own, so that the cache misses of all the points overlap.
//
//go:noinline
func (p *patches) fetch(x, y []float64, points []int32) (sum uint64) {
	var room [fetchPoints]*shortlist
	lists := room[:0]
	for _, i := range points {
		if u, v, number := p.at(x[i], y[i]); number < len(p.top) {
			here := &p.top[number]
			if pieces := here.finer.Load(); pieces != nil {
				here = pieces.at(u*finerASide, v*finerASide)
			}
			lists = append(lists, here.list.Load())
		}
	}
	for j, l := range lists {
		lists[j] = cmp.Or(l, outOfReach)
		sum += uint64(len(lists[j].edges))
	}
	for _, l := range lists {
		for i := range min(len(l.segments), longList/8) {
			s := &l.segments[i]
			sum += uint64(math.Float32bits(s.X[0]+s.DX[0]+s.Half[0]) + l.edges[8*i].first)
		}
	}
	return sum
}

// shortlistAt returns the list of the finest patch that has one for a point, or nil.
func (n *Nearest) shortlistAt(x, y float64, room *listRoom) (list *shortlist) {
	p := &n.patches
	u, v, number := p.at(x, y)
	if number == len(p.top) {
		return nil
	}
	here, perUnit := &p.top[number], p.perUnit
	for depth := 0; ; depth++ {
		if pieces := here.finer.Load(); pieces != nil {
			list = cmp.Or(here.list.Load(), list)
			u, v, perUnit = u*finerASide, v*finerASide, perUnit*finerASide
			here = pieces.at(u, v)
			continue
		}
		if own := here.list.Load(); own != nil {
			if list = own; len(own.edges) <= longList {
				return list
			}
		}
		cost := int32(perSearch)
		if list != nil {
			cost = int32(len(list.edges))
		}
		// Each count comes to one caller only, and the others do not wait for it.
		switch visits := here.visits.Add(1); {
		case visits == listAfter:
			made := n.shortlistOf(p.x+(math.Floor(u)+0.5)/perUnit, p.y+(math.Floor(v)+0.5)/perUnit, 1/perUnit, list, room)
			if made == outOfReach || made != nil && p.afford(made.bytes()) {
				here.list.Store(made)
			}
			if made == outOfReach && depth == 0 {
				p.far[number/64].Or(1 << (number % 64))
			}
			return cmp.Or(made, list)
		case visits == cutAfter/cost && depth < finest && p.afford(int(unsafe.Sizeof(finer{}))):
			here.finer.Store(new(finer))
		}
		return list
	}
}

func (p *patches) afford(bytes int) bool { return p.spare.Add(-int64(bytes)) >= 0 }
