package index

import "github.com/polyslab/polyslab/kernel"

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
func (ix *Index) Classify(x, y []float64, out Answers) {
	ix = ix.grownFor(len(x))
	b := blocks.Get().(*block)
	for start := 0; start < len(x); start += blockSize {
		end := min(start+blockSize, len(x))
		owners := b.words[:end-start]
		if out.Owner != nil {
			owners = out.Owner[start:end]
		}
		ix.resolve(b, x[start:end], y[start:end], owners, out.Owner == nil && out.Location == nil)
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
	blocks.Put(b) // not deferred: a fault on mapped points may leave a carry in it
}

// resolve sets the owner of each point of a block, and lists those on a boundary.
func (ix *Index) resolve(b *block, x, y []float64, owners []int32, anyMatch bool) {
	b.onBoundary = b.onBoundary[:0]
	if ix.cells != nil {
		ix.testLeaves(b, x, y, owners, ix.cells.descend(b, x, y, owners))
		return
	}
	for i := range x {
		if owners[i] = Invalid; kernel.Finite(x[i], y[i]) {
			owner, location := ix.search(x[i], y[i], anyMatch)
			b.settle(owners, int32(i), owner, location)
		}
	}
}

// Locate returns the owner and location of one point, as Answers defines them.
func (ix *Index) Locate(x, y float64) (owner int32, location Location) {
	ix = ix.grownFor(1)
	switch {
	case !kernel.Finite(x, y):
		return Invalid, Exterior
	case ix.cells == nil:
		return ix.search(x, y, false)
	}
	return ix.follow(cursor{word: ix.cells.wordAt(x, y)}, x, y)
}

func (ix *Index) matches(location Location) bool {
	return location == Interior || location == OnBoundary && ix.options.Boundary == Include
}

// match holds the first polygons, in picking order, that touch a point and that
// have it in their interior. Each may be None.
type match struct{ touching, holding int32 }

var noMatch = match{None, None}

func (m match) decide(rule Boundary) (owner int32, location Location) {
	switch {
	case m.touching == None:
		return None, Exterior
	case m.touching == m.holding:
		return m.holding, Interior
	case rule == Exclude:
		return m.holding, OnBoundary
	}
	return m.touching, OnBoundary
}
