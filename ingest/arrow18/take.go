package arrow18

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/polyslab/polyslab/internal/column"
)

// Take copies the listed rows of a batch, with their types unchanged, into
// garbage-collected memory. Only a dictionary's values are shared.
func Take(ctx context.Context, batch arrow.RecordBatch, rows []int32) (arrow.RecordBatch, error) {
	whole := ToV15(batch)
	defer whole.Release()
	taken, err := column.TakeRecord(ctx, whole, rows)
	if err != nil {
		return nil, err
	}
	var columns []arrow.Array
	for i, crossed := range FromV15(taken).Columns() {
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
