package polyslab

import (
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/column"
	"github.com/polyslab/polyslab/internal/condition"
	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/crew"
	"github.com/polyslab/polyslab/internal/crs"
	"github.com/polyslab/polyslab/internal/emit"
	"github.com/polyslab/polyslab/internal/shapes"
	"github.com/polyslab/polyslab/internal/stage"
)

// The stages are put together from what is settled at three times: an engine
// for the layer, a plan for each schema of points, and a pass for each batch.

// engine is a layer made ready for points.
type engine struct {
	layer      Layer // as it is indexed
	settled    shapes.Settled
	extent     crs.Extent
	index      *index.Index
	reach      *stage.Reach   // nil without Options.Nearest
	conditions *condition.Set // nil without Options.Match and Between
}

// newEngine indexes a layer for points in a system, which may be unknown.
func newEngine(given Layer, opts *Options, pointsCRS string) (e *engine, err error) {
	e = new(engine)
	if e.layer, e.settled, err = given.settle(pointsCRS, opts); err != nil {
		return nil, err
	}
	e.extent = crs.Extent(e.layer.Polygons.Bounds())
	e.index = index.New(e.layer.Polygons, index.Options{Boundary: opts.Boundary, Fill: opts.Fill, Pick: opts.Pick})
	if opts.Nearest != "" {
		if e.reach, err = stage.NewReach(opts.Nearest, e.index, e.extent, e.layer.CRS, opts.PointsCRS); err != nil {
			return nil, err
		}
	}
	if len(opts.Columns()) == 0 {
		return e, nil
	}
	var keys []condition.Key
	for _, key := range opts.Match {
		keys = append(keys, condition.Key(key))
	}
	var ranges []condition.Range
	for _, r := range opts.Between {
		ranges = append(ranges, condition.Range(r))
	}
	e.conditions, err = condition.New(condition.Layer{Index: e.index, Polygons: e.layer.Polygons.Len(), Attributes: e.layer.Attributes,
		Selected: e.layer.Selected, Nearest: e.reach.Search}, keys, ranges)
	if err != nil {
		return nil, err
	}
	e.layer.Notes = append(e.layer.Notes, e.conditions.Notes()...)
	return e, nil
}

// grower is an index, or the one that conditions use in its place.
type grower interface {
	Expect(ctx context.Context, points int64, workers int) error
	Prepare(ctx context.Context, workers int) error
}

func (e *engine) grower() grower {
	if e.conditions != nil {
		return e.conditions.Grouped()
	}
	return e.index
}

func (e *engine) align(points crs.Points) (*crs.Alignment, error) {
	points.Side = e.side
	return crs.Align(points, e.layer.CRS, e.extent)
}

// side chooses which of its two longitudes a point on the antimeridian is tried at.
func (e *engine) side(west, east, y float64) float64 {
	inWest, _ := e.index.Locate(west, y)
	inEast, _ := e.index.Locate(east, y)
	if inWest < 0 || inEast >= 0 && e.index.Rank(inEast) < e.index.Rank(inWest) {
		return east
	}
	return west
}

// plan is all that follows from the points' schema, so that a batch repeats none of it.
type plan struct {
	schema     *arrow.Schema
	srid       int // that the points' values carry, or 0
	columns    *coords.Columns
	engine     *engine
	alignment  *crs.Alignment
	conditions *condition.Plan
	// output is lazy because a name that is taken matters only to calls that return a record.
	output func() (schemas, error)
}

type schemas struct{ results, appended *arrow.Schema }

func (c *Classifier) planFor(schema *arrow.Schema, srid int) (p *plan, err error) {
	last := &c.lastPlan
	if srid != 0 {
		last = &c.lastSRIDPlan
	}
	if p = last.Load(); p != nil && p.srid == srid && (p.schema == schema || sameSchema(p.schema, schema)) {
		return p, nil
	}
	p = &plan{schema: schema, srid: srid}
	if p.columns, err = coords.Find(schema, c.names); err != nil {
		return nil, err
	}
	points := crs.Points{Given: c.opts.PointsCRS, Declared: p.columns.CRS, LonLat: p.columns.LonLat}
	if names := p.columns.Names; srid != 0 {
		points.Declared = "EPSG:" + strconv.Itoa(srid)
	} else if len(names) == 2 {
		points.X, points.Y = names[0], names[1]
	}
	if p.engine, err = c.engineFor(points); err != nil {
		return nil, err
	}
	if p.alignment, err = p.engine.align(points); err != nil {
		return nil, err
	}
	if err := p.engine.reach.Check(p.alignment); err != nil {
		return nil, err
	}
	if p.engine.conditions != nil {
		if p.conditions, err = p.engine.conditions.For(schema); err != nil {
			return nil, err
		}
	}
	p.output = sync.OnceValues(func() (schemas, error) {
		added, err := c.layout.Fields(schema)
		if err != nil {
			return schemas{}, err
		}
		metadata := schema.Metadata()
		return schemas{arrow.NewSchema(added, nil), arrow.NewSchema(slices.Concat(schema.Fields(), added), &metadata)}, nil
	})
	last.Store(p)
	return p, nil
}

func sameSchema(a, b *arrow.Schema) bool { return a.Equal(b) && a.Metadata().Equal(b.Metadata()) }

func (c *Classifier) outputFor(schema *arrow.Schema) (schemas, error) {
	p, err := c.planFor(schema, 0)
	if err != nil {
		return schemas{}, err
	}
	return p.output()
}

// engineFor returns the usual engine, unless it is the points that show the polygons
// to be in longitude and latitude, and that changes their shapes.
func (s *shared) engineFor(points crs.Points) (*engine, error) {
	system := points.TakenAs("")
	if !s.engine.settled.ChangesFor(system) {
		return s.engine, nil
	}
	globe := &s.onGlobe
	globe.Do(func() { globe.engine, globe.err = newEngine(s.given, &s.opts, system) })
	return globe.engine, globe.err
}

// pass is one call's way from points to answers. Passes are pooled, so that a
// call allocates only what it returns.
type pass struct {
	stage.Pass
	rows    int
	points  coords.Points
	maker   column.Maker
	answers emit.Answers
	slices  emit.Slices
}

var passes = sync.Pool{New: func() any { return new(pass) }}

func (c *Classifier) newPass(e *engine, alignment *crs.Alignment, rows int) *pass {
	p := passes.Get().(*pass)
	p.rows, p.Totals = rows, &c.totals
	p.Placer = stage.Placer{Move: c.opts.move(), Survey: &c.survey}
	p.maker.Allocator, p.maker.Crew = c.opts.Allocator, &c.crew
	p.setEngine(e, alignment)
	return p
}

func (p *pass) setEngine(e *engine, alignment *crs.Alignment) {
	p.Alignment, p.Index, p.Reach = alignment, e.index, e.reach
}

func (p *pass) close() {
	p.maker.Release()
	p.points.Unbind()
	p.answers.Forget()
	p.Pass, p.slices, p.maker.Allocator, p.maker.Crew = stage.Pass{}, emit.Slices{}, nil, nil
	passes.Put(p)
}

func (p *pass) run(ctx context.Context, to stage.Emitter) error {
	p.Emitter = to
	var ix grower = p.Index
	if p.Conditions != nil {
		ix = p.Conditions.Grouped()
	}
	if err := ix.Expect(ctx, int64(p.rows), p.maker.Crew.Workers); err != nil {
		return err
	}
	return p.maker.Crew.Each(ctx, p.rows, &p.Pass)
}

// withPass calls use with a pass over a batch, and then releases what the pass has made.
func (c *Classifier) withPass(batch arrow.Record, use func(*pass) error) (err error) {
	defer crew.Catch(&err)
	plan, err := c.planFor(batch.Schema(), 0)
	if err != nil {
		return err
	}
	p := c.newPass(plan.engine, plan.alignment, int(batch.NumRows()))
	defer p.close()
	p.Points, p.points.BadRowsNull = &p.points, c.opts.BadRowsNull
	if err := p.points.Bind(plan.columns, batch); err != nil {
		return err
	}
	if c.opts.PointsCRS == "" && plan.columns.CRS == "" {
		if srid := p.points.SRID(p.rows); srid != 0 {
			if plan, err = c.planFor(batch.Schema(), srid); err != nil {
				return err
			}
			p.setEngine(plan.engine, plan.alignment)
		}
	}
	if plan.conditions != nil {
		p.Conditions = plan.conditions.In(batch, c.opts.BadRowsNull, &c.agreement)
	}
	return use(p)
}

// withAnswers calls use once the pass's answers have what a layout needs.
func (c *Classifier) withAnswers(ctx context.Context, batch arrow.Record, layout emit.Layout, use func(*pass) error) error {
	return c.withPass(batch, func(p *pass) error {
		p.answers.Start(&p.maker, layout, p.Index, p.rows, p.Reach != nil)
		if err := p.run(ctx, &p.answers); err != nil {
			return err
		}
		return use(p)
	})
}
