package index

import (
	"math"

	"github.com/polyslab/polyslab/kernel"
)

const testBytes = 16

// leaf appends the tests that decide a region, of which only the last has its miss
// yet. If there are none, every point in it has the returned owner.
func (ix *Index) leaf(r *region, tests []kernel.Test) ([]kernel.Test, kernel.Word) {
	polygonOf := func(p piece) kernel.Word { return kernel.Word(ix.parts[p.part].polygon) }
	rest, pieces := r.rest, r.pieces
	if last := pieces[len(pieces)-1]; last.edges == 0 {
		rest, pieces = polygonOf(last), pieces[:len(pieces)-1]
	}
	// A polygon that covers the region has no use for the edges of its other parts.
	for rest != kernel.Outside && len(pieces) > 0 && polygonOf(pieces[len(pieces)-1]) == rest {
		pieces = pieces[:len(pieces)-1]
	}
	for len(pieces) > 0 {
		var own []piece
		own, pieces = firstPart(pieces)
		part := ix.parts[own[0].part]
		rule := ix.fill(part).rule()
		first := len(tests)
		if tests = appendTests(tests, own, part.polygon, own[0].backdrop&rule.InteriorBits()); own[0].small != 0 {
			markSmall(tests[first:], own[0].small)
		}
		if rest == kernel.Outside && len(pieces) == len(own) && ix.faces(own, pieces) {
			rule, rest, pieces = kernel.SharedBorder, polygonOf(pieces[0]), nil
		}
		last := &tests[len(tests)-1]
		last.Hit = last.Hit.With(rule)
	}
	if len(tests) > 0 {
		tests[len(tests)-1].Miss = rest
	}
	return tests, rest
}

// appendTests appends tests that add up to the winding number of one part.
func appendTests(tests []kernel.Test, pieces []piece, polygon, backdrop int32) []kernel.Test {
	first, start := len(tests), uint32(0)
	var chain *kernel.Chain
	begin := func(edge uint32) {
		t := extended(&tests)
		t.Chain, t.Hit = kernel.Chain{}, kernel.Hit(polygon)
		t.Start, chain, start = edge, &t.Chain, edge
	}
	for i := range pieces {
		p := &pieces[i]
		leaves, arrives := p.steps&stepAtFirst, p.steps/stepAtLast
		for edge, end := uint32(p.first), uint32(p.first)+uint32(p.edges); edge < end; leaves = 0 {
			if chain == nil || edge >= start+kernel.ChainEdges {
				begin(edge)
			}
			lane, endLane := (edge-start)&7, min(end-start, kernel.ChainEdges)
			edge = start + endLane
			chain.Lanes |= uint8(1<<(endLane&15) - 1<<lane)
			chain.Leaves |= leaves << lane
			chain.Arrives |= uint8(bit(edge == end)) & arrives << ((endLane - 1) & 7)
		}
	}
	// The backdrop is spread over as many tests as it needs, with or without edges.
	for i := first; backdrop != 0; i++ {
		if i == len(tests) {
			begin(0)
		}
		share := min(max(backdrop, math.MinInt8), math.MaxInt8)
		tests[i].Backdrop, backdrop = int8(share), backdrop-share
	}
	return tests
}

// faces reports whether b, which has as many pieces as a, is a single part that
// has exactly the edges of a, reversed, and holds just the points that a does not.
// The same edges give the same crossings and steps but for sign, so only the
// backdrops' parity can differ.
func (ix *Index) faces(a, b []piece) bool {
	n := len(a)
	if b[0].part != b[n-1].part || (a[0].backdrop^b[0].backdrop)&1 == 0 || a[0].edges == 0 ||
		ix.fill(ix.parts[a[0].part]) != EvenOdd || ix.fill(ix.parts[b[0].part]) != EvenOdd {
		return false
	}
	x, y := ix.polygons.x, ix.polygons.y
	for i, p := range a {
		q := b[n-1-i]
		if p.edges != q.edges {
			return false
		}
		for e, f := p.first, q.first+int32(q.edges); f >= q.first; e, f = e+1, f-1 {
			if x[e] != x[f] || y[e] != y[f] {
				return false
			}
		}
	}
	return true
}
