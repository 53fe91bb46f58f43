// Package arrow18 lets programs on Arrow v18 use polyslab, whose own API is in
// Arrow v15. Batches cross between the versions without a copy.
//
// It may import polyslab, internal/column and the arrow, array and memory packages of both
// versions, and no file reader.
package arrow18

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	arrow15 "github.com/apache/arrow/go/v15/arrow"
	array15 "github.com/apache/arrow/go/v15/arrow/array"
	memory15 "github.com/apache/arrow/go/v15/arrow/memory"
)

// ToV15 returns a record that shares the batch's buffers and keeps them alive
// until the caller releases it. Its types are those of SchemaToV15, so only 32-
// and 64-bit decimals are copied.
func ToV15(batch arrow.RecordBatch) arrow15.Record {
	columns := each(batch.Columns(), func(column arrow.Array) arrow15.Array {
		data := dataToV15(column.Data())
		defer data.Release()
		return array15.MakeFromData(data)
	})
	defer release(columns)
	return array15.NewRecord(SchemaToV15(batch.Schema()), columns, batch.NumRows())
}

// FromV15 returns a batch that shares the record's buffers and keeps them alive
// until the caller releases it.
func FromV15(record arrow15.Record) arrow.RecordBatch {
	columns := each(record.Columns(), arrayFromV15)
	defer release(columns)
	return array.NewRecordBatch(SchemaFromV15(record.Schema()), columns, record.NumRows())
}

func arrayFromV15(a arrow15.Array) arrow.Array {
	data := dataFromV15(a.Data())
	defer data.Release()
	return array.MakeFromData(data)
}

func dataToV15(d arrow.ArrayData) arrow15.ArrayData {
	buffers, children := each(d.Buffers(), bufferToV15), each(d.Children(), dataToV15)
	defer release(buffers)
	defer release(children)
	if narrow, ok := d.DataType().(arrow.DecimalType); ok && narrow.BitWidth() < 128 && buffers[1] != nil {
		wide := memory15.NewBufferBytes(widen(buffers[1].Bytes(), narrow.BitWidth()/8))
		buffers[1].Release()
		buffers[1] = wide
	}
	data := array15.NewData(typeToV15(d.DataType()), d.Len(), buffers, children, d.NullN(), d.Offset())
	if dictionary, _ := d.Dictionary().(*array.Data); dictionary != nil {
		values := dataToV15(dictionary)
		defer values.Release()
		data.SetDictionary(values)
	}
	return data
}

func dataFromV15(d arrow15.ArrayData) arrow.ArrayData {
	buffers, children := each(d.Buffers(), bufferFromV15), each(d.Children(), dataFromV15)
	defer release(buffers)
	defer release(children)
	data := array.NewData(typeFromV15(d.DataType()), d.Len(), buffers, children, d.NullN(), d.Offset())
	if dictionary, _ := d.Dictionary().(*array15.Data); dictionary != nil {
		values := dataFromV15(dictionary)
		defer values.Release()
		data.SetDictionary(values)
	}
	return data
}

// widen sign-extends integers of 4 or 8 bytes to 16.
func widen(narrow []byte, width int) []byte {
	wide := make([]int64, 2*(len(narrow)/width))
	if width == 4 {
		for i, v := range arrow.GetData[int32](narrow) {
			wide[2*i], wide[2*i+1] = int64(v), int64(v>>31)
		}
	} else {
		for i, v := range arrow.GetData[int64](narrow) {
			wide[2*i], wide[2*i+1] = v, v>>63
		}
	}
	return arrow.GetBytes(wide)
}

func bufferToV15(b *memory.Buffer) *memory15.Buffer {
	if b == nil {
		return nil
	}
	b.Retain()
	return memory15.NewBufferWithAllocator(b.Bytes(), loan{owner: b})
}

func bufferFromV15(b *memory15.Buffer) *memory.Buffer {
	if b == nil {
		return nil
	}
	b.Retain()
	return memory.NewBufferWithAllocator(b.Bytes(), loan{owner: b})
}

// loan is the allocator of a buffer whose bytes belong to a buffer of the other
// version. Such a buffer is immutable, so Free is all that it ever calls.
type loan struct {
	memory.Allocator
	owner interface{ Release() }
}

func (l loan) Free([]byte) { l.owner.Release() }

func each[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	for i := range from {
		to[i] = convert(from[i])
	}
	return to
}

func release[T interface {
	comparable
	Release()
}](all []T) {
	var none T
	for _, one := range all {
		if one != none {
			one.Release()
		}
	}
}
