package coords

import (
	"math"
	"math/bits"
	"strconv"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow"
)

// IsNumber reports whether Values.Floats can read a type.
func IsNumber(t arrow.DataType) bool {
	id := Storage(t).ID()
	return arrow.IsInteger(id) || arrow.IsDecimal(id) ||
		id == arrow.FLOAT64 || id == arrow.FLOAT32 || id == arrow.FLOAT16 || id == arrow.NULL
}

// Floats returns the nearest float64 to each of len(room) rows from start: in
// the column's own memory if it has them, else in room. Null rows hold anything.
func (v *Values) Floats(room []float64, start int) []float64 {
	if v.id == arrow.NULL {
		return room
	}
	data, at := v.buffers[1], v.First+start*v.stride
	switch v.id {
	case arrow.FLOAT64:
		if v.stride == 1 {
			return Cast[float64](data)[at : at+len(room)]
		}
		widen(room, Cast[float64](data)[at:], v.stride)
	case arrow.FLOAT32:
		widen(room, Cast[float32](data)[at:], v.stride)
	case arrow.INT8:
		widen(room, Cast[int8](data)[at:], v.stride)
	case arrow.INT16:
		widen(room, Cast[int16](data)[at:], v.stride)
	case arrow.INT32:
		widen(room, Cast[int32](data)[at:], v.stride)
	case arrow.INT64:
		widen(room, Cast[int64](data)[at:], v.stride)
	case arrow.UINT8:
		widen(room, Cast[uint8](data)[at:], v.stride)
	case arrow.UINT16:
		widen(room, Cast[uint16](data)[at:], v.stride)
	case arrow.UINT32:
		widen(room, Cast[uint32](data)[at:], v.stride)
	case arrow.UINT64:
		widen(room, Cast[uint64](data)[at:], v.stride)
	case arrow.FLOAT16:
		halves := Cast[uint16](data)[at:]
		for i := range room {
			room[i] = FromHalf(halves[i*v.stride])
		}
	default:
		words, scale := Cast[uint64](data), int(v.Type.(arrow.DecimalType).GetScale())
		width := v.width / 8
		for i := range room {
			room[i] = fromDecimal(words[(at+i*v.stride)*width:][:width], scale)
		}
	}
	return room
}

func widen[T arrow.IntType | arrow.UintType | float32 | float64](to []float64, from []T, stride int) {
	if stride != 1 {
		for i := range to {
			to[i] = float64(from[i*stride])
		}
		return
	}
	// Go converts floats in a register that it does not clear first, so each
	// conversion waits for the last in that register. Four at a time overlap.
	for len(to) >= 4 && len(from) >= 4 {
		a, b, c, d := from[0], from[1], from[2], from[3]
		to[0], to[1], to[2], to[3] = float64(a), float64(b), float64(c), float64(d)
		to, from = to[4:], from[4:]
	}
	for i := range to {
		to[i] = float64(from[i])
	}
}

// FromHalf is here because Arrow's conversion gets subnormals wrong.
func FromHalf(h uint16) float64 {
	if h&0x7c00 == 0x7c00 {
		return math.Float64frombits(uint64(h&0x8000)<<48 | 0x7ff<<52 | uint64(h&0x3ff)<<42) // infinite or NaN
	}
	return math.Float64frombits(uint64(h&0x8000)<<48|uint64(h&0x7fff)<<42) * 0x1p1008
}

// fromDecimal rounds correctly, as Arrow's conversion does not, so that a decimal
// lands on the vertex that was written with the same digits. The words are two's
// complement, least significant first.
func fromDecimal(words []uint64, scale int) float64 {
	low := int64(words[0])
	small := -1<<53 <= low && low <= 1<<53 && uint(scale) <= 22
	for _, w := range words[1:] {
		small = small && int64(w) == low>>63
	}
	if small {
		return float64(low) / math.Pow10(scale) // both are exact, so it rounds once
	}
	var magnitude [4]uint64
	sign := uint64(int64(words[len(words)-1]) >> 63)
	carry := sign & 1
	for i, w := range words {
		magnitude[i], carry = bits.Add64(w^sign, 0, carry)
	}
	const group, digits = 19, 5 * 19 // 10^19 fits a word, and 2^256 five such groups
	var text [digits + 16]byte
	at := digits
	for more := true; more; more = magnitude != [4]uint64{} {
		var rest uint64
		for i := len(words) - 1; i >= 0; i-- {
			magnitude[i], rest = bits.Div64(rest, magnitude[i], 1e19)
		}
		for range group {
			at--
			text[at], rest = '0'+byte(rest%10), rest/10
		}
	}
	number := strconv.AppendInt(append(text[at:digits], 'e'), int64(-scale), 10)
	value, _ := strconv.ParseFloat(unsafe.String(&number[0], len(number)), 64) // out of range gives Inf
	return math.Copysign(value, float64(int64(sign)))
}
