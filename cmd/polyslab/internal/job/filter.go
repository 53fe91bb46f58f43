package job

import (
	"fmt"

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
//
// Arrow's own filter will not do: it turns values of a sliced boolean column into
// nulls, and lacks several types. Joining slices instead would leave the dropped
// rows' text in the buffers of a view column.
func keepRows(batch arrow.RecordBatch, mask *array.Boolean) (arrow.RecordBatch, error) {
	rows := make([]int32, 0, mask.Len())
	for row := range mask.Len() {
		if mask.Value(row) {
			rows = append(rows, int32(row))
		}
	}
	if len(rows) == 0 {
		return nil, nil
	}
	return take(batch, rows)
}

func take(batch arrow.RecordBatch, chosen []int32) (arrow.RecordBatch, error) {
	rows := make([]int, len(chosen))
	for i, row := range chosen {
		rows[i] = int(row)
	}
	columns := make([]arrow.Array, batch.NumCols())
	for i, column := range batch.Columns() {
		data, err := takeData(column.Data(), rows)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", batch.ColumnName(i), err)
		}
		columns[i] = array.MakeFromData(data)
	}
	return array.NewRecordBatch(batch.Schema(), columns, int64(len(rows))), nil
}

// takeData copies some rows of a column into garbage-collected memory. Only a
// dictionary's values are shared, so the column must outlive the copy.
func takeData(data arrow.ArrayData, rows []int) (arrow.ArrayData, error) {
	storage := data.DataType()
	if extension, ok := storage.(arrow.ExtensionType); ok {
		storage = extension.StorageType()
	}
	if storage.ID() == arrow.NULL {
		return array.NewData(data.DataType(), len(rows), []*memory.Buffer{nil}, nil, len(rows), 0), nil
	}
	from := selection{data, rows}
	to := [][]byte{nil}
	if data.NullN() != 0 {
		to[0] = from.bits(0)
	}
	var inner []int // the rows to take of each child
	switch storage.ID() {
	case arrow.BOOL:
		to = append(to, from.bits(1))
	case arrow.STRING, arrow.BINARY:
		to = append(to, takeBytes[int32](from)...)
	case arrow.LARGE_STRING, arrow.LARGE_BINARY:
		to = append(to, takeBytes[int64](from)...)
	case arrow.STRING_VIEW, arrow.BINARY_VIEW:
		to = append(to, from.views()...)
	case arrow.LIST, arrow.MAP:
		to = append(to, takeOffsets(from, func(start, end int32) { inner = appendRange(inner, int(start), int(end)) }))
	case arrow.LARGE_LIST:
		to = append(to, takeOffsets(from, func(start, end int64) { inner = appendRange(inner, int(start), int(end)) }))
	case arrow.FIXED_SIZE_LIST:
		inner = from.nested(int(storage.(*arrow.FixedSizeListType).Len()))
	case arrow.STRUCT:
		inner = from.nested(1)
	default:
		fixed, ok := storage.(arrow.FixedWidthDataType)
		if !ok {
			return nil, fmt.Errorf("rows cannot be picked from type %v; convert the column or leave it out", storage)
		}
		to = append(to, from.values(fixed.BitWidth()/8))
	}

	buffers := make([]*memory.Buffer, len(to))
	for i, b := range to {
		if b != nil {
			buffers[i] = memory.NewBufferBytes(b)
		}
	}
	children := make([]arrow.ArrayData, len(data.Children()))
	for i, child := range data.Children() {
		var err error
		if children[i], err = takeData(child, inner); err != nil {
			return nil, err
		}
	}
	nulls := 0
	if to[0] != nil {
		nulls = len(rows) - bitutil.CountSetBits(to[0], 0, len(rows))
	}
	taken := array.NewData(data.DataType(), len(rows), buffers, children, nulls, 0)
	if storage.ID() == arrow.DICTIONARY {
		taken.SetDictionary(data.Dictionary())
	}
	return taken, nil
}

// selection is some rows of a column.
type selection struct {
	arrow.ArrayData
	rows []int
}

func (s selection) buffer(i int) []byte {
	if b := s.Buffers()[i]; b != nil {
		return b.Bytes()
	}
	return nil
}

// bits picks from a bitmap, which may be absent if it is the validity.
func (s selection) bits(buffer int) []byte {
	from, to := s.buffer(buffer), make([]byte, (len(s.rows)+7)/8)
	for i, row := range s.rows {
		if len(from) == 0 || bitutil.BitIsSet(from, s.Offset()+row) {
			bitutil.SetBit(to, i)
		}
	}
	return to
}

func (s selection) values(width int) []byte {
	from, to, first := s.buffer(1), make([]byte, len(s.rows)*width), s.Offset()
	for i, row := range s.rows {
		at := (first + row) * width
		if width == 8 {
			*(*[8]byte)(to[i*8:]) = [8]byte(from[at:])
		} else {
			copy(to[i*width:], from[at:at+width])
		}
	}
	return to
}

// nested returns the children's rows, where each row has size of them.
func (s selection) nested(size int) (inner []int) {
	for _, row := range s.rows {
		start := (s.Offset() + row) * size
		inner = appendRange(inner, start, start+size)
	}
	return inner
}

func appendRange(rows []int, start, end int) []int {
	for row := start; row < end; row++ {
		rows = append(rows, row)
	}
	return rows
}

// takeOffsets returns the offsets of the rows, and calls each with their old ranges.
func takeOffsets[T int32 | int64](s selection, each func(start, end T)) []byte {
	from, to := arrow.GetData[T](s.buffer(1)), make([]T, len(s.rows)+1)
	for i, row := range s.rows {
		start, end := from[s.Offset()+row], from[s.Offset()+row+1]
		each(start, end)
		to[i+1] = to[i] + end - start
	}
	return arrow.GetBytes(to)
}

func takeBytes[T int32 | int64](s selection) [][]byte {
	size := 0
	offsets := takeOffsets(s, func(start, end T) { size += int(end - start) })
	from, to := s.buffer(2), make([]byte, 0, size)
	takeOffsets(s, func(start, end T) { to = append(to, from[start:end]...) })
	return [][]byte{offsets, to}
}

// views returns the headers, then buffers with only the text that they point to.
func (s selection) views() [][]byte {
	const maxViewBuffer = 1 << 30 // offsets are int32
	to, valid := [][]byte{s.values(arrow.ViewHeaderSizeBytes)}, s.bits(0)
	headers := arrow.ViewHeaderTraits.CastFromBytes(to[0])
	for i := range headers {
		h := &headers[i]
		if bitutil.BitIsNotSet(valid, i) {
			*h = arrow.ViewHeader{}
		} else if !h.IsInline() {
			text := s.buffer(2 + int(h.BufferIndex()))[h.BufferOffset():][:h.Len()]
			if last := len(to) - 1; last == 0 || len(to[last]) > maxViewBuffer {
				to = append(to, nil)
			}
			last := len(to) - 1
			h.SetIndexOffset(int32(last-1), int32(len(to[last])))
			to[last] = append(to[last], text...)
		}
	}
	return to
}
