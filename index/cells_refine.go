package index

import (
	"context"
	"math"
	"slices"

	"github.com/polyslab/polyslab/kernel"
)

// This file spends the bytes that a top cell is given: which cells within it get
// a finer grid, and which a leaf of their own.

// order is a top cell to build.
type order struct {
	site        int32
	need, extra int32   // the bytes for its leaf, and for more
	visits      float32 // the points expected in it
}

// commission is the orders for one band, and then their words and the grids and tests that those refer to.
type commission struct {
	band   *band
	orders []order
	words  []kernel.Word
	grids  []kernel.Word
	tests  []kernel.Test

	firstWord, firstTest int // where those go in the shared tables
}

// refined returns c with the ordered cells built afresh, on a top grid that it may change.
func (ix *Index) refined(ctx context.Context, workers int, c cells, commissions []commission) (*cells, error) {
	err := inParallel(ctx, workers, len(commissions), func(i int) {
		ix.withBuilder(commissions[i].band.plane, func(b *builder) { b.carryOut(ix, &commissions[i]) })
	})
	if err != nil {
		return nil, err
	}
	words, tests := len(c.grids), len(c.tests)
	for i := range commissions {
		done := &commissions[i]
		done.firstWord, done.firstTest, words, tests = words, tests, words+len(done.grids), tests+len(done.tests)
	}
	c.grids = withRoom(c.grids, words-len(c.grids), c.survey != nil)[:words]
	c.tests = withRoom(c.tests, tests-len(c.tests), c.survey != nil)[:tests]
	return &c, inParallel(ctx, workers, len(commissions), func(i int) {
		c.take(&commissions[i])
		commissions[i] = commission{}
	})
}

// take moves what a commission has built to its place in the shared tables.
func (c *cells) take(done *commission) {
	words, tests := done.firstWord, done.firstTest
	for j, o := range done.orders {
		c.top.Words[done.band.firstCell+done.band.sites[o.site].cell] = done.words[j].Moved(words, tests)
	}
	for j, word := range done.grids {
		c.grids[words+j] = word.Moved(words, tests)
	}
	copy(c.tests[tests:], done.tests)
	for j := range done.tests {
		c.tests[tests+j].Miss = done.tests[j].Miss.Moved(words, tests)
	}
}

// withRoom returns s with room for n more. If it must be copied and will go on growing, it gets some to spare.
func withRoom[T any](s []T, n int, growing bool) []T {
	if cap(s)-len(s) >= n {
		return s
	}
	if growing {
		n += len(s)/2 + n/8
	}
	return append(table[T](len(s)+n), s...)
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
	cost  int           // in tests
	tests []kernel.Test // if it is a leaf that is not stored yet
	word  kernel.Word   // otherwise
}

// need returns the bytes of a leaf for a cell, which is of use only if it costs less than its fallback.
func (s *site) need(fallbackCost int) int { return testBytes * min(int(s.chains), fallbackCost-1) }

// weight is a cell's claim to bytes beyond its leaf.
func (s *site) weight() int { return 2 + int(max(s.edges, s.chains)) }

// bitsRepaid returns the base-2 logarithm of the side of the finer grid that saves
// so many points the most, or 0 if none would repay building it.
func (s *site) bitsRepaid(visits float64) (best uint) {
	if math.IsInf(visits, 1) {
		return 4
	}
	pieces, chains, most := float64(s.end-s.start), float64(s.chains), 0.0
	if visits*chains < 40 { // too few for the smallest
		return 0
	}
	for bits := uint(2); bits <= 4; bits++ {
		side := float64(int(1) << bits)
		crossings := min(pieces, 2*math.Sqrt(pieces)) * side // Where pieces are many, most are short.
		build := edgeEffort*float64(s.edges) + partEffort*(pieces+crossings) + 3*side*side
		if saved := visits*(testEffort*(chains-(chains+crossings)/(side*side))-lookupEffort) - build; saved > most {
			best, most = bits, saved
		}
	}
	return best
}

// slabsCost returns about how many tests take as long as asking the slabs about a point in a top cell.
func (b *band) slabsCost(s *site) int { return b.leastSlabsCost + 2*int(s.end-s.start) }

func (b *builder) carryOut(ix *Index, c *commission) {
	b.grids, b.tests = b.grids[:0], b.tests[:0]
	var p purse
	for _, o := range c.orders {
		p.need, p.weight = p.need+int(o.need), p.weight+int(o.extra)
	}
	p.left, c.words = p.need+p.weight, make([]kernel.Word, len(c.orders))
	var r region
	var slabs fallback
	for i, o := range c.orders {
		s, before := &c.band.sites[o.site], b.spent()
		c.band.describe(s, &r)
		if len(ix.parts) > manyParts && i%16 == 0 && len(c.orders) == len(c.band.sites) {
			ix.fetchPolygons(c.band.pieces[s.start:c.band.sites[min(i+15, len(c.orders)-1)].end])
		}
		slabs.cost, slabs.word = c.band.slabsCost(s), kernel.AskSlabs
		c.words[i] = b.cell(ix, &r, 0, kernel.CellBits, p.offer(int(o.need), int(o.extra)), float64(o.visits), s, &slabs)
		p.left -= b.spent() - before
	}
	c.grids, c.tests = slices.Clone(b.grids), slices.Clone(b.tests)
}

// fetchPolygons does nothing but read what the pieces' leaves will need, so that their cache misses overlap.
//
//go:noinline
func (ix *Index) fetchPolygons(pieces []piece) (sum int32) {
	for i := range pieces {
		sum += ix.parts[pieces[i].part].polygon
	}
	return sum
}

func (b *builder) spent() int { return 4*len(b.grids) + testBytes*len(b.tests) }

// cell returns the word for a region of side 1<<side, spending at most allowance bytes.
func (b *builder) cell(ix *Index, r *region, depth int, side uint, allowance int, visits float64, s *site, best *fallback) kernel.Word {
	// A shared border halves the tests, and nothing makes them much fewer than that.
	if own := &b.leaves[depth]; (best.cost > 1 || ix.overlaps) && int(s.edges) <= 4*kernel.ChainEdges*best.cost {
		tests, owner := ix.leaf(r, own.tests[:0])
		own.cost, own.tests = len(tests), tests
		if len(tests) == 0 {
			return owner
		}
		if len(tests) < best.cost && testBytes*len(tests) <= allowance {
			best, allowance = own, allowance-testBytes*len(tests)
		}
	}
	d := &b.dividers[depth]
	for bits := min(s.bitsRepaid(visits), side); bits >= 2 && (depth < 2 || best.cost > 2); bits-- {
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
		var within region
		// Points gather near edges, so more come to each such cell than its area would draw.
		childVisits := visits / math.Sqrt(float64(len(d.words)*len(d.sites)))
		for i := range d.sites {
			child, before, unstored := &d.sites[i], b.spent(), len(best.tests)
			d.describe(child, &within)
			d.words[child.cell] = b.cell(ix, &within, depth+1, side-bits, p.offer(child.need(best.cost), child.weight()), childVisits, child, best)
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
			b.tests[i].Miss = kernel.Leaf(i + 1)
		}
		f.tests = f.tests[:0]
	}
	return f.word
}
