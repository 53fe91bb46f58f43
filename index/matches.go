package index

import (
	"slices"

	"github.com/polyslab/polyslab/kernel"
)

// hit is a point of a block and a polygon that matches it.
type hit struct{ point, polygon int32 }

// Matches appends the polygons that match each point, ascending, and sets
// ends[i] to the length of polygons after point i. It uses cells only with Options.Overlaps.
func (ix *Index) Matches(x, y []float64, ends, polygons []int32) []int32 {
	ix = ix.grownFor(len(x))
	b := blocks.Get().(*block)
	for start := 0; start < len(x); start += blockSize {
		end := min(start+blockSize, len(x))
		x, y, words := x[start:end], y[start:end], b.words[:end-start]
		b.hits = b.hits[:0]
		if ix.cells != nil && ix.options.Overlaps {
			ix.matchLeaves(b, x, y, words, ix.cells.descend(b, x, y, words))
		} else {
			for i := range words {
				if words[i] = None; kernel.Finite(x[i], y[i]) {
					b.last[i] = None
					b.note(int32(i), ix.searchAll(x[i], y[i], b.found[:0]))
				}
			}
		}
		polygons = b.list(words, ends[start:end], polygons)
	}
	blocks.Put(b) // not deferred, as in Classify
	return polygons
}

// matchLeaves is testLeaves that goes on past a match. Each point's hits are
// ascending, and its word is left as the polygon that follows them, if any does.
func (ix *Index) matchLeaves(b *block, x, y []float64, words, pending []int32) {
	for _, i := range pending {
		b.last[point(i)] = None
	}
	search := func(i int32) {
		words[i] = None
		b.note(i, ix.searchAll(x[i], y[i], b.found[:0]))
	}
	for len(pending) > 0 {
		left := int32(0)
		for j, i := range ix.testNext(b, x, y, words, pending, search) {
			winding, carry, last := b.windings[j], &b.carry[point(i)], &b.last[point(i)]
			if winding == kernel.OnEdge {
				b.note(i, ix.followAll(cursor{words[i], winding}, x[i], y[i], b.found[:0]))
				words[i], *carry = None, 0
				continue
			}
			t := &ix.cells.tests[b.offsets[j]]
			holds, polygon := t.holds(winding, carry), t.polygon()
			// Several parts of one polygon may hold the point.
			b.hits = append(b.hits, hit{i, polygon})[:len(b.hits)+int(holds&bit(polygon != *last))]
			*last ^= (*last ^ polygon) & -holds
			word := t.miss | -(holds&bit(t.rule() == sharedBorder) | bit(t.miss == *last))
			words[i], b.inLeaves[point(left)] = word, i
			left += bit(word < Invalid)
		}
		pending = b.inLeaves[:left]
	}
}

// note records the matches that were found for one point alone.
func (b *block) note(i int32, found []int32) {
	slices.Sort(found)
	for _, polygon := range found {
		if polygon != b.last[i] {
			b.hits, b.last[i] = append(b.hits, hit{i, polygon}), polygon
		}
	}
	b.found = found
}

// list appends each point's hits and then its word, by a counting sort.
func (b *block) list(words, ends, polygons []int32) []int32 {
	next := b.last[:len(words)]
	clear(next)
	for _, h := range b.hits {
		next[h.point]++
	}
	end, most := int32(len(polygons)), len(b.hits)+len(words)
	polygons = slices.Grow(polygons, most)[:len(polygons)+most]
	for i, word := range words {
		next[i], end = end, end+next[i]
		polygons[end] = word // If it is no polygon, the next match overwrites it.
		end += bit(word > None)
		ends[i] = end
	}
	for _, h := range b.hits {
		polygons[next[h.point]] = h.polygon
		next[h.point]++
	}
	return polygons[:end]
}
