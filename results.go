package polyslab

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/polyslab/polyslab/internal/crew"
	"github.com/polyslab/polyslab/internal/emit"
	"github.com/polyslab/polyslab/internal/option"
	"github.com/polyslab/polyslab/internal/ordered"
	"github.com/polyslab/polyslab/internal/stage"
)

// Classify returns whether each point is inside any polygon. A null, empty, NaN
// or infinite point gives null, here and in every other result.
func (c *Classifier) Classify(ctx context.Context, batch arrow.Record) (inside *array.Boolean, err error) {
	err = c.withAnswers(ctx, batch, emit.Layout{}, func(p *pass) error {
		inside = array.NewBooleanData(p.answers.Inside())
		return nil
	})
	return inside, err
}

// Owners returns the number of the polygon that owns each point, or null.
// With Pick All it is the first match; Results lists them all.
func (c *Classifier) Owners(ctx context.Context, batch arrow.Record) (owners *array.Int32, err error) {
	err = c.withAnswers(ctx, batch, emit.Layout{ID: true}, func(p *pass) error {
		owners = array.NewInt32Data(p.answers.Owners())
		return nil
	})
	return owners, err
}

// Locations returns "interior", "boundary" or "exterior" for each point.
func (c *Classifier) Locations(ctx context.Context, batch arrow.Record) (locations *array.String, err error) {
	err = c.withAnswers(ctx, batch, emit.Layout{Location: true}, func(p *pass) error {
		words, err := p.answers.Locations(ctx)
		if err == nil {
			locations = array.NewStringData(words)
		}
		return err
	})
	return locations, err
}

// ResultSchema returns the columns that Results gives for points with a schema:
// "inside", then those that the options add. It reports what is wrong with the
// names or the coordinate system of the points before any is read.
func (c *Classifier) ResultSchema(points *arrow.Schema) (*arrow.Schema, error) {
	output, err := c.outputFor(points)
	return output.results, err
}

// Results returns the columns that ResultSchema describes.
func (c *Classifier) Results(ctx context.Context, batch arrow.Record) (arrow.Record, error) {
	results, _, err := c.record(ctx, batch, false)
	return results, err
}

// ResultsWithRows is Results for Options.Explode: rows has, for each row of the
// results, the batch's row that it is about. Without Explode, rows is nil.
func (c *Classifier) ResultsWithRows(ctx context.Context, batch arrow.Record) (results arrow.Record, rows []int32, err error) {
	return c.record(ctx, batch, false)
}

// Append returns the batch's own columns followed by those of Results.
// They are not copied, unless Options.Explode repeats some of their rows.
func (c *Classifier) Append(ctx context.Context, batch arrow.Record) (arrow.Record, error) {
	appended, _, err := c.record(ctx, batch, true)
	return appended, err
}

func (c *Classifier) record(ctx context.Context, batch arrow.Record, appended bool) (record arrow.Record, rows []int32, err error) {
	output, err := c.outputFor(batch.Schema())
	if err != nil {
		return nil, nil, err
	}
	err = c.withAnswers(ctx, batch, c.layout, func(p *pass) (err error) {
		schema, columns := output.results, make([]arrow.Array, 0, output.appended.NumFields())
		if appended {
			schema, columns = output.appended, append(columns, batch.Columns()...)
		}
		if columns, rows, err = p.answers.Columns(ctx, columns); err != nil {
			return err
		}
		if appended && len(rows) > p.rows { // Every point keeps a row, so otherwise none repeats.
			repeated, err := p.maker.TakeColumns(ctx, batch, rows)
			if err != nil {
				return err
			}
			copy(columns, repeated)
		}
		record = array.NewRecord(schema, columns, int64(columns[len(columns)-1].Len()))
		return nil
	})
	return record, rows, err
}

// ClassifyXY fills owners with the owner of each point, or None or Invalid.
func (c *Classifier) ClassifyXY(ctx context.Context, x, y []float64, owners []int32) error {
	if len(x) != len(y) || len(x) != len(owners) {
		return fmt.Errorf("x, y and owners have lengths %d, %d and %d; they must be equal", len(x), len(y), len(owners))
	}
	if len(c.opts.Columns()) > 0 {
		return option.Errorf("%v and %v need the columns %q; give a table in place of x and y", option.Name("Match"), option.Name("Between"), c.opts.Columns())
	}
	if err := c.engine.reach.Check(c.bare); err != nil {
		return err
	}
	p := c.newPass(c.engine, c.bare, len(x))
	defer p.close()
	p.X, p.Y, p.slices.Owners = x, y, owners
	return p.run(ctx, &p.slices)
}

// Coordinates returns the points as the index sees them: scaled, and transformed
// to the polygons' system, with NaN for null. They count for Check, and Stats
// counts those out of range.
func (c *Classifier) Coordinates(batch arrow.Record) (x, y []float64, err error) {
	to := &emit.Slices{X: make([]float64, batch.NumRows()), Y: make([]float64, batch.NumRows())}
	err = c.withPass(batch, func(p *pass) error {
		p.Emitter = to
		return c.crew.Each(context.Background(), p.rows, stage.Placing{Pass: &p.Pass})
	})
	if err != nil {
		return nil, nil, err
	}
	return to.X, to.Y, nil
}

// Place returns what Coordinates and Owners would, as slices, reading each point once. It is for drawing.
func (c *Classifier) Place(ctx context.Context, batch arrow.Record) (x, y []float64, owners []int32, err error) {
	placed, err := c.place(ctx, batch, false)
	return placed.X, placed.Y, placed.Owners, err
}

// PlaceMatches is Place, and also lists the polygons that a Counter would count the points in.
func (c *Classifier) PlaceMatches(ctx context.Context, batch arrow.Record) (x, y []float64, owners, matches []int32, err error) {
	placed, err := c.place(ctx, batch, c.opts.Pick == All)
	if matches = slices.Concat(placed.Matches...); c.opts.Pick != All {
		matches = slices.DeleteFunc(slices.Clone(placed.Owners), func(owner int32) bool { return owner < 0 })
	}
	return placed.X, placed.Y, placed.Owners, matches, err
}

func (c *Classifier) place(ctx context.Context, batch arrow.Record, listed bool) (emit.Slices, error) {
	n := int(batch.NumRows())
	to := emit.Slices{X: make([]float64, n), Y: make([]float64, n), Owners: make([]int32, n)}
	if listed {
		to.Matches = make([][]int32, crew.Blocks(n))
	}
	if err := c.withPass(batch, func(p *pass) error { return p.run(ctx, &to) }); err != nil {
		return emit.Slices{}, err
	}
	return to, nil
}

// Stream returns a reader of what Append gives for each batch of points, in order.
// It works on up to Options.Workers batches ahead, and gives each as soon as it
// is done. When Next returns false, Err has any failure, including that of Check.
//
// Only the stream may call points.Next until the stream is released. Releasing
// it early stops the work, and waits for a call of points.Next that is under way.
func (c *Classifier) Stream(ctx context.Context, points array.RecordReader) (array.RecordReader, error) {
	output, err := c.outputFor(points.Schema())
	if err != nil {
		return nil, err
	}
	appending := ordered.Map[arrow.Record, arrow.Record]{Workers: c.opts.Workers, Work: c.Append}
	appending.Release = func(batch, appended arrow.Record) {
		if batch.Release(); appended != nil {
			appended.Release()
		}
	}
	points.Retain()
	s := &stream{schema: output.appended, check: c.Check}
	s.references.Store(1)
	s.run = appending.Start(ctx, func(yield func(arrow.Record, error) bool) {
		defer points.Release()
		for ctx.Err() == nil && points.Next() {
			batch := points.Record()
			if batch.Retain(); !yield(batch, nil) {
				return
			}
		}
		// Arrow's Parquet reader reports its end as an error.
		if err := points.Err(); err != nil && err != io.EOF {
			yield(nil, err)
		} else if ctx.Err() != nil {
			yield(nil, ctx.Err())
		}
	})
	return s, nil
}

type stream struct {
	run        *ordered.Run[arrow.Record, arrow.Record]
	schema     *arrow.Schema
	check      func() error
	references atomic.Int64
	current    arrow.Record
	err        error
}

func (s *stream) Next() bool {
	if s.run.Next() {
		s.current = s.run.Result()
		return true
	}
	if s.current, s.err = nil, s.run.Err(); s.err == nil {
		s.err = s.check()
	}
	return false
}

func (s *stream) Schema() *arrow.Schema { return s.schema }
func (s *stream) Record() arrow.Record  { return s.current }
func (s *stream) Err() error            { return s.err }
func (s *stream) Retain()               { s.references.Add(1) }

func (s *stream) Release() {
	if s.references.Add(-1) == 0 {
		s.run.Close()
	}
}
