package view

import (
	"fmt"
	"math"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/crs"
	"github.com/polyslab/polyslab/kernel"
)

const (
	sampleSize = 50_000      // about the most points that a page draws at once
	maxPoints  = 100_000_000 // at 20 bytes each
)

// Points holds every point that has coordinates, so that a count is never an estimate.
type Points struct {
	blocks []block
	total  int
	bounds index.Box
}

type block struct {
	X      []float64 `json:"x"`
	Y      []float64 `json:"y"`
	Owners []int32   `json:"owners"`
}

func (b *block) add(x, y float64, owner int32) {
	b.X, b.Y, b.Owners = append(b.X, x), append(b.Y, y), append(b.Owners, owner)
}

// NewPoints returns an empty set.
func NewPoints() *Points { return &Points{bounds: new(index.Polygons).Bounds()} }

// Add takes points with their owners, and keeps the slices.
func (p *Points) Add(x, y []float64, owners []int32) error {
	kept := block{x[:0], y[:0], owners[:0]}
	for i, owner := range owners {
		if !kernel.Finite(x[i], y[i]) {
			continue
		}
		// A point whose key is null has no owner, but is in a loop as any other is.
		if kept.add(x[i], y[i], max(owner, index.None)); x[i] != crs.Nowhere {
			p.bounds = p.bounds.Union(index.Box{MinX: x[i], MinY: y[i], MaxX: x[i], MaxY: y[i]})
		}
	}
	if p.total += len(kept.X); p.total > maxPoints {
		return fmt.Errorf("more than the limit of %d points for a page; filter them first, or use plot", maxPoints)
	}
	p.blocks = append(p.blocks, kept)
	return nil
}

// sample returns about sampleSize of the points in a box, and how many it holds.
// A set no larger than that is returned whole. Each point has a fixed rank, so
// panning does not make them flicker and zooming in only adds to them.
func (p *Points) sample(box index.Box) (sample block, within int) {
	if p.total <= sampleSize {
		box = p.bounds
	}
	holds := func(x, y float64) bool { return x >= box.MinX && x <= box.MaxX && y >= box.MinY && y <= box.MaxY }
	for _, b := range p.blocks {
		for i, x := range b.X {
			if holds(x, b.Y[i]) {
				within++
			}
		}
	}
	last := uint32(math.MaxUint32 * min(sampleSize/float64(within), 1))
	var number uint64
	for _, b := range p.blocks {
		for i, x := range b.X {
			if number++; rank(number) <= last && holds(x, b.Y[i]) {
				sample.add(x, b.Y[i], b.Owners[i])
			}
		}
	}
	return sample, within
}

// rank scrambles a number, so that points saved as a grid give no pattern.
func rank(n uint64) uint32 {
	const golden = 0x9e3779b97f4a7c15
	n *= golden
	return uint32((n ^ n>>32) * golden >> 32)
}

// in returns the positions of a block's points that an index holds.
func (b block) in(ix *index.Index) (positions []int) {
	owners := make([]int32, len(b.X))
	ix.Classify(b.X, b.Y, index.Answers{Owner: owners})
	for i, owner := range owners {
		if owner >= 0 {
			positions = append(positions, i)
		}
	}
	return positions
}
