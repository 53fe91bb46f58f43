package text

import (
	"encoding/hex"
	"fmt"
	"math"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/internal/coords"
)

// Kind says what a value's text is, and so how a format must quote it.
type Kind uint8

// The kinds of text.
const (
	Literal Kind = iota // an integer or a boolean
	Real                // a number that may have a decimal point, or NaN or Inf
	String              // any text
	Nested              // JSON
)

// Values writes the values of one array.
type Values struct {
	Kind Kind
	// Append adds the text of a value that is not null.
	Append func(dst []byte, row int) []byte
	// IsNull is nil if no value is null.
	IsNull func(row int) bool
}

// ValuesOf returns the writer of a column.
func ValuesOf(field arrow.Field, column arrow.Array) Values {
	switch a := column.(type) {
	case *array.Null:
		return Values{IsNull: func(int) bool { return true }}
	case array.ExtensionArray:
		return extension(a.ExtensionType().ExtensionName(), a.Storage())
	case *array.Dictionary:
		return indirect(a, ValuesOf(field, a.Dictionary()), a.GetValueIndex)
	case *array.RunEndEncoded:
		return indirect(a, ValuesOf(field, a.Values()), a.GetPhysicalIndex)
	}
	if name, ok := field.Metadata.GetValue("ARROW:extension:name"); ok {
		return extension(name, column)
	}
	var v Values
	v.Kind, v.Append = appender(column)
	if column.NullN() > 0 {
		v.IsNull = column.IsNull
	}
	return v
}

// indirect writes an array whose rows point into another.
func indirect(a arrow.Array, values Values, index func(row int) int) Values {
	return Values{
		Kind:   values.Kind,
		Append: func(dst []byte, row int) []byte { return values.Append(dst, index(row)) },
		IsNull: func(row int) bool { return a.IsNull(row) || values.IsNull != nil && values.IsNull(index(row)) },
	}
}

func appender(column arrow.Array) (Kind, func(dst []byte, row int) []byte) {
	switch a := column.(type) {
	case *array.Boolean:
		return Literal, func(dst []byte, row int) []byte { return strconv.AppendBool(dst, a.Value(row)) }
	case *array.Int8:
		return Literal, signed(a.Values())
	case *array.Int16:
		return Literal, signed(a.Values())
	case *array.Int32:
		return Literal, signed(a.Values())
	case *array.Int64:
		return Literal, signed(a.Values())
	case *array.Uint8:
		return Literal, unsigned(a.Values())
	case *array.Uint16:
		return Literal, unsigned(a.Values())
	case *array.Uint32:
		return Literal, unsigned(a.Values())
	case *array.Uint64:
		return Literal, unsigned(a.Values())
	case *array.Float16:
		return Real, func(dst []byte, row int) []byte { return appendFloat(dst, coords.FromHalf(a.Value(row).Uint16()), 32) }
	case *array.Float32:
		return Real, func(dst []byte, row int) []byte { return appendFloat(dst, float64(a.Value(row)), 32) }
	case *array.Float64:
		return Real, func(dst []byte, row int) []byte { return appendFloat(dst, a.Value(row), 64) }
	case *array.Decimal32:
		return Real, decimals(a, signed(a.Values()))
	case *array.Decimal64:
		return Real, decimals(a, signed(a.Values()))
	case *array.Decimal128:
		return Real, decimals(a, func(dst []byte, row int) []byte {
			if v := a.Value(row); v.HighBits() == int64(v.LowBits())>>63 {
				return strconv.AppendInt(dst, int64(v.LowBits()), 10)
			}
			return a.Value(row).BigInt().Append(dst, 10)
		})
	case *array.Decimal256:
		return Real, decimals(a, func(dst []byte, row int) []byte { return a.Value(row).BigInt().Append(dst, 10) })
	case interface{ Value(int) string }:
		return String, func(dst []byte, row int) []byte { return append(dst, a.Value(row)...) }
	case interface{ Value(int) []byte }:
		return String, func(dst []byte, row int) []byte { return hex.AppendEncode(dst, a.Value(row)) }
	case *array.Struct:
		return Nested, object(a)
	case array.ListLike:
		return Nested, list(a)
	case array.Union:
		return Nested, union(a)
	}
	if write := temporal(column); write != nil {
		return String, write
	}
	return String, func(dst []byte, row int) []byte { return append(dst, column.ValueStr(row)...) }
}

func signed[T ~int8 | ~int16 | ~int32 | ~int64](values []T) func([]byte, int) []byte {
	return func(dst []byte, row int) []byte { return strconv.AppendInt(dst, int64(values[row]), 10) }
}

func unsigned[T uint8 | uint16 | uint32 | uint64](values []T) func([]byte, int) []byte {
	return func(dst []byte, row int) []byte { return strconv.AppendUint(dst, uint64(values[row]), 10) }
}

// appendFloat writes the shortest text that reads back as v, and as a float.
func appendFloat(dst []byte, v float64, bits int) []byte {
	switch size := math.Abs(v); {
	case size > math.MaxFloat64 && v > 0:
		return append(dst, "Inf"...)
	case size >= 1e16 || size < 1e-5 && size != 0:
		return strconv.AppendFloat(dst, v, 'e', -1, bits)
	case v == math.Trunc(v):
		return append(strconv.AppendFloat(dst, v, 'f', -1, bits), ".0"...)
	}
	return strconv.AppendFloat(dst, v, 'f', -1, bits)
}

// decimals puts the point into the digits of each unscaled value.
func decimals(a arrow.Array, unscaled func([]byte, int) []byte) func([]byte, int) []byte {
	const mostDigits = 76
	scale := int(a.DataType().(arrow.DecimalType).GetScale())
	return func(dst []byte, row int) []byte {
		start := len(dst)
		dst = unscaled(dst, row)
		if scale == 0 {
			return dst
		}
		if scale < 0 || scale > mostDigits {
			return fmt.Appendf(dst, "e%d", -scale)
		}
		if dst[start] == '-' {
			start++
		}
		for len(dst)-start <= scale {
			dst = insert(dst, start, '0')
		}
		return insert(dst, len(dst)-scale, '.')
	}
}

func insert(dst []byte, at int, c byte) []byte {
	dst = append(dst, 0)
	copy(dst[at+1:], dst[at:])
	dst[at] = c
	return dst
}

// Kept reports whether a row is to be written.
func Kept(rows format.Rows, row int) bool {
	return rows.Keep == nil || rows.Keep.Value(row) && rows.Keep.IsValid(row)
}

// Origin returns the row of the block that a row of the output copies.
func Origin(rows format.Rows, row int) int {
	if rows.From == nil {
		return row
	}
	return int(rows.From[row])
}
