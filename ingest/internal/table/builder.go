package table

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	arrow15 "github.com/apache/arrow/go/v15/arrow"
)

// Builder collects a layer's attributes from rows of named values. The zero
// value is empty and ready to add to.
//
// The columns are those of Names. A value that is not set is null, and one that
// is set twice keeps the later.
type Builder struct {
	// Wanted, if set, says whose values to keep. Other columns get the null type.
	Wanted func(name string) bool

	rows    int
	names   Names
	next    int       // the column after the one set last: rows tend to repeat their order
	columns []*sparse // nil where one is not wanted
}

// sparse is the values of a column whose type is not yet known.
type sparse struct {
	cells []cell // by ascending row
	text  []byte
}

type cell struct {
	row  uint32
	kind Kind
	bits uint64 // the value, or a string's offset in the high half and length in the low
}

// AddRow starts the next row.
func (b *Builder) AddRow() { b.rows, b.next = b.rows+1, 0 }

// Set sets a value of the last row. It is nil, a bool, an int, an int64, a
// float64 or a string; anything else is written as text.
func (b *Builder) Set(name string, value any) { b.Put([]byte(name), ValueOf(value)) }

// Put is Set without its allocations. It keeps neither name nor the value's text.
func (b *Builder) Put(name []byte, v Value) {
	c, row := b.column(name, v.kind), uint32(b.rows-1)
	if c == nil {
		return
	}
	if n := len(c.cells); n > 0 && c.cells[n-1].row == row {
		c.cells = c.cells[:n-1]
	}
	if v.kind == KindText {
		text := v.Text()
		v.bits, c.text = uint64(len(c.text))<<32|uint64(len(text)), append(c.text, text...)
	}
	c.cells = append(c.cells, cell{row, v.kind, v.bits})
}

func (b *Builder) column(name []byte, kind Kind) *sparse {
	i := b.names.Add(name, kind, b.next)
	if b.next = i + 1; i == len(b.columns) {
		if b.columns = append(b.columns, nil); b.Wanted == nil || b.Wanted(string(name)) {
			b.columns[i] = new(sparse)
		}
	}
	return b.columns[i]
}

// Append adds the rows of another builder, which wants the same columns.
func (b *Builder) Append(other *Builder) {
	for i, from := range other.columns {
		to := b.column([]byte(other.names.list[i]), other.names.kinds[i])
		if to == nil {
			continue
		}
		for _, c := range from.cells {
			if c.row += uint32(b.rows); c.kind == KindText {
				c.bits += uint64(len(to.text)) << 32
			}
			to.cells = append(to.cells, c)
		}
		to.text = append(to.text, from.text...)
	}
	b.rows += other.rows
}

// Record returns the attributes in garbage-collected memory, or nil if there are no columns.
func (b *Builder) Record() (_ arrow15.Record, err error) {
	missing := 0
	for _, c := range b.columns {
		if c == nil {
			continue
		}
		if missing += b.rows - len(c.cells); missing > MaxMissing {
			return nil, ErrSparse
		}
	}
	fields, arrays := b.names.Fields(), make([]arrow.Array, len(b.columns))
	for i, c := range b.columns {
		if c == nil {
			continue
		}
		if arrays[i], err = c.array(fields[i], b.rows); err != nil {
			return nil, fmt.Errorf("attribute %q: %w", fields[i].Name, err)
		}
	}
	return Attributes(fields, arrays, b.rows), nil
}

func (s *sparse) array(field arrow.Field, rows int) (arrow.Array, error) {
	if int64(len(s.text)) > maxText {
		return nil, errLongText
	}
	column := NewColumn(field, rows, nil)
	if column.checksText = false; len(s.text) > 0 && column.bits == 0 {
		column.values = make([]byte, 0, len(s.text))
	}
	var batch [512]Value
	for first, cells := 0, s.cells; first < rows; first += len(batch) {
		values := batch[:min(len(batch), rows-first)]
		for clear(values); len(cells) > 0 && int(cells[0].row) < first+len(values); cells = cells[1:] {
			v := Value{kind: cells[0].kind, bits: cells[0].bits}
			if v.kind == KindText {
				v = Text(s.text[v.bits>>32:][:uint32(v.bits)])
			}
			values[int(cells[0].row)-first] = v
		}
		if _, err := column.Add(Cells{values, 1, first}); err != nil {
			return nil, err
		}
	}
	return column.Array(rows), nil
}
