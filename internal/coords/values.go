package coords

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// Values is a view of one column of a batch, with the offsets and the nulls of
// whatever it is nested in. Binding it again reuses its memory.
type Values struct {
	Data   arrow.ArrayData
	Type   arrow.DataType // the storage type of Data
	First  int            // where in Data's buffers the batch's first row is
	stride int            // 1, but for interleaved coordinates
	masks  []mask

	// What Bytes needs for every row.
	id      arrow.Type
	width   int
	buffers []*memory.Buffer
}

// mask is a validity bitmap, in which row i has bit first + i*stride.
type mask struct {
	bits          []byte
	first, stride int
}

// Bind points v at a column of the batch.
func (v *Values) Bind(batch arrow.Record, path []int) {
	v.BindData(batch.Column(path[0]).Data())
	for _, field := range path[1:] {
		v.enter(v.Data.Children()[field])
	}
}

// BindData points v at a column that is nested in nothing.
func (v *Values) BindData(data arrow.ArrayData) {
	v.First, v.stride, v.masks = 0, 1, v.masks[:0]
	v.enter(data)
}

// Unbind lets go of the batch.
func (v *Values) Unbind() {
	clear(v.masks)
	v.Data, v.buffers = nil, nil
}

func (v *Values) enter(data arrow.ArrayData) {
	v.Data, v.Type = data, Storage(data.DataType())
	v.First += data.Offset()
	v.id, v.buffers = v.Type.ID(), data.Buffers()
	if fixed, ok := v.Type.(arrow.FixedWidthDataType); ok {
		v.width = fixed.Bytes()
	}
	if buffers := v.buffers; data.NullN() != 0 && len(buffers) > 0 && buffers[0] != nil && buffers[0].Len() > 0 {
		v.masks = append(v.masks, mask{buffers[0].Bytes(), v.First, v.stride})
	}
}

// Nullable reports whether any row may be null.
func (v *Values) Nullable() bool { return len(v.masks) > 0 || v.id == arrow.NULL }

// IsNull reports whether a row is null.
func (v *Values) IsNull(row int) bool {
	for _, m := range v.masks {
		if bitutil.BitIsNotSet(m.bits, m.first+row*m.stride) {
			return true
		}
	}
	return v.id == arrow.NULL
}

// AllValid returns the words of room that n rows take, with every bit set.
func AllValid(room []uint64, n int) []uint64 {
	valid := room[:(n+63)/64]
	for i := range valid {
		valid[i] = math.MaxUint64
	}
	return valid
}

// nullRows yields the rows before n whose bit is clear.
func nullRows(valid []uint64, n int) iter.Seq[int] {
	return func(yield func(row int) bool) {
		for i, w := range valid {
			for w = ^w; w != 0; w &= w - 1 {
				if row := 64*i + bits.TrailingZeros64(w); row >= n || !yield(row) {
					return
				}
			}
		}
	}
}

// NullRows yields the null rows from start to end, counted from start.
func (v *Values) NullRows(start, end int) iter.Seq[int] {
	return func(yield func(row int) bool) {
		for at := start; at < end && v.Nullable(); at += 64 {
			valid, n := [1]uint64{math.MaxUint64}, min(64, end-at)
			v.ClearNulls(valid[:], at, at+n)
			for row := range nullRows(valid[:], n) {
				if !yield(at - start + row) {
					return
				}
			}
		}
	}
}

// ClearNulls clears bit i of valid where row start+i is null, for rows before end.
func (v *Values) ClearNulls(valid []uint64, start, end int) {
	if v.id == arrow.NULL {
		clear(valid)
	}
	for _, m := range v.masks {
		if m.stride == 1 {
			for i := range (end - start + 63) / 64 {
				valid[i] &= word(m.bits, m.first+start+64*i)
			}
			continue
		}
		for i := range end - start {
			if bitutil.BitIsNotSet(m.bits, m.first+(start+i)*m.stride) {
				valid[i/64] &^= 1 << (i % 64)
			}
		}
	}
}

// word returns the 64 bits from bit at. Those past the bitmap's end are zero.
func word(bitmap []byte, at int) uint64 {
	b := bitmap[at/8:]
	if len(b) < 9 {
		var tail [9]byte
		copy(tail[:], b)
		b = tail[:]
	}
	shift := uint(at % 8)
	return binary.LittleEndian.Uint64(b)>>shift | uint64(b[8])<<(64-shift)
}

// Bytes returns a row of a column of text, binary data or a fixed width. A
// boolean is one byte. The result must not be changed.
func (v *Values) Bytes(row int) []byte {
	buffers, i := v.buffers, v.First+row
	switch v.id {
	case arrow.BOOL:
		return booleans[buffers[1].Bytes()[i/8]>>(i%8)&1:][:1]
	case arrow.STRING, arrow.BINARY:
		offsets := Cast[int32](buffers[1])
		return Cast[byte](buffers[2])[offsets[i]:offsets[i+1]]
	case arrow.LARGE_STRING, arrow.LARGE_BINARY:
		offsets := Cast[int64](buffers[1])
		return Cast[byte](buffers[2])[offsets[i]:offsets[i+1]]
	case arrow.STRING_VIEW, arrow.BINARY_VIEW:
		view := &Cast[arrow.ViewHeader](buffers[1])[i]
		if view.IsInline() {
			return view.InlineBytes()
		}
		return buffers[2+view.BufferIndex()].Bytes()[view.BufferOffset():][:view.Len()]
	}
	return Cast[byte](buffers[1])[i*v.width:][:v.width]
}

var booleans = [...]byte{0, 1}

// Texts returns the offsets and bytes of some rows, if the column is plain text. Null rows hold anything.
func (v *Values) Texts(start, end int) (offsets []int32, text []byte) {
	if v.id != arrow.STRING || start == end {
		return nil, nil
	}
	return Cast[int32](v.buffers[1])[v.First+start : v.First+end+1], Cast[byte](v.buffers[2])
}

// Cast returns a buffer's contents as elements of a type without pointers.
func Cast[T any](buffer *memory.Buffer) []T {
	if buffer == nil {
		return nil
	}
	size, bytes := SizeOf[T](), buffer.Bytes()
	if len(bytes) < size {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(bytes))), len(bytes)/size)
}

// SizeOf returns the bytes in an element.
func SizeOf[T any]() int {
	var element T
	return int(unsafe.Sizeof(element))
}
