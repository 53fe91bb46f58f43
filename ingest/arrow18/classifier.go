package arrow18

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/polyslab/polyslab"
)

// Classify is [polyslab.Classifier.Classify] for a v18 batch: it says whether
// each point is inside. The caller releases the column.
func Classify(ctx context.Context, c *polyslab.Classifier, points arrow.RecordBatch) (*array.Boolean, error) {
	record := ToV15(points)
	defer record.Release()
	inside, err := c.Classify(ctx, record)
	if err != nil {
		return nil, err
	}
	defer inside.Release()
	return arrayFromV15(inside).(*array.Boolean), nil
}

// Results is [polyslab.Classifier.Results] for a v18 batch: it returns the result
// columns that the classifier's options ask for. The caller releases them.
func Results(ctx context.Context, c *polyslab.Classifier, points arrow.RecordBatch) (arrow.RecordBatch, error) {
	record := ToV15(points)
	defer record.Release()
	results, err := c.Results(ctx, record)
	if err != nil {
		return nil, err
	}
	defer results.Release()
	return FromV15(results), nil
}

// Append returns the batch's own columns followed by its Results. They are not
// copied, unless Options.Explode repeats their rows. The caller releases the new batch.
func Append(ctx context.Context, c *polyslab.Classifier, points arrow.RecordBatch) (arrow.RecordBatch, error) {
	record := ToV15(points)
	defer record.Release()
	added, rows, err := c.ResultsWithRows(ctx, record)
	if err != nil {
		return nil, err
	}
	defer added.Release()
	if rows != nil {
		if points, err = Take(ctx, points, rows); err != nil {
			return nil, err
		}
		defer points.Release()
	}
	results := FromV15(added)
	defer results.Release()
	metadata := points.Schema().Metadata()
	schema := arrow.NewSchema(append(points.Schema().Fields(), results.Schema().Fields()...), &metadata)
	return array.NewRecordBatch(schema, slices.Concat(points.Columns(), results.Columns()), points.NumRows()), nil
}
