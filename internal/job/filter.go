package job

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/compute"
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

// keepRows returns the rows of batch where mask, made by where, is true.
func keepRows(ctx context.Context, batch arrow.RecordBatch, mask *array.Boolean) (arrow.RecordBatch, error) {
	rows := bitutil.CountSetBits(mask.Data().Buffers()[1].Bytes(), 0, mask.Len())
	if rows == mask.Len() || rows == 0 {
		return batch.NewSlice(0, int64(rows)), nil
	}
	columns := make([]arrow.Array, batch.NumCols())
	for i, column := range batch.Columns() {
		var err error
		if columns[i], err = keepValues(ctx, column, mask); err != nil {
			return nil, fmt.Errorf("column %q: rows of type %v cannot be picked: %w", batch.ColumnName(i), column.DataType(), err)
		}
		defer columns[i].Release()
	}
	return array.NewRecordBatch(batch.Schema(), columns, int64(rows)), nil
}

func keepValues(ctx context.Context, column arrow.Array, mask *array.Boolean) (arrow.Array, error) {
	if hasKernel(column.DataType()) {
		return compute.FilterArray(ctx, column, mask, compute.FilterOptions{})
	}
	var runs []arrow.Array
	for start, i := 0, 0; i <= mask.Len(); i++ {
		if i < mask.Len() && mask.Value(i) {
			continue
		}
		if i > start {
			run := array.NewSlice(column, int64(start), int64(i))
			defer run.Release()
			runs = append(runs, run)
		}
		start = i + 1
	}
	return array.Concatenate(runs, memory.DefaultAllocator)
}

// hasKernel reports whether Arrow's filter takes a type.
func hasKernel(t arrow.DataType) bool {
	switch t.ID() {
	case arrow.STRING_VIEW, arrow.BINARY_VIEW, arrow.LIST_VIEW, arrow.LARGE_LIST_VIEW, arrow.MAP,
		arrow.DECIMAL32, arrow.DECIMAL64, arrow.SPARSE_UNION, arrow.RUN_END_ENCODED:
		return false
	}
	nested, ok := t.(arrow.NestedType)
	return !ok || !slices.ContainsFunc(nested.Fields(), func(f arrow.Field) bool { return !hasKernel(f.Type) })
}
