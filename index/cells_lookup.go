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
			ix.reconsider(b, t)
		}
		left = t.Store(b.words, b.carry[:], left)
		b.effort += testEffort * (t.N + 2)
	}
	return left
}

// reconsider corrects where a trial leads the points that are on an edge, and those whose search
// a match need not end: all their matches are wanted, or they are out of the polygon's ranges.
func (ix *Index) reconsider(b *block, t *kernel.Trial) {
	for j, i := range t.Points[:t.N] {
		polygon := t.Hits[j].Polygon()
		if t.Windings[j] == kernel.OnEdge {
			t.Next[j], t.Carries[j] = ix.touch(b, i, polygon), 0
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

// touch returns the word for a point on an edge of a polygon, which no earlier one touches.
// That is its owner if boundaries match. For any more, it must ask the slabs.
func (ix *Index) touch(b *block, i, polygon int32) kernel.Word {
	if b.all || ix.options.Boundary == Exclude || !ix.admits(b, i, polygon) {
		return kernel.AskSlabs
	}
	if b.located {
		// Another of its parts may have the point in its interior.
		if ix.Parts(polygon) > 1 {
			return kernel.AskSlabs
		}
		b.onBoundary = append(b.onBoundary, i)
	}
	return kernel.Word(polygon)
}
