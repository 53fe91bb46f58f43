package index

import (
	"math"
	"math/bits"
	"slices"

	"github.com/polyslab/polyslab/kernel"
)

// This file is the route through the R-tree and the slabs. Its points are finite.
//
// A block's points are grouped into tiles, and the R-tree is searched once for
// each. That pairs points with the parts whose boxes hold them. Each pair's slab
// is sifted, and the kernel tests what is left of all the pairs together.

// pair is a point of a block and a part whose box holds it.
type pair struct {
	point   int32
	part    position
	number  int32 // the part's, in Polygons
	winding int64 // so far; each chain that the point is on adds kernel.OnEdge
}

// contact holds the first parts that touch a point, and that have it in their interior.
type contact struct{ touching, holding position }

const noPart position = math.MaxInt32

// unless returns noPart if a condition holds, with no branch to mispredict.
func (at position) unless(condition bool) position { return at | noPart&position(-bit(condition)) }

// search answers for some points of a block, and overwrites the list of them.
func (ix *Index) search(b *block, points []int32) {
	for _, i := range points {
		b.contacts[point(i)] = contact{noPart, noPart}
	}
	if b.Groups == nil {
		ix.pairByTiles(b, ix.whole(), points)
	} else {
		ix.pairInGroups(b, points)
	}
	ix.testPairs(b)
	b.effort += searchEffort * len(points)
	touched := points[:0]
	for _, i := range points {
		b.words[i] = kernel.Outside
		touched = append(touched, i)[:len(touched)+int(bit(b.contacts[point(i)].touching != noPart))]
	}
	for _, i := range touched {
		ix.decide(b, i, b.contacts[point(i)])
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

// pairByTiles pairs some points of a block with the parts of a group.
func (ix *Index) pairByTiles(b *block, g *group, points []int32) {
	t, spots := ix.treeOf(g), b.spots[:len(points)]
	for j, i := range points {
		spots[j] = spot{b.x[i], b.y[i], i}
	}
	// A larger tile shares its search among more points, but meets more packs.
	perPack := float64(len(points)) / float64(max(t.packs.Len(), 1))
	cluster(spots, 1+int(max(16*perPack, math.Sqrt(400*perPack))), func(tile []spot) { ix.pairUp(b, t, tile) })
}

// pairUp pairs a tile's points with parts.
func (ix *Index) pairUp(b *block, t *tree, tile []spot) {
	const size = len(kernel.Points{}.X)
	vectors, around := b.tile[:(len(tile)+size-1)/size], emptyBox
	for g := range vectors {
		vector, spots := &vectors[g], tile[g*size:min((g+1)*size, len(tile))]
		for j := range spots {
			vector.X[j%size], vector.Y[j%size] = spots[j].x, spots[j].y
		}
		vector.N = len(spots)
		around = around.Union(boxOf(vector.X[:vector.N], vector.Y[:vector.N]))
	}
	t.search(around, func(all kernel.Box, p pack) bool {
		in := &b.inPack
		for g := range vectors {
			var mask [1]uint64
			vectors[g].Within([]kernel.Box{all}, mask[:])
			if in.N+bits.OnesCount64(mask[0]) > size {
				ix.pairWithPack(b, t, p)
			}
			n, spots := uint(in.N), tile[g*size:]
			for m := mask[0]; m != 0; m &= m - 1 {
				s := &spots[bits.TrailingZeros64(m)]
				in.X[n%64], in.Y[n%64], in.ids[n%64] = s.x, s.y, s.id
				n += uint(bit(p.least < b.contacts[point(s.id)].holding))
			}
			in.N = int(n)
		}
		b.effort += 20 + len(tile)/4
		if in.N > 0 {
			ix.pairWithPack(b, t, p)
		}
		return true
	})
}

// pairWithPack pairs the points in b.inPack with the parts of their pack, and empties it.
func (ix *Index) pairWithPack(b *block, t *tree, p pack) {
	var masks [packParts]uint64
	in := &b.inPack
	in.Within(t.boxes[p.start:p.end], masks[:])
	if len(b.pairs)+packParts*in.N > cap(b.pairs) {
		ix.testPairs(b)
	}
	pairs, found := b.pairs[:cap(b.pairs)], len(b.pairs)
	for k, at := range t.positions[p.start:p.end] {
		for m := masks[k]; m != 0; m &= m - 1 {
			i := in.ids[bits.TrailingZeros64(m)%64]
			pairs[found] = pair{point: i, part: at, number: ix.parts[at].number}
			found += int(bit(at < b.contacts[point(i)].holding))
		}
	}
	b.pairs, b.effort, in.N = pairs[:found], b.effort+20+3*in.N, 0
}

// wind finds each pair's winding number.
func (ix *Index) wind(b *block) {
	var s *slabs
	queued, last := 0, int32(-1)
	for k := range b.pairs {
		p := &b.pairs[k]
		if p.number != last {
			s, last = ix.slabsOf(part{number: p.number}), p.number
		}
		x, y := b.x[p.point], b.y[p.point]
		var slab entries
		if s != nil {
			slab = s.at(y)
		}
		b.effort += pairEffort + int(slab.end-slab.start)/2
		for more := true; more; more = slab.start < slab.end {
			if queued+siftEntries > blockSize {
				ix.testQueue(b, queued)
				queued = 0
			}
			n, winding := 0, 0
			if near := (*[siftEntries]kernel.Chain)(b.chains[queued:]); s == nil {
				n = Part{ix.polygons, int(p.number)}.list(near)
			} else {
				n, winding = s.sift(&slab, x, y, near)
			}
			for end := queued + n; queued < end; queued++ {
				j := point(int32(queued))
				b.offsets[j], b.chainX[j], b.chainY[j] = uint32(k), x, y
			}
			p.winding += int64(winding)
		}
	}
	ix.testQueue(b, queued)
}

// testPairs notes where each pair's point lies in its part, and empties the pairs.
func (ix *Index) testPairs(b *block) {
	if len(ix.ranges) > 0 {
		b.pairs = slices.DeleteFunc(b.pairs, func(p pair) bool { return !ix.admits(b, p.point, ix.parts[p.part].polygon) })
	}
	ix.wind(b)
	for _, p := range b.pairs {
		part := ix.parts[p.part]
		location := ix.fill(part).locate(p.winding)
		if b.all {
			b.hits = append(b.hits, hit{p.point, part.polygon})[:len(b.hits)+int(bit(ix.matches(location)))]
			continue
		}
		if b.any {
			p.part = 0 // so that no other part is tried
		}
		c := &b.contacts[point(p.point)]
		c.touching, c.holding = min(c.touching, p.part.unless(location == Exterior)), min(c.holding, p.part.unless(location != Interior))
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
func (p Part) list(chains *[siftEntries]kernel.Chain) (n int) {
	for ring, end := span(p.set.parts, p.number, len(p.set.rings)); ring < end; ring++ {
		for first, end := span(p.set.rings, ring, len(p.set.x)); first < end-1; first += kernel.ChainEdges {
			c := &chains[n&(siftEntries-1)]
			*c = kernel.Chain{}
			c.Start, c.Lanes = uint32(first), uint8(1<<(min(end-1-first, kernel.ChainEdges)&15)-1)
			n++
		}
	}
	return n
}

// locate turns the sum of the kernel's answers for a whole part into a location.
func (f Fill) locate(winding int64) Location {
	if winding < kernel.OnEdge/2 { // No true winding number is beyond MaxVertices.
		return OnBoundary
	}
	return Interior * Location(bit(int32(winding)&f.rule().InteriorBits() != 0))
}

func (s *shapes) matches(location Location) bool {
	return location == Interior || location == OnBoundary && s.options.Boundary == Include
}
