package job

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// where returns a mask, without nulls, of the rows whose answer is want.
func where(answers *array.Boolean, want bool) *array.Boolean {
	data, n := answers.Data(), answers.Len()
	bits := make([]byte, bitutil.BytesForBits(int64(n)))
	if n > 0 && want {
		bitutil.CopyBitmap(data.Buffers()[1].Bytes(), data.Offset(), n, bits, 0)
	} else if n > 0 {
		bitutil.InvertBitmap(data.Buffers()[1].Bytes(), data.Offset(), n, bits, 0)
	}
	if answers.NullN() > 0 {
		bitutil.BitmapAnd(bits, answers.NullBitmapBytes(), 0, int64(data.Offset()), bits, 0, int64(n))
	}
	return array.NewBoolean(n, memory.NewBufferBytes(bits), nil, 0)
}

// withinReach returns whether each point has a distance, and null where inside is.
func withinReach(inside *array.Boolean, distances arrow.Array) *array.Boolean {
	b := array.NewBooleanBuilder(memory.NewGoAllocator())
	b.Reserve(inside.Len())
	for row := range inside.Len() {
		if inside.IsNull(row) {
			b.AppendNull()
		} else {
			b.UnsafeAppend(distances.IsValid(row))
		}
	}
	return b.NewBooleanArray()
}

// keepRows returns the rows of batch where mask is true, or nil if there are none.
func keepRows(ctx context.Context, batch arrow.RecordBatch, mask *array.Boolean) (arrow.RecordBatch, error) {
	rows := make([]int32, 0, mask.Len())
	for row := range mask.Len() {
		if mask.Value(row) {
			rows = append(rows, int32(row))
		}
	}
	if len(rows) == 0 {
		return nil, nil
	}
	return take(ctx, batch, rows)
}
