// Package column makes Arrow columns from buffers, and from rows of other columns.
//
// It may import Arrow v15 and internal/{coords,crew}.
package column

import (
	"errors"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/crew"
)

// ErrTooLong reports a column whose offsets would overflow.
var ErrTooLong = errors.New("a result is too large for one Arrow column; pass smaller batches")

// Maker holds all that it makes until Release, by when a result has retained what
// it needs. So nothing leaks, wherever a call fails. It is for one goroutine.
type Maker struct {
	Allocator memory.Allocator
	Crew      *crew.Crew
	held      []releaser
}

type releaser interface{ Release() }

// Release lets go of everything. The maker may be used again.
func (m *Maker) Release() {
	for _, held := range m.held {
		held.Release()
	}
	clear(m.held)
	m.held = m.held[:0]
}

// Hold has m release something.
func Hold[T releaser](m *Maker, held T) T {
	m.held = append(m.held, held)
	return held
}

// Allocate returns room for n elements, which need not be zero.
func Allocate[T any](m *Maker, n int) (*memory.Buffer, []T) {
	buffer := Hold(m, memory.NewResizableBuffer(m.Allocator))
	buffer.Resize(n * coords.SizeOf[T]())
	return buffer, coords.Cast[T](buffer)
}

// Bitmap returns room for n bits, which need not be zero.
func (m *Maker) Bitmap(n int) (*memory.Buffer, []byte) { return Allocate[byte](m, (n+7)/8) }

// BitsOf returns the bytes of a bitmap for the rows from start, a multiple of 8, to end.
func BitsOf(bitmap []byte, start, end int) []byte { return bitmap[start/8 : (end+7)/8] }

// Data makes n rows of a type from its buffers, of which the first is the validity.
func (m *Maker) Data(t arrow.DataType, n int, children []arrow.ArrayData, buffers ...*memory.Buffer) *array.Data {
	nulls := 0
	if buffers[0] != nil {
		if nulls = n - bitutil.CountSetBits(buffers[0].Bytes(), 0, n); nulls == 0 {
			buffers[0] = nil
		}
	}
	return Hold(m, array.NewData(t, n, buffers, children, nulls, 0))
}

// Dictionary returns a dictionary column that shares both its arguments.
func (m *Maker) Dictionary(indices, values arrow.ArrayData) *array.Data {
	t := &arrow.DictionaryType{IndexType: indices.DataType(), ValueType: values.DataType()}
	return Hold(m, array.NewDataWithDictionary(t, indices.Len(), indices.Buffers(), indices.NullN(), 0, values.(*array.Data)))
}

// Array wraps a column.
func (m *Maker) Array(data arrow.ArrayData) arrow.Array { return Hold(m, array.MakeFromData(data)) }
