package geoarrow

import (
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/ingest/internal/table"
)

// attribute collects a column of a layer. It copies what it is given, since a
// block's columns share their memory with its shapes.
type attribute struct {
	field  arrow.Field
	column int // in a block
	err    error

	parts []arrow.Array // unless it is text

	// Text, however it was held, becomes plain strings in buffers that are sized once.
	valid, text []byte
	ends        []int32
}

func (a *attribute) isText() bool {
	t := a.field.Type
	if dictionary, ok := t.(*arrow.DictionaryType); ok {
		t = dictionary.ValueType
	}
	text, ok := t.(arrow.BinaryDataType)
	return ok && text.IsUtf8()
}

// add adds a part of a column that will have about so many rows in all.
func (a *attribute) add(part arrow.Array, rows int64) {
	switch {
	case a.err != nil || a.field.Type.ID() == arrow.NULL:
	case a.isText():
		a.addText(part, rows)
	default:
		part, a.err = array.Concatenate([]arrow.Array{part}, memory.DefaultAllocator)
		a.parts = append(a.parts, part)
	}
}

func (a *attribute) addText(part arrow.Array, rows int64) {
	if a.ends == nil {
		a.ends = []int32{0}
	}
	done := len(a.ends) - 1
	// Room is made by the rows so far, which bound what a damaged count can ask for.
	growth := min(max(1.25*float64(rows)/float64(done+1), 1.25), 1<<10)
	a.valid = append(a.valid, make([]byte, (done+part.Len()+7)/8-len(a.valid))...)
	a.ends, a.text = reserve(a.ends, part.Len(), growth), reserve(a.text, part.Len()*len(a.text)/(done+1), growth)
	coded, _ := part.(*array.Dictionary)
	for i := range part.Len() {
		if part.IsValid(i) && (coded == nil || coded.Dictionary().IsValid(coded.GetValueIndex(i))) {
			bitutil.SetBit(a.valid, done+i)
			a.text = append(a.text, part.ValueStr(i)...)
		}
		if len(a.text) > math.MaxInt32 {
			*a = attribute{field: a.field, column: a.column, err: errors.New("its text is over the limit of 2 GiB")}
			return
		}
		a.ends = append(a.ends, int32(len(a.text)))
	}
}

// reserve makes room for n more items, growing by a factor if it must. Unlike
// append, make leaves the spare room untouched, so that it takes no memory.
func reserve[T any](s []T, n int, growth float64) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	return append(make([]T, 0, n+int(min(growth*float64(len(s)), math.MaxInt32))), s...)
}

// finish returns the whole column, or nil if it was not wanted.
func (a *attribute) finish(rows int) (arrow.Array, error) {
	switch {
	case a.err != nil:
		return nil, a.err
	case a.field.Type.ID() == arrow.NULL:
		return nil, nil
	case a.isText():
		if a.ends == nil {
			a.ends = []int32{0}
		}
		buffers := []*memory.Buffer{memory.NewBufferBytes(a.valid), memory.NewBufferBytes(arrow.GetBytes(a.ends)), memory.NewBufferBytes(a.text)}
		return array.NewStringData(array.NewData(arrow.BinaryTypes.String, rows, buffers, nil, rows-bitutil.CountSetBits(a.valid, 0, rows), 0)), nil
	case len(a.parts) == 0:
		return array.MakeArrayOfNull(memory.DefaultAllocator, a.field.Type, 0), nil
	}
	defer clear(a.parts)
	return array.Concatenate(a.parts, memory.DefaultAllocator)
}

func setAttributes(layer *polyslab.Layer, attributes []*attribute) {
	var fields []arrow.Field
	var columns []arrow.Array
	rows := layer.Polygons.Len()
	for _, a := range attributes {
		column, err := a.finish(rows)
		if err != nil {
			layer.Notes = append(layer.Notes, fmt.Sprintf("left out the attribute %q: %v", a.field.Name, err))
			continue
		}
		if column != nil && !arrow.TypeEqual(a.field.Type, column.DataType()) {
			a.field = table.Field(a.field.Name, column.DataType())
		}
		fields, columns = append(fields, a.field), append(columns, column)
	}
	layer.Attributes = table.Attributes(fields, columns, rows)
}
