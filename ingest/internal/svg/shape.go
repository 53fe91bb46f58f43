package svg

import (
	"cmp"
	"math"

	"github.com/polyslab/polyslab/ingest/internal/level"
)

// lengths reads an element's geometry. It keeps the first failure.
type lengths struct {
	*element
	viewport level.Point
	err      error
}

// or returns a length, of which 100% is whole, or absent if it is not given.
func (l *lengths) or(name string, whole, absent float64) float64 {
	text := l.get(name)
	if text == "" || text == "auto" {
		return absent
	}
	s := scan(text)
	value := s.length(whole)
	l.err = cmp.Or(l.err, s.end(name))
	return value
}

// pair returns a horizontal and a vertical length.
func (l *lengths) pair(x, y string, absent level.Point) level.Point {
	return level.Point{X: l.or(x, l.viewport.X, absent.X), Y: l.or(y, l.viewport.Y, absent.Y)}
}

// radii returns rx and ry, either of which stands in for the other.
func (l *lengths) radii() level.Point {
	r := l.pair("rx", "ry", level.Point{X: -1, Y: -1})
	if r.X < 0 || r.Y < 0 {
		r.X, r.Y = max(r.X, r.Y), max(r.X, r.Y)
	}
	return r
}

func isShape(e *element) bool {
	switch e.name {
	case "path", "polygon", "polyline", "rect", "circle", "ellipse":
		return true
	}
	return false
}

// drawShape traces an element for which isShape is true.
func drawShape(pen *level.Pen, e *element, viewport level.Point) error {
	l := lengths{element: e, viewport: viewport}
	var corner, size, radii level.Point
	switch e.name {
	case "path":
		return drawPath(pen, e.get("d"))
	case "polygon", "polyline":
		s := scan(e.get("points"))
		for stroke := pen.MoveTo; s.more(); stroke = pen.LineTo {
			if x := s.number(); s.more() { // a browser drops an x that has no y
				stroke(level.Point{X: x, Y: s.number()})
			}
		}
		return s.end("points")
	case "rect":
		corner, size, radii = l.pair("x", "y", level.Point{}), l.pair("width", "height", level.Point{}), l.radii()
	case "circle", "ellipse":
		if e.name == "ellipse" {
			radii = l.radii()
		} else {
			radii.X = l.or("r", viewport.Length()/math.Sqrt2, 0)
			radii.Y = radii.X
		}
		corner, size = l.pair("cx", "cy", level.Point{}).Sub(radii), radii.Mul(2)
	}
	pen.Box(corner.X, corner.Y, max(size.X, 0), max(size.Y, 0), radii.X, radii.Y)
	return l.err
}
