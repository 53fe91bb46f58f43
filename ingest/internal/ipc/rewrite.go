package ipc

import (
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// allocator leaves its memory to the collector. So do the functions here, which
// hold no reference to what they are given: their results borrow from it.
var allocator = memory.NewGoAllocator()

// contains reports whether a type, or one within it, is chosen.
func contains(t arrow.DataType, chosen func(arrow.DataType) bool) bool {
	switch t := t.(type) {
	case arrow.ExtensionType:
		return contains(t.StorageType(), chosen)
	case arrow.NestedType:
		return slices.ContainsFunc(t.Fields(), func(f arrow.Field) bool { return contains(f.Type, chosen) })
	}
	return chosen(t)
}

func isDictionary(t arrow.DataType) bool { return t.ID() == arrow.DICTIONARY }

func isView(t arrow.DataType) bool { return t.ID() == arrow.STRING_VIEW || t.ID() == arrow.BINARY_VIEW }

// rewrite replaces the arrays of chosen types within data, depth first.
func rewrite(data arrow.ArrayData, chosen func(arrow.DataType) bool, replace func(arrow.ArrayData) (arrow.ArrayData, error)) (_ arrow.ArrayData, err error) {
	if !contains(data.DataType(), chosen) {
		return data, nil
	} else if len(data.Children()) == 0 {
		return replace(data)
	}
	children := slices.Clone(data.Children())
	for i := range children {
		if children[i], err = rewrite(children[i], chosen, replace); err != nil {
			return nil, err
		}
		if children[i] == data.Children()[i] {
			children[i] = borrowData(children[i])
		}
	}
	return array.NewData(data.DataType(), data.Len(), borrow(data.Buffers()), children, data.NullN(), data.Offset()), nil
}

func borrow(buffers []*memory.Buffer) []*memory.Buffer {
	borrowed := make([]*memory.Buffer, len(buffers))
	for i, b := range buffers {
		if b != nil {
			borrowed[i] = memory.NewBufferBytes(b.Bytes())
		}
	}
	return borrowed
}

func borrowData(data arrow.ArrayData) arrow.ArrayData {
	children := slices.Clone(data.Children())
	for i := range children {
		children[i] = borrowData(children[i])
	}
	borrowed := array.NewData(data.DataType(), data.Len(), borrow(data.Buffers()), children, data.NullN(), data.Offset())
	if values, _ := data.Dictionary().(*array.Data); values != nil {
		borrowed.SetDictionary(values)
	}
	return borrowed
}

// compactViews leaves string and binary views only the bytes that they refer to.
// Otherwise every block would be written with all the text of the batch that it
// was cut from, and with that of the rows that a filter dropped.
func compactViews(column arrow.Array) (_ arrow.ArrayData, err error) {
	if len(column.Data().Children()) > 0 && contains(column.DataType(), isView) {
		// This trims the children of a slice.
		if column, err = array.Concatenate([]arrow.Array{array.MakeFromData(borrowData(column.Data()))}, allocator); err != nil {
			return nil, err
		}
	}
	return rewrite(column.Data(), isView, func(data arrow.ArrayData) (arrow.ArrayData, error) { return compact(data), nil })
}

func compact(data arrow.ArrayData) arrow.ArrayData {
	if data.Len() == 0 {
		return array.MakeArrayOfNull(allocator, data.DataType(), 0).Data()
	}
	validity, text := data.Buffers()[0], data.Buffers()[2:]
	valid := func(i int) bool { return data.NullN() == 0 || bitutil.BitIsSet(validity.Bytes(), data.Offset()+i) }
	views := arrow.GetData[arrow.ViewHeader](data.Buffers()[1].Bytes())[data.Offset():][:data.Len()]
	held, used := 0, 0
	for _, b := range text {
		held += b.Len()
	}
	for i := 0; held > 0 && i < len(views); i++ {
		if !views[i].IsInline() && valid(i) {
			used += views[i].Len()
		}
	}
	if used >= held || used > math.MaxInt32 {
		return data
	}
	views, kept := slices.Clone(views), make([]byte, 0, used)
	for i := range views {
		if v := &views[i]; !valid(i) {
			*v = arrow.ViewHeader{}
		} else if !v.IsInline() {
			value := text[v.BufferIndex()].Bytes()[v.BufferOffset():][:v.Len()]
			v.SetIndexOffset(0, int32(len(kept)))
			kept = append(kept, value...)
		}
	}
	buffers := []*memory.Buffer{ownValidity(data), memory.NewBufferBytes(arrow.GetBytes(views)), memory.NewBufferBytes(kept)}
	return array.NewData(data.DataType(), data.Len(), buffers, nil, data.NullN(), 0)
}

// ownValidity returns a copy of data's validity that starts at bit 0.
func ownValidity(data arrow.ArrayData) *memory.Buffer {
	if data.NullN() == 0 || data.Buffers()[0] == nil {
		return nil
	}
	bits := make([]byte, bitutil.BytesForBits(int64(data.Len())))
	bitutil.CopyBitmap(data.Buffers()[0].Bytes(), data.Offset(), data.Len(), bits, 0)
	return memory.NewBufferBytes(bits)
}
