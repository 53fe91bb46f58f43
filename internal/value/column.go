package value

import (
	"encoding/binary"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"time"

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

// Read fills to with the rows from start, as a Number or a Time. NaN is null.
// Asked for any other kind, it tells only which rows are null: the rest are Unreadable.
func (c *Column) Read(kind Kind, to []Scalar, start int) {
	switch {
	case c.dictionary != nil:
		for i := range to {
			if to[i] = null; !c.IsNull(start + i) {
				c.dictionary.Read(kind, to[i:i+1], c.code(start+i))
			}
		}
		return
	case c.kind == Text && kind == Number:
		c.parse(to, start, func(text []byte) Scalar { return parseNumber(text, c.Notation) })
	case c.kind == Text && kind == Time:
		c.parse(to, start, ParseTime)
	case c.kind == Number && kind == Number:
		c.numbers(to, start)
	case c.kind == Time && kind == Time:
		c.times(to, start)
	default:
		for i := range to {
			to[i] = unreadable
		}
	}
	if c.Nullable() {
		for i := range to {
			if c.IsNull(start + i) {
				to[i] = null
			}
		}
	}
}

func (c *Column) parse(to []Scalar, start int, parse func([]byte) Scalar) {
	for i := range to {
		if !c.IsNull(start + i) {
			to[i] = parse(c.Bytes(start + i))
		}
	}
}

// chunk is how many rows are converted at a time, in room on the stack.
const chunk = 32

func (c *Column) numbers(to []Scalar, start int) {
	id := c.Type.ID()
	var integers [chunk]int64
	var floats [chunk]float64
	for part := range slices.Chunk(to, chunk) {
		switch {
		case id == arrow.UINT64:
			for i, n := range c.Integers(integers[:len(part)], start) {
				part[i] = fromUint(uint64(n))
			}
		case arrow.IsInteger(id) || id == arrow.BOOL:
			for i, n := range c.Integers(integers[:len(part)], start) {
				if part[i] = (Scalar{Major: float64(n)}); uint64(n+exactBelow) > 2*exactBelow {
					part[i] = fromInt(n)
				}
			}
		default:
			for i, f := range c.Floats(floats[:len(part)], start) {
				if part[i] = (Scalar{Major: f}); part[i].Huge() && arrow.IsDecimal(id) {
					part[i] = fromBig(c.wholePart(start+i), f)
				}
			}
		}
		start += len(part)
	}
}

// wholePart returns a decimal without its fraction.
func (c *Column) wholePart(row int) *big.Int {
	digits := slices.Clone(c.Bytes(row))
	slices.Reverse(digits)
	n, scale := new(big.Int).SetBytes(digits), int64(c.Type.(arrow.DecimalType).GetScale())
	if int8(digits[0]) < 0 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	power := new(big.Int).Exp(big.NewInt(10), big.NewInt(max(scale, -scale)), nil)
	if scale < 0 {
		return n.Mul(n, power)
	}
	return n.Quo(n, power)
}

func (c *Column) times(to []Scalar, start int) {
	tick := 24 * time.Hour
	if c.Type.ID() == arrow.DATE64 {
		tick = time.Millisecond
	} else if t, ok := c.Type.(*arrow.TimestampType); ok {
		tick = t.Unit.Multiplier()
	}
	var room [chunk]int64
	for part := range slices.Chunk(to, chunk) {
		for i, n := range c.Integers(room[:len(part)], start) {
			// Each divisor is a constant, which makes the division a multiplication.
			switch tick {
			case time.Nanosecond:
				part[i] = instant(n/1e9, n%1e9)
			case time.Microsecond:
				part[i] = instant(n/1e6, n%1e6*1e3)
			case time.Millisecond:
				part[i] = instant(n/1e3, n%1e3*1e6)
			default:
				part[i] = instant(n*int64(tick/time.Second), 0)
			}
		}
		start += len(part)
	}
}

func instant(seconds, nanoseconds int64) Scalar {
	if nanoseconds < 0 {
		seconds, nanoseconds = seconds-1, nanoseconds+1e9
	}
	return Scalar{float64(seconds), nanoseconds}
}

// Integers returns len(room) rows from start of a column of integers, booleans,
// dates or timestamps: in its own memory if it has 64 bits, else in room.
// A uint64 keeps its bits, and null rows hold anything.
func (c *Column) Integers(room []int64, start int) []int64 {
	data, at := c.Data.Buffers()[1], c.First+start
	switch c.Type.ID() {
	case arrow.BOOL:
		for i := range room {
			room[i] = int64(data.Bytes()[(at+i)/8] >> ((at + i) % 8) & 1)
		}
	case arrow.INT8:
		widen(room, coords.Cast[int8](data)[at:])
	case arrow.INT16:
		widen(room, coords.Cast[int16](data)[at:])
	case arrow.INT32, arrow.DATE32:
		widen(room, coords.Cast[int32](data)[at:])
	case arrow.UINT8:
		widen(room, coords.Cast[uint8](data)[at:])
	case arrow.UINT16:
		widen(room, coords.Cast[uint16](data)[at:])
	case arrow.UINT32:
		widen(room, coords.Cast[uint32](data)[at:])
	default:
		return coords.Cast[int64](data)[at : at+len(room)]
	}
	return room
}

func widen[T arrow.IntType | arrow.UintType](to []int64, from []T) {
	for i, n := range from[:len(to)] {
		to[i] = int64(n)
	}
}
