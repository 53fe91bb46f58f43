package index

import (
	"slices"

	"github.com/polyslab/polyslab/kernel"
)

// This file decides where the budget goes: which cells get a finer grid, and
// which a leaf of their own.

// cellWeight is what a cell that edges touch counts for when sharing out the
// budget, beside one for each of those edges.
const cellWeight = 2

// refiner builds bands, one at a time.
type refiner struct {
	*geometry
	grids  []int32
	tests  []test
	levels [kernel.CellBits + 2]level
}

// level is the working memory for one depth of the recursion.
type level struct {
	region   region
	leaf     fallback
	division division
}

// fallback is the shortest way known to decide the points of a cell. A leaf
// holds for every finer cell within its own, so they can all share it.
type fallback struct {
	cost  int    // in tests
	tests []test // if it is a leaf that is not stored yet
	word  int32  // otherwise
}

func (r *refiner) fillBand(b *band, allowance int) {
	r.grids, r.tests = r.grids[:0], r.tests[:0]
	r.divide(&r.levels[0].division, &b.region, kernel.CellBits)
	// Searching the R-tree takes about as long as this many tests, before its chains.
	const search = 32
	r.fill(0, allowance, &fallback{cost: search + int(r.work), word: askTree})
	copy(b.words, r.levels[0].division.rest)
	b.pieces, b.grids, b.tests = nil, slices.Clone(r.grids), slices.Clone(r.tests)
}

func (r *refiner) spent() int { return 4*len(r.grids) + testBytes*len(r.tests) }

// fill turns the rest of each cell of a level's division into its word. What a
// cell leaves of its share of the allowance goes to those after it.
func (r *refiner) fill(depth, allowance int, parent *fallback) {
	d := &r.levels[depth].division
	weight := len(d.pieces) + cellWeight*len(d.touched)
	for _, t := range d.touched {
		own, before, pending := cellWeight+int(t.end-t.start), r.spent(), len(parent.tests)
		r.levels[depth+1].region = d.region(t)
		d.rest[t.cell] = r.cell(depth+1, share(allowance, own, weight), parent)
		// Storing the parent's leaf was paid for when it was made.
		allowance -= r.spent() - before - testBytes*(pending-len(parent.tests))
		weight -= own
	}
}

// cell returns the word for a level's region, spending at most allowance bytes.
func (r *refiner) cell(depth, allowance int, best *fallback) int32 {
	l := &r.levels[depth]
	if best.cost > 1 || r.keepHidden {
		tests, owner := r.leaf(&l.region, l.leaf.tests[:0])
		l.leaf = fallback{cost: len(tests), tests: tests}
		if len(tests) == 0 {
			return owner
		}
		if len(tests) < best.cost && testBytes*len(tests) <= allowance {
			best, allowance = &l.leaf, allowance-testBytes*len(tests)
		}
	}
	shift := r.levels[depth-1].division.shift
	if bits := min(gridBits(depth, allowance, best.cost, len(l.region.pieces)), shift); bits >= 2 {
		r.divide(&l.division, &l.region, shift-bits)
		// A finer grid must at least halve the edges that a point has to face.
		if d := &l.division; 2*len(d.pieces) <= len(l.region.pieces)*len(d.cells) {
			r.fill(depth, allowance-4*len(d.cells), best)
			r.grids = append(r.grids, d.rest...)
			return kernel.Finer(len(r.grids)-len(d.rest), bits, shift-bits)
		}
	}
	return r.store(best)
}

// gridBits returns the base-2 logarithm of the side of the finer grid to try,
// or 0. The finest that leaves enough for the leaves keeps the tree shallow.
func gridBits(depth, allowance, cost, edges int) uint {
	if depth > 2 && cost <= 2 {
		return 0
	}
	for bits := uint(4); bits >= 2; bits-- {
		// Many long edges, as in a comb, would each be listed all across the grid.
		if edges > 64 && edges<<bits*testBytes/kernel.ChainEdges > allowance {
			continue
		}
		if 4<<(2*bits)+testBytes*min(cost-1, 2)<<bits <= allowance {
			return bits
		}
	}
	return 0
}

// store returns the word for a fallback, storing its leaf on first use.
func (r *refiner) store(f *fallback) int32 {
	if len(f.tests) > 0 {
		f.word = firstLeaf + int32(len(r.tests))
		for _, t := range f.tests {
			if t.miss == nextTest {
				t.miss = firstLeaf + int32(len(r.tests)) + 1
			}
			r.tests = append(r.tests, t)
		}
		f.tests = f.tests[:0]
	}
	return f.word
}
