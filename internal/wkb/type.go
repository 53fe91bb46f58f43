package wkb

import (
	"errors"
	"fmt"
)

// Type is a kind of geometry, numbered as in ISO 13249-3. FlatGeobuf uses the same numbers.
type Type uint32

// The types that readers tell apart.
const (
	TypePoint             Type = 1
	TypeLineString        Type = 2
	TypePolygon           Type = 3
	TypeMultiPoint        Type = 4
	TypeMultiLineString   Type = 5
	TypeMultiPolygon      Type = 6
	TypeCollection        Type = 7
	TypeMultiSurface      Type = 12
	TypePolyhedralSurface Type = 15
	TypeTIN               Type = 16
	TypeTriangle          Type = 17
)

var typeNames = [...]string{
	"Geometry", "Point", "LineString", "Polygon", "MultiPoint", "MultiLineString", "MultiPolygon",
	"GeometryCollection", "CircularString", "CompoundCurve", "CurvePolygon", "MultiCurve",
	"MultiSurface", "Curve", "Surface", "PolyhedralSurface", "TIN", "Triangle",
}

// Known reports whether t is a type that the standard defines.
func (t Type) Known() bool { return TypePoint <= t && t <= TypeTriangle }

func (t Type) String() string {
	if t > TypeTriangle {
		return fmt.Sprintf("geometry of type %d", uint32(t))
	}
	return typeNames[t]
}

// Curved reports whether t may have arcs of its own. A MultiSurface has none:
// it is a collection, whose members may well be plain polygons.
func (t Type) Curved() bool {
	return TypeCollection < t && t < TypePolyhedralSurface && t != TypeMultiSurface
}

// ErrCurved is in the error for a geometry that may have arcs.
var ErrCurved = errors.New("may have curved edges")

// Unsupported returns the error for a curved type.
func (t Type) Unsupported() error {
	return fmt.Errorf("a %s %w, which are not supported; "+
		"convert them to straight ones, as ogr2ogr -nlt CONVERT_TO_LINEAR does", t, ErrCurved)
}

// NotAPoint returns the error for finding t where a point must be.
func (t Type) NotAPoint() error {
	if t == TypeMultiPoint {
		return fmt.Errorf("a %s of several points is not one point; give each a row of its own", t)
	}
	return fmt.Errorf("a %s is not a point; the polygons go first and the points second", t)
}
