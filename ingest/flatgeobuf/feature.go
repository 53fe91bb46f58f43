package flatgeobuf

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/internal/wkb"
)

// valueType is the specification's ColumnType. Those before typeString are numbers.
type valueType uint8

const (
	typeString   valueType = 11
	typeDateTime valueType = 13
	typeBinary   valueType = 14
)

var numberSizes = [typeString]uint64{1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8}

func (t valueType) arrow() arrow.DataType {
	p := arrow.PrimitiveTypes
	return [...]arrow.DataType{
		p.Int8, p.Uint8, arrow.FixedWidthTypes.Boolean, p.Int16, p.Uint16, p.Int32, p.Uint32, p.Int64, p.Uint64,
		p.Float32, p.Float64, arrow.BinaryTypes.String, arrow.BinaryTypes.String, features.TimeType(""), arrow.BinaryTypes.Binary,
	}[t]
}

func (f *file) decode(run *features.Buffer, rows *features.Rows) error {
	scratch := features.NewBuffer()
	defer scratch.Release()
	defer run.Release()
	put := func(column int, value []byte) error {
		if to := rows.Unset(column); to != nil {
			return appendValue(to, value)
		}
		return nil
	}
	var (
		b        buffer
		geometry = scratch.Data
		err      error
	)
	for record := range records(run.Data) {
		b = buffer{data: record}
		feature := b.root()
		if err = f.properties(feature, put); err != nil {
			return rows.Failed(err)
		}
		if geometry = geometry[:0]; feature.find(featureGeometry) != 0 {
			geometry, err = appendGeometry(geometry, feature.table(featureGeometry), f.kind, 0)
		}
		if b.damaged {
			err = errDamaged
		}
		if err != nil {
			return rows.Failed(err)
		}
		rows.Add(geometry)
	}
	scratch.Data = geometry // in case it has grown
	return nil
}

// properties calls put with the bytes of each value of a feature.
func (f *file) properties(feature table, put func(column int, value []byte) error) error {
	if len(f.types) == 0 && feature.tables(featureColumns).len > 0 {
		return errors.New("it has columns of its own, which are not supported; write the file with its columns in the header")
	}
	values := buffer{data: feature.vector(featureProperties, 1)}
	// Some writers leave one byte of padding.
	for at := int64(0); at+1 < int64(len(values.data)); {
		column, size := int(values.uint(at, 2)), uint64(0)
		if at += 2; column >= len(f.types) {
			return errDamaged
		}
		if t := f.types[column]; t < typeString {
			size = numberSizes[t]
		} else {
			size, at = values.uint(at, 4), at+4
		}
		value := values.bytes(at, int64(size))
		if at += int64(size); values.damaged {
			return errDamaged
		}
		if err := put(column, value); err != nil {
			return fmt.Errorf("attribute %q: %w", f.Fields[column].Name, err)
		}
	}
	return nil
}

func appendValue(to array.Builder, value []byte) error {
	switch bits := littleEndian(value); b := to.(type) {
	case *array.BooleanBuilder:
		b.Append(bits != 0)
	case *array.Int8Builder:
		b.Append(int8(bits))
	case *array.Uint8Builder:
		b.Append(uint8(bits))
	case *array.Int16Builder:
		b.Append(int16(bits))
	case *array.Uint16Builder:
		b.Append(uint16(bits))
	case *array.Int32Builder:
		b.Append(int32(bits))
	case *array.Uint32Builder:
		b.Append(uint32(bits))
	case *array.Int64Builder:
		b.Append(int64(bits))
	case *array.Uint64Builder:
		b.Append(bits)
	case *array.Float32Builder:
		b.Append(math.Float32frombits(uint32(bits)))
	case *array.Float64Builder:
		b.Append(math.Float64frombits(bits))
	case *array.BinaryBuilder:
		b.Append(value)
	default:
		return features.AppendText(to, value)
	}
	return nil
}

// appendGeometry appends a geometry as WKB. Lines lose their vertices, since
// neither polygons nor points have a use for them. Kind is 0 if it gives its own.
func appendGeometry(b []byte, g table, kind wkb.Type, depth int) (_ []byte, err error) {
	xy, parts := g.vector(geometryXY, 8), g.tables(geometryParts)
	// Parts could share their bytes, and so multiply them. Honest ones take about as many as their WKB.
	if len(xy)%16 != 0 || depth > wkb.MaxDepth || len(b) > 4*len(g.buffer.data)+64 {
		return nil, errDamaged
	}
	switch kind = cmp.Or(kind, wkb.Type(g.uint(geometryType, 1, 0))); {
	case kind == 0 && len(xy) == 0 && parts.len == 0:
		return wkb.AppendStart(b, wkb.TypeCollection, 0), nil
	case !kind.Known():
		return nil, fmt.Errorf("a %v is not supported", kind)
	case kind.Curved():
		return nil, kind.Unsupported()
	}
	switch kind {
	case wkb.TypePoint:
		return appendPoint(b, g, xy, 0), nil
	case wkb.TypeMultiPoint:
		b = wkb.AppendStart(b, kind, len(xy)/16)
		for i := range len(xy) / 16 {
			b = appendPoint(b, g, xy, i)
		}
		return b, nil
	case wkb.TypeLineString, wkb.TypeMultiLineString:
		return wkb.AppendStart(b, kind, 0), nil
	case wkb.TypePolygon, wkb.TypeTriangle, wkb.TypeTIN:
		return appendRings(b, g, xy, kind)
	}
	if len(xy) > 0 && parts.len == 0 {
		return nil, fmt.Errorf("a %v has vertices but no parts; it is damaged", kind)
	}
	var member wkb.Type
	if kind == wkb.TypeMultiPolygon || kind == wkb.TypePolyhedralSurface {
		member = wkb.TypePolygon
	}
	b = wkb.AppendStart(b, kind, parts.len)
	for i := 0; i < parts.len && err == nil; i++ {
		b, err = appendGeometry(b, parts.at(i), member, depth+1)
	}
	return b, err
}

func appendPoint(b []byte, g table, xy []byte, i int) []byte {
	at := func(numbers []byte, i int) float64 {
		if 8*i >= len(numbers) {
			return math.NaN()
		}
		return wkb.Float(numbers[8*i:])
	}
	return wkb.AppendPointZM(b, at(xy, 2*i), at(xy, 2*i+1), at(g.vector(geometryZ, 8), i), at(g.vector(geometryM, 8), i))
}

// appendRings appends a polygon, or a TIN, of which each ring is a triangle.
func appendRings(b []byte, g table, xy []byte, kind wkb.Type) ([]byte, error) {
	ends := g.vector(geometryEnds, 4)
	count := max(len(ends)/4, min(len(xy), 1)) // one ring needs no end
	b = wkb.AppendStart(b, kind, count)
	for i, start := 0, uint64(0); i < count; i++ {
		end := uint64(len(xy))
		if count > 1 {
			end = 16 * littleEndian(ends[4*i:][:4])
		}
		if end < start || end > uint64(len(xy)) || i == count-1 && end < uint64(len(xy)) {
			return nil, errDamaged
		}
		if kind == wkb.TypeTIN {
			b = wkb.AppendStart(b, wkb.TypeTriangle, 1)
		}
		b, start = wkb.AppendRing(b, xy[start:end]), end
	}
	return b, nil
}
