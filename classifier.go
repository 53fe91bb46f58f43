package polyslab

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/attribute"
	"github.com/polyslab/polyslab/internal/condition"
	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/crew"
	"github.com/polyslab/polyslab/internal/crs"
	"github.com/polyslab/polyslab/internal/emit"
	"github.com/polyslab/polyslab/internal/option"
	"github.com/polyslab/polyslab/internal/ordered"
	"github.com/polyslab/polyslab/internal/stage"
	"github.com/polyslab/polyslab/kernel"
)

// Classifier answers for one layer. It is safe for concurrent use, and needs no
// release. Its answers do not depend on the batch size or the number of workers.
type Classifier struct {
	*shared
	names                  coords.Names
	lastPlan, lastSRIDPlan atomic.Pointer[plan]

	// What is known of the run so far.
	totals    stage.Totals
	survey    crs.Survey
	agreement condition.Agreement
}

// shared is what the classifiers made by WithColumns have in common.
type shared struct {
	given  Layer
	opts   Options
	layout emit.Layout
	crew   crew.Crew

	engine  *engine
	bare    *crs.Alignment // for points that come without a schema
	onGlobe struct {       // see engineFor
		sync.Once
		engine *engine
		err    error
	}
}

// New indexes a layer, which must not change afterwards.
func New(layer *Layer, opts Options) (*Classifier, error) {
	_, err := kernel.Active()
	if err := cmp.Or(err, layer.check(), opts.check()); err != nil {
		return nil, err
	}
	opts.Workers = ordered.Workers(opts.Workers)
	if opts.Allocator == nil {
		opts.Allocator = memory.DefaultAllocator
	}
	s := &shared{given: *layer, opts: opts, crew: crew.Crew{Workers: opts.Workers}}
	s.layout = emit.Layout{ID: opts.ID, Location: opts.Location, Distance: opts.Nearest != "", Prefix: opts.Prefix, Dictionary: opts.Dictionary}
	if opts.Explode {
		s.layout.Shape = emit.Exploded
	} else if opts.Pick == All {
		s.layout.Shape = emit.Lists
	}
	if s.layout.Kept, err = attribute.Select(layer.Attributes, opts.Keep); err != nil {
		return nil, option.Errorf("%v: %w", option.Name("Keep"), err)
	}
	if s.engine, err = newEngine(s.given, &s.opts, opts.PointsCRS); err != nil {
		return nil, err
	}
	if s.bare, err = s.engine.align(crs.Points{Given: opts.PointsCRS}); err != nil {
		return nil, err
	}
	c := &Classifier{shared: s, names: coords.Names{X: opts.X, Y: opts.Y, Geometry: opts.Geometry, LatLon: opts.LatLon}}
	if err := c.Expect(context.Background(), opts.ExpectedPoints); err != nil {
		return nil, err
	}
	return c, nil
}

// WithColumns returns a classifier for another run, with other values of Options.X, Y and
// Geometry; if all are empty, LatLon still holds. It shares c's index, and has its own
// Stats, Check and Notes.
func (c *Classifier) WithColumns(x, y, geometry string) *Classifier {
	names := coords.Names{X: x, Y: y, Geometry: geometry}
	if names == (coords.Names{}) {
		names.LatLon = c.opts.LatLon
	}
	return &Classifier{shared: c.shared, names: names}
}

// Layer returns the layer as it is indexed for points with a schema, which may be nil:
// with its discs, flattened curves and cuts, and Notes on the features that match nothing.
func (c *Classifier) Layer(points *arrow.Schema) (*Layer, error) {
	if points == nil {
		return &c.engine.layer, nil
	}
	p, err := c.planFor(points, 0)
	if err != nil {
		return nil, err
	}
	return &p.engine.layer, nil
}

// latest returns the engine that the latest points went to.
func (c *Classifier) latest() *engine {
	if p := c.lastPlan.Load(); p != nil {
		return p.engine
	}
	return c.engine
}

// Index returns the index, which grows as points come.
func (c *Classifier) Index() *index.Index { return c.latest().index }

// MostMatches estimates the most polygons that one point matches. With Pick All,
// a batch takes memory for so many a row.
func (c *Classifier) MostMatches() int {
	e := c.latest()
	most := stage.Deepest(e.layer.Polygons)
	if e.conditions != nil {
		return max(min(most, e.conditions.MostMatches()), 1)
	}
	return most
}

// Expect says that so many more points are coming, so that the index can grow at once to what they repay.
func (c *Classifier) Expect(ctx context.Context, points int64) error {
	return c.latest().grower().Expect(ctx, points, c.opts.Workers)
}

// Prepare grows the index to its full size now. Other calls carry on meanwhile.
// If it is cancelled, the classifier goes on working and may try again.
func (c *Classifier) Prepare(ctx context.Context) error {
	return c.latest().grower().Prepare(ctx, c.opts.Workers)
}

// Locate returns the owner of one point, or None or Invalid, and its location.
// It goes by position alone, without Options.Nearest, Match and Between.
// It allocates only when the index grows, and counts in no Stats.
func (c *Classifier) Locate(x, y float64) (owner int32, location Location) {
	if move := c.opts.move(); move.Changes() || c.opts.PointsCRS != "" {
		placer := stage.Placer{Move: move, Alignment: c.bare}
		x, y = placer.PlaceOne(x, y)
	}
	return c.engine.index.Locate(x, y)
}

// Stats counts the points that a classifier has answered.
type Stats struct {
	Points     int64
	Inside     int64
	Null       int64 // null, empty, NaN, infinite or out of range
	OutOfRange int64 // of those, the ones with a longitude beyond ±360° or a latitude beyond ±90°
}

// Stats returns the counts so far.
func (c *Classifier) Stats() Stats {
	return Stats{c.totals.Points.Load(), c.totals.Inside.Load(), c.totals.Null.Load(), c.survey.Impossible()}
}

// Check is for the end of a run; Stream and Counter call it themselves. It fails
// if the bulk of the points do not line up with the polygons and the coordinates
// show why, as when the axes are swapped, or degrees meet metres.
func (c *Classifier) Check() error { return c.survey.Check() }

// Notes is for the end of a run too. It returns what a user should be told although
// it may be no mistake, such as that no point had the key of any polygon.
func (c *Classifier) Notes() []error {
	notes := c.survey.Notes()
	if note := c.agreement.Note(); note != nil {
		notes = append(notes, note)
	}
	return notes
}
