package parquet

import (
	"encoding/binary"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/internal/parquet/internal/column"
	"github.com/polyslab/polyslab/ingest/internal/table"
)

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// convert converts the integers in some bytes.
func convert[From, To integer](a *table.Arena, b []byte) []byte {
	from := arrow.GetData[From](b)
	converted := table.Make[byte](a, len(from)*binary.Size(To(0)))
	to := arrow.GetData[To](converted)
	for i, v := range from {
		to[i] = To(v)
	}
	return converted
}

// narrow converts 32-bit integers to those of another width.
func narrow(a *table.Arena, b []byte, width int) []byte {
	switch width {
	case 1:
		return convert[uint32, uint8](a, b)
	case 2:
		return convert[uint32, uint16](a, b)
	case 8:
		return convert[uint32, uint64](a, b)
	}
	return b
}

// toArrow returns the buffers, after the validity, that hold physical values as a type.
func toArrow(a *table.Arena, physical column.Type, v column.Values, t arrow.DataType) [][]byte {
	b := v.Data
	if text, ok := t.(arrow.BinaryDataType); ok && text.IsUtf8() && !utf8.Valid(b[v.Offsets[0]:v.Offsets[v.Len()]]) {
		column.Fail("damaged: its text is not UTF-8; write Parquet, which keeps it as it is")
	}
	switch t := t.(type) {
	case *arrow.BooleanType:
		b = column.PackBits(a, b)
	case *arrow.Int8Type, *arrow.Int16Type, *arrow.Uint8Type, *arrow.Uint16Type:
		b = narrow(a, b, t.(arrow.FixedWidthDataType).Bytes())
	case arrow.DecimalType:
		b = toDecimals(a, physical, v, t.BitWidth()/8)
	case *arrow.TimestampType:
		if physical == column.Int96 {
			b = toTimestamps(a, v, int64(t.Unit.Multiplier()))
		}
	case *arrow.MonthDayNanoIntervalType:
		b = table.Make[byte](a, 16*v.Len())
		for i := range v.Len() {
			copy(b[16*i:], v.At(i)[:8])
			binary.LittleEndian.PutUint64(b[16*i+8:], 1e6*uint64(binary.LittleEndian.Uint32(v.At(i)[8:])))
		}
	case *arrow.StringType, *arrow.BinaryType:
		return [][]byte{arrow.GetBytes(v.Offsets), b}
	case *arrow.LargeStringType, *arrow.LargeBinaryType:
		return [][]byte{convert[int32, int64](a, arrow.GetBytes(v.Offsets)), b}
	case arrow.BinaryViewDataType:
		headers := table.Make[byte](a, arrow.ViewHeaderSizeBytes*v.Len())
		clear(headers)
		views := arrow.GetData[arrow.ViewHeader](headers)
		for i := range views {
			if views[i].SetBytes(v.At(i)); !views[i].IsInline() {
				views[i].SetIndexOffset(0, v.Offsets[i])
			}
		}
		return [][]byte{headers, b[:v.Offsets[v.Len()]]}
	}
	return [][]byte{b}
}

// toIndices returns the indices of a dictionary array, given those of a run spread over its nulls.
func toIndices(a *table.Arena, spread column.Values, run column.Run, t *arrow.DictionaryType) []byte {
	bits := min(t.BitWidth(), 32)
	if arrow.IsSignedInteger(t.IndexType.ID()) {
		bits--
	}
	if indices := run.Values.Indices(); len(indices) > 0 {
		if greatest := slices.Max(indices); int(greatest) >= run.Dictionary.Len() {
			column.Fail("damaged: an index lies outside its dictionary")
		} else if uint64(greatest) >= 1<<bits {
			column.Fail("it has more categories than its %v indices can number", t.IndexType)
		}
	}
	return narrow(a, spread.Data, t.Bytes())
}

// toDecimals returns little-endian integers of a width. Parquet's byte arrays are big-endian.
func toDecimals(a *table.Arena, physical column.Type, v column.Values, width int) []byte {
	out := table.Make[byte](a, width*v.Len())
	var reversed []byte
	for i := range v.Len() {
		value, to := v.At(i), out[i*width:][:width]
		if physical >= column.ByteArray {
			reversed = append(reversed[:0], value...)
			slices.Reverse(reversed)
			value = reversed
		}
		n, sign := copy(to, value), byte(0)
		if n > 0 && to[n-1] >= 0x80 {
			sign = 0xFF
		}
		for j := n; j < width; j++ {
			to[j] = sign
		}
		for _, beyond := range value[n:] {
			if beyond != sign {
				column.Fail("damaged: a decimal has more digits than its type")
			}
		}
	}
	return out
}

// toTimestamps converts INT96 times, nanoseconds and then a Julian day, to units of some nanoseconds.
func toTimestamps(a *table.Arena, v column.Values, unit int64) []byte {
	const epoch = 2440588 // the Julian day of 1970-01-01
	times, perDay := table.Make[int64](a, v.Len()), 86400e9/unit
	for i := range times {
		nanoseconds, day := int64(binary.LittleEndian.Uint64(v.At(i))), int64(int32(binary.LittleEndian.Uint32(v.At(i)[8:])))
		if day == 0 && nanoseconds == 0 { // as under a null
			day = epoch
		}
		if day -= epoch; max(day, -day) >= math.MaxInt64/perDay || nanoseconds%unit != 0 {
			column.Fail("an INT96 time does not fit an Arrow timestamp; write Parquet, which keeps it as it is")
		}
		times[i] = day*perDay + nanoseconds/unit
	}
	return arrow.GetBytes(times)
}

// fromArrow returns the physical values of an array that is not nested, null or not.
func fromArrow(a *table.Arena, values arrow.Array, l *leaf) column.Values {
	data, n := values.Data(), values.Len()
	if n == 0 {
		return column.NewValues(a, l.Width, 0, 0)
	}
	b := data.Buffers()[1].Bytes()
	switch t := data.DataType().(type) {
	case *arrow.BooleanType:
		return column.Values{Width: 1, Data: column.UnpackBits(a, b, data.Offset(), n)}
	case *arrow.StringType, *arrow.BinaryType:
		v := column.Values{Offsets: arrow.GetData[int32](b)[data.Offset():][:n+1]}
		if text := data.Buffers()[2]; text != nil {
			v.Data = text.Bytes()
		}
		return v
	case arrow.BinaryDataType:
		if text, ok := values.(interface{ Value(int) string }); ok {
			return collect(a, values, text.Value)
		}
		return collect(a, values, values.(interface{ Value(int) []byte }).Value)
	case arrow.FixedWidthDataType:
		width := t.BitWidth() / 8
		return column.Values{Width: l.Width, Data: fromFixed(a, b[data.Offset()*width:][:n*width], values, l.Width)}
	}
	panic("no physical type for " + data.DataType().String()) // storageOf has refused it
}

func collect[T string | []byte](a *table.Arena, values arrow.Array, at func(int) T) column.Values {
	size, nulls := 0, values.NullN() > 0
	for i := range values.Len() {
		if !nulls || values.IsValid(i) {
			size += len(at(i))
		}
	}
	v := column.NewValues(a, 0, values.Len(), size)
	for i := range values.Len() {
		if !nulls || values.IsValid(i) {
			v.Data = append(v.Data, at(i)...)
		}
		v.Offsets = append(v.Offsets, int32(len(v.Data)))
	}
	return v
}

// fromFixed converts the bytes of an array's values to physical ones of a width.
func fromFixed(a *table.Arena, b []byte, values arrow.Array, width int) []byte {
	switch t := values.DataType().(type) {
	case *arrow.Int8Type:
		return convert[int8, int32](a, b)
	case *arrow.Int16Type:
		return convert[int16, int32](a, b)
	case *arrow.Uint8Type:
		return convert[uint8, int32](a, b)
	case *arrow.Uint16Type:
		return convert[uint16, int32](a, b)
	case *arrow.TimestampType:
		if t.Unit == arrow.Second {
			return rescale[int64, int64](a, b, values, 1000, 1)
		}
	case *arrow.Time32Type:
		if t.Unit == arrow.Second {
			return rescale[int32, int32](a, b, values, 1000, 1)
		}
	case *arrow.Date64Type:
		return rescale[int64, int32](a, b, values, 1, 86400e3)
	case arrow.DecimalType:
		out := table.Make[byte](a, width*values.Len())
		for i := range values.Len() {
			if copy(out[i*width:][:width], b[i*t.BitWidth()/8:]); width > 8 {
				slices.Reverse(out[i*width:][:width])
			}
		}
		return out
	}
	return b
}

// rescale changes the unit of some times, or fails if that would change one of them.
func rescale[From, To int32 | int64](a *table.Arena, b []byte, values arrow.Array, times, per int64) []byte {
	out := table.Make[To](a, values.Len())
	for i, v := range arrow.GetData[From](b) {
		if out[i] = To(int64(v) * times / per); int64(out[i])/times*per != int64(v) && values.IsValid(i) {
			column.Fail("Parquet cannot hold the %v value %d; write an Arrow file", values.DataType(), v)
		}
	}
	return arrow.GetBytes(out)
}
