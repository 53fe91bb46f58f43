package ipc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// dictionary merges the dictionaries of a column's batches, since an IPC file
// has only one. The batches are written with the first, and it is written again
// at the end if others have added to it. No source maps its dictionaries, so
// they can be kept.
type dictionary struct {
	parts     []arrow.Array    // the first, then each run of values that were new
	size      int              // of all the parts
	positions map[value]uint64 // of every value; nil until a second dictionary comes
	last      arrow.Array      // the latest dictionary
	moves     []uint64         // the position of each of its values; nil if none moves
}

// value identifies a value of any type.
type value struct {
	text  string
	valid bool
}

func valueAt(a arrow.Array, i int) value { return value{strings.Clone(a.ValueStr(i)), a.IsValid(i)} }

func (d *dictionary) grown() bool { return len(d.parts) > 1 }

// merge returns a dictionary array with its indices into the merged values.
func (d *dictionary) merge(data arrow.ArrayData) (arrow.ArrayData, error) {
	column := array.NewDictionaryData(data)
	defer column.Release()
	values := array.MakeFromData(data.Dictionary())
	if d.parts == nil {
		d.parts, d.size = []arrow.Array{values}, values.Len()
	} else if values.Data() != d.last.Data() && !array.Equal(values, d.last) {
		if err := d.add(values, data.DataType().(*arrow.DictionaryType)); err != nil {
			return nil, err
		}
	}
	d.last = values

	first := d.parts[0].Data().(*array.Data)
	if d.moves == nil {
		return array.NewDataWithDictionary(data.DataType(), data.Len(), borrow(data.Buffers()), data.NullN(), data.Offset(), first), nil
	}
	width := data.DataType().(arrow.FixedWidthDataType).Bytes()
	indices := make([]byte, data.Len()*width+8)
	for i := range data.Len() {
		if column.IsValid(i) {
			binary.LittleEndian.PutUint64(indices[i*width:], d.moves[column.GetValueIndex(i)])
		}
	}
	buffers := []*memory.Buffer{ownValidity(data), memory.NewBufferBytes(indices[:data.Len()*width])}
	return array.NewDataWithDictionary(data.DataType(), data.Len(), buffers, data.NullN(), 0, first), nil
}

func (d *dictionary) add(values arrow.Array, t *arrow.DictionaryType) error {
	if d.positions == nil {
		d.positions = map[value]uint64{}
		for i := d.size - 1; i >= 0; i-- {
			d.positions[valueAt(d.parts[0], i)] = uint64(i)
		}
	}
	d.moves = make([]uint64, values.Len())
	fresh := 0 // the length of the run of new values that ends here
	for i := 0; i <= values.Len(); i++ {
		if i < values.Len() {
			v, known := valueAt(values, i), false
			if d.moves[i], known = d.positions[v]; !known {
				d.moves[i], d.positions[v] = uint64(d.size), uint64(d.size)
				d.size++
				fresh++
			}
			if t.Ordered && i > 0 && d.moves[i] < d.moves[i-1] {
				return errors.New("its categories are ordered differently in different batches, and an Arrow file has one order; write an Arrow stream (.arrows) instead")
			}
			if !known {
				continue
			}
		}
		if fresh > 0 {
			d.parts, fresh = append(d.parts, array.NewSlice(values, int64(i-fresh), int64(i))), 0
		}
	}
	bits := t.BitWidth()
	if arrow.IsSignedInteger(t.IndexType.ID()) {
		bits--
	}
	if bits < 32 && d.size > 1<<bits {
		return fmt.Errorf("its batches have more categories in all than its %v indices can number, and an Arrow file has one dictionary; write an Arrow stream (.arrows) instead", t.IndexType)
	}
	return nil
}

// complete returns an empty dictionary array with all the merged values.
func (d *dictionary) complete(empty arrow.ArrayData) (arrow.ArrayData, error) {
	values, err := array.Concatenate(d.parts, allocator)
	if err != nil {
		return nil, err
	}
	compacted, err := compactViews(values)
	if err != nil {
		return nil, err
	}
	return array.NewDataWithDictionary(empty.DataType(), 0, empty.Buffers(), 0, 0, compacted.(*array.Data)), nil
}
