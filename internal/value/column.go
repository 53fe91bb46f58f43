package value

import (
	"encoding/binary"
	"fmt"
	"strconv"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/decimal"
)

// Field is where a schema has a column, which may be within a struct.
type Field struct {
	Name string // as it was asked for
	Path []int
	Type arrow.DataType
}

// Find returns the column with a name, which may be dotted.
func Find(schema *arrow.Schema, name string) (Field, error) {
	path, err := coords.Lookup(schema, name)
	if err != nil {
		return Field{}, err
	}
	t := schema.Field(path[0]).Type
	for _, field := range path[1:] {
		t = coords.Storage(t).(*arrow.StructType).Field(field).Type
	}
	return Field{name, path, t}, nil
}

// Column is a view of one column, which may be dictionary-encoded. Once bound,
// it may be read from several goroutines.
type Column struct {
	coords.Values
	Name       string
	Notation   decimal.Notation // of text that holds numbers
	kind       Kind
	dictionary *Column
}

// These are keys of a field's metadata, by which a reader says what the rest of its
// file shows of a text such as 1,234 or 1.234. See decimal.Notation.
const DecimalComma, GroupedDigits = "polyslab:decimal-comma", "polyslab:grouped-digits"

func notationOf(field arrow.Field) decimal.Notation {
	return decimal.Notation{Comma: field.Metadata.FindKey(DecimalComma) >= 0, Grouped: field.Metadata.FindKey(GroupedDigits) >= 0}
}

// WithoutNotation returns a field without those keys, which are not for output.
func WithoutNotation(field arrow.Field) arrow.Field {
	if notationOf(field) != (decimal.Notation{}) {
		marks := field.Metadata.ToMap()
		delete(marks, DecimalComma)
		delete(marks, GroupedDigits)
		field.Metadata = arrow.MetadataFrom(marks)
	}
	return field
}

// In returns the field's column in a batch.
func (f Field) In(batch arrow.Record) *Column {
	c := &Column{Name: f.Name, Notation: notationOf(batch.Schema().Field(f.Path[0]))}
	c.Bind(batch, f.Path)
	return c.described()
}

// Of returns a view of a column that is nested in nothing.
func Of(field arrow.Field, data arrow.ArrayData) *Column {
	c := &Column{Name: field.Name, Notation: notationOf(field)}
	c.BindData(data)
	return c.described()
}

func (c *Column) described() *Column {
	if c.kind = KindOf(c.Type); c.Type.ID() == arrow.DICTIONARY {
		c.dictionary = Of(arrow.Field{Name: c.Name}, c.Data.Dictionary())
	}
	return c
}

// Kind returns the kind of the column's type.
func (c *Column) Kind() Kind { return c.kind }

// Dictionary returns the column's entries, or nil if it is not dictionary-encoded.
func (c *Column) Dictionary() *Column { return c.dictionary }

// FitsInt64 reports whether Integers gives the column's numbers as they are.
func (c *Column) FitsInt64() bool { return arrow.IsInteger(c.Type.ID()) && c.Type.ID() != arrow.UINT64 }

// At returns the bytes of a row, unless it is null.
func (c *Column) At(row int) (value []byte, ok bool) {
	switch {
	case c.IsNull(row):
		return nil, false
	case c.dictionary != nil:
		return c.dictionary.At(c.code(row))
	}
	return c.Bytes(row), true
}

// code returns a row's place in the dictionary.
func (c *Column) code(row int) int {
	switch b := c.Bytes(row); len(b) {
	case 1:
		return int(b[0])
	case 2:
		return int(binary.LittleEndian.Uint16(b))
	default:
		return int(binary.LittleEndian.Uint32(b))
	}
}

// Show writes a row for a message.
func (c *Column) Show(row int) string {
	if text, ok := c.textAt(row); ok {
		return strconv.Quote(string(text[:min(len(text), 60)]))
	}
	values := array.MakeFromData(c.Data)
	defer values.Release()
	return values.ValueStr(c.First - c.Data.Offset() + row)
}

func (c *Column) textAt(row int) ([]byte, bool) {
	if c.kind != Text {
		return nil, false
	}
	return c.At(row)
}

// BadRow is the error for a row that cannot be read as a kind. The example, which may be empty, is one that can.
func (c *Column) BadRow(row int, kind Kind, example string) error {
	err := fmt.Errorf("%s is not a %v", c.Show(row), kind)
	if example != "" {
		err = fmt.Errorf("%w, like %s", err, example)
	}
	return &coords.RowError{Row: row, Column: c.Name, Err: err}
}
