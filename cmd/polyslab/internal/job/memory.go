package job

import (
	"context"
	"errors"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab/ingest/arrow18"
)

// Load returns up to limit points, in the polygons' coordinates and with NaN for
// null, without classifying them.
func (j *Job) Load(ctx context.Context, limit int) (x, y []float64, err error) {
	request, enough := j.coordinates(), errors.New("enough points")
	request.BadRowsNull = j.spec.Options.BadRowsNull
	err = loop(ctx, j.Points.Blocks(ctx, request), j.spec.Options.Workers, func(_ context.Context, t *task) error {
		points := arrow18.ToV15(t.batch)
		defer points.Release()
		moreX, moreY, err := j.Classifier.Coordinates(points)
		t.finish = func() error {
			n := min(len(moreX), limit-len(x))
			if x, y = append(x, moreX[:n]...), append(y, moreY[:n]...); len(x) == limit {
				return enough
			}
			return nil
		}
		return j.inBlock(t, err)
	}, func(int64) {})
	if err == nil || err == enough {
		err = j.inPoints(j.Classifier.Check())
	}
	return x, y, err
}

// Save writes a record to a file in the format of its extension. It refuses to write over any of inputs.
func Save(ctx context.Context, path string, inputs []string, record arrow.Record) error {
	batch := arrow18.FromV15(record)
	defer batch.Release()
	encode, err := Output{Path: path}.encoder(nil, func(out destination) error { return out.writeTable(path, batch.Schema(), batch) })
	if err != nil {
		return err
	}
	return WriteFile(ctx, path, inputs, encode)
}
