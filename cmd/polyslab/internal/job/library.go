package job

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	arrow15 "github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab/ingest/arrow18"
	"github.com/polyslab/polyslab/internal/column"
)

// Files are read and written with Arrow v18, and the library speaks v15.
// Batches cross here, without a copy.

var (
	toLibrary   = arrow18.ToV15
	fromLibrary = arrow18.FromV15
)

// points returns a batch for the library, which the task holds.
func (t *task) points(batch arrow.RecordBatch) arrow15.Record {
	points := toLibrary(batch)
	t.hold(points)
	return points
}

// Schema returns the points' columns, as the library sees them.
func (j *Job) Schema() *arrow15.Schema { return arrow18.SchemaToV15(j.Points.Schema()) }

func fieldsFromLibrary(schema *arrow15.Schema) []arrow.Field {
	return arrow18.SchemaFromV15(schema).Fields()
}

// take copies some rows of a batch into garbage-collected memory. Only a
// dictionary's values are shared, so the batch must outlive the copy.
func take(ctx context.Context, batch arrow.RecordBatch, rows []int32) (arrow.RecordBatch, error) {
	whole := toLibrary(batch)
	defer whole.Release()
	taken, err := column.TakeRecord(ctx, whole, rows)
	if err != nil {
		return nil, err
	}
	var columns []arrow.Array
	for i, crossed := range fromLibrary(taken).Columns() {
		columns = append(columns, array.MakeFromData(restored(crossed.Data(), batch.Column(i).Data())))
	}
	return array.NewRecordBatch(batch.Schema(), columns, int64(len(rows))), nil
}

// restored gives a column that has been through Arrow v15 its old type. The way
// there widens the decimals of 32 and 64 bits, which v15 lacks.
func restored(data, old arrow.ArrayData) arrow.ArrayData {
	t := old.DataType()
	if arrow.TypeEqual(data.DataType(), t) {
		return data
	}
	buffers, children := slices.Clone(data.Buffers()), slices.Clone(data.Children())
	if t.ID() == arrow.DECIMAL32 || t.ID() == arrow.DECIMAL64 {
		var narrow []byte
		for wide := range slices.Chunk(buffers[1].Bytes(), arrow.Decimal128SizeBytes) {
			narrow = append(narrow, wide[:t.(arrow.FixedWidthDataType).Bytes()]...)
		}
		buffers[1] = memory.NewBufferBytes(narrow)
	}
	for i := range children {
		children[i] = restored(children[i], old.Children()[i])
	}
	same := array.NewData(t, data.Len(), buffers, children, data.NullN(), data.Offset())
	if t.ID() == arrow.DICTIONARY {
		same.SetDictionary(old.Dictionary())
	}
	return same
}
