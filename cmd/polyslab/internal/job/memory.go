package job

import (
	"context"
	"errors"
	"io"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab/ingest"
)

// Scan calls use with every batch of points, in order, in the polygons' coordinates
// and with NaN for null. It does not classify them.
func (j *Job) Scan(ctx context.Context, use func(x, y []float64) error) error {
	return loop(ctx, j.Points.Blocks(ctx, j.coordinates()), j.spec.Options.Workers, func(_ context.Context, t *task) error {
		x, y, err := j.Classifier.Coordinates(t.points(t.batch))
		t.finish = func() error { return use(x, y) }
		return j.inBlock(t, err)
	}, func(int64) {})
}

// Load returns the first points that Scan gives, up to a limit.
func (j *Job) Load(ctx context.Context, limit int) (x, y []float64, err error) {
	enough := errors.New("enough points")
	err = j.Scan(ctx, func(moreX, moreY []float64) error {
		n := min(len(moreX), limit-len(x))
		if x, y = append(x, moreX[:n]...), append(y, moreY[:n]...); len(x) == limit {
			return enough
		}
		return nil
	})
	if err == nil || err == enough {
		err = j.inPoints(j.Classifier.Check())
	}
	return x, y, err
}

// Save writes a record to a file in the format of its extension. It refuses to write over any of inputs.
func Save(ctx context.Context, path string, inputs []string, record arrow.Record) error {
	batch := fromLibrary(record)
	defer batch.Release()
	target, err := ingest.NewTarget(path, ingest.Options{}, nil)
	if err != nil {
		return err
	}
	return WriteFile(ctx, path, inputs, func(w io.Writer) error { return target.WriteRows(w, batch.Schema(), batch) })
}
