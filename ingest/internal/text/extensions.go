package text

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// extension writes points as WKT, which can be read again as points, UUIDs in
// their usual form, and any other extension type as it is stored.
func extension(name string, storage arrow.Array) Values {
	v := ValuesOf(arrow.Field{}, storage)
	stored := v.Append
	blobs, isBinary := storage.(interface{ Value(int) []byte })
	switch {
	case name == "geoarrow.point":
		if write := nativePoints(storage); write != nil {
			v.Kind, v.Append = String, write
		}
	case name == "geoarrow.wkb" && isBinary:
		v.Append = func(dst []byte, row int) []byte {
			if wkt, ok := appendWKBPoint(dst, blobs.Value(row)); ok {
				return wkt
			}
			return stored(dst, row)
		}
	case name == "arrow.uuid" && arrow.TypeEqual(storage.DataType(), &arrow.FixedSizeBinaryType{ByteWidth: 16}):
		v.Append = func(dst []byte, row int) []byte {
			dst = stored(dst, row)
			for _, fromEnd := range [...]int{24, 20, 16, 12} {
				dst = insert(dst, len(dst)-fromEnd, '-')
			}
			return dst
		}
	}
	return v
}

// wktTags are the tags of points in xy, xyz, xym and xyzm, in the order of ISO WKB's codes.
var wktTags = [...]string{"POINT ", "POINT Z ", "POINT M ", "POINT ZM "}

func wktTag(dimensions int, lastIsM bool) string {
	if dimensions == 4 || dimensions == 3 && lastIsM {
		return wktTags[dimensions-1]
	}
	return wktTags[dimensions-2]
}

// nativePoints is nil unless storage has a GeoArrow point layout.
func nativePoints(storage arrow.Array) func([]byte, int) []byte {
	var axes []*array.Float64
	var last string
	stride, step, first := 1, 0, 0 // from row to row, from axis to axis, and to the first row
	switch a := storage.(type) {
	case *array.Struct:
		for i, field := range a.DataType().(*arrow.StructType).Fields() {
			axis, ok := a.Field(i).(*array.Float64)
			if !ok {
				return nil
			}
			axes, last = append(axes, axis), field.Name
		}
	case *array.FixedSizeList:
		kind := a.DataType().(*arrow.FixedSizeListType)
		stride, step, last = int(kind.Len()), 1, kind.ElemField().Name
		first = a.Offset() * stride
		if values, ok := a.ListValues().(*array.Float64); ok && stride <= 4 {
			axes = slices.Repeat([]*array.Float64{values}, stride)
		}
	}
	if len(axes) < 2 || len(axes) > 4 {
		return nil
	}
	tag := wktTag(len(axes), last == "m" || last == "xym")
	return func(dst []byte, row int) []byte {
		var point [4]float64
		for i, axis := range axes {
			point[i] = math.NaN()
			if at := first + row*stride + i*step; axis.IsValid(at) {
				point[i] = axis.Value(at)
			}
		}
		return appendPoint(dst, tag, point[:len(axes)])
	}
}

// appendWKBPoint is not ok for anything but an ISO WKB point.
func appendWKBPoint(dst, wkb []byte) (_ []byte, ok bool) {
	const header = 5
	if len(wkb) < header || wkb[0] > 1 {
		return nil, false
	}
	var order binary.ByteOrder = binary.LittleEndian
	if wkb[0] == 0 {
		order = binary.BigEndian
	}
	code := order.Uint32(wkb[1:])
	dimensions := 2 + int(code/1000+1)/2
	if code%1000 != 1 || code > 3001 || len(wkb) != header+8*dimensions {
		return nil, false
	}
	var point [4]float64
	for i := range dimensions {
		point[i] = math.Float64frombits(order.Uint64(wkb[header+8*i:]))
	}
	return appendPoint(dst, wktTags[code/1000], point[:dimensions]), true
}

func appendPoint(dst []byte, tag string, point []float64) []byte {
	dst = append(dst, tag...)
	if math.IsNaN(point[0]) && math.IsNaN(point[1]) {
		return append(dst, "EMPTY"...)
	}
	separator := byte('(')
	for _, v := range point {
		dst = strconv.AppendFloat(append(dst, separator), v, 'f', -1, 64)
		separator = ' '
	}
	return append(dst, ')')
}
