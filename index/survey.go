package index

import (
	"context"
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
	firstCell int32
	builtFor  []float32 // by site: the visits that it was last cut for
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
	tests    []test
}

var builders = sync.Pool{New: func() any { return new(builder) }}

// withBuilder lends a builder for a top grid. One that panics is not reused.
func (ix *Index) withBuilder(top *kernel.Grid, use func(*builder)) {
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

// surveyed returns cells on a top grid of about n. Those that edges touch have no leaves yet.
func (ix *Index) surveyed(ctx context.Context, workers, n int, small bool) (*cells, error) {
	c := &cells{top: ix.profile().grid(n), small: small, survey: new(survey)}
	columns, rows := c.top.X.Cells(), c.top.Y.Cells()
	count := min(max(columns*rows/bandCells, ix.edges/bandEdges, 1), rows)
	height := (rows + count - 1) / count
	hands := make([][][]piece, min(workers, 1+len(ix.parts)/manyParts)) // by share of the parts, and then by band
	err := inParallel(ctx, workers, len(hands), func(i int) {
		hands[i] = newDealer(&c.top, height).deal(ix, i*len(ix.parts)/len(hands), (i+1)*len(ix.parts)/len(hands), small)
	})
	if err != nil {
		return nil, err
	}
	c.survey.bands = make([]band, len(hands[0]))
	err = inParallel(ctx, workers, len(c.survey.bands), func(i int) {
		ix.withBuilder(&c.top, func(b *builder) {
			d, bottom, top := &b.dividers[0], i*height, min((i+1)*height, rows)
			b.dealt = b.dealt[:0]
			for _, hand := range hands {
				b.dealt, hand[i] = append(b.dealt, hand[i]...), nil
			}
			whole := region{fixed{0, int32(bottom << kernel.CellBits)}, fixed{int32(c.top.X.Last), int32(top<<kernel.CellBits - 1)}, b.dealt, kernel.Outside}
			d.divide(&whole, kernel.CellBits, &b.vertices)
			copy(c.top.Words[bottom*columns:], d.words)
			own := &c.survey.bands[i]
			own.divided, own.firstCell, own.builtFor = d.divided, int32(bottom*columns), make([]float32, len(d.sites))
			own.sites, d.pieces = append([]site(nil), d.sites...), nil
		})
	})
	c.survey.bytes = 4 * len(c.top.Words) // for the visits
	for _, b := range c.survey.bands {
		c.survey.sites += len(b.sites)
		c.survey.bytes += bytesOf(b.sites) + bytesOf(b.pieces) + bytesOf(b.builtFor)
	}
	return c, err
}

