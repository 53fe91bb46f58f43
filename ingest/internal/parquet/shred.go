package parquet

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/column"
	"github.com/polyslab/polyslab/ingest/internal/table"
)

// shred returns the entries of each leaf of a batch. They share its memory.
func (l layout) shred(a *table.Arena, batch arrow.RecordBatch) ([]column.Run, error) {
	s := shredder{a, l.leaves, make([]column.Run, len(l.leaves))}
	for i, n := range l.columns {
		if err := l.leaves[n.first].try(func() { s.shred(n, batch.Column(i), entries{n: int(batch.NumRows())}) }); err != nil {
			return nil, err
		}
	}
	return s.runs, nil
}

type shredder struct {
	memory *table.Arena
	leaves []*leaf
	runs   []column.Run
}

// entries are those of a leaf in the making, on the way down to it.
type entries struct {
	n   int
	rep []uint8 // nil until a list is met
	// at is where each entry stands in the array in hand or, for one that has
	// ended in a null or an empty list, the complement of its definition level.
	// It is nil while entry i stands at i.
	at []int32
}

func (e entries) position(i int) int32 {
	if e.at == nil {
		return int32(i)
	}
	return e.at[i]
}

func (s *shredder) shred(n *node, values arrow.Array, e entries) {
	if extension, ok := values.(array.ExtensionArray); ok {
		values = extension.Storage()
	}
	if values.Len() > math.MaxInt32 {
		column.Fail("one batch holds more than the limit of %d values in this column", math.MaxInt32)
	}
	if len(n.children) == 0 && e.at == nil && n.def == 1 && n.field.Nullable && values.NullN() < values.Len() {
		s.runs[n.first] = s.flatLeaf(s.leaves[n.first], values)
		return
	}
	e = s.endNulls(n, values, e)
	switch values := values.(type) {
	case *array.Struct:
		for i, child := range n.children {
			s.shred(child, values.Field(i), e)
		}
	case array.ListLike:
		if n.isList {
			s.shred(n.children[0], values.ListValues(), s.items(n, values, e))
			break
		}
		// Interleaved coordinates are being separated.
		for axis, child := range n.children {
			s.shred(child, values.ListValues(), s.move(e, func(at int32) int32 {
				first, _ := values.ValueOffsets(int(at))
				return int32(first) + int32(axis)
			}))
		}
	default:
		s.runs[n.first] = s.leaf(s.leaves[n.first], values, e)
	}
}

// move returns entries in which those that have not ended are moved.
func (s *shredder) move(e entries, to func(at int32) int32) entries {
	at := table.Make[int32](s.memory, e.n)
	for i := range at {
		if at[i] = e.position(i); at[i] >= 0 {
			at[i] = to(at[i])
		}
	}
	return entries{e.n, e.rep, at}
}

// validity returns 1 or 0 for each value, or nil if none is null.
func (s *shredder) validity(values arrow.Array) (valid []uint8) {
	if values.DataType().ID() == arrow.NULL {
		return make([]uint8, values.Len())
	} else if values.NullN() > 0 {
		valid = column.UnpackBits(s.memory, values.NullBitmapBytes(), values.Data().Offset(), values.Len())
	}
	if coded, ok := values.(*array.Dictionary); ok && coded.Dictionary().NullN() > 0 {
		categories := s.validity(coded.Dictionary())
		valid = table.Make[uint8](s.memory, values.Len())
		for i := range valid {
			valid[i] = one(coded.IsValid(i) && categories[coded.GetValueIndex(i)] == 1)
		}
	}
	return valid
}

// endNulls ends the entries that stand at a null.
func (s *shredder) endNulls(n *node, values arrow.Array, e entries) entries {
	valid := s.validity(values)
	if valid == nil {
		return e
	}
	at, ended, nulls := table.Make[int32](s.memory, e.n), ^int32(n.def-1), int32(0)
	for i := range at {
		if at[i] = e.position(i); at[i] >= 0 {
			null := int32(valid[at[i]]) - 1 // all ones or none: nulls come in no order that a branch could learn
			at[i], nulls = at[i]&^null|ended&null, nulls|null
		}
	}
	if nulls != 0 && !n.field.Nullable {
		column.Fail("it has a null, although its schema allows none")
	}
	return entries{e.n, e.rep, at}
}

// items gives each item of the lists an entry.
func (s *shredder) items(n *node, lists array.ListLike, e entries) entries {
	total := e.n
	for i := range e.n {
		if at := e.position(i); at >= 0 {
			start, end := lists.ValueOffsets(int(at))
			total += max(int(end-start)-1, 0)
		}
	}
	if total > column.MaxBytes/8 {
		column.Fail("one block of rows holds more than the limit of %d list items", column.MaxBytes/8)
	}
	items := entries{total, table.Make[uint8](s.memory, total)[:0], table.Make[int32](s.memory, total)[:0]}
	for i := range e.n {
		at, rep := e.position(i), uint8(0)
		if e.rep != nil {
			rep = e.rep[i]
		}
		var start, end int64
		if at >= 0 {
			start, end = lists.ValueOffsets(int(at))
			at = ^int32(n.def)
		}
		if start == end {
			items.at, items.rep = append(items.at, at), append(items.rep, rep)
		}
		for ; start < end; start, rep = start+1, n.rep+1 {
			items.at, items.rep = append(items.at, int32(start)), append(items.rep, rep)
		}
	}
	return items
}

func (s *shredder) leaf(l *leaf, values arrow.Array, e entries) column.Run {
	run := column.Run{Len: e.n, Rep: e.rep}
	var positions []uint32
	if e.at != nil {
		run.Def, positions = table.Make[uint8](s.memory, e.n), table.Make[uint32](s.memory, e.n)
		n, first, last := 0, uint32(math.MaxUint32), int32(-1)
		for i, at := range e.at {
			ended := uint8(at >> 31)
			run.Def[i], positions[n] = uint8(^at)&ended|l.MaxDef&^ended, uint32(at)
			n, first, last = n+int(^ended&1), min(first, uint32(at)), max(last, at)
		}
		if positions = positions[:n]; n == e.n {
			run.Def = nil
		}
		// The items of a block's lists may be a small part of those of its batch.
		first = min(first, uint32(last+1))
		values = array.NewSlice(values, int64(first), int64(last)+1)
		defer values.Release()
		for i := range positions {
			positions[i] -= first
		}
	}
	if s.setValues(&run, l, values); e.at != nil {
		run.Values = run.Values.Take(s.memory, positions)
	}
	return run
}

// flatLeaf is endNulls and leaf for a column that is nested in nothing and has some values.
// Its validity is its definition level.
func (s *shredder) flatLeaf(l *leaf, values arrow.Array) column.Run {
	run := column.Run{Len: values.Len(), Def: s.validity(values)}
	if s.setValues(&run, l, values); run.Def != nil {
		positions, n := table.Make[uint32](s.memory, run.Len), 0
		for i, valid := range run.Def {
			positions[n] = uint32(i)
			n += int(valid)
		}
		run.Values = run.Values.Take(s.memory, positions[:n])
	}
	return run
}

func (s *shredder) setValues(run *column.Run, l *leaf, values arrow.Array) {
	if coded, ok := values.(*array.Dictionary); ok && coded.Len() > 0 {
		categories := coded.Dictionary()
		if extension, ok := categories.(array.ExtensionArray); ok {
			categories = extension.Storage()
		}
		run.Dictionary, run.Values = new(fromArrow(s.memory, categories, l)), s.indices(coded)
	} else {
		run.Values = fromArrow(s.memory, values, l)
	}
}

func (s *shredder) indices(coded *array.Dictionary) column.Values {
	width := coded.DataType().(*arrow.DictionaryType).Bytes()
	b := coded.Data().Buffers()[1].Bytes()[coded.Offset()*width:][:coded.Len()*width]
	switch width {
	case 1:
		b = convert[uint8, uint32](s.memory, b)
	case 2:
		b = convert[uint16, uint32](s.memory, b)
	case 8:
		b = convert[uint64, uint32](s.memory, b)
	}
	return column.Values{Width: 4, Data: b}
}
