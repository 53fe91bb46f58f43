package index

import (
	"math"
	"slices"

	"github.com/polyslab/polyslab/kernel"
)

// layOut chooses the top grid's axes: about the given number of cells, or fewer
// if filling them would take more than budget bytes or out-of-scale time.
func (ix *Index) layOut(cells, budget int) (x, y kernel.Axis) {
	p := ix.polygons
	var extent Box
	extent.MinX, extent.MaxX = bulk(p.x, ix.bounds.MinX, ix.bounds.MaxX)
	extent.MinY, extent.MaxY = bulk(p.y, ix.bounds.MinY, ix.bounds.MaxY)

	// How far the edges run across and up, and how much the parts' boxes cover,
	// all as multiples of the extent.
	across, up, covered := 1.0, 1.0, 0.0
	for _, part := range ix.parts {
		for x, y := range (Part{p, int(part.number)}).Rings() {
			for i := 1; i < len(x); i++ {
				across += fraction(x[i-1], x[i], extent.MinX, extent.MaxX)
				up += fraction(y[i-1], y[i], extent.MinY, extent.MaxY)
			}
		}
	}
	ix.tree.Scan(func(lo, hi [2]float64, _ int32) bool {
		covered += extent.share(Box{lo[0], lo[1], hi[0], hi[1]})
		return true
	})

	for n := float64(cells); ; n /= 2 {
		// Of all grids of n cells, the edges cross the fewest in this one.
		columns := min(max(math.Sqrt(n*up/across), fewestCells), kernel.MaxCells, max(n/fewestCells, fewestCells))
		rows := min(max(n/columns, fewestCells), kernel.MaxCells)
		crossings := across*columns + up*rows
		if n <= fewestCells*fewestCells || 2*testBytes*crossings <= float64(budget) && covered*n <= 2*float64(budget) {
			return axis(extent.MinX, extent.MaxX, int(columns)), axis(extent.MinY, extent.MaxY, int(rows))
		}
	}
}

const (
	// margin is the number of cells beyond each side of the extent. It leaves the
	// outermost empty, so that one lookup settles a point that is far away.
	margin      = 1.125
	fewestCells = 4
)

func axis(lo, hi float64, cells int) kernel.Axis {
	const unit = 1 << kernel.CellBits
	// Halves cannot overflow when subtracted, and the cap serves an extent of zero.
	scale := min((float64(cells)-2*margin)*unit/2/math.Abs(hi/2-lo/2), 0x1p1000)
	return kernel.Axis{Origin: max(lo-margin*unit/scale, -math.MaxFloat64), Scale: scale, Last: uint32(cells*unit - 1)}
}

// bulk returns the range lo to hi of the values, unless a few lie so far out
// that the rest would share a handful of cells. Those few are then left to the
// outermost cells.
func bulk(values []float64, lo, hi float64) (float64, float64) {
	const samples, flattened, reach = 1000, 128, 2
	sample := make([]float64, 0, samples)
	for i := range min(samples, len(values)) {
		sample = append(sample, values[i*len(values)/min(samples, len(values))])
	}
	slices.Sort(sample)
	skip := (len(sample) + 98) / 100 * int(bit(len(sample) > 2))
	first, last := sample[skip], sample[len(sample)-1-skip]
	if first == last || fraction(first, last, lo, hi)*flattened > 1 {
		return lo, hi
	}
	return max(lo, first-reach*(last-first)), min(hi, last+reach*(last-first))
}
