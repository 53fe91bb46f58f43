package index

import (
	"sync"

	"github.com/polyslab/polyslab/kernel"
)

// blockSize is how many points go through the cells together. Each pass does one
// step for every point that still needs it, with no branch that depends on the
// point, so the processor overlaps their cache misses and mispredicts nothing.
const blockSize = 4096

// block is the working memory of the passes.
type block struct {
	// By point:
	words [blockSize]int32
	u, v  [blockSize]uint32
	carry [blockSize]int32 // the winding number so far; zero between parts
	last  [blockSize]int32 // for Matches: the polygon of its latest hit

	// Lists of points:
	inGrids, inLeaves [blockSize]int32
	onBoundary        []int32
	hits              []hit
	found             []int32 // for one point

	// By position in a list:
	offsets  [blockSize]uint32
	chains   [blockSize]kernel.Chain
	x, y     [blockSize]float64
	windings [blockSize]int32
}

var blocks = sync.Pool{New: func() any { return &block{onBoundary: make([]int32, 0, blockSize)} }}

// point tells the compiler that a point's number is within the block.
func point(i int32) int32 { return i & (blockSize - 1) }

// descend sets each point's word to that of its finest cell, and returns the
// points that this leaves undecided.
func (c *cells) descend(b *block, x, y []float64, words []int32) []int32 {
	c.top.Lookup(x, y, b.u[:], b.v[:], words)
	pending := kernel.Below(words, Invalid, b.inGrids[:])
	leaves := b.inLeaves[:0]
	for len(pending) > 0 {
		pending, leaves = kernel.Descend(c.grids, b.u[:], b.v[:], words, pending, leaves, b.offsets[:])
	}
	return leaves
}

// fetchChains does nothing but miss the cache, so that the processor can look far
// enough ahead to have dozens of misses under way.
//
//go:noinline
func fetchChains(chains []kernel.Chain, offsets []uint32, tests []test) {
	for j, offset := range offsets[:len(chains)] {
		chains[j] = tests[offset].chain
	}
}

// testNext runs the next test of each pending point, and returns those points.
// Their tests are at b.offsets, and the results in b.windings. A point that is
// left to the R-tree goes to search instead.
func (ix *Index) testNext(b *block, x, y []float64, words, pending []int32, search func(i int32)) []int32 {
	n := int32(0)
	for _, i := range pending {
		if words[i] == askTree {
			search(i)
			continue
		}
		j := point(n)
		b.inLeaves[j], b.offsets[j], b.x[j], b.y[j] = i, uint32(words[i]-firstLeaf), x[i], y[i]
		n++
	}
	fetchChains(b.chains[:n], b.offsets[:], ix.cells.tests)
	ix.vertices.Windings(b.chains[:n], b.x[:], b.y[:], b.windings[:])
	return b.inLeaves[:n]
}

// holds adds a chain's winding number to the carry, and returns 1 if that ends
// a part that has the point in its interior.
func (t *test) holds(winding int32, carry *int32) int32 {
	winding += *carry
	*carry = winding & -bit(t.rule() == carryOn)
	return bit(winding&interiorBits[t.rule()] != 0)
}

// testLeaves replaces the word of each pending point by its owner.
func (ix *Index) testLeaves(b *block, x, y []float64, words, pending []int32) {
	tests := ix.cells.tests
	search := func(i int32) {
		owner, location := ix.search(x[i], y[i], false)
		b.settle(words, i, owner, location)
	}
	for len(pending) > 0 {
		left := int32(0)
		for j, i := range ix.testNext(b, x, y, words, pending, search) {
			winding, carry := b.windings[j], &b.carry[point(i)]
			if winding == kernel.OnEdge {
				owner, location := ix.follow(cursor{words[i], winding}, x[i], y[i])
				b.settle(words, i, owner, location)
				*carry = 0
				continue
			}
			t := &tests[b.offsets[j]]
			// Go will not use a conditional move for a value that leads to a load.
			word := t.miss ^ (t.miss^t.polygon())&-t.holds(winding, carry)
			words[i], b.inLeaves[point(left)] = word, i
			left += bit(word < Invalid)
		}
		pending = b.inLeaves[:left]
	}
}

// settle records an answer that was found for one point alone.
func (b *block) settle(owners []int32, i, owner int32, location Location) {
	if owners[i] = owner; location == OnBoundary {
		b.onBoundary = append(b.onBoundary, i)
	}
}
