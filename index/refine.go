package index

import (
	"context"
	"slices"

	"github.com/polyslab/polyslab/kernel"
)

// This file spends the bytes that a top cell is given: which cells within it get
// a finer grid, and which a leaf of their own.

// order is a top cell to build, with the bytes for its leaf and for more.
type order struct {
	site        *site
	need, extra int
	word        kernel.Word // the result
}

// commission is the orders for one band, and the grids and tests that their words refer to.
type commission struct {
	band   *band
	orders []order
	grids  []kernel.Word
	tests  []test
}

// refined returns c with the ordered cells built afresh, on a top grid that it may change.
func (ix *Index) refined(ctx context.Context, workers int, c cells, commissions []commission) (*cells, error) {
	err := inParallel(ctx, workers, len(commissions), func(i int) {
		ix.withBuilder(&c.top, func(b *builder) { b.carryOut(ix, &commissions[i]) })
	})
	if err != nil {
		return nil, err
	}
	words, tests := 0, 0
	for _, done := range commissions {
		words, tests = words+len(done.grids), tests+len(done.tests)
	}
	c.grids, c.tests = withRoom(c.grids, words), withRoom(c.tests, tests)
	for i, done := range commissions {
		words, tests := len(c.grids), len(c.tests)
		c.grids, c.tests = c.grids[:words+len(done.grids)], c.tests[:tests+len(done.tests)]
		for j := range done.orders {
			o := &done.orders[j]
			c.top.Words[done.band.firstCell+o.site.cell] = o.word.Moved(words, tests)
		}
		for j, word := range done.grids {
			c.grids[words+j] = word.Moved(words, tests)
		}
		copy(c.tests[tests:], done.tests)
		for j := range done.tests {
			c.tests[tests+j].miss = done.tests[j].miss.Moved(words, tests)
		}
		commissions[i] = commission{}
	}
	return &c, nil
}

// withRoom returns s with room for n more, and if it must be copied, for half as many again as it has.
func withRoom[T any](s []T, n int) []T {
	if cap(s)-len(s) >= n {
		return s
	}
	return append(table[T](len(s)+len(s)/2+n), s...)
}

// purse shares bytes among cells: first what each needs for its leaf, and the
// rest by weight. What one leaves goes to those after it.
type purse struct{ left, need, weight int }

// offer takes a cell's claims off the books, and returns its allowance.
func (p *purse) offer(need, weight int) (allowance int) {
	if allowance = share(p.left, need, p.need); p.need <= p.left {
		allowance = need + share(p.left-p.need, weight, p.weight)
	}
	p.need, p.weight = p.need-need, p.weight-weight
	return allowance
}

// fallback is the shortest way known to decide the points of a cell. A leaf
// holds for every finer cell within its own, so they can all share it.
type fallback struct {
	cost  int         // in tests
	tests []test      // if it is a leaf that is not stored yet
	word  kernel.Word // otherwise
}

// need returns the bytes of a leaf for a cell, which is of use only if it costs less than its fallback.
func (s *site) need(fallbackCost int) int { return testBytes * min(int(s.chains), fallbackCost-1) }

// weight is a cell's claim to bytes beyond its leaf.
func (s *site) weight() int { return 2 + int(max(s.edges, s.chains)) }

// slabsCost returns about how many tests take as long as asking the slabs about a point in a top cell.
func (ix *Index) slabsCost(s *site) int { return 48 + int(ix.profile().up/16) + 3*int(s.end-s.start) }

func (b *builder) carryOut(ix *Index, c *commission) {
	b.grids, b.tests = b.grids[:0], b.tests[:0]
	var p purse
	for _, o := range c.orders {
		p.left, p.need, p.weight = p.left+o.need+o.extra, p.need+o.need, p.weight+o.extra
	}
	for i := range c.orders {
		o, before := &c.orders[i], b.spent()
		region := c.band.region(o.site)
		o.word = b.cell(ix, &region, 0, kernel.CellBits, p.offer(o.need, o.extra), o.site, &fallback{cost: ix.slabsCost(o.site), word: kernel.AskSlabs})
		p.left -= b.spent() - before
	}
	c.grids, c.tests = slices.Clone(b.grids), slices.Clone(b.tests)
}

func (b *builder) spent() int { return 4*len(b.grids) + testBytes*len(b.tests) }

// cell returns the word for a region of side 1<<side, spending at most allowance bytes.
func (b *builder) cell(ix *Index, r *region, depth int, side uint, allowance int, s *site, best *fallback) kernel.Word {
	// A shared border halves the tests, and nothing makes them much fewer than that.
	if own := &b.leaves[depth]; (best.cost > 1 || ix.options.Overlaps) && int(s.edges) <= 4*kernel.ChainEdges*best.cost {
		tests, owner := ix.leaf(r, own.tests[:0])
		*own = fallback{cost: len(tests), tests: tests}
		if len(tests) == 0 {
			return owner
		}
		if len(tests) < best.cost && testBytes*len(tests) <= allowance {
			best, allowance = own, allowance-testBytes*len(tests)
		}
	}
	d := &b.dividers[depth]
	for bits := min(4, side); bits >= 2 && (depth < 2 || best.cost > 2); bits-- {
		// The finest grid that leaves enough for the leaves keeps the tree shallow.
		left := allowance - 4<<(2*bits)
		if left < testBytes*min(best.cost-1, 2)<<bits {
			continue
		}
		d.divide(r, side-bits, &b.vertices)
		p, faced := purse{left: left}, 0
		for i := range d.sites {
			child := &d.sites[i]
			p.need, p.weight, faced = p.need+child.need(best.cost), p.weight+child.weight(), faced+child.weight()-2
		}
		if 2*faced > (s.weight()-2)*len(d.words) {
			break // A finer grid must at least halve the edges that a point faces.
		}
		if s.edges > 64 && p.need > p.left {
			continue // Many long edges, as in a comb, are listed all across the grid.
		}
		for i := range d.sites {
			child, before, unstored := &d.sites[i], b.spent(), len(best.tests)
			region := d.region(child)
			d.words[child.cell] = b.cell(ix, &region, depth+1, side-bits, p.offer(child.need(best.cost), child.weight()), child, best)
			// Storing the fallback was paid for when it was made.
			p.left -= b.spent() - before - testBytes*(unstored-len(best.tests))
		}
		b.grids = append(b.grids, d.words...)
		return kernel.Finer(len(b.grids)-len(d.words), bits, side-bits)
	}
	return b.store(best)
}

// store returns the word for a fallback, storing its leaf on first use.
func (b *builder) store(f *fallback) kernel.Word {
	if len(f.tests) > 0 {
		f.word = kernel.Leaf(len(b.tests))
		first := len(b.tests)
		b.tests = append(b.tests, f.tests...)
		for i := first; i < len(b.tests)-1; i++ {
			b.tests[i].miss = kernel.Leaf(i + 1)
		}
		f.tests = f.tests[:0]
	}
	return f.word
}
