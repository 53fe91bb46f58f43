package index

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/polyslab/polyslab/kernel"
)

// survey is the top grid's cells with their pieces, from which each can be cut finer.
type survey struct {
	bands []band
	bytes int
	sites int
	asked int // the number of top cells that was asked for

	// These belong to whoever has the turn to grow the index.
	visits []float32 // by top cell: the points that it has not answered at once
	skip   int       // points until the next that is counted
}

// band is some rows of the top grid. Bands are independent, as an edge's effect
// on a backdrop stays within its row.
type band struct {
	divided
	plane          *kernel.Plane
	firstCell      int32
	leastSlabsCost int       // see slabsCost
	builtFor       []float32 // by site: the visits that it was last cut for
}

// A band has about bandCells cells, so that dividing it stays in the cache, and
// fewer if that would leave it more than bandEdges edges, so that workers can share them.
const bandCells, bandEdges = 1 << 14, 1 << 17

// builder is the working memory of one worker. A divider serves each depth of the recursion.
type builder struct {
	dividers [kernel.CellBits/2 + 2]divider
	leaves   [kernel.CellBits/2 + 2]fallback
	vertices fixedVertices
	dealt    []piece
	grids    []kernel.Word
	tests    []kernel.Test
}

var builders = sync.Pool{New: func() any { return new(builder) }}

// withBuilder lends a builder for a top grid. One that panics is not reused.
func (ix *Index) withBuilder(top *kernel.Plane, use func(*builder)) {
	b := builders.Get().(*builder)
	for i := range b.dividers {
		b.dividers[i].Index, b.dividers[i].x, b.dividers[i].y = ix, &top.X, &top.Y
	}
	use(b)
	for i := range b.dividers {
		b.dividers[i].Index, b.dividers[i].x, b.dividers[i].y = nil, nil, nil
	}
	builders.Put(b)
}

var oneCell = kernel.Plane{X: kernel.Axis{Scale: 1}, Y: kernel.Axis{Scale: 1}}

// surveyed returns cells on top grids of about the given sizes. Those that edges touch have no leaves yet.
func (ix *Index) surveyed(ctx context.Context, workers int, sizes topSizes, small bool) (*cells, error) {
	c, words := &cells{small: small, survey: new(survey)}, 0
	c.top.Planes = table[kernel.Plane](len(sizes))[:len(sizes)]
	for group, n := range sizes {
		plane := oneCell
		if n > 0 {
			plane = ix.profileOf(group).plane(n)
		}
		plane.First, words = uint32(words), words+plane.X.Cells()*plane.Y.Cells()
		c.top.Planes[group] = plane
	}
	c.top.Words = table[kernel.Word](words)[:words]
	bands, faults := make([][]band, len(sizes)), make([]error, len(sizes))
	err := inParallel(ctx, workers, len(sizes), func(group int) {
		if sizes[group] == 0 {
			c.top.Words[c.top.Planes[group].First] = kernel.AskSlabs
		} else {
			bands[group], faults[group] = ix.surveyGroup(ctx, 1+(workers-1)/len(sizes), c, group)
		}
	})
	c.survey.bands, c.survey.bytes = slices.Concat(bands...), 4*words // for the visits
	for _, b := range c.survey.bands {
		c.survey.sites += len(b.sites)
		c.survey.bytes += bytesOf(b.sites) + bytesOf(b.pieces) + bytesOf(b.builtFor)
	}
	c.survey.bytes += bytesOf(c.survey.bands)
	return c, cmp.Or(append(faults, err)...)
}

// surveyGroup fills in a group's top grid, and returns its bands.
func (ix *Index) surveyGroup(ctx context.Context, workers int, c *cells, group int) ([]band, error) {
	g, plane := &ix.groups[group], &c.top.Planes[group]
	columns, rows := plane.X.Cells(), plane.Y.Cells()
	count := min(max(columns*rows/bandCells, g.edges/bandEdges, 1), rows)
	height := (rows + count - 1) / count
	hands := make([][][]piece, min(workers, 1+g.size()/manyParts)) // by share of the parts, and then by band
	err := inParallel(ctx, workers, len(hands), func(i int) {
		first, end := g.first+position(i*g.size()/len(hands)), g.first+position((i+1)*g.size()/len(hands))
		hands[i] = newDealer(plane, height).deal(ix, first, end, c.small)
	})
	if err != nil {
		return nil, err
	}
	bands, slabsCost := make([]band, len(hands[0])), 96+int(ix.growth.profiles[group].up/16)
	return bands, inParallel(ctx, workers, len(bands), func(i int) {
		ix.withBuilder(plane, func(b *builder) {
			d, bottom, top := &b.dividers[0], i*height, min((i+1)*height, rows)
			b.dealt = b.dealt[:0]
			for _, hand := range hands {
				b.dealt, hand[i] = append(b.dealt, hand[i]...), nil
			}
			whole := region{fixed{0, int32(bottom << kernel.CellBits)}, fixed{int32(plane.X.Last), int32(top<<kernel.CellBits - 1)}, b.dealt, kernel.Outside}
			d.divide(&whole, kernel.CellBits, &b.vertices)
			bands[i] = band{d.divided, plane, int32(plane.First) + int32(bottom*columns), slabsCost, make([]float32, len(d.sites))}
			bands[i].sites, d.pieces = slices.Clone(d.sites), nil
			copy(c.top.Words[bands[i].firstCell:], d.words)
		})
	})
}
