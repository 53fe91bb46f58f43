package polyslab

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/bitutil"
	"github.com/apache/arrow/go/v15/arrow/decimal128"
	"github.com/apache/arrow/go/v15/arrow/decimal256"

	"github.com/polyslab/polyslab/internal/coords"
)

// sums adds up one column for each group, exactly, so that the order in which
// rows arrive cannot matter. A total is an integer, the sum of bin i times
// 2^(32i); for floats it counts the least subnormal, 2^-1074. A bin takes memory
// only once a value falls in it, and ordinary data falls in two or three.
type sums struct {
	bins [plusInfinity + 2][]wide // by group
}

// plusInfinity is the bin that counts +Inf. The next counts -Inf.
const plusInfinity = 2048 / 32

// wide is a signed 128-bit integer. A float adds less than 2^84 to one, so 2^43 fit.
type wide struct{ low, high uint64 }

func (w *wide) add(low, high uint64) {
	var carry uint64
	w.low, carry = bits.Add64(w.low, low, 0)
	w.high, _ = bits.Add64(w.high, high, carry)
}

func (s *sums) at(bin int, group int32) *wide {
	if int(group) >= len(s.bins[bin]) {
		s.grow(bin, group)
	}
	return &s.bins[bin][group]
}

func (s *sums) grow(bin int, group int32) {
	s.bins[bin] = append(s.bins[bin], make([]wide, int(group)+1-len(s.bins[bin]))...)
}

// sumType returns the type of a column's sums, or nil if it has none.
func sumType(t arrow.DataType) arrow.DataType {
	switch t := coords.Storage(t).(type) {
	case *arrow.Decimal128Type:
		return &arrow.Decimal128Type{Precision: 38, Scale: t.Scale}
	case *arrow.Decimal256Type:
		return &arrow.Decimal256Type{Precision: 76, Scale: t.Scale}
	default:
		if arrow.IsInteger(t.ID()) || t.ID() == arrow.BOOL {
			return arrow.PrimitiveTypes.Int64
		}
	}
	if coords.IsNumber(t) {
		return arrow.PrimitiveTypes.Float64
	}
	return nil
}

// add adds row start+rows[i] of the column to groups[i].
func (s *sums) add(w *workspace, column *coords.Values, start, end int, rows, groups []int32) {
	if len(rows) == 0 {
		return
	}
	data, first := column.Data.Buffers()[1], column.First+start
	switch column.Type.ID() {
	case arrow.INT8:
		addIntegers(s, coords.Cast[int8](data)[first:], rows, groups)
	case arrow.INT16:
		addIntegers(s, coords.Cast[int16](data)[first:], rows, groups)
	case arrow.INT32:
		addIntegers(s, coords.Cast[int32](data)[first:], rows, groups)
	case arrow.INT64:
		addIntegers(s, coords.Cast[int64](data)[first:], rows, groups)
	case arrow.UINT8:
		addIntegers(s, coords.Cast[uint8](data)[first:], rows, groups)
	case arrow.UINT16:
		addIntegers(s, coords.Cast[uint16](data)[first:], rows, groups)
	case arrow.UINT32:
		addIntegers(s, coords.Cast[uint32](data)[first:], rows, groups)
	case arrow.UINT64:
		addIntegers(s, coords.Cast[uint64](data)[first:], rows, groups)
	case arrow.BOOL:
		for i, row := range rows {
			if bitutil.BitIsSet(data.Bytes(), first+int(row)) {
				s.at(0, groups[i]).add(1, 0)
			}
		}
	case arrow.DECIMAL128, arrow.DECIMAL256:
		width := column.Type.(arrow.FixedWidthDataType).Bytes() / 8
		s.addDecimals(coords.Cast[uint64](data)[first*width:], width, rows, groups)
	default:
		s.addFloats(column.Floats(w.X[:end-start], start), rows, groups)
	}
}

func addIntegers[T arrow.IntType | arrow.UintType](s *sums, values []T, rows, groups []int32) {
	for i, row := range rows {
		var high uint64
		if values[row] < 0 {
			high = math.MaxUint64
		}
		s.at(0, groups[i]).add(uint64(values[row]), high)
	}
}

// addDecimals adds numbers of width words, of which only the last has a sign.
func (s *sums) addDecimals(words []uint64, width int, rows, groups []int32) {
	for i, row := range rows {
		number := words[int(row)*width:][:width]
		for j, word := range number[:width-1] {
			s.at(2*j, groups[i]).add(word, 0)
		}
		s.at(2*(width-1), groups[i]).add(number[width-1], uint64(int64(number[width-1])>>63))
	}
}

func (s *sums) addFloats(values []float64, rows, groups []int32) {
	for i, row := range rows {
		b := math.Float64bits(values[row])
		sign, exponent, mantissa := int64(b)>>63, uint(b>>52&0x7ff), int64(b&(1<<52-1))
		switch {
		case exponent-1 < 0x7fe:
			exponent, mantissa = exponent-1, mantissa|1<<52
		case exponent == 0x7ff && mantissa == 0:
			s.at(plusInfinity-int(sign), groups[i]).add(1, 0)
			continue
		case exponent == 0x7ff || mantissa == 0: // NaN is as null, and zero needs no bin.
			continue
		}
		mantissa = mantissa ^ sign - sign
		shift := exponent % 32
		s.at(int(exponent/32), groups[i]).add(uint64(mantissa<<shift), uint64(mantissa>>1>>(63-shift)))
	}
}

// merge adds each group g of other to group into[g].
func (s *sums) merge(other *sums, into []int32) {
	for bin, totals := range &other.bins {
		for group, total := range totals {
			if total != (wide{}) {
				s.at(bin, into[group]).add(total.low, total.high)
			}
		}
	}
}

func (s *sums) get(bin int, group int32) wide {
	if int(group) < len(s.bins[bin]) {
		return s.bins[bin][group]
	}
	return wide{}
}

// total returns a group's sum as n times 2^shift.
func (s *sums) total(group int32) (n *big.Int, shift int) {
	n = new(big.Int)
	var word big.Int
	for bin := plusInfinity - 1; bin >= 0; bin-- {
		if w := s.get(bin, group); w != (wide{}) {
			n.Lsh(n, uint(max(shift-32*bin, 0)))
			n.Add(n, word.Lsh(word.SetInt64(int64(w.high)), 64))
			n.Add(n, word.SetUint64(w.low))
			shift = 32 * bin
		}
	}
	return n, shift
}

// appendTo appends a group's sum to a builder of the column's sumType.
func (s *sums) appendTo(builder array.Builder, group int32) error {
	n, shift := s.total(group)
	if floats, ok := builder.(*array.Float64Builder); ok {
		exact := new(big.Float).SetInt(n)
		sum, _ := exact.SetMantExp(exact, shift-1074).Float64()
		switch plus, minus := s.get(plusInfinity, group).low > 0, s.get(plusInfinity+1, group).low > 0; {
		case plus && minus:
			sum = math.NaN()
		case plus:
			sum = math.Inf(+1)
		case minus:
			sum = math.Inf(-1)
		}
		floats.Append(sum)
		return nil
	}
	n.Lsh(n, uint(shift))
	switch b := builder.(type) {
	case *array.Int64Builder:
		if n.IsInt64() {
			b.Append(n.Int64())
			return nil
		}
	case *array.Decimal128Builder:
		if n.BitLen() < 128 && decimal128.FromBigInt(n).FitsInPrecision(38) {
			b.Append(decimal128.FromBigInt(n))
			return nil
		}
	case *array.Decimal256Builder:
		if n.BitLen() < 256 && decimal256.FromBigInt(n).FitsInPrecision(76) {
			b.Append(decimal256.FromBigInt(n))
			return nil
		}
	}
	return fmt.Errorf("a sum is too large for %v; convert the column to floating point", builder.Type())
}
