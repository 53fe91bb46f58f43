package column

import (
	"bytes"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/thrift"
)

// Order is how a leaf's values compare in statistics.
type Order int

// The orders. Floating-point numbers are Signed, and text and booleans Unsigned.
const (
	Unordered Order = iota
	Signed
	Unsigned
)

// maxBound is the longest value that is written as a least or greatest.
const maxBound = 1 << 8

// bounds returns the least and the greatest of some values, no values if there
// are none, or false if they have no order.
func (l *Leaf) bounds(v Values) (Values, bool) {
	out := NewValues(nil, v.Width, 2, 0)
	if l.Order == Unordered || v.Len() == 0 {
		return out, l.Order != Unordered
	}
	ordered := true
	switch {
	case l.Type == Boolean:
		out.Data = []byte{byte(bit(count(v.Data, 0) == 0)), byte(bit(count(v.Data, 1) > 0))}
	case l.Type == Float:
		out.Data, ordered = numberBounds[float32](v.Data)
	case l.Type == Double:
		out.Data, ordered = numberBounds[float64](v.Data)
	case l.Type == Int32 && l.Order == Signed:
		out.Data, ordered = numberBounds[int32](v.Data)
	case l.Type == Int32:
		out.Data, ordered = numberBounds[uint32](v.Data)
	case l.Type == Int64 && l.Order == Signed:
		out.Data, ordered = numberBounds[int64](v.Data)
	case l.Type == Int64:
		out.Data, ordered = numberBounds[uint64](v.Data)
	default:
		least, greatest := v.At(0), v.At(0)
		for i := range v.Len() {
			if value := v.At(i); bytes.Compare(value, least) < 0 {
				least = value
			} else if bytes.Compare(value, greatest) > 0 {
				greatest = value
			}
		}
		out.Add(least)
		out.Add(greatest)
	}
	return out, ordered
}

// numberBounds returns false if there is a NaN, which readers order differently.
func numberBounds[T int32 | uint32 | int64 | uint64 | float32 | float64](b []byte) ([]byte, bool) {
	numbers := arrow.GetData[T](b)
	least, greatest := numbers[0], numbers[0]
	for _, v := range numbers {
		if !(v >= least) {
			if least = v; math.IsNaN(float64(v)) {
				return nil, false
			}
		}
		if v > greatest {
			greatest = v
		}
	}
	// A bound of zero must cover both signs of it.
	var zero T
	if least == 0 {
		least = -zero
	}
	return arrow.GetBytes([]T{least, greatest + zero}), true
}

// statistics sums up the pages of a chunk.
type statistics struct {
	nulls     int64
	bounds    Values // none, or the least and the greatest
	unordered bool
}

func (s *statistics) add(l *Leaf, page statistics) {
	if s.nulls += page.nulls; s.unordered || page.unordered {
		s.unordered = true
		return
	}
	if s.bounds.Data != nil {
		page.bounds.addAll(s.bounds)
	}
	s.bounds, _ = l.bounds(page.bounds)
}

func (s *statistics) fields() []thrift.Field {
	fields := []thrift.Field{thrift.I64(statisticsNulls, s.nulls)}
	if !s.unordered && s.bounds.Len() == 2 && len(s.bounds.Data) <= 2*maxBound {
		fields = append(fields, thrift.String(statisticsMax, string(s.bounds.At(1))), thrift.String(statisticsMin, string(s.bounds.At(0))))
	}
	return fields
}
