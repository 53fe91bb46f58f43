// Package column decodes and encodes the pages of one leaf column of a Parquet
// file. It knows nothing of logical types, and of nesting only the levels.
//
// Decoders index their input freely and so panic when it is damaged. Whoever
// calls into the package defers [Catch].
//
// It may import thrift, ingest/internal/{scratch,table}, the compression
// libraries, and Arrow v18 for its casts.
package column

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/internal/table"
)

// MaxBytes is the most bytes in a page, or in the values of one run.
const MaxBytes = 1 << 30

// failure is a panic that stands for an error.
type failure struct{ error }

// Fail abandons the work in hand with an error for Catch.
func Fail(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

// Catch, when deferred, sets err to a failure, or to the error for an index out of range.
func Catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case failure:
		*err = cause.error
	case runtime.Error:
		*err = errors.New("damaged: a length or an index is out of range")
	default:
		*err = fmt.Errorf("damaged: %v", cause)
	}
}

// Type is a physical type, numbered as in the format.
type Type int

// The physical types.
const (
	Boolean Type = iota
	Int32
	Int64
	Int96
	Float
	Double
	ByteArray
	FixedByteArray
)

// Leaf describes a column of physical values.
type Leaf struct {
	Type           Type
	Width          int // of a value in Values
	MaxDef, MaxRep uint8
	Order          Order
	// Categorical says that a dictionary is part of the data: Arrow's readers
	// take the categories, used or not, and their order from it.
	Categorical bool
}

// Values are physical values with no gaps for nulls. A boolean takes a byte.
type Values struct {
	Width   int // of each, or 0 if they vary
	Data    []byte
	Offsets []int32 // if they vary: where each starts in Data, and where the last ends
}

// NewValues returns no values, with room for n of the given total size.
func NewValues(a *table.Arena, width, n, size int) Values {
	if size > MaxBytes {
		Fail("one block of rows holds more than the limit of %d GiB in this column", MaxBytes>>30)
	}
	v := Values{Width: width, Data: table.Make[byte](a, size)[:0]}
	if width == 0 {
		v.Offsets = append(table.Make[int32](a, n+1)[:0], 0)
	}
	return v
}

// Numbers returns values that share the memory of a slice.
func Numbers[T int32 | uint32 | int64](numbers []T) Values {
	return Values{Width: len(arrow.GetBytes([]T{0})), Data: arrow.GetBytes(numbers)}
}

// Len returns the number of values.
func (v Values) Len() int {
	if v.Width == 0 {
		return len(v.Offsets) - 1
	}
	return len(v.Data) / v.Width
}

// At returns a value.
func (v Values) At(i int) []byte {
	if v.Width == 0 {
		return v.Data[v.Offsets[i]:v.Offsets[i+1]]
	}
	return v.Data[i*v.Width:][:v.Width]
}

// Indices returns values that are indices into a dictionary.
func (v Values) Indices() []uint32 { return arrow.GetData[uint32](v.Data) }

// Slice returns the values from i up to j.
func (v Values) Slice(i, j int) Values {
	if v.Width == 0 {
		v.Offsets = v.Offsets[i : j+1]
	} else {
		v.Data = v.Data[i*v.Width : j*v.Width]
	}
	return v
}

func (v Values) bytes() []byte {
	if v.Width == 0 {
		return v.Data[v.Offsets[0]:v.Offsets[v.Len()]]
	}
	return v.Data
}

// Add appends a value.
func (v *Values) Add(value []byte) {
	if v.Data = append(v.Data, value...); v.Width == 0 {
		v.Offsets = append(v.Offsets, int32(len(v.Data)))
	}
}

func (v *Values) addAll(from Values) {
	if v.Width == 0 {
		shift := int32(len(v.Data)) - from.Offsets[0]
		for _, offset := range from.Offsets[1:] {
			v.Offsets = append(v.Offsets, offset+shift)
		}
	}
	v.Data = append(v.Data, from.bytes()...)
}

// Take returns the values at some positions.
func (v Values) Take(a *table.Arena, positions []uint32) Values {
	taken := NewValues(a, v.Width, len(positions), v.sizeOf(positions))
	taken.addTaken(v, positions)
	return taken
}

func (v Values) sizeOf(positions []uint32) int {
	size := v.Width * len(positions)
	if v.Width == 0 {
		for _, i := range positions {
			size += int(v.Offsets[int(i)+1] - v.Offsets[i])
		}
	}
	return size
}

// addTaken appends the values at some positions, for which there must be room.
func (v *Values) addTaken(from Values, positions []uint32) {
	start := len(v.Data)
	v.Data = v.Data[:start+v.Width*len(positions)]
	switch to := v.Data[start:]; v.Width {
	case 0:
		v.addTakenVarying(from, positions)
	case 1:
		gather(to, from.Data, positions)
	case 4:
		gather(arrow.GetData[uint32](to), arrow.GetData[uint32](from.Data), positions)
	case 8:
		gather(arrow.GetData[uint64](to), arrow.GetData[uint64](from.Data), positions)
	default:
		for i, position := range positions {
			copy(to[i*v.Width:], from.At(int(position)))
		}
	}
}

func gather[T any](to, from []T, positions []uint32) {
	to = to[:len(positions)]
	for i, position := range positions {
		to[i] = from[position]
	}
}

func (v *Values) addTakenVarying(from Values, positions []uint32) {
	to, end := v.Data[:cap(v.Data)], len(v.Data)
	offsets := v.Offsets[len(v.Offsets):][:len(positions)]
	for i, position := range positions {
		start := int(from.Offsets[position])
		size := int(from.Offsets[int(position)+1]) - start
		end += copyShort(to[end:], from.Data[start:], size)
		offsets[i] = int32(end)
	}
	v.Data, v.Offsets = to[:end], v.Offsets[:len(v.Offsets)+len(positions)]
}

// copyShort copies size bytes, and may copy some after them too: a move of fixed
// size needs neither a call nor a branch on the size.
func copyShort(to, from []byte, size int) int {
	if size <= 32 && len(to) >= 32 && len(from) >= 32 {
		block := *(*[32]byte)(from)
		*(*[32]byte)(to) = block
		return size
	}
	return copy(to[:size], from[:size])
}
