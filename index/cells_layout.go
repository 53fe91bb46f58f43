package index

import (
	"math"
	"slices"

	"github.com/polyslab/polyslab/kernel"
)

// profile is what the size and shape of the top grid are chosen by. It comes from
// the parts' boxes and a sample of the edges, and changes speed, never an answer.
type profile struct {
	extent Box // of the bulk of the vertices
	// How far the edges run across and up, and how much the parts' boxes cover,
	// all as multiples of the extent.
	across, up, covered float64
}

// profileOf is for whoever has the turn to grow the index.
func (ix *Index) profileOf(group int) *profile {
	g := &ix.growth
	if g.profiles = resize(g.profiles, len(ix.groups)); g.profiles[group] == nil {
		g.profiles[group] = ix.measure(&ix.groups[group])
	}
	return g.profiles[group]
}

func (ix *Index) measure(g *group) *profile {
	const samples = 256
	x, y, parts := ix.polygons.x, ix.polygons.y, ix.parts[g.first:g.end]
	stride := max(float64(g.edges)/samples, 1)
	sample, passed, next := make([]int, 0, min(g.edges, samples+1)), 0, 0
	for _, p := range parts {
		if edges := ix.source(p).edges(); passed+edges <= next {
			passed += edges
			continue
		}
		for first, end := range ix.source(p).spans() {
			for passed += end - first - 1; next < passed; {
				sample = append(sample, end-1-(passed-next))
				// An uneven step, as a regular one could meet the same side of every building.
				_, jitter := math.Modf(float64(len(sample)) * math.Phi)
				next = max(int((float64(len(sample))+jitter)*stride), next+1)
			}
		}
	}
	p, e := new(profile), g.bounds
	e.MinX, e.MaxX = bulk(x, sample, e.MinX, e.MaxX)
	e.MinY, e.MaxY = bulk(y, sample, e.MinY, e.MaxY)
	for _, i := range sample {
		p.across += stride * fraction(x[i], x[i+1], e.MinX, e.MaxX)
		p.up += stride * fraction(y[i], y[i+1], e.MinY, e.MaxY)
	}
	// A sample may miss a few long edges, but each part runs there and back across its box.
	across, up := 1.0, 1.0
	for _, part := range parts {
		box := ix.box(part)
		width, height := fraction(box.MinX, box.MaxX, e.MinX, e.MaxX), fraction(box.MinY, box.MaxY, e.MinY, e.MaxY)
		across, up, p.covered = across+2*width, up+2*height, p.covered+width*height
	}
	p.extent, p.across, p.up = e, max(p.across, across), max(p.up, up)
	return p
}

// shape returns the grid of about n cells in which the edges cross the fewest, and how many that is.
func (p *profile) shape(n int) (columns, rows, crossings float64) {
	cells := float64(n)
	columns = min(max(math.Sqrt(cells*p.up/p.across), fewestCells), kernel.MaxCells, max(cells/fewestCells, fewestCells))
	rows = min(max(cells/columns, fewestCells), kernel.MaxCells)
	return columns, rows, p.across*columns + p.up*rows
}

func (p *profile) plane(n int) kernel.Plane {
	columns, rows, _ := p.shape(n)
	x, y := axis(p.extent.MinX, p.extent.MaxX, int(columns)), axis(p.extent.MinY, p.extent.MaxY, int(rows))
	return kernel.Plane{X: x, Y: y}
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
func bulk(values []float64, vertices []int, lo, hi float64) (float64, float64) {
	const flattened, reach = 128, 2
	sample := make([]float64, len(vertices))
	for i, vertex := range vertices {
		sample[i] = values[vertex]
	}
	slices.Sort(sample)
	skip := (len(sample) + 98) / 100 * int(bit(len(sample) > 2))
	first, last := sample[skip], sample[len(sample)-1-skip]
	if first == last || fraction(first, last, lo, hi)*flattened > 1 {
		return lo, hi
	}
	return max(lo, first-reach*(last-first)), min(hi, last+reach*(last-first))
}
