package geoarrow

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/wkb"
	"github.com/polyslab/polyslab/internal/wkt"
)

// shapes collects a column of geometries.
type shapes struct {
	polygons *index.Polygons
	srid     int       // that the geometries name, or 0
	xy       []float64 // scratch
	rings    wkb.Rings // scratch
}

// add adds one geometry to the last polygon.
func (s *shapes) add(column arrow.Array, i int, encoding string) error {
	if column.IsNull(i) {
		return nil
	}
	switch encoding {
	case "point":
		xy, err := s.vertices(column, int64(i), int64(i)+1)
		wkb.AddMark(s.polygons, xy)
		return err
	case "linestring", "ring":
		if list, ok := column.(array.ListLike); ok {
			start, end := list.ValueOffsets(i)
			xy, err := s.vertices(list.ListValues(), start, end)
			if err == nil && encoding == "ring" {
				return s.polygons.AddRing(xy)
			}
			wkb.AddMark(s.polygons, xy)
			return err
		}
	case "wkb":
		if values, ok := column.(interface{ Value(int) []byte }); ok {
			return s.addWKB(values.Value(i))
		}
	case "wkt":
		if values, ok := column.(array.StringLike); ok {
			text := []byte(values.Value(i))
			return cmp.Or(wkt.AddParts(s.polygons, text), s.declare(wkt.SRID(text)))
		}
	case "geometrycollection":
		return s.addEach(column, i, "geometry")
	case "multipoint", "multilinestring", "multipolygon":
		return s.addEach(column, i, strings.TrimPrefix(encoding, "multi"))
	case "polygon":
		s.polygons.AddPart(index.EvenOdd)
		return s.addEach(column, i, "ring")
	case "geometry":
		// The last digit of a type code is WKB's number for the type.
		if union, ok := column.(*array.DenseUnion); ok && union.TypeCode(i)%10 < 8 {
			types := [...]string{"geometry", "point", "linestring", "polygon", "multipoint", "multilinestring", "multipolygon", "geometrycollection"}
			return s.add(union.Field(union.ChildID(i)), int(union.ValueOffset(i)), types[union.TypeCode(i)%10])
		}
	default:
		return fmt.Errorf("the encoding %q is not supported; write the geometries as WKB", encoding)
	}
	return wrongType(column, encoding)
}

// addWKB is wkb.AddParts with no visit to its pool, which counts for small shapes.
func (s *shapes) addWKB(b []byte) error {
	s.rings.Reset()
	if err := s.rings.Read(b); err != nil {
		return err
	}
	return cmp.Or(wkb.AddRings(s.polygons, s.rings.List), s.declare(wkb.SRID(b)))
}

func (s *shapes) declare(srid int) error {
	if s.srid = cmp.Or(s.srid, max(srid, 0)); srid > 0 && srid != s.srid {
		return fmt.Errorf("some shapes have SRID %d and others %d; convert them to one coordinate system", s.srid, srid)
	}
	return nil
}

func wrongType(column arrow.Array, what string) error {
	return fmt.Errorf("%v is no way to hold a %s; the metadata does not fit the column", column.DataType(), what)
}

func (s *shapes) addEach(column arrow.Array, i int, encoding string) error {
	list, ok := column.(array.ListLike)
	if !ok {
		return wrongType(column, "list of "+encoding+"s")
	}
	for item, end := list.ValueOffsets(i); item < end; item++ {
		if err := s.add(list.ListValues(), int(item), encoding); err != nil {
			return err
		}
	}
	return nil
}

// vertices returns x0, y0, x1, y1, ... for a range of coordinates, valid until the next call.
func (s *shapes) vertices(coordinates arrow.Array, start, end int64) ([]float64, error) {
	var x, y *array.Float64
	var first, stride, toY int64 = 0, 1, 0
	switch coordinates := coordinates.(type) {
	case *array.Struct:
		if coordinates.NumField() >= 2 {
			x, _ = coordinates.Field(0).(*array.Float64)
			y, _ = coordinates.Field(1).(*array.Float64)
		}
	case *array.FixedSizeList:
		if stride = int64(coordinates.DataType().(*arrow.FixedSizeListType).Len()); stride >= 2 {
			x, _ = coordinates.ListValues().(*array.Float64)
			y, first, toY = x, int64(coordinates.Offset())*stride, 1
		}
	}
	if x == nil || y == nil {
		return nil, wrongType(coordinates, "vertex")
	}
	nulls := coordinates.NullN()+x.NullN()+y.NullN() > 0
	s.xy = s.xy[:0]
	for vertex := start; vertex < end; vertex++ {
		at := first + vertex*stride
		if nulls && (coordinates.IsNull(int(vertex)) || x.IsNull(int(at)) || y.IsNull(int(at+toY))) {
			return nil, errors.New("a vertex is null; every vertex must be finite")
		}
		s.xy = append(s.xy, x.Value(int(at)), y.Value(int(at+toY)))
	}
	return s.xy, nil
}
