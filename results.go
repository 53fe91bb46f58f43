package polyslab

import (
	"context"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/polyslab/polyslab/internal/coords"
)

// Classify returns whether each point is inside any polygon. A null, empty, NaN
// or infinite point gives null, here and in every other result.
func (c *Classifier) Classify(ctx context.Context, batch arrow.Record) (*array.Boolean, error) {
	return over(c, batch, func(p *pass, _ *plan) (*array.Boolean, error) {
		a, err := p.answer(ctx, wants{})
		if err != nil {
			return nil, err
		}
		return array.NewBooleanData(a.insideColumn()), nil
	})
}

// Owners returns the number of the polygon that owns each point, or null.
// With Pick All it is the first match; Results lists them all.
func (c *Classifier) Owners(ctx context.Context, batch arrow.Record) (*array.Int32, error) {
	return over(c, batch, func(p *pass, _ *plan) (*array.Int32, error) {
		a, err := p.answer(ctx, wants{owner: true})
		if err != nil {
			return nil, err
		}
		return array.NewInt32Data(a.ownerColumn()), nil
	})
}

// Locations returns "interior", "boundary" or "exterior" for each point.
func (c *Classifier) Locations(ctx context.Context, batch arrow.Record) (*array.String, error) {
	return over(c, batch, func(p *pass, _ *plan) (*array.String, error) {
		a, err := p.answer(ctx, wants{location: true})
		if err != nil {
			return nil, err
		}
		words, err := a.locationColumn(ctx, false)
		if err != nil {
			return nil, err
		}
		return array.NewStringData(words), nil
	})
}

// Results returns the columns that ResultSchema describes.
func (c *Classifier) Results(ctx context.Context, batch arrow.Record) (arrow.Record, error) {
	return c.record(ctx, batch, false)
}

// Append returns the batch's own columns, not copied, followed by those of Results.
func (c *Classifier) Append(ctx context.Context, batch arrow.Record) (arrow.Record, error) {
	return c.record(ctx, batch, true)
}

func (c *Classifier) record(ctx context.Context, batch arrow.Record, appended bool) (arrow.Record, error) {
	return over(c, batch, func(p *pass, plan *plan) (arrow.Record, error) {
		output, err := plan.output()
		if err != nil {
			return nil, err
		}
		schema, columns := output.results, make([]arrow.Array, 0, output.appended.NumFields())
		if appended {
			schema, columns = output.appended, append(columns, batch.Columns()...)
		}
		if columns, err = p.appendResults(ctx, columns); err != nil {
			return nil, err
		}
		return array.NewRecord(schema, columns, batch.NumRows()), nil
	})
}

// Coordinates returns the points as the index sees them: scaled, and transformed
// to the polygons' system, with NaN for null. They count for Check, and Stats
// counts those out of range.
func (c *Classifier) Coordinates(batch arrow.Record) (x, y []float64, err error) {
	x, y = make([]float64, batch.NumRows()), make([]float64, batch.NumRows())
	err = c.during(batch, func(p *pass, _ *plan) error {
		return p.each(context.Background(), p.rows, taskFunc(func(w *workspace, start, end int) error {
			blockX, blockY, err := p.read(w, start, end)
			coords.Store(x[start:], y[start:], blockX, blockY)
			return err
		}))
	})
	if err != nil {
		return nil, nil, err
	}
	return x, y, nil
}

// Place returns what Coordinates and ClassifyXY would, reading each point once. It is for drawing.
func (c *Classifier) Place(ctx context.Context, batch arrow.Record) (x, y []float64, owners []int32, err error) {
	x, y, owners = make([]float64, batch.NumRows()), make([]float64, batch.NumRows()), make([]int32, batch.NumRows())
	err = c.during(batch, func(p *pass, _ *plan) error {
		p.owners = owners
		p.visit = func(_ *workspace, start int, blockX, blockY []float64, _ []int32) {
			coords.Store(x[start:], y[start:], blockX, blockY)
		}
		return p.run(ctx)
	})
	if err != nil {
		return nil, nil, nil, err
	}
	return x, y, owners, nil
}
