package geoarrow

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/wkb"
	"github.com/polyslab/polyslab/internal/wkt"
)

// shapes collects the areas of a column of geometries.
type shapes struct {
	polygons *index.Polygons
	srid     int       // that the geometries name, or 0
	ring     []float64 // scratch
}

// add adds the areas of one geometry to the last polygon.
func (s *shapes) add(column arrow.Array, i int, encoding string) error {
	if column.IsNull(i) {
		return nil
	}
	switch encoding {
	case "point", "linestring", "multipoint", "multilinestring":
		return nil
	case "wkb":
		if values, ok := column.(interface{ Value(int) []byte }); ok {
			return cmp.Or(wkb.AddParts(s.polygons, values.Value(i)), s.declare(wkb.SRID(values.Value(i))))
		}
	case "wkt":
		if values, ok := column.(array.StringLike); ok {
			text := []byte(values.Value(i))
			return cmp.Or(wkt.AddParts(s.polygons, text), s.declare(wkt.SRID(text)))
		}
	case "geometrycollection":
		return s.addEach(column, i, "geometry")
	case "multipolygon":
		return s.addEach(column, i, "polygon")
	case "polygon":
		s.polygons.AddPart(index.EvenOdd)
		return s.addEach(column, i, "ring")
	case "ring":
		if rings, ok := column.(array.ListLike); ok {
			return s.addRing(rings, i)
		}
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

func (s *shapes) addRing(rings array.ListLike, i int) error {
	var x, y *array.Float64
	var first, stride, toY int64 = 0, 1, 0
	switch vertices := rings.ListValues().(type) {
	case *array.Struct:
		if vertices.NumField() >= 2 {
			x, _ = vertices.Field(0).(*array.Float64)
			y, _ = vertices.Field(1).(*array.Float64)
		}
	case *array.FixedSizeList:
		if stride = int64(vertices.DataType().(*arrow.FixedSizeListType).Len()); stride >= 2 {
			x, _ = vertices.ListValues().(*array.Float64)
			y, first, toY = x, int64(vertices.Offset())*stride, 1
		}
	}
	if x == nil || y == nil {
		return wrongType(rings.ListValues(), "vertex")
	}
	s.ring = s.ring[:0]
	for vertex, end := rings.ValueOffsets(i); vertex < end; vertex++ {
		at := first + vertex*stride
		if rings.ListValues().IsNull(int(vertex)) || x.IsNull(int(at)) || y.IsNull(int(at+toY)) {
			return errors.New("a vertex is null; every vertex must be finite")
		}
		s.ring = append(s.ring, x.Value(int(at)), y.Value(int(at+toY)))
	}
	return s.polygons.AddRing(s.ring)
}
