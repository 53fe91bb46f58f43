package index

import (
	"slices"

	"github.com/polyslab/polyslab/kernel"
)

// Question asks where a finite point lies in one polygon, whatever the others do.
type Question struct{ Point, Polygon int32 }

// LocateEach answers questions about the points x[i], y[i]. It needs neither the R-tree nor cells.
func (ix *Index) LocateEach(questions []Question, x, y []float64, locations []Location) {
	b := blocks.Get().(*block)
	ix.locateEach(b, questions, x, y, locations)
	b.release()
}

// LocateIn is LocateEach for one point.
func (ix *Index) LocateIn(polygon int32, x, y float64) Location {
	var location [1]Location
	b := blocks.Get().(*block)
	b.alone.x[0], b.alone.y[0] = x, y
	ix.locateEach(b, []Question{{0, polygon}}, b.alone.x[:], b.alone.y[:], location[:])
	b.release()
	return location[0]
}

func (ix *Index) locateEach(b *block, questions []Question, x, y []float64, locations []Location) {
	set := ix.polygons
	b.x, b.y = x, y
	// No part is picked here, so a pair has its question's place instead.
	settle := func() {
		set.fetchParts(b.pairs)
		inBoxes := b.pairs[:0]
		for _, p := range b.pairs {
			inBoxes = append(inBoxes, p)[:len(inBoxes)+int(set.boxes[p.number].holds(x[p.point], y[p.point]))]
		}
		b.pairs = inBoxes
		ix.wind(b)
		for _, p := range b.pairs {
			locations[p.part] = max(locations[p.part], ix.fill(part{number: p.number}).locate(p.winding))
		}
		b.pairs = b.pairs[:0]
	}
	clear(locations[:len(questions)])
	for i, q := range questions {
		for number, end := span(set.polygons, int(q.Polygon), len(set.parts)); number < end; number++ {
			if b.pairs = append(b.pairs, pair{point: q.Point, part: position(i), number: int32(number)}); len(b.pairs) == fetchedParts {
				settle()
			}
		}
	}
	settle()
}

// fetchedParts is how many parts stay in the nearest caches together.
const fetchedParts = 256

// fetchParts does nothing but read what the pairs will need, so that their cache misses overlap.
//
//go:noinline
func (p *Polygons) fetchParts(pairs []pair) (sum float64) {
	for i := range pairs {
		if ring := int(p.parts[pairs[i].number]); ring < len(p.rings) {
			sum += p.boxes[pairs[i].number].MinX + float64(p.rings[ring])
		}
	}
	return sum
}

// Candidate is a part whose box holds a point, and what its edges say of the point.
type Candidate struct {
	Polygon  int
	Winding  int // counter-clockwise turns, with y up; 0 on the boundary, where there is no such number
	Location Location
}

// Explain returns the candidates for a point, in the order in which they are picked.
func (ix *Index) Explain(x, y float64) (candidates []Candidate) {
	var positions []position
	if kernel.Finite(x, y) {
		ix.partsMeeting(Box{x, y, x, y}, func(at position, _ Box) bool {
			positions = append(positions, at)
			return true
		})
	}
	slices.Sort(positions)
	b := blocks.Get().(*block)
	b.x, b.y = []float64{x}, []float64{y}
	for _, at := range positions {
		p := ix.parts[at]
		b.pairs = append(b.pairs[:0], pair{number: p.number})
		ix.wind(b)
		c := Candidate{int(p.polygon), int(b.pairs[0].winding), ix.fill(p).locate(b.pairs[0].winding)}
		if c.Location == OnBoundary {
			c.Winding = 0
		}
		candidates = append(candidates, c)
	}
	b.pairs = b.pairs[:0]
	b.release()
	return candidates
}
