package column

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/crew"
)

// TakeRecord returns the given rows of a batch, in garbage-collected memory.
// It shares only the values of dictionaries.
func TakeRecord(ctx context.Context, batch arrow.Record, rows []int32) (arrow.Record, error) {
	m := Maker{Allocator: memory.DefaultAllocator, Crew: new(crew.Crew)}
	defer m.Release()
	columns, err := m.TakeColumns(ctx, batch, rows)
	if err != nil {
		return nil, err
	}
	return array.NewRecord(batch.Schema(), columns, int64(len(rows))), nil
}

// TakeColumns returns the given rows of each column of a batch.
func (m *Maker) TakeColumns(ctx context.Context, batch arrow.Record, rows []int32) (columns []arrow.Array, err error) {
	for i, column := range batch.Columns() {
		taken, err := m.Take(ctx, column.Data(), rows, nil)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", batch.ColumnName(i), err)
		}
		columns = append(columns, m.Array(taken))
	}
	return columns, nil
}

// Take returns the given rows of a column. A negative row gives null, and present
// is the bitmap of the others, or nil if there is no negative one.
//
// Arrow's compute package does this too, but on one core, with a branch for each
// row, and only after building every kernel's table at start-up.
func (m *Maker) Take(ctx context.Context, from arrow.ArrayData, rows []int32, present *memory.Buffer) (*array.Data, error) {
	t, n := from.DataType(), len(rows)
	if from.Len() == 0 || t.ID() == arrow.NULL {
		nulls := Hold(m, array.NewBuilder(m.Allocator, t))
		nulls.AppendNulls(n)
		return Hold(m, nulls.NewArray()).Data().(*array.Data), nil
	}
	g := gather{m, ctx, from.Offset(), rows}
	buffers := slices.Clone(from.Buffers())
	var children []arrow.ArrayData
	var err error
	if buffers[0] = present; from.NullN() != 0 && from.Buffers()[0] != nil {
		if buffers[0], err = g.bits(from.Buffers()[0]); err != nil {
			return nil, err
		}
	}
	switch storage := coords.Storage(t); storage.ID() {
	case arrow.BOOL:
		buffers[1], err = g.bits(buffers[1])
	case arrow.STRING, arrow.BINARY:
		buffers[1], buffers[2], err = takeText[int32](g, buffers[1], buffers[2])
	case arrow.LARGE_STRING, arrow.LARGE_BINARY:
		buffers[1], buffers[2], err = takeText[int64](g, buffers[1], buffers[2])
	case arrow.STRING_VIEW, arrow.BINARY_VIEW:
		buffers, err = g.views(buffers)
	case arrow.LIST, arrow.MAP:
		buffers[1], children, err = takeLists[int32](g, from)
	case arrow.LARGE_LIST:
		buffers[1], children, err = takeLists[int64](g, from)
	case arrow.STRUCT:
		children, err = g.children(from, 1)
	case arrow.FIXED_SIZE_LIST:
		children, err = g.children(from, int(storage.(*arrow.FixedSizeListType).Len()))
	default:
		fixed, ok := storage.(arrow.FixedWidthDataType)
		if !ok {
			return nil, fmt.Errorf("values of type %v cannot be copied; convert them to a plainer type", t)
		}
		buffers[1], err = g.values(buffers[1], fixed.Bytes())
	}
	if err != nil {
		return nil, err
	}
	taken := m.Data(t, n, children, buffers...)
	if coords.Storage(t).ID() == arrow.DICTIONARY {
		taken.SetDictionary(from.Dictionary())
	}
	return taken, nil
}

// gather is the rows to take from the buffers of one column. Where a row is
// negative, its loops read row 0 instead, since a branch would be mispredicted.
type gather struct {
	*Maker
	ctx    context.Context
	offset int
	picks  []int32
}

func (g gather) blocks(do func(start int, rows []int32)) error {
	return g.Crew.Each(g.ctx, len(g.picks), crew.Func(func(start, end int) { do(start, g.picks[start:end]) }))
}

// sign is all ones for a negative row, and otherwise zero.
func sign(row int32) int32 { return row >> 31 }

// bits takes from a bitmap, with 0 for a negative row.
func (g gather) bits(from *memory.Buffer) (*memory.Buffer, error) {
	source := from.Bytes()
	buffer, all := g.Bitmap(len(g.picks))
	return buffer, g.blocks(func(start int, rows []int32) {
		to, offset := all[start/8:], uint(g.offset)
		for i := 0; i < len(rows); i += 8 {
			var bits byte
			for j, row := range rows[i:min(i+8, len(rows))] {
				at := offset + uint(row&^sign(row))
				bits |= source[at/8] >> (at % 8) & 1 &^ byte(sign(row)) << (j & 7)
			}
			to[i/8] = bits
		}
	})
}

// views takes from a view column, whose validity is already taken. It copies the
// text, since the old buffers would carry the other rows' text into a file.
func (g gather) views(from []*memory.Buffer) ([]*memory.Buffer, error) {
	buffer, err := takeFixed[arrow.ViewHeader](g, from[1])
	if err != nil {
		return nil, err
	}
	headers, total := coords.Cast[arrow.ViewHeader](buffer), 0
	for i := range headers {
		if from[0] != nil && bitutil.BitIsNotSet(from[0].Bytes(), i) {
			headers[i] = arrow.ViewHeader{}
		} else if !headers[i].IsInline() {
			total += headers[i].Len()
		}
	}
	if total > math.MaxInt32 {
		return nil, ErrTooLong
	}
	textBuffer, text := Allocate[byte](g.Maker, total)
	at := 0
	for i := range headers {
		if h := &headers[i]; !h.IsInline() {
			copy(text[at:], from[2+h.BufferIndex()].Bytes()[h.BufferOffset():][:h.Len()])
			h.SetIndexOffset(0, int32(at))
			at += h.Len()
		}
	}
	return []*memory.Buffer{from[0], buffer, textBuffer}, nil
}

func (g gather) values(from *memory.Buffer, width int) (*memory.Buffer, error) {
	switch width {
	case 1:
		return takeFixed[uint8](g, from)
	case 2:
		return takeFixed[uint16](g, from)
	case 4:
		return takeFixed[uint32](g, from)
	case 8:
		return takeFixed[uint64](g, from)
	case 16:
		return takeFixed[[16]byte](g, from)
	}
	source := from.Bytes()[g.offset*width:]
	buffer, to := Allocate[byte](g.Maker, len(g.picks)*width)
	return buffer, g.blocks(func(start int, rows []int32) {
		for i, row := range rows {
			copy(to[(start+i)*width:][:width], source[int(row&^sign(row))*width:])
		}
	})
}

func takeFixed[T any](g gather, from *memory.Buffer) (*memory.Buffer, error) {
	source := coords.Cast[T](from)[g.offset:]
	buffer, all := Allocate[T](g.Maker, len(g.picks))
	return buffer, g.blocks(func(start int, rows []int32) {
		to, source := all[start:][:len(rows)], source
		for i, row := range rows {
			to[i] = source[row&^sign(row)]
		}
	})
}

// extents is where the values of the rows lie, in a column with offsets.
type extents[O int32 | int64] []O

func (e extents[O]) of(row int32) (first, length int) {
	at := int(row &^ sign(row))
	return int(e[at]), int(e[at+1]-e[at]) &^ int(sign(row))
}

// starts returns where each block's values will start, and then where all end.
func (e extents[O]) starts(g gather) ([]int, error) {
	starts := make([]int, crew.Blocks(len(g.picks))+1)
	err := g.blocks(func(start int, rows []int32) {
		total := 0
		for _, row := range rows {
			_, length := e.of(row)
			total += length
		}
		starts[start/crew.BlockRows+1] = total
	})
	for i := range starts[1:] {
		starts[i+1] += starts[i]
	}
	if total := starts[len(starts)-1]; int(O(total)) != total {
		return nil, ErrTooLong
	}
	return starts, err
}

func takeText[O int32 | int64](g gather, fromOffsets, fromText *memory.Buffer) (offsetsBuffer, textBuffer *memory.Buffer, err error) {
	extents, source := extents[O](coords.Cast[O](fromOffsets)[g.offset:]), coords.Cast[byte](fromText)
	starts, err := extents.starts(g)
	if err != nil {
		return nil, nil, err
	}
	offsetsBuffer, offsets := Allocate[O](g.Maker, len(g.picks)+1)
	textBuffer, text := Allocate[byte](g.Maker, starts[len(starts)-1])
	offsets[0] = 0
	return offsetsBuffer, textBuffer, g.blocks(func(start int, rows []int32) {
		copyText(offsets[start+1:], text[:starts[start/crew.BlockRows+1]], starts[start/crew.BlockRows], extents, source, rows)
	})
}

// copyText copies the rows' values to text, from at, and notes where each ends.
func copyText[O int32 | int64](ends []O, text []byte, at int, extents extents[O], source []byte, rows []int32) {
	// One fixed move is several times faster than a call that branches on the
	// length. What it writes past the value, the next values overwrite.
	const short = 32
	for i, row := range rows {
		first, length := extents.of(row)
		if to, from := text[at:], source[first:]; length <= short && len(to) >= short && cap(from) >= short {
			value := [short]byte(from[:short])
			*(*[short]byte)(to) = value
		} else {
			copy(to, from[:length])
		}
		at += length
		ends[i] = O(at)
	}
}

func takeLists[O int32 | int64](g gather, from arrow.ArrayData) (*memory.Buffer, []arrow.ArrayData, error) {
	extents := extents[O](coords.Cast[O](from.Buffers()[1])[g.offset:])
	starts, err := extents.starts(g)
	if err != nil {
		return nil, nil, err
	}
	total := starts[len(starts)-1]
	if max(total, from.Children()[0].Len()) > math.MaxInt32 {
		return nil, nil, ErrTooLong
	}
	buffer, offsets := Allocate[O](g.Maker, len(g.picks)+1)
	items := make([]int32, 0, total)
	offsets[0] = 0
	for i, row := range g.picks {
		first, length := extents.of(row)
		for item := range length {
			items = append(items, int32(first+item))
		}
		offsets[i+1] = O(len(items))
	}
	child, err := g.Take(g.ctx, from.Children()[0], items, nil)
	return buffer, []arrow.ArrayData{child}, err
}

// children takes from the children of a column that has size items of each for a row.
func (g gather) children(from arrow.ArrayData, size int) (children []arrow.ArrayData, err error) {
	if max(len(g.picks), g.offset+from.Len())*size > math.MaxInt32 {
		return nil, ErrTooLong
	}
	items := make([]int32, 0, len(g.picks)*size)
	for _, row := range g.picks {
		for item := range size {
			items = append(items, int32((g.offset+int(row&^sign(row)))*size+item))
		}
	}
	for _, child := range from.Children() {
		taken, err := g.Take(g.ctx, child, items, nil)
		if err != nil {
			return nil, err
		}
		children = append(children, taken)
	}
	return children, nil
}
