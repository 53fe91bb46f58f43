package parquet

import (
	"bytes"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/column"
	"github.com/polyslab/polyslab/ingest/internal/table"
)

// allocator is for the little that is left to the collector.
var allocator = memory.NewGoAllocator()

// assembler makes the Arrow array of one column from the entries of its leaves.
type assembler struct {
	memory *table.Arena
	first  int // the number of the first leaf
	leaves []*leaf
	runs   []column.Run
}

// shape is what a node has of an array, apart from its values.
type shape struct {
	length int
	valid  []uint8 // 1 or 0 for each place; nil if all are 1
}

// assemble returns a node's array, which must have the given length.
func (s *assembler) assemble(n *node, length int) arrow.ArrayData {
	run := s.runs[n.first-s.first]
	own := s.shapeOf(n, run)
	if own.length != length {
		column.Fail("damaged: %d values where %d are expected", own.length, length)
	}
	switch {
	case n.isList:
		return s.list(n, run, own)
	case len(n.children) > 0:
		children := make([]arrow.ArrayData, len(n.children))
		for i, child := range n.children {
			children[i] = s.assemble(child, length)
			defer children[i].Release()
		}
		return s.data(n.field, own, nil, children)
	}
	return s.leaf(s.leaves[n.first-s.first], run, own)
}

func one(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

// shapeOf finds a node's places among the entries of any leaf of it.
func (s *assembler) shapeOf(n *node, run column.Run) shape {
	if run.Def == nil && run.Rep == nil {
		return shape{length: run.Len}
	}
	valid, length := table.Make[uint8](s.memory, run.Len+1), 0
	for i := range run.Len {
		def := defAt(run, i)
		valid[length] = one(def >= n.def)
		length += int(one(def >= n.slot) & one(run.Rep == nil || run.Rep[i] <= n.rep))
	}
	if valid = valid[:length]; bytes.IndexByte(valid, 0) < 0 {
		valid = nil
	}
	return shape{length, valid}
}

func defAt(run column.Run, i int) uint8 {
	if run.Def == nil {
		return 255
	}
	return run.Def[i]
}

// data returns an array whose buffers, after the validity, are the given bytes.
func (s *assembler) data(f arrow.Field, own shape, contents [][]byte, children []arrow.ArrayData) *array.Data {
	buffers, nulls := make([]*memory.Buffer, 1+len(contents)), 0
	// Under a null struct, a field that may not be null holds zeros instead.
	if own.valid != nil && f.Nullable {
		buffers[0], nulls = s.memory.Buffer(column.PackBits(s.memory, own.valid)), bytes.Count(own.valid, []byte{0})
	}
	for i, b := range contents {
		buffers[1+i] = s.memory.Buffer(b)
	}
	defer memory.ReleaseBuffers(buffers)
	return array.NewData(f.Type, own.length, buffers, children, nulls, 0)
}

func (s *assembler) list(n *node, run column.Run, own shape) arrow.ArrayData {
	offsets, place, items := table.Make[int32](s.memory, own.length+1), 0, int32(0)
	for i, rep := range run.Rep {
		def := defAt(run, i)
		offsets[place] = items
		place += int(one(def >= n.slot) & one(rep <= n.rep))
		items += int32(one(def > n.def) & one(rep <= n.rep+1))
	}
	offsets[own.length] = items
	child := s.assemble(n.children[0], int(items))
	defer child.Release()

	contents := [][]byte{arrow.GetBytes(offsets)}
	switch t := n.field.Type.(type) {
	case *arrow.LargeListType:
		contents[0] = convert[int32, int64](s.memory, contents[0])
	case *arrow.FixedSizeListType:
		contents, child = nil, pad(child, offsets, t.Len(), own)
		defer child.Release()
	}
	return s.data(n.field, own, contents, []arrow.ArrayData{child})
}

// pad returns the items of lists of one size, with room left for the null lists.
func pad(items arrow.ArrayData, offsets []int32, size int32, own shape) arrow.ArrayData {
	for i := range own.length {
		if got := offsets[i+1] - offsets[i]; got != size*int32(one(own.valid == nil || own.valid[i] == 1)) {
			column.Fail("damaged: a list of %d values where all have %d", got, size)
		}
	}
	if own.valid == nil {
		items.Retain()
		return items
	} else if own.length*int(size) > column.MaxBytes/16 {
		column.Fail("one block of rows holds more than the limit of %d list items", column.MaxBytes/16)
	}
	all, gap := array.MakeFromData(items), array.MakeArrayOfNull(allocator, items.DataType(), int(size))
	defer all.Release()
	var parts []arrow.Array
	for i, from := 0, int32(0); i <= own.length; i++ {
		if i == own.length || own.valid[i] == 0 {
			part := array.NewSlice(all, int64(from), int64(offsets[i]))
			defer part.Release()
			parts, from = append(parts, part, gap), offsets[i]
		}
	}
	padded, err := array.Concatenate(parts[:len(parts)-1], allocator)
	if err != nil {
		column.Fail("%w", err)
	}
	return padded.Data()
}

func (s *assembler) leaf(l *leaf, run column.Run, own shape) arrow.ArrayData {
	f := l.node.field
	if f.Type.ID() == arrow.NULL {
		return array.NewData(f.Type, own.length, []*memory.Buffer{nil}, nil, own.length, 0)
	}
	if l.Categorical && run.Dictionary == nil {
		run, _ = column.Code(s.memory, run, run.Len)
	}
	values := run.Values
	if own.valid != nil {
		values = values.Spread(s.memory, own.valid)
	} else if values.Len() != own.length {
		column.Fail("damaged: %d values where the levels have %d", values.Len(), own.length)
	}
	t, ok := f.Type.(*arrow.DictionaryType)
	if !ok {
		return s.data(f, own, toArrow(s.memory, l.Type, values, f.Type), nil)
	}

	// A sink may keep a dictionary for long, so it does not hold the arena.
	var collected assembler
	categories := collected.data(arrow.Field{Type: t.ValueType}, shape{length: run.Dictionary.Len()}, toArrow(nil, l.Type, *run.Dictionary, t.ValueType), nil)
	defer categories.Release()
	data := s.data(f, own, [][]byte{toIndices(s.memory, values, run, t)}, nil)
	data.SetDictionary(categories)
	return data
}
