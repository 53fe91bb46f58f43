package geojson

import (
	"errors"
	"fmt"
	"strings"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/wkb"
)

var errPosition = errors.New("a position has one number or none; give an x and a second number for y")

// Depth returns how many arrays lie around each number of a geometry's coordinates.
func Depth(kind wkb.Type) int {
	switch kind {
	case wkb.TypeLineString, wkb.TypeMultiPoint:
		return 2
	case wkb.TypePolygon, wkb.TypeMultiLineString:
		return 3
	case wkb.TypeMultiPolygon:
		return 4
	}
	return 1
}

// Coordinates is Arrays for a geometry's positions. Only that of a point may be empty.
func (d *Decoder) Coordinates(raw []byte, kind wkb.Type, closed func(level int, position []float64)) {
	depth := Depth(kind)
	nested := d.Arrays(raw, depth, func(level int, position []float64) {
		if level > 1 || len(position) >= 2 {
			closed(level, position)
		} else if len(position) == 1 || !IsPoints(kind) {
			d.Fail(errPosition)
		}
	})
	if !nested {
		d.Fail(fmt.Errorf("the coordinates are not nested as those of a %s are: %sx, y%s", kind, strings.Repeat("[", depth), strings.Repeat("]", depth)))
	}
}

// IsPoints reports whether a geometry is a Point or a MultiPoint.
func IsPoints(kind wkb.Type) bool { return kind == wkb.TypePoint || kind == wkb.TypeMultiPoint }

// Pen adds geometries to the last polygon of a set, as their arrays end.
type Pen struct {
	To      *index.Polygons
	XY      []float64 // the vertices since the last point, line or ring
	hasPart bool
}

// Close ends an array of a geometry's coordinates, whose level is that of Arrays.
func (p *Pen) Close(kind wkb.Type, level int) (err error) {
	switch {
	case level == 1 && !IsPoints(kind):
		return nil
	case level > 2:
		p.hasPart = false
	case kind != wkb.TypePolygon && kind != wkb.TypeMultiPolygon:
		wkb.AddMark(p.To, p.XY)
	case len(p.XY) > 0:
		if !p.hasPart {
			p.To.AddPart(index.EvenOdd)
		}
		p.hasPart, err = true, p.To.AddRing(p.XY)
	}
	p.XY = p.XY[:0]
	return err
}

// newShapeParser returns a parser that adds every geometry to the last polygon of a set.
func newShapeParser(to *index.Polygons) *parser {
	p, pen := new(parser), Pen{To: to}
	p.onGeometry = func(kind wkb.Type, coordinates []byte) {
		p.Coordinates(coordinates, kind, func(level int, position []float64) {
			if level == 1 {
				pen.XY = append(pen.XY, position[0], position[1])
			}
			p.Fail(pen.Close(kind, level))
		})
	}
	return p
}
