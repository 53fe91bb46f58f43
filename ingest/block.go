package ingest

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/polyslab/polyslab/ingest/internal/format"
)

// hiveNull is how a key=value folder spells null.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// block is a block of one of a table's files.
type block struct {
	format.Block
	table  *Table
	source *source
	keys   []int // the key columns requested, counted from the first of them
}

func (b *block) Decode() (batch arrow.RecordBatch, err error) {
	err = guard(b.source.path, Points, func() error {
		if batch, err = b.Block.Decode(); err == nil && len(b.keys) > 0 {
			own := batch
			defer own.Release()
			batch = b.withKeys(own, int(own.NumCols()), b.keys)
		}
		return err
	})
	return batch, err
}

// Place names the file as well as the row.
func (b *block) Place(row int) string {
	return display(b.source.path, Points) + ": " + b.Block.Place(row)
}

func (b *block) Release() {
	b.Block.Release()
	b.source.release()
}

// withKeys returns batch with the given key columns put in at a position.
func (b *block) withKeys(batch arrow.RecordBatch, at int, keys []int) arrow.RecordBatch {
	fields := batch.Schema().Fields()[:at:at]
	columns := batch.Columns()[:at:at]
	for _, key := range keys {
		column := repeat(b.source.values[b.table.keys[key]], int(batch.NumRows()))
		defer column.Release()
		fields = append(fields, b.table.schema.Field(b.table.schema.NumFields()-len(b.table.keys)+key))
		columns = append(columns, column)
	}
	fields, columns = append(fields, batch.Schema().Fields()[at:]...), append(columns, batch.Columns()[at:]...)
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, batch.NumRows())
}

func repeat(value string, rows int) arrow.Array {
	if value == hiveNull {
		return array.MakeArrayOfNull(memory.DefaultAllocator, arrow.BinaryTypes.String, rows)
	}
	column := array.NewStringBuilder(memory.DefaultAllocator)
	defer column.Release()
	column.Reserve(rows)
	column.ReserveData(rows * len(value))
	for range rows {
		column.Append(value)
	}
	return column.NewArray()
}
