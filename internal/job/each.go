package job

import (
	"context"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest/arrow18"
	"github.com/polyslab/polyslab/kernel"
)

// Batch is some points and their answers. Its slices are the receiver's to keep.
type Batch struct {
	X, Y   []float64 // in the polygons' coordinates; NaN for null
	Owners []int32   // a polygon's number, polyslab.None or polyslab.Invalid
}

// Each calls use with every batch of points, in order and one at a time.
func (j *Job) Each(ctx context.Context, use func(Batch) error) error {
	o := j.spec.Options
	drawer := j.Classifier.WithColumns(o.X, o.Y, o.Geometry) // so that no point is counted twice
	return j.run(ctx, j.coordinates(), func(ctx context.Context, t *task) error {
		points := arrow18.ToV15(t.batch)
		defer points.Release()
		batch, err := j.answer(ctx, drawer, points)
		t.finish = func() error { return use(batch) }
		return err
	})
}

func (j *Job) answer(ctx context.Context, drawer *polyslab.Classifier, points arrow.Record) (b Batch, err error) {
	owners, err := j.Classifier.Owners(ctx, points)
	if err != nil {
		return b, err
	}
	defer owners.Release()
	if b.X, b.Y, err = drawer.Coordinates(points); err != nil {
		return b, err
	}
	b.Owners = make([]int32, owners.Len())
	for i, owner := range owners.Int32Values() {
		switch {
		case owners.IsValid(i):
			b.Owners[i] = owner
		case kernel.Finite(b.X[i], b.Y[i]):
			b.Owners[i] = polyslab.None
		default:
			b.Owners[i] = polyslab.Invalid
		}
	}
	return b, nil
}
