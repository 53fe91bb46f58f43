package index

import (
	"math"
	"slices"

	"github.com/polyslab/polyslab/kernel"
)

// This file is the route through the R-tree and the slabs. Its points are finite.
//
// A block's points are grouped into tiles, and the R-tree is searched once for
// each. That pairs points with the parts whose boxes hold them. Each pair's slab
// is sifted, and the kernel tests what is left of all the pairs together.

// tilePoints is the most points in a tile.
const tilePoints = 64

// pair is a point of a block and a part whose box holds it.
type pair struct {
	point   int32
	part    position
	winding int64 // so far; each chain that the point is on adds kernel.OnEdge
}

// contact holds the first parts that touch a point, and that have it in their interior.
type contact struct{ touching, holding position }

const noPart position = math.MaxInt32

// search answers for some points of a block.
func (ix *Index) search(b *block, points []int32) {
	spots := b.spots[:0]
	for _, i := range points {
		x, y := b.x[i], b.y[i]
		b.contacts[point(i)] = contact{noPart, noPart}
		spots = append(spots, spot{[2]float32{float32(x - b.x[points[0]]), float32(y - b.y[points[0]])}, i})[:len(spots)+int(ix.bounds.holds(x, y))]
	}
	if len(spots) > 0 {
		t := ix.tree.get(ix.plant)
		// A larger tile shares its search among more points, but meets more packs.
		size := min(int(math.Sqrt(400*float64(len(spots))/float64(t.packs.Len())))+1, tilePoints)
		cluster(spots, size, func(tile []spot) { ix.pairUp(b, t, tile) })
		ix.testPairs(b)
	}
	b.effort += searchEffort * len(spots)
	for _, i := range points {
		b.words[i] = kernel.Outside
		if c := b.contacts[point(i)]; c.touching != noPart && !b.all {
			ix.decide(b, i, c)
		}
	}
}

// decide sets the owner of a point that some part touches.
func (ix *Index) decide(b *block, i int32, c contact) {
	touching, holding := ix.parts[c.touching].polygon, int32(None)
	if c.holding != noPart {
		holding = ix.parts[c.holding].polygon
	}
	if b.words[i] = kernel.Word(touching); touching != holding {
		if b.onBoundary = append(b.onBoundary, i); ix.options.Boundary == Exclude {
			b.words[i] = kernel.Word(holding)
		}
	}
}

// pairUp pairs a tile's points with parts.
func (ix *Index) pairUp(b *block, t *tree, tile []spot) {
	x, y := b.tileX[:len(tile)], b.tileY[:len(tile)]
	for j, s := range tile {
		x[j], y[j] = b.x[s.id], b.y[s.id]
	}
	around := boxOf(x, y)
	t.search(around, func(all Box, p pack) bool {
		var within [tilePoints]uint8
		n := int32(0)
		for j := range x {
			within[n&(tilePoints-1)] = uint8(j)
			n += all.holds(x[j], y[j])
		}
		b.effort += len(x) + int(n*(p.end-p.start))
		for k := p.start; k < p.end && n > 0; k++ {
			box, at := &t.boxes[k], t.positions[k]
			if box.meets(&around) == 0 {
				continue
			}
			if len(b.pairs)+tilePoints > cap(b.pairs) {
				ix.testPairs(b)
			}
			pairs, found := b.pairs[:cap(b.pairs)], len(b.pairs)
			for _, j := range within[:n] {
				i := tile[j].id
				pairs[found] = pair{point: i, part: at}
				found += int(box.holds(x[j], y[j]) & bit(at < b.contacts[point(i)].holding))
			}
			b.pairs = pairs[:found]
		}
		return true
	})
}

// testPairs finds where each pair's point lies in its part, and empties the pairs.
func (ix *Index) testPairs(b *block) {
	var s *slabs
	queued, last := 0, noPart
	for k := range b.pairs {
		p := &b.pairs[k]
		if p.part != last {
			s, last = ix.slabsOf(ix.parts[p.part]), p.part
		}
		x, y := b.x[p.point], b.y[p.point]
		var entries []entry
		if s != nil {
			entries = s.at(y)
		}
		b.effort += pairEffort + 2*len(entries)
		for more := true; more; more = len(entries) > 0 {
			if queued+siftEntries > blockSize {
				ix.testQueue(b, queued)
				queued = 0
			}
			n, winding, some := int32(0), int32(0), entries[:min(len(entries), siftEntries)]
			if near := (*[siftEntries]kernel.Chain)(b.chains[queued:]); s == nil {
				n = ix.source(ix.parts[p.part]).list(near)
			} else {
				n, winding = s.sift(some, x, y, near)
			}
			for end := queued + int(n); queued < end; queued++ {
				b.offsets[queued], b.chainX[queued], b.chainY[queued] = uint32(k), x, y
			}
			p.winding, entries = p.winding+int64(winding), entries[len(some):]
		}
	}
	ix.testQueue(b, queued)

	for _, p := range b.pairs {
		part := ix.parts[p.part]
		switch location, c := ix.fill(part).locate(p.winding), &b.contacts[point(p.point)]; {
		case b.all && ix.matches(location):
			b.hits = append(b.hits, hit{p.point, part.polygon})
		case b.all:
		case location == Interior:
			c.touching, c.holding = min(c.touching, p.part), min(c.holding, p.part)
		case location == OnBoundary:
			c.touching = min(c.touching, p.part)
		}
	}
	b.pairs = b.pairs[:0]
}

// testQueue runs the kernel on the first n of the block's chains, and adds each result to its pair.
func (ix *Index) testQueue(b *block, n int) {
	ix.vertices.Windings(b.chains[:n], b.chainX[:], b.chainY[:], b.windings[:])
	for j, k := range b.offsets[:n] {
		b.pairs[k].winding += int64(b.windings[j])
	}
	b.effort += testEffort * n
}

// list puts every chain of a part with few edges in chains, and counts them.
func (p Part) list(chains *[siftEntries]kernel.Chain) (n int32) {
	for r := range p.chains() {
		chains[n] = r.chain()
		n++
	}
	return n
}

// locate turns the sum of the kernel's answers for a whole part into a location.
func (f Fill) locate(winding int64) Location {
	switch {
	case winding < kernel.OnEdge/2: // no true winding number is beyond MaxVertices
		return OnBoundary
	case winding&1 != 0, winding != 0 && f == NonZero:
		return Interior
	}
	return Exterior
}

func (s *shapes) matches(location Location) bool {
	return location == Interior || location == OnBoundary && s.options.Boundary == Include
}

// winding is what testPairs finds, for one point and one part.
func (s *shapes) winding(p part, x, y float64) (sum int64) {
	var near [siftEntries]kernel.Chain
	slabs := s.slabsOf(p)
	if slabs == nil {
		return int64(s.vertices.Winding(near[:s.source(p).list(&near)], x, y))
	}
	for entries := range slices.Chunk(slabs.at(y), siftEntries) {
		n, winding := slabs.sift(entries, x, y, &near)
		sum += int64(winding) + int64(s.vertices.Winding(near[:n], x, y))
	}
	return sum
}

// LocateIn returns where a finite point lies in one polygon, whatever the others do.
func (ix *Index) LocateIn(polygon int32, x, y float64) (location Location) {
	for source := range ix.polygons.Parts(int(polygon)) {
		if p := (part{polygon, int32(source.number)}); ix.box(p).holds(x, y) != 0 {
			location = max(location, ix.fill(p).locate(ix.winding(p, x, y)))
		}
	}
	return location
}

// Candidate is a part whose box holds a point, and what its edges say of the point.
type Candidate struct {
	Polygon  int
	Winding  int // counter-clockwise turns, with y up; 0 on the boundary, where there is no such number
	Location Location
}

// Explain returns the candidates for a point, in the order in which they are picked.
func (ix *Index) Explain(x, y float64) (candidates []Candidate) {
	var positions []position
	if kernel.Finite(x, y) {
		ix.partsMeeting(Box{x, y, x, y}, func(at position, _ *Box) bool {
			positions = append(positions, at)
			return true
		})
	}
	slices.Sort(positions)
	for _, at := range positions {
		p := ix.parts[at]
		winding := ix.winding(p, x, y)
		c := Candidate{int(p.polygon), int(winding), ix.fill(p).locate(winding)}
		if c.Location == OnBoundary {
			c.Winding = 0
		}
		candidates = append(candidates, c)
	}
	return candidates
}
