package polyslab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/crs"
	"github.com/polyslab/polyslab/internal/option"
	"github.com/polyslab/polyslab/kernel"
)

// Classifier answers for one layer. It is safe for concurrent use, and needs no
// release. Its answers do not depend on the batch size or the number of workers.
type Classifier struct {
	*engine
	names    coords.Names
	lastPlan atomic.Pointer[plan]
	lastSRID atomic.Pointer[sridAlignment]

	survey               crs.Survey
	points, inside, null atomic.Int64
}

// engine is what the classifiers made by WithColumns share.
type engine struct {
	layer  Layer
	extent crs.Extent
	opts   Options
	kept   []int          // columns of layer.Attributes
	reach  *reach         // nil without Options.Nearest
	bare   *crs.Alignment // for points that come without a schema

	index *index.Index
	busy  atomic.Int32 // goroutines at work
}

// New indexes a layer, which must not change afterwards.
func New(layer *Layer, opts Options) (*Classifier, error) {
	_, err := kernel.Active()
	if err := cmp.Or(err, layer.check(), opts.check()); err != nil {
		return nil, err
	}
	opts.Workers = cmp.Or(opts.Workers, runtime.GOMAXPROCS(0))
	opts.Scale = cmp.Or(opts.Scale, 1)
	if opts.Allocator == nil {
		opts.Allocator = memory.DefaultAllocator
	}
	e := &engine{layer: *layer, extent: crs.Extent(layer.Polygons.Bounds()), opts: opts}
	for _, name := range opts.Keep {
		column, err := layer.attribute(name)
		if err != nil {
			return nil, option.Errorf("%v: %w", option.Name("Keep"), err)
		}
		if !slices.Contains(e.kept, column) {
			e.kept = append(e.kept, column)
			layer.Attributes.Column(column).NullN() // Arrow caches it on first use, without a lock.
		}
	}
	if e.bare, err = crs.Align(crs.Points{Given: opts.PointsCRS}, layer.CRS, e.extent); err != nil {
		return nil, err
	}
	e.index = index.New(layer.Polygons, index.Options{Boundary: opts.Boundary, Fill: opts.Fill, Pick: opts.Pick})
	if e.reach, err = e.newReach(e.index); err != nil {
		return nil, err
	}
	c := &Classifier{engine: e, names: coords.Names{X: opts.X, Y: opts.Y, Geometry: opts.Geometry}}
	if err := c.Expect(context.Background(), opts.ExpectedPoints); err != nil {
		return nil, err
	}
	return c, nil
}

func (o *Options) check() error {
	switch {
	case o.Workers < 0:
		return option.Errorf("%v is %d; give a positive number, or 0 for all cores", option.Name("Workers"), o.Workers)
	case !kernel.Finite(o.Scale, 0) || !kernel.Finite(o.Offset[0], o.Offset[1]):
		return option.Errorf("%v and %v must be finite", option.Name("Scale"), option.Name("Offset"))
	case !slices.Contains([]Boundary{Include, Exclude}, o.Boundary),
		!slices.Contains([]Fill{0, EvenOdd, NonZero}, o.Fill),
		!slices.Contains([]Pick{First, Last, Smallest, All}, o.Pick):
		return errors.New("Options.Boundary, Fill and Pick must each be one of the package's constants")
	}
	return nil
}

func (o *Options) moves() bool { return o.Scale != 1 || o.FlipY || o.Offset != [2]float64{} }

// WithColumns returns a classifier for another run, with other values of
// Options.X, Y and Geometry. It shares c's index, and has its own Stats and Check.
func (c *Classifier) WithColumns(x, y, geometry string) *Classifier {
	return &Classifier{engine: c.engine, names: coords.Names{X: x, Y: y, Geometry: geometry}}
}

// Index returns the index, which grows as points come.
func (c *Classifier) Index() *index.Index { return c.index }

// Expect says that so many more points are coming, so that the index can grow at once to what they repay.
func (c *Classifier) Expect(ctx context.Context, points int64) error {
	return c.index.Expect(ctx, points, c.opts.Workers)
}

// Prepare grows the index to its full size now. Other calls carry on meanwhile.
// If it is cancelled, the classifier goes on working and may try again.
func (c *Classifier) Prepare(ctx context.Context) error { return c.index.Prepare(ctx, c.opts.Workers) }

// Locate returns the owner of one point, or None or Invalid, and its location.
// It does not allocate, ignores Options.Nearest, and counts in no Stats.
func (c *Classifier) Locate(x, y float64) (owner int32, location Location) {
	if c.opts.moves() || c.opts.PointsCRS != "" {
		w := workspaces.Get().(*workspace)
		w.X[0], w.Y[0] = x, y
		xs, ys := c.align(w, w.X[:1], w.Y[:1], c.bare, nil)
		x, y = xs[0], ys[0]
		workspaces.Put(w)
	}
	return c.index.Locate(x, y)
}

// ClassifyXY fills owners with the owner of each point, or None or Invalid.
func (c *Classifier) ClassifyXY(ctx context.Context, x, y []float64, owners []int32) error {
	if len(x) != len(y) || len(x) != len(owners) {
		return fmt.Errorf("x, y and owners have lengths %d, %d and %d; they must be equal", len(x), len(y), len(owners))
	}
	if err := c.checkReach(c.bare); err != nil {
		return err
	}
	p := c.newPass(len(x), c.bare)
	defer p.close()
	p.x, p.y, p.owners = x, y, owners
	return p.run(ctx)
}

// Stats counts the points that a classifier has answered.
type Stats struct {
	Points     int64
	Inside     int64
	Null       int64 // null, empty, NaN, infinite or out of range
	OutOfRange int64 // of those, the ones with a latitude beyond ±90°
}

// Stats returns the counts so far.
func (c *Classifier) Stats() Stats {
	return Stats{c.points.Load(), c.inside.Load(), c.null.Load(), c.survey.BeyondPole()}
}

// Check is for the end of a run; Stream and Counter call it themselves. It fails
// if no point has fallen in the polygons' extent and the coordinates show why:
// the axes are swapped, or one side is in degrees and the other in metres.
func (c *Classifier) Check() error { return c.survey.Check() }
