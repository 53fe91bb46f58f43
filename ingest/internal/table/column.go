package table

import (
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// maxText is the most bytes that Arrow's 32-bit offsets can span.
const maxText = math.MaxInt32

var errLongText = errors.New("it holds more than the limit of 2 GiB of text; remove it")

// Column is an Arrow array in the making. Arrow's builders, which take a value
// at a time, would need longer than decoding the file does.
type Column struct {
	arrow.Field
	bits    int // in a value, or 0 for text and bytes
	memory  *Arena
	valid   []byte
	values  []byte
	offsets []int32 // of text and bytes

	checksText bool // for being UTF-8
}

// NewColumn returns a column for so many rows, at least one, which must all be added.
func NewColumn(field arrow.Field, rows int, pool *Arena) *Column {
	c := &Column{Field: field, memory: pool, checksText: field.Type.ID() == arrow.STRING, valid: Make[byte](pool, (rows+7)/8)}
	memory.Set(c.valid, 0xff)
	if fixed, ok := field.Type.(arrow.FixedWidthDataType); ok {
		c.bits = fixed.BitWidth()
		c.values = Make[byte](pool, (rows*c.bits+7)/8)
		c.values[len(c.values)-1] = 0 // the spare bits of booleans
		return c
	}
	// The text starts small, so that a null takes no more memory than in a column of numbers.
	c.values, c.offsets = Make[byte](pool, 4*rows)[:0], Make[int32](pool, rows+1)
	c.offsets[0] = 0
	return c
}

// Cells is one attribute's values in some consecutive rows.
type Cells struct {
	Values []Value // each Stride'th
	Stride int
	First  int // the row of the first
}

// Add converts the cells to the column's type. An error comes with its row.
func (c *Column) Add(from Cells) (row int, err error) {
	switch c.bits {
	case 0:
		return c.addBytes(from)
	case 64:
		return addNumbers(c, arrow.GetData[int64](c.values), from)
	case 32:
		return addNumbers(c, arrow.GetData[int32](c.values), from)
	case 16:
		return addNumbers(c, arrow.GetData[int16](c.values), from)
	case 8:
		return addNumbers(c, arrow.GetData[int8](c.values), from)
	}
	for i, row := 0, from.First; i < len(from.Values); i, row = i+from.Stride, row+1 {
		bits, err := c.convert(row, from.Values[i])
		if bitutil.SetBitTo(c.values, row, bits != 0); err != nil {
			return row, err
		}
	}
	return 0, nil
}

func addNumbers[T int8 | int16 | int32 | int64](c *Column, to []T, from Cells) (row int, err error) {
	ready := KindInt // the kind whose bits need no change
	switch c.Type.ID() {
	case arrow.FLOAT64:
		ready = KindFloat
	case arrow.DATE32, arrow.TIMESTAMP:
		ready = KindBits
	}
	for i, row := 0, from.First; i < len(from.Values); i, row = i+from.Stride, row+1 {
		v := from.Values[i]
		bits := v.Int()
		if v.Kind() != KindBits && (v.Kind() != ready || int64(T(bits)) != bits) {
			if bits, err = c.convert(row, v); err != nil {
				return row, err
			}
		}
		to[row] = T(bits)
	}
	return 0, nil
}

// convert returns the bits of a value of any kind, which SQLite lets any column hold.
func (c *Column) convert(row int, v Value) (bits int64, err error) {
	switch id, kind := c.Type.ID(), v.Kind(); {
	case kind == KindNull || kind == KindText && len(v.Text()) == 0:
		bitutil.ClearBit(c.valid, row)
		return 0, nil
	case id == arrow.DATE32 || id == arrow.TIMESTAMP:
		switch t, zoned, err := parseTime(string(v.Text())); {
		case err != nil:
		case id == arrow.DATE32:
			return int64(arrow.Date32FromTime(t)), nil
		case zoned != (c.Type.(*arrow.TimestampType).TimeZone != ""):
			return 0, fmt.Errorf("only some of its times have a zone, which a stream shows too late, at %.60q; give the path of the uncompressed file", v.Text())
		default:
			return t.UnixMicro(), nil
		}
	case kind == KindText:
	case id == arrow.FLOAT64:
		return int64(math.Float64bits(v.Float())), nil
	default:
		if bits = v.Int(); kind == KindFloat {
			bits = int64(v.Float())
		}
		if spare := 64 - c.bits; float64(bits) == v.Float() && (id == arrow.BOOL || bits<<spare>>spare == bits) {
			return bits, nil
		}
	}
	return 0, fmt.Errorf("%.60q is not of the column's type, %v; correct the value or the type", v.Text(), c.Type)
}

func (c *Column) addBytes(from Cells) (row int, err error) {
	values, offsets := c.values, c.offsets[from.First:]
	for i := 0; i < len(from.Values); i, row = i+from.Stride, row+1 {
		v := from.Values[i]
		text := v.Text()
		if v.Kind() == KindNull {
			bitutil.ClearBit(c.valid, from.First+row)
		} else if cap(values)-len(values) < len(text) {
			if len(values)+len(text) > maxText {
				return from.First + row, errLongText
			}
			values = append(Make[byte](c.memory, min(3*(len(values)+len(text)), maxText))[:0], values...)
		}
		values = append(values, text...)
		offsets[row+1] = int32(len(values))
	}
	if c.values = values; c.checksText {
		if bad := firstNotUTF8(values, offsets[:row+1]); bad >= 0 {
			return from.First + bad, fmt.Errorf("the text %.60q is not UTF-8, as this format's must be; write the file again", values[offsets[bad]:offsets[bad+1]])
		}
	}
	return 0, nil
}

// firstNotUTF8 returns the position of the first value that is not UTF-8, or -1.
func firstNotUTF8(text []byte, offsets []int32) int {
	// If the whole is valid, so is every value that is not followed by the rest of a character.
	whole := utf8.Valid(text[offsets[0]:])
	for i, end := range offsets[1:] {
		if (!whole || int(end) < len(text) && !utf8.RuneStart(text[end])) && !utf8.Valid(text[offsets[i]:end]) {
			return i
		}
	}
	return -1
}

// Array returns the finished column, which keeps the arena's memory until it is released.
func (c *Column) Array(rows int) arrow.Array {
	parts := [][]byte{c.valid, c.values}
	if c.bits == 0 {
		parts = [][]byte{c.valid, arrow.GetBytes(c.offsets), c.values}
	}
	buffers := make([]*memory.Buffer, len(parts))
	for i, part := range parts {
		buffers[i] = c.memory.Buffer(part)
		defer buffers[i].Release()
	}
	data := array.NewData(c.Type, rows, buffers, nil, rows-bitutil.CountSetBits(c.valid, 0, rows), 0)
	defer data.Release()
	return array.MakeFromData(data)
}
