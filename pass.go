package polyslab

import (
	"context"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/crs"
)

// pass is one call's way from points to answers. Passes are pooled, so that a
// call allocates only what it returns.
type pass struct {
	*Classifier
	alignment *crs.Alignment
	rows      int

	// The points are in a batch if bound is set, else in x and y.
	bound bool
	batch coords.Points
	x, y  []float64

	// Answers for every row; those left nil are not wanted.
	insideBits, finiteBits []byte
	ownedBits              []byte // inside, or within reach of Options.Nearest
	owners                 []int32
	locations              []Location
	distances              []float64
	ends                   []int32 // of each row's matches, counted from its block's first
	blockMatches           [][]int32

	findsAll bool // each block's matches are found, in the workspace

	// visit, if set, is given each block's owners, which are Invalid for null points.
	visit func(w *workspace, start int, x, y []float64, owners []int32)

	held []releaser // until the pass closes
}

type releaser interface{ Release() }

var passes = sync.Pool{New: func() any { return new(pass) }}

func (c *Classifier) newPass(rows int, alignment *crs.Alignment) *pass {
	p := passes.Get().(*pass)
	p.Classifier, p.rows, p.alignment = c, rows, alignment
	return p
}

// over is during for a use that has a result.
func over[T any](c *Classifier, batch arrow.Record, use func(*pass, *plan) (T, error)) (result T, err error) {
	err = c.during(batch, func(p *pass, plan *plan) (err error) {
		result, err = use(p, plan)
		return err
	})
	return result, err
}

// during calls use with a pass over a batch, and then releases what the pass holds.
func (c *Classifier) during(batch arrow.Record, use func(*pass, *plan) error) (err error) {
	defer catch(&err)
	plan, err := c.planFor(batch.Schema())
	if err != nil {
		return err
	}
	p := c.newPass(int(batch.NumRows()), plan.alignment)
	defer p.close()
	p.bound, p.batch.BadRowsNull = true, c.opts.BadRowsNull
	if err := p.batch.Bind(plan.columns, batch); err != nil {
		return err
	}
	if c.opts.PointsCRS == "" && plan.columns.CRS == "" {
		if srid := p.batch.SRID(p.rows); srid != 0 {
			if p.alignment, err = c.alignSRID(srid); err != nil {
				return err
			}
		}
	}
	return use(p, plan)
}

func (p *pass) close() {
	for _, held := range p.held {
		held.Release()
	}
	clear(p.held)
	p.batch.Unbind()
	*p = pass{batch: p.batch, blockMatches: p.blockMatches, held: p.held[:0]}
	passes.Put(p)
}

// hold releases something when the pass closes, by when the results have retained it.
func hold[T releaser](p *pass, held T) T {
	p.held = append(p.held, held)
	return held
}

// allocate returns room for n elements, which need not be zero, from the caller's allocator.
func allocate[T any](p *pass, n int) (*memory.Buffer, []T) {
	buffer := hold(p, memory.NewResizableBuffer(p.opts.Allocator))
	buffer.Resize(n * coords.SizeOf[T]())
	return buffer, coords.Cast[T](buffer)
}

func allocateBits(p *pass, n int) (*memory.Buffer, []byte) { return allocate[byte](p, (n+7)/8) }

// bitsOf returns the bytes of a bitmap for the rows from start, a multiple of 8, to end.
func bitsOf(bitmap []byte, start, end int) []byte { return bitmap[start/8 : (end+7)/8] }

func (p *pass) run(ctx context.Context) (err error) {
	if err = p.Expect(ctx, int64(p.rows)); err != nil {
		return err
	}
	for p.ends != nil && len(p.blockMatches)*blockRows < p.rows {
		p.blockMatches = append(p.blockMatches, nil)
	}
	return p.each(ctx, p.rows, p)
}

// read returns a block of points in the polygons' coordinates.
func (p *pass) read(w *workspace, start, end int) (x, y []float64, err error) {
	if !p.bound {
		x, y = p.x[start:end], p.y[start:end]
	} else if x, y, err = p.batch.Read(&w.Block, start, end); err != nil {
		return nil, nil, err
	}
	x, y = p.align(w, x, y, p.alignment, &p.survey)
	return x, y, nil
}

func (e *engine) align(w *workspace, x, y []float64, alignment *crs.Alignment, survey *crs.Survey) (_, _ []float64) {
	if o := &e.opts; o.moves() {
		scaleY := o.Scale
		if o.FlipY {
			scaleY = -scaleY
		}
		x, y = move(w.X[:], x, o.Scale, o.Offset[0]), move(w.Y[:], y, scaleY, o.Offset[1])
	}
	return alignment.Apply(x, y, w.X[:], w.Y[:], survey)
}

func move(to, from []float64, scale, offset float64) []float64 {
	to = to[:len(from)]
	for i, v := range from {
		to[i] = float64(v*scale) + offset // not fused, so every CPU rounds alike
	}
	return to
}

func (p *pass) do(w *workspace, start, end int) error {
	x, y, err := p.read(w, start, end)
	if err != nil {
		return err
	}
	n := end - start
	out := index.Answers{Inside: bitsOf(w.inside[:], 0, n), Finite: bitsOf(w.finite[:], 0, n)}
	if p.insideBits != nil {
		out.Inside, out.Finite = bitsOf(p.insideBits, start, end), bitsOf(p.finiteBits, start, end)
	}
	if p.owners != nil {
		out.Owner = p.owners[start:end]
	} else if p.visit != nil || p.findsAll {
		out.Owner = w.owners[:n]
	}
	if p.locations != nil {
		out.Location = p.locations[start:end]
	}
	if p.findsAll {
		w.matches.find(p.index, x, y)
	}
	if p.findsAll && out.Location == nil {
		w.matches.answer(x, y, out)
	} else {
		p.index.Classify(x, y, out)
	}

	p.points.Add(int64(n))
	p.inside.Add(int64(bitutil.CountSetBits(out.Inside, 0, n)))
	if nulls := n - bitutil.CountSetBits(out.Finite, 0, n); nulls > 0 {
		p.null.Add(int64(nulls))
	}
	if p.reach != nil && out.Owner != nil {
		p.adopt(w, start, x, y, out.Owner)
	}
	if p.ends != nil {
		block := &p.blockMatches[start/blockRows]
		*block = append((*block)[:0], w.matches.polygons...)
		copy(p.ends[start:], w.matches.ends)
	}
	if p.visit != nil {
		p.visit(w, start, x, y, out.Owner)
	}
	return nil
}
