package ingest

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// recast returns the same values as another type, for the caller to release, if
// the types differ only in how writers lay them out. Otherwise it returns nil.
func recast(column arrow.Array, to arrow.DataType) arrow.Array {
	switch from := column.DataType(); {
	case arrow.TypeEqual(from, to):
		column.Retain()
		return column
	case isAllNull(column):
		return array.MakeArrayOfNull(memory.DefaultAllocator, to, column.Len())
	case family(from) != family(to):
		return nil
	}
	switch column := column.(type) {
	case *array.Struct:
		return recastStruct(column, to.(*arrow.StructType))
	case *array.List, *array.LargeList:
		return recastList(column.(array.ListLike), to.(arrow.ListLikeType))
	}
	if family(to) != arrow.STRING && family(to) != arrow.BINARY {
		return nil
	}
	return recastBytes(column, to)
}

func isAllNull(column arrow.Array) bool {
	return column.DataType().ID() == arrow.NULL || column.NullN() == column.Len()
}

// family is the same for types that hold the same values.
func family(t arrow.DataType) arrow.Type {
	switch t.ID() {
	case arrow.LARGE_STRING, arrow.STRING_VIEW:
		return arrow.STRING
	case arrow.LARGE_BINARY, arrow.BINARY_VIEW:
		return arrow.BINARY
	case arrow.LARGE_LIST:
		return arrow.LIST
	case arrow.DICTIONARY:
		if values := family(t.(*arrow.DictionaryType).ValueType); values == arrow.STRING {
			return values
		}
	}
	return t.ID()
}

// recastBytes does not make a dictionary, whose indices might be too narrow.
func recastBytes(column arrow.Array, to arrow.DataType) arrow.Array {
	b := array.NewBuilder(memory.DefaultAllocator, to)
	defer b.Release()
	values, at := column, func(row int) int { return row }
	if dictionary, ok := column.(*array.Dictionary); ok {
		values, at = dictionary.Dictionary(), dictionary.GetValueIndex
	}
	var add func(int)
	switch b := b.(type) {
	case interface{ Append(string) }:
		texts := values.(interface{ Value(int) string })
		add = func(i int) { b.Append(texts.Value(i)) }
	case interface{ Append([]byte) }:
		blobs := values.(interface{ Value(int) []byte })
		add = func(i int) { b.Append(blobs.Value(i)) }
	default:
		return nil
	}
	b.Reserve(column.Len())
	for row := range column.Len() {
		if column.IsNull(row) || values.IsNull(at(row)) {
			b.AppendNull()
		} else {
			add(at(row))
		}
	}
	return b.NewArray()
}

func recastStruct(column *array.Struct, to *arrow.StructType) arrow.Array {
	data, from := column.Data(), column.DataType().(*arrow.StructType).Fields()
	if len(from) != to.NumFields() {
		return nil
	}
	var children []arrow.ArrayData
	for _, f := range to.Fields() {
		at := position(from, f.Name)
		if at < 0 {
			return nil
		}
		own := array.MakeFromData(data.Children()[at])
		defer own.Release()
		child := recast(own, f.Type)
		if child == nil {
			return nil
		}
		defer child.Release()
		children = append(children, child.Data())
	}
	return rebuilt(data, to, data.Buffers(), children)
}

func recastList(column array.ListLike, to arrow.ListLikeType) arrow.Array {
	values := recast(column.ListValues(), to.Elem())
	if values == nil {
		return nil
	}
	defer values.Release()
	data := column.Data()
	offsets := data.Buffers()[1]
	if from := data.DataType().ID(); from == arrow.LIST && to.ID() != from {
		offsets = resized[int32, int64](offsets)
	} else if to.ID() != from {
		offsets = resized[int64, int32](offsets) // a block is far smaller than 2 GiB
	}
	return rebuilt(data, to, []*memory.Buffer{data.Buffers()[0], offsets}, []arrow.ArrayData{values.Data()})
}

func resized[From, To int32 | int64](offsets *memory.Buffer) *memory.Buffer {
	var to []To
	for _, offset := range arrow.GetData[From](offsets.Bytes()) {
		to = append(to, To(offset))
	}
	return memory.NewBufferBytes(arrow.GetBytes(to))
}

func rebuilt(like arrow.ArrayData, t arrow.DataType, buffers []*memory.Buffer, children []arrow.ArrayData) arrow.Array {
	data := array.NewData(t, like.Len(), buffers, children, like.NullN(), like.Offset())
	defer data.Release()
	return array.MakeFromData(data)
}
