// Package attrs builds a layer's attribute record from rows of named values,
// for formats that declare no columns.
//
// It may import Arrow v15 and the standard library.
package attrs

import (
	"fmt"
	"math"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// MaxMissing is the most values that the rows of a table may leave out in all.
// Each takes memory, so rows with names of their own would cost their number squared.
const MaxMissing = 1 << 27

// ErrSparse says that MaxMissing has been passed.
var ErrSparse = fmt.Errorf("the features lack more than the limit of %d attribute values in all; remove the attributes that you do not need", MaxMissing)

// Table collects rows. The zero value is empty and ready to add to.
//
// Columns come in the order in which they are first named. Each takes the type
// of its values: boolean, int64, float64 (also for integers among floats, if
// that rounds none), or else string. A value that is not set is null, and one
// that is set twice keeps the later.
type Table struct {
	rows    int
	columns []*column
	byName  map[string]*column
	last    *column // the column set last
}

type column struct {
	name  string
	next  *column // the one that was set after it last time: rows tend to repeat their order
	kinds Kind
	cells []cell // by ascending row
	text  []byte
}

type cell struct {
	row  uint32
	kind Kind
	bits uint64 // the value, or a string's offset in the high half and length in the low
}

// AddRow starts the next row.
func (t *Table) AddRow() { t.rows++ }

// Set sets a value of the last row. It is nil, a bool, an int, an int64, a
// float64 or a string; anything else is written as text.
func (t *Table) Set(name string, value any) {
	var v Value
	switch value := value.(type) {
	case nil:
	case bool:
		v = Bool(value)
	case int:
		v = Int(int64(value))
	case int64:
		v = Int(value)
	case float64:
		v = Float(value)
	default:
		v = Text(fmt.Append(nil, value))
	}
	t.Put([]byte(name), v)
}

// Put is Set without its allocations. It keeps neither name nor the value's text.
func (t *Table) Put(name []byte, v Value) {
	c, row := t.column(name), uint32(t.rows-1)
	if n := len(c.cells); n > 0 && c.cells[n-1].row == row {
		c.cells = c.cells[:n-1]
	}
	if v.kind == KindText {
		text := v.Text()
		v.bits, c.text = uint64(len(c.text))<<32|uint64(len(text)), append(c.text, text...)
	}
	c.kinds |= v.kind
	c.cells = append(c.cells, cell{row, v.kind, v.bits})
}

func (t *Table) column(name []byte) *column {
	if t.last != nil && t.last.next != nil && t.last.next.name == string(name) {
		t.last = t.last.next
		return t.last
	}
	c := t.byName[string(name)]
	if c == nil {
		if t.byName == nil {
			t.byName = map[string]*column{}
		}
		c = &column{name: string(name)}
		t.byName[c.name], t.columns = c, append(t.columns, c)
	}
	if t.last != nil {
		t.last.next = c
	}
	t.last = c
	return c
}

// Append adds the rows of another table.
func (t *Table) Append(other *Table) {
	for _, from := range other.columns {
		to := t.column([]byte(from.name))
		for _, c := range from.cells {
			if c.row += uint32(t.rows); c.kind == KindText {
				c.bits += uint64(len(to.text)) << 32
			}
			to.cells = append(to.cells, c)
		}
		to.kinds |= from.kinds
		to.text = append(to.text, from.text...)
	}
	t.rows += other.rows
}

// Record returns the table in garbage-collected memory, or nil if it has no columns.
func (t *Table) Record() (arrow.Record, error) {
	if len(t.columns) == 0 {
		return nil, nil
	}
	missing := 0
	for _, c := range t.columns {
		if missing += t.rows - len(c.cells); missing > MaxMissing {
			return nil, ErrSparse
		}
		if len(c.text)+maxNumberText*len(c.cells) > math.MaxInt32 && c.kinds.Common() == KindText {
			return nil, fmt.Errorf("attribute %q holds more than the limit of 2 GiB of text; remove it", c.name)
		}
	}
	fields, arrays := make([]arrow.Field, len(t.columns)), make([]arrow.Array, len(t.columns))
	for i, c := range t.columns {
		arrays[i] = c.array(t.rows)
		fields[i] = arrow.Field{Name: c.name, Type: arrays[i].DataType(), Nullable: true}
	}
	return array.NewRecord(arrow.NewSchema(fields, nil), arrays, int64(t.rows)), nil
}

// maxNumberText is the most bytes that a number takes as text.
const maxNumberText = 24

func (c *column) array(rows int) arrow.Array {
	heap := memory.NewGoAllocator()
	switch c.kinds.Common() {
	case KindBool:
		return build(c, rows, array.NewBooleanBuilder(heap), Value.Bool)
	case KindInt:
		return build(c, rows, array.NewInt64Builder(heap), Value.Int)
	case KindFloat:
		return build(c, rows, array.NewFloat64Builder(heap), Value.Float)
	}
	b := array.NewBinaryBuilder(heap, arrow.BinaryTypes.String)
	b.ReserveData(len(c.text))
	return array.MakeFromData(build(c, rows, b, Value.Text).Data())
}

type builder[T any] interface {
	array.Builder
	Append(T)
}

func build[T any](c *column, rows int, b builder[T], get func(Value) T) arrow.Array {
	b.Reserve(rows)
	for _, cell := range c.cells {
		if cell.kind == KindNull {
			continue
		}
		v := Value{kind: cell.kind, bits: cell.bits}
		if v.kind == KindText {
			v = Text(c.text[v.bits>>32:][:uint32(v.bits)])
		}
		b.AppendNulls(int(cell.row) - b.Len())
		b.Append(get(v))
	}
	b.AppendNulls(rows - b.Len())
	return b.NewArray()
}
