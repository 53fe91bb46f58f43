package polyslab

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/kernel"
)

// take returns the given rows of a column. A negative row gives null, and present
// is the bitmap of the others, or nil if there is no negative one.
//
// Arrow's compute package does this too, but on one core, with a branch for each
// row, and only after building every kernel's table at start-up.
func (p *pass) take(ctx context.Context, from arrow.ArrayData, rows []int32, present *memory.Buffer) (*array.Data, error) {
	t, n := from.DataType(), len(rows)
	if from.Len() == 0 || t.ID() == arrow.NULL {
		nulls := hold(p, array.NewBuilder(p.opts.Allocator, t))
		nulls.AppendNulls(n)
		return hold(p, nulls.NewArray()).Data().(*array.Data), nil
	}
	g := gather{p, ctx, from.Offset(), rows}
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
		buffers[1], err = takeFixed[[16]byte](g, buffers[1]) // The text is shared.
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
			return nil, fmt.Errorf("an attribute of type %v cannot be kept; convert it to a plainer type", t)
		}
		buffers[1], err = g.values(buffers[1], fixed.Bytes())
	}
	if err != nil {
		return nil, err
	}
	taken := p.column(t, n, children, buffers...)
	if coords.Storage(t).ID() == arrow.DICTIONARY {
		taken.SetDictionary(from.Dictionary())
	}
	return taken, nil
}

// gather is the rows to take from the buffers of one column. Where a row is
// negative, its loops read row 0 instead, since a branch would be mispredicted.
type gather struct {
	*pass
	ctx    context.Context
	offset int
	picks  []int32
}

func (g gather) blocks(do func(start int, rows []int32)) error {
	return g.each(g.ctx, len(g.picks), taskFunc(func(_ *workspace, start, end int) error {
		do(start, g.picks[start:end])
		return nil
	}))
}

// sign is all ones for a negative row, and otherwise zero.
func sign(row int32) int32 { return row >> 31 }

// bits takes from a bitmap, with 0 for a negative row.
func (g gather) bits(from *memory.Buffer) (*memory.Buffer, error) {
	source := from.Bytes()
	buffer, to := allocateBits(g.pass, len(g.picks))
	return buffer, g.each(g.ctx, len(g.picks), taskFunc(func(w *workspace, start, end int) error {
		rows, offset := g.picks[start:end], uint(g.offset)
		words := w.owners[:len(rows)]
		for i, row := range rows {
			at := offset + uint(row&^sign(row))
			words[i] = int32(source[at/8])>>(at%8)&1 | sign(row)
		}
		kernel.Above(words, 0, bitsOf(to, start, end))
		return nil
	}))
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
	buffer, to := allocate[byte](g.pass, len(g.picks)*width)
	return buffer, g.blocks(func(start int, rows []int32) {
		for i, row := range rows {
			copy(to[(start+i)*width:][:width], source[int(row&^sign(row))*width:])
		}
	})
}

func takeFixed[T any](g gather, from *memory.Buffer) (*memory.Buffer, error) {
	source := coords.Cast[T](from)[g.offset:]
	buffer, all := allocate[T](g.pass, len(g.picks))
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
	starts := make([]int, (len(g.picks)+blockRows-1)/blockRows+1)
	err := g.blocks(func(start int, rows []int32) {
		total := 0
		for _, row := range rows {
			_, length := e.of(row)
			total += length
		}
		starts[start/blockRows+1] = total
	})
	for i := range starts[1:] {
		starts[i+1] += starts[i]
	}
	if total := starts[len(starts)-1]; int(O(total)) != total {
		return nil, errTooLong
	}
	return starts, err
}

func takeText[O int32 | int64](g gather, fromOffsets, fromText *memory.Buffer) (offsetsBuffer, textBuffer *memory.Buffer, err error) {
	extents, source := extents[O](coords.Cast[O](fromOffsets)[g.offset:]), coords.Cast[byte](fromText)
	starts, err := extents.starts(g)
	if err != nil {
		return nil, nil, err
	}
	offsetsBuffer, offsets := allocate[O](g.pass, len(g.picks)+1)
	textBuffer, text := allocate[byte](g.pass, starts[len(starts)-1])
	offsets[0] = 0
	return offsetsBuffer, textBuffer, g.blocks(func(start int, rows []int32) {
		copyText(offsets[start+1:], text[:starts[start/blockRows+1]], starts[start/blockRows], extents, source, rows)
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
		return nil, nil, errTooLong
	}
	buffer, offsets := allocate[O](g.pass, len(g.picks)+1)
	items := make([]int32, 0, total)
	offsets[0] = 0
	for i, row := range g.picks {
		first, length := extents.of(row)
		for item := range length {
			items = append(items, int32(first+item))
		}
		offsets[i+1] = O(len(items))
	}
	child, err := g.take(g.ctx, from.Children()[0], items, nil)
	return buffer, []arrow.ArrayData{child}, err
}

// children takes from the children of a column that has size items of each for a row.
func (g gather) children(from arrow.ArrayData, size int) (children []arrow.ArrayData, err error) {
	if max(len(g.picks), g.offset+from.Len())*size > math.MaxInt32 {
		return nil, errTooLong
	}
	items := make([]int32, 0, len(g.picks)*size)
	for _, row := range g.picks {
		for item := range size {
			items = append(items, int32((g.offset+int(row&^sign(row)))*size+item))
		}
	}
	for _, child := range from.Children() {
		taken, err := g.take(g.ctx, child, items, nil)
		if err != nil {
			return nil, err
		}
		children = append(children, taken)
	}
	return children, nil
}
