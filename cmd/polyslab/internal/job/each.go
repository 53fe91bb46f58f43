package job

import "context"

// Each calls use with what Classifier.PlaceMatches gives for every batch of points, in
// order and one at a time. The slices are the receiver's to keep.
func (j *Job) Each(ctx context.Context, use func(x, y []float64, owners, matches []int32) error) error {
	return j.run(ctx, j.coordinates(), 0, func(ctx context.Context, t *task) error {
		x, y, owners, matches, err := j.Classifier.PlaceMatches(ctx, t.points(t.batch))
		t.finish = func() error { return use(x, y, owners, matches) }
		return err
	})
}
