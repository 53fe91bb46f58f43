package tally

import (
	"bytes"
	"math"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab/internal/coords"
	"github.com/polyslab/polyslab/internal/value"
)

// numbers is a block of a measure's column.
type numbers struct {
	integers []int64 // nil unless the column has integers, booleans or times
	unsigned bool
	decimals []uint64 // nil unless it has decimals, of width words each
	width    int
	floats   []float64 // for the rest, and for comparing decimals

	valid    [coords.BlockRows / 64]uint64 // neither null nor NaN
	allValid bool

	integerRoom [coords.BlockRows]int64
	floatRoom   [coords.BlockRows]float64
}

// forget lets go of the batch.
func (n *numbers) forget() { n.integers, n.decimals, n.floats = nil, nil, nil }

func (n *numbers) read(t *Tally, m *measure, column *value.Column, start, end int) error {
	valid, id := coords.AllValid(n.valid[:], end-start), column.Type.ID()
	column.ClearNulls(valid, start, end)
	n.allValid, n.unsigned = !column.Nullable(), id == arrow.UINT64
	if arrow.IsDecimal(id) {
		n.width = column.Type.(arrow.FixedWidthDataType).Bytes() / 8
		n.decimals = coords.Cast[uint64](column.Data.Buffers()[1])[(column.First+start)*n.width:]
	}
	switch {
	case arrow.IsInteger(id) || id == arrow.BOOL || column.Kind() == value.Time:
		n.integers = column.Integers(n.integerRoom[:end-start], start)
	case column.Kind() == value.Text:
		if err := n.parse(t, m, column, start, end); err != nil {
			return err
		}
	case n.decimals == nil || m.wants[least] || m.wants[most]:
		n.floats = column.Floats(n.floatRoom[:end-start], start)
	}
	if column.Kind() == value.Number { // which another batch may have as text
		m.saw(aNumber, column, start)
	}
	for row, f := range n.floats {
		if math.IsNaN(f) {
			valid[row/64], n.allValid = valid[row/64]&^(1<<(row%64)), false
		}
	}
	return nil
}

// parse reads text. If only its extremes are wanted it may hold times, and then
// integers has microseconds for those, and for numbers what orders as they do.
func (n *numbers) parse(t *Tally, m *measure, column *value.Column, start, end int) (err error) {
	if n.floats = n.floatRoom[:end-start]; !m.adds() {
		n.integers = n.integerRoom[:end-start]
	}
	kind, rows := value.Number, [forms]int{-1, -1, -1}
	for i := range n.floats {
		text, _ := column.At(start + i) // Null reads as a blank.
		if n.integers != nil && len(text) >= len(time.DateOnly) {
			if at := value.ParseTime(text); at.Valid() {
				n.floats[i], n.integers[i] = 0, int64(at.Major)*1e6+at.Minor/1e3
				kind, rows[aDate+bit(len(bytes.TrimSpace(text)) > len(time.DateOnly))] = value.Time, start+i
				continue
			}
		}
		if n.floats[i], err = column.Notation.Read(text); err != nil {
			if err := t.discard(column, start+i, kind); err != nil {
				return err
			}
			n.floats[i] = math.NaN()
		}
		if n.integers != nil && !math.IsNaN(n.floats[i]) {
			n.integers[i], rows[aNumber] = int64(floatRank(n.floats[i])^signBit), start+i
		}
	}
	for form, row := range rows {
		if row >= 0 {
			m.saw(form, column, row)
		}
	}
	return nil
}

// isValid returns 1 or 0.
func (n *numbers) isValid(row int32) int {
	return int(n.valid[uint32(row)/64] >> (uint32(row) % 64) & 1)
}

const signBit = 1 << 63

// rank returns a number that orders as a row does.
func (n *numbers) rank(row int32) uint64 {
	switch {
	case n.integers == nil:
		return floatRank(n.floats[row])
	case n.unsigned:
		return uint64(n.integers[row])
	}
	return uint64(n.integers[row]) ^ signBit
}

func floatRank(f float64) uint64 {
	bits := math.Float64bits(f)
	return bits ^ (uint64(int64(bits)>>63) | signBit)
}

// unrank undoes rank, giving the bits of a value of the type that a column is compared in.
func unrank(rank uint64, t arrow.DataType) uint64 {
	floatBits := rank ^ (uint64(int64(^rank)>>63) | signBit)
	switch t.ID() {
	case arrow.FLOAT64:
		return floatBits
	case arrow.FLOAT32:
		return uint64(math.Float32bits(float32(math.Float64frombits(floatBits))))
	case arrow.UINT64:
		return rank
	}
	return rank ^ signBit
}
