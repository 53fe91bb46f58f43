package index

import (
	"math"

	"github.com/polyslab/polyslab/kernel"
)

const testBytes = 16

// nextTest is the miss of a test that leads to the one after it, until the leaf is stored.
const nextTest = firstLeaf

func (p *part) rule() rule {
	if p.fill == NonZero {
		return nonZero
	}
	return evenOdd
}

// leaf appends the tests that decide a region. If there are none, every point
// in it has the returned owner.
func (g *geometry) leaf(r *region, tests []test) ([]test, int32) {
	rest, pieces := r.rest, r.pieces
	if last := pieces[len(pieces)-1]; last.edge == noEdge {
		rest, pieces = g.parts[last.part].polygon, pieces[:len(pieces)-1]
	}
	// A polygon that covers the region has no use for the edges of its other parts.
	for len(pieces) > 0 && g.parts[pieces[len(pieces)-1].part].polygon == rest {
		pieces = pieces[:len(pieces)-1]
	}
	for len(pieces) > 0 {
		var own []piece
		own, pieces = firstPart(pieces)
		part := &g.parts[own[0].part]
		rule := part.rule()
		if rest == None && g.faces(own, pieces) {
			rule, rest, pieces = sharedBorder, g.parts[pieces[0].part].polygon, nil
		}
		tests = g.chains(r, own, tests)
		tests[len(tests)-1].hit |= uint32(rule) << ruleShift
	}
	if len(tests) > 0 {
		tests[len(tests)-1].miss = rest
	}
	return tests, rest
}

// chains appends tests that add up to the winding number of one part.
func (g *geometry) chains(r *region, pieces []piece, tests []test) []test {
	part := &g.parts[pieces[0].part]
	blank := test{hit: uint32(part.polygon), miss: nextTest}
	first := len(tests)
	for _, p := range pieces {
		if p.edge == noEdge {
			break
		}
		if len(tests) == first || uint32(p.edge) >= tests[len(tests)-1].chain.Start+kernel.ChainEdges {
			tests = append(tests, blank)
			tests[len(tests)-1].chain.Start = uint32(p.edge)
		}
		chain := &tests[len(tests)-1].chain
		lane := (uint32(p.edge) - chain.Start) & 7
		chain.Lanes |= 1 << lane
		chain.Leaves |= uint8(bit(r.hasStep(g.vertices[p.edge]))) << lane
		chain.Arrives |= uint8(bit(r.hasStep(g.vertices[p.edge+1]))) << lane
	}
	// The backdrop is spread over as many tests as it needs, with or without edges.
	for i, backdrop := first, pieces[0].backdrop&interiorBits[part.rule()]; backdrop != 0; i++ {
		if i == len(tests) {
			tests = append(tests, blank)
		}
		share := min(max(backdrop, math.MinInt8), math.MaxInt8)
		tests[i].chain.Backdrop, backdrop = int8(share), backdrop-share
	}
	return tests
}

// faces reports whether b is a single part that has exactly the edges of a,
// reversed, and holds just the points that a does not. The same edges give the
// same crossings and steps but for sign, so only the backdrops' parity can differ.
func (g *geometry) faces(a, b []piece) bool {
	n := len(a)
	if len(b) != n || b[0].part != b[n-1].part || (a[0].backdrop^b[0].backdrop)&1 == 0 ||
		a[0].edge == noEdge || b[0].edge == noEdge || g.parts[a[0].part].fill != EvenOdd || g.parts[b[0].part].fill != EvenOdd {
		return false
	}
	x, y := g.polygons.x, g.polygons.y
	for i := range a {
		e, f := a[i].edge, b[n-1-i].edge
		if x[e] != x[f+1] || y[e] != y[f+1] || x[e+1] != x[f] || y[e+1] != y[f] {
			return false
		}
	}
	return true
}
