package index

import (
	"slices"

	"github.com/polyslab/polyslab/kernel"
)

// This file is for sets of very many small parts, such as buildings, of which a top cell
// may hold dozens. Fetching their vertices would be most of the time, so their boxes stand in.
//
// A small part has few edges, and its box reaches at most 2 × 2 top cells. Each of
// those lists its whole rings, which need no backdrop and no steps. A point passes
// over the tests of a part whose box misses its own sixteenth of the cell.

// quarters has a bit for each of a top cell's four columns, and then for each of its four rows.
type quarters uint8

const quarterBits = kernel.CellBits - 2

// quartersAt returns the column and the row of a fixed-point position.
func quartersAt(u, v uint32) quarters { return 1<<(u>>quarterBits&3) | 16<<(v>>quarterBits&3) }

// quartersMet returns those of a top cell's columns, or rows, that a fixed-point range meets.
func quartersMet(lo, hi, cell int32) quarters {
	first, last := max(lo>>quarterBits-4*cell, 0), min(hi>>quarterBits-4*cell, 3)
	return 2<<(last&3) - 1<<(first&3)
}

// boxesSuffice reports whether most parts are small, and too many for so many points to repay cutting them up.
func (ix *Index) boxesSuffice(points float64) bool {
	return len(ix.parts) > manyParts && ix.edges <= fewEdges*len(ix.parts) && points < 6*float64(len(ix.parts))
}

// dealSmall gives a part to each top cell that it reaches, if it is small.
func (d *dealer) dealSmall(at position, source Part) (small bool) {
	box := source.Bounds()
	lo := fixed{int32(d.top.X.Fixed(box.MinX)), int32(d.top.Y.Fixed(box.MinY))}
	hi := fixed{int32(d.top.X.Fixed(box.MaxX)), int32(d.top.Y.Fixed(box.MaxY))}
	left, right, bottom, top := lo.u>>kernel.CellBits, hi.u>>kernel.CellBits, lo.v>>kernel.CellBits, hi.v>>kernel.CellBits
	if right-left > 1 || top-bottom > 1 || source.edges() > fewEdges {
		return false
	}
	for row := bottom; row <= top; row++ {
		band := d.bandOfRow[row]
		for column := left; column <= right; column++ {
			for first, end := range source.spans() {
				p := extended(&d.bands[band])
				p.first, p.part, p.edges, p.steps = int32(first), at, uint16(end-1-first), 0
				p.backdrop = (row-band*d.rows)*int32(d.top.X.Cells()) + column // its cell, until it is listed there
				p.small = quartersMet(lo.u, hi.u, column) | quartersMet(lo.v, hi.v, row)<<4
			}
		}
	}
	return true
}

// listSmall is dividePart for the pieces that dealSmall gave to a band.
func (d *divider) listSmall(pieces []piece) {
	for i := range pieces {
		if dealt := &pieces[i]; d.words[dealt.backdrop] == kernel.Outside {
			p := d.add(dealt.backdrop)
			*p = *dealt
			p.backdrop = 0
		}
	}
}

// markSmall has the tests of a small part keep its quarters, in place of the backdrop that it lacks.
func markSmall(tests []kernel.Test, q quarters) {
	for i := range tests {
		tests[i].Hit, tests[i].Backdrop = tests[i].Hit|kernel.Marked, int8(q)
	}
}

// unmarkSmall restores the backdrops in a trial.
func unmarkSmall(t *kernel.Trial) {
	for j, hit := range t.Hits[:t.N] {
		t.Chains[j].Backdrop &= -int8(bit(hit&kernel.Marked == 0))
	}
}

// passSmall takes each point in a leaf past the small parts that miss it, and returns those still undecided.
func (c *cells) passSmall(b *block, pending []int32) []int32 {
	tests, left := c.tests, pending[:0]
	for points := range slices.Chunk(pending, 64) {
		fetchLeaves(tests, b.words, points)
		for _, i := range points {
			word, at := b.words[i], quartersAt(b.u[point(i)], b.v[point(i)])
			for word.IsLeaf() {
				t := &tests[word.Test()]
				if t.Hit&kernel.Marked == 0 || quarters(t.Backdrop)&at == at {
					break
				}
				word = t.Miss
				b.effort += lookupEffort
			}
			b.words[i] = word
			left = append(left, i)[:len(left)+int(bit(!word.Decided()))]
		}
	}
	return left
}

// fetchLeaves does nothing but read the first dozen tests of some points, so that their cache misses overlap.
//
//go:noinline
func fetchLeaves(tests []kernel.Test, words []kernel.Word, points []int32) (sum kernel.Hit) {
	for _, i := range points {
		if first := int(words[i].Test()); first+12 < len(tests) {
			sum += tests[first].Hit + tests[first+4].Hit + tests[first+8].Hit + tests[first+12].Hit
		}
	}
	return sum
}

// tooSoonToCut reports whether the top cells so outnumber the points seen that counting
// their visits would cost more than it could show.
func (c *cells) tooSoonToCut(seen int64) bool { return c.small && seen < int64(len(c.top.Words)/2) }
