package index

import (
	"context"
	"iter"

	"github.com/polyslab/polyslab/kernel"
)

// Answers holds the results for a run of points. A nil field is not filled in.
type Answers struct {
	// Inside and Finite are bitmaps in Arrow's order: point i is bit i%8 of byte
	// i/8. Each says whether a point matches a polygon, and has finite coordinates.
	Inside, Finite []byte
	// Owner is the polygon that the Pick option prefers among the matches, None or Invalid.
	Owner []int32
	// Location is the point's place in the polygon that would own it if the
	// boundary were included, or Exterior.
	Location []Location
}

// Classify answers for the points x[i], y[i] on the calling goroutine.
func (ix *Index) Classify(x, y []float64, out Answers) { ix.classify(x, y, Traits{}, out) }

func (ix *Index) classify(x, y []float64, t Traits, out Answers) {
	_ = ix.Expect(context.Background(), int64(len(x)), 1) // as in currentCells
	b := blocks.Get().(*block)
	for start, end := range ix.blocksOf(len(x)) {
		owners := b.owners[:end-start]
		if out.Owner != nil {
			owners = out.Owner[start:end]
		}
		b.setTraits(t, start, end)
		ix.answer(b, question{any: out.Owner == nil && out.Location == nil, located: out.Location != nil}, x[start:end], y[start:end], owners)
		if out.Inside != nil {
			kernel.Above(owners, None, out.Inside[start/8:])
		}
		if out.Finite != nil {
			kernel.Above(owners, Invalid, out.Finite[start/8:])
		}
		if out.Location != nil {
			locations := out.Location[start:end]
			for i, owner := range owners {
				locations[i] = Interior * Location(bit(owner > None))
			}
			for _, i := range b.onBoundary {
				locations[i] = OnBoundary
			}
		}
	}
	b.release()
}

// Matches appends the polygons that match each point, ascending, and sets
// ends[i] to the length of polygons after point i. It is quick with Pick All, as cells then keep every match.
func (ix *Index) Matches(x, y []float64, ends, polygons []int32) []int32 {
	return ix.listMatches(x, y, Traits{}, ends, polygons)
}

func (ix *Index) listMatches(x, y []float64, t Traits, ends, polygons []int32) []int32 {
	if ix.overlaps {
		_ = ix.Expect(context.Background(), int64(len(x)), 1) // as in currentCells
	}
	b := blocks.Get().(*block)
	for start, end := range ix.blocksOf(len(x)) {
		b.setTraits(t, start, end)
		ix.answer(b, question{all: true}, x[start:end], y[start:end], b.owners[:end-start])
		polygons = b.listMatches(ends[start:end], polygons)
	}
	b.release()
	return polygons
}

// Locate returns the owner and location of one point, as Answers defines them.
func (ix *Index) Locate(x, y float64) (owner int32, location Location) {
	if !kernel.Finite(x, y) {
		return Invalid, Exterior
	}
	if c := ix.cells.Load(); c != nil {
		if word := c.wordAt(x, y); word.Decided() {
			return int32(word), Interior * Location(bit(word > None))
		}
	}
	b := blocks.Get().(*block)
	b.alone.x[0], b.alone.y[0] = x, y
	ix.answer(b, question{located: true}, b.alone.x[:], b.alone.y[:], b.owners[:1])
	if owner, location = b.owners[0], Interior*Location(bit(b.owners[0] > None)); len(b.onBoundary) > 0 {
		location = OnBoundary
	}
	b.release()
	return owner, location
}

// blocksOf yields the ranges in which to answer n points. The very first is
// short, so that points which the slabs find hard are known before many are spent.
func (ix *Index) blocksOf(n int) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		size := blockSize
		if ix.growth.seen.Load() == 0 && ix.cells.Load() == nil {
			size = 64
		}
		for start := 0; start < n && yield(start, min(start+size, n)); size = blockSize {
			start += size
		}
	}
}

// answer takes a block through the cells, if there are any, and what they leave through the slabs.
func (ix *Index) answer(b *block, q question, x, y []float64, owners []int32) {
	b.question, b.x, b.y, b.words, b.effort = q, x, y[:len(x)], kernel.Words(owners), lookupEffort*len(x)
	b.onBoundary, b.hits, b.toSlabs = b.onBoundary[:0], b.hits[:0], b.toSlabs[:0]
	hidden := q.all && !ix.overlaps // cells lack some matches
	var c *cells
	if !hidden {
		c = ix.currentCells()
	}
	if c != nil {
		ix.lookUp(c, b)
	} else {
		ix.lookUpNothing(b)
	}
	if len(b.toSlabs) > 0 {
		ix.search(b, b.toSlabs)
	}
	if !hidden && (c == nil || c.survey != nil) {
		ix.growth.seen.Add(int64(len(x)))
		ix.growth.effort.Add(int64(b.effort))
	}
}

// lookUpNothing is lookUp for want of cells.
func (ix *Index) lookUpNothing(b *block) {
	toSlabs := b.toSlabs
	for i := range int32(len(b.x)) {
		switch group := b.groupOf(i); {
		case !kernel.Finite(b.x[i], b.y[i]):
			b.words[i] = Invalid
		case group < 0:
			b.words[i] = kernel.Word(group)
		default:
			toSlabs = append(toSlabs, i)
		}
	}
	b.toSlabs = toSlabs
}
