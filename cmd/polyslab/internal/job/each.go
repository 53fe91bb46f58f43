package job

import (
	"context"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/arrow18"
)

// Each calls use with what Classifier.Place gives for every batch of points, in
// order and one at a time. The slices are the receiver's to keep. Those of
// matches that are not negative are the polygons that the points count toward.
func (j *Job) Each(ctx context.Context, use func(x, y []float64, owners, matches []int32) error) error {
	return j.run(ctx, j.coordinates(), func(ctx context.Context, t *task) error {
		points := arrow18.ToV15(t.batch)
		defer points.Release()
		x, y, owners, err := j.Classifier.Place(ctx, points)
		matches := owners
		if err == nil && j.spec.Options.Pick == index.All {
			matches = j.Classifier.Index().Matches(x, y, make([]int32, len(x)), nil)
		}
		t.finish = func() error { return use(x, y, owners, matches) }
		return err
	})
}
