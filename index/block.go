package index

import (
	"slices"
	"sync"

	"github.com/polyslab/polyslab/kernel"
)

// blockSize is how many points are answered together. Each pass does one step
// for every point that still needs it, with no branch that depends on the point,
// so the processor overlaps their cache misses and mispredicts little.
const blockSize = 4096

// block is some points on their way to answers, and the working memory for it.
type block struct {
	question
	Traits // with no Groups, unless the index is a Grouped's
	x, y   []float64
	words  []kernel.Word // each ends as its point's owner or, with all, its last match
	effort int           // about the nanoseconds spent

	onBoundary []int32 // points, if located
	hits       []hit   // with all: matches beside those in words, in any order and perhaps repeated

	// By point:
	owners   [blockSize]int32 // for a caller that wants none
	u, v     [blockSize]uint32
	carry    [blockSize]int32 // the winding number so far; zero between parts
	contacts [blockSize]contact

	// Lists of points:
	inGrids, inLeaves [blockSize]int32
	toSlabs           []int32
	spots             [blockSize]spot
	pairs             []pair
	tile              [blockSize / 64]kernel.Points
	inPack            struct {
		kernel.Points
		ids [64]int32
	}

	// What the kernel is given at once:
	trial          kernel.Trial
	offsets        [blockSize]uint32 // where each came from
	chains         [blockSize]kernel.Chain
	chainX, chainY [blockSize]float64
	windings       [blockSize]int32

	alone struct{ x, y [1]float64 } // for Locate
}

// question says what is wanted, if not just the owners.
type question struct {
	any     bool // only whether there is a match, so any polygon may stand for the owner
	located bool // the points on a boundary
	all     bool // every match
}

// hit is a point of a block and a polygon that matches it.
type hit struct{ point, polygon int32 }

var blocks = sync.Pool{New: func() any {
	return &block{toSlabs: make([]int32, 0, blockSize), pairs: make([]pair, 0, blockSize/2)}
}}

// release is not deferred, since a fault on mapped points may leave a carry in the block.
func (b *block) release() {
	clear(b.Values)
	b.x, b.y, b.words, b.Groups, b.Values = nil, nil, nil, nil, b.Values[:0]
	if cap(b.hits) > 64*blockSize {
		b.hits = nil // not worth keeping for the next call
	}
	blocks.Put(b)
}

// setTraits gives the block those of some points.
func (b *block) setTraits(t Traits, start, end int) {
	if t.Groups != nil {
		b.Groups, b.Values = t.Groups[start:end], b.Values[:0]
		for _, values := range t.Values {
			b.Values = append(b.Values, values[start:end])
		}
	}
}

// groupOf returns the number of a point's group, or else its owner.
func (b *block) groupOf(i int32) int32 {
	if b.Groups == nil {
		return 0
	}
	return b.Groups[i]
}

// point tells the compiler that a point's number is within the block.
func point(i int32) int32 { return i & (blockSize - 1) }

// listMatches appends each point's matches, ascending, and sets where they end.
func (b *block) listMatches(ends, polygons []int32) []int32 {
	next := b.inGrids[:len(b.words)] // a counting sort
	clear(next)
	for _, h := range b.hits {
		next[h.point]++
	}
	start, most := int32(len(polygons)), len(b.hits)+len(b.words)
	polygons = slices.Grow(polygons, most)[:len(polygons)+most]
	end := start
	for i, word := range b.words {
		next[i], end = end, end+next[i]
		polygons[end] = int32(word) // If it is no polygon, the next match overwrites it.
		end += bit(word > None)
		ends[i] = end
	}
	for _, h := range b.hits {
		polygons[next[h.point]] = h.polygon
		next[h.point]++
	}
	if !ascending(polygons, start, ends) {
		end = sortMatches(polygons, start, ends)
	}
	return polygons[:end]
}

// ascending reports whether each point's matches rise, as they do from cells with the first pick.
func ascending(polygons []int32, start int32, ends []int32) bool {
	for _, end := range ends {
		for i := start + 1; i < end; i++ {
			if polygons[i-1] >= polygons[i] {
				return false
			}
		}
		start = end
	}
	return true
}

// sortMatches sorts each point's matches, drops the repeats, and returns the new end of all.
func sortMatches(polygons []int32, start int32, ends []int32) (kept int32) {
	kept = start
	for i, end := range ends {
		own := polygons[start:end]
		if len(own) > 1 {
			slices.Sort(own)
			own = slices.Compact(own)
		}
		kept += int32(copy(polygons[kept:], own))
		start, ends[i] = end, kept
	}
	return kept
}
