package index

import "github.com/polyslab/polyslab/kernel"

// This file is the route through the cells.

// lookUp answers for a block, but for the points that it adds to b.toSlabs.
func (ix *Index) lookUp(c *cells, b *block) {
	if b.Groups == nil {
		top := c.top.Grid(0)
		top.Lookup(b.x, b.y, b.u[:], b.v[:], b.words)
	} else {
		c.top.Lookup(b.Groups, b.x, b.y, b.u[:], b.v[:], b.words)
	}
	pending, inLeaves := kernel.Below(b.words, kernel.NotFinite, b.inGrids[:]), b.inLeaves[:0]
	if c.survey != nil {
		ix.countVisits(c, b, pending)
	}
	if len(c.grids) == 0 {
		pending, inLeaves = nil, pending
	}
	for len(pending) > 0 {
		pending, inLeaves = kernel.Descend(c.grids, b.u[:], b.v[:], b.words, pending, inLeaves, b.offsets[:])
	}
	for len(inLeaves) > 0 {
		if c.small {
			inLeaves = c.passSmall(b, inLeaves)
		}
		inLeaves = ix.testNext(c, b, inLeaves)
	}
	ix.dropOutOfRange(b)
}

// testNext runs the next test of each of some points that are in leaves, and keeps those that still are.
func (ix *Index) testNext(c *cells, b *block, points []int32) []int32 {
	t, left := &b.trial, points[:0]
	for len(points) > 0 {
		points, b.toSlabs = t.Load(c.tests, points, b.x, b.y, b.words, b.carry[:], b.toSlabs)
		if c.small {
			unmarkSmall(t)
		}
		anyOnEdge := t.Run(&ix.vertices)
		if anyOnEdge || b.all || len(ix.ranges) > 0 {
			ix.reconsider(c, b, t)
		}
		left = t.Store(b.words, b.carry[:], left)
		b.effort += testEffort * (t.N + 2)
	}
	return left
}

// reconsider corrects where a trial leads the points that are on an edge, and those whose search
// a match need not end: all their matches are wanted, or they are out of the polygon's ranges.
func (ix *Index) reconsider(c *cells, b *block, t *kernel.Trial) {
	for j, i := range t.Points[:t.N] {
		polygon := t.Hits[j].Polygon()
		if t.Windings[j] == kernel.OnEdge {
			t.Next[j], t.Carries[j] = ix.touch(c, b, i, t.Hits[j], t.Misses[j]), 0
			continue
		}
		held, ends := bit(t.Next[j] == kernel.Word(polygon)), bit(ix.admits(b, i, polygon))
		if b.all {
			b.hits, ends = append(b.hits, hit{i, polygon})[:len(b.hits)+int(held&ends)], 0
		}
		onward := either(t.Misses[j], kernel.Outside, bit(t.Hits[j].Rule() == kernel.SharedBorder))
		t.Next[j] = either(t.Next[j], onward, held&^ends)
	}
}

// touch returns the word for a point on an edge of the part that a test is of.
func (ix *Index) touch(c *cells, b *block, i int32, test kernel.Hit, miss kernel.Word) kernel.Word {
	polygon := test.Polygon()
	matches := ix.options.Boundary == Include && ix.admits(b, i, polygon)
	switch {
	case b.located && (!matches || ix.Parts(polygon) > 1): // Another part may have the point in its interior.
		return kernel.AskSlabs
	case b.located:
		b.onBoundary = append(b.onBoundary, i)
	case matches && b.all:
		b.hits = append(b.hits, hit{i, polygon})
	}
	if matches && !b.all {
		return kernel.Word(polygon)
	}
	for test.Rule() == kernel.CarryOn { // The part's other tests have no more to say.
		next := &c.tests[miss.Test()]
		test, miss = next.Hit, next.Miss
	}
	// A shared border is the neighbour's too.
	return either(miss, kernel.Outside, bit(test.Rule() == kernel.SharedBorder && ix.options.Boundary == Exclude))
}
