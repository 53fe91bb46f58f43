package svg

import (
	"cmp"
	"errors"
	"math"
	"strings"

	"github.com/polyslab/polyslab/ingest/internal/level"
)

// transformOf returns an element's own transform, in the attribute's notation or in CSS's.
func transformOf(e *element, viewport level.Point) (level.Matrix, error) {
	m := level.Scale(1, 1)
	text := e.keyword("transform")
	if text == "" || text == "none" {
		return m, nil
	}
	s := scan(text)
	for s.more() {
		m = m.Mul(s.transformFunction(viewport))
	}
	if err := s.end("transform"); err != nil {
		return m, err
	}
	if box := e.keyword("transform-box"); box != "" && box != "view-box" {
		return m, errors.New("transform-box is not supported; use the transform attribute alone")
	}
	origin, err := transformOrigin(e.keyword("transform-origin"), viewport)
	return level.Translate(origin.X, origin.Y).Mul(m).Mul(level.Translate(-origin.X, -origin.Y)), err
}

func (s *scanner) transformFunction(viewport level.Point) level.Matrix {
	start := s.at
	name := s.word()
	if !s.take('(') {
		name = ""
	}
	another := func() bool { return s.more() && s.text[s.at] != ')' }
	tangent := func() float64 {
		turn := level.Rotate(s.angle())
		return turn.X.Y / turn.X.X
	}
	m := level.Scale(1, 1)
	switch name {
	case "matrix":
		m = level.Matrix{X: s.point(), Y: s.point(), Origin: s.point()}
	case "translate", "translatex":
		if m.Origin.X = s.length(viewport.X); another() {
			m.Origin.Y = s.length(viewport.Y)
		}
	case "translatey":
		m.Origin.Y = s.length(viewport.Y)
	case "scale":
		m.X.X = s.number()
		if m.Y.Y = m.X.X; another() {
			m.Y.Y = s.number()
		}
	case "scalex":
		m.X.X = s.number()
	case "scaley":
		m.Y.Y = s.number()
	case "rotate":
		if m = level.Rotate(s.angle()); another() {
			centre := s.point()
			m.Origin = centre.Sub(m.Vector(centre))
		}
	case "skewx":
		m.Y.X = tangent()
	case "skewy":
		m.X.Y = tangent()
	default:
		s.at = start
		s.fail("matrix, translate, scale, rotate, skewX or skewY")
	}
	if !s.take(')') {
		s.fail("a closing parenthesis")
	}
	return m
}

func transformOrigin(text string, viewport level.Point) (level.Point, error) {
	if text == "" {
		return level.Point{}, nil
	}
	words := append(strings.Fields(text), "center")
	x, y := words[0], words[1]
	if x == "top" || x == "bottom" || y == "left" || y == "right" {
		x, y = y, x
	}
	percent := strings.NewReplacer("left", "0", "top", "0", "center", "50%", "right", "100%", "bottom", "100%")
	s := scan(percent.Replace(x + " " + y))
	return level.Point{X: s.length(viewport.X), Y: s.length(viewport.Y)}, s.end("transform-origin")
}

// viewBox returns an element's viewBox, or the given size at the origin if it has none.
func viewBox(e *element, fallback level.Point) (corner, size level.Point, err error) {
	text := e.get("viewBox")
	if text == "" {
		return corner, fallback, nil
	}
	s := scan(text)
	corner, size = s.point(), s.point()
	if err = s.end("viewBox"); err == nil && (size.X <= 0 || size.Y <= 0) {
		err = errors.New("viewBox needs a positive width and height")
	}
	return corner, size, err
}

// fitViewBox returns the transform that fits the viewBox of an <svg> or <symbol>
// into a frame at the origin, and the viewport inside it.
func fitViewBox(e *element, frame level.Point) (level.Matrix, level.Point, error) {
	corner, size, err := viewBox(e, frame)
	if err != nil || e.get("viewBox") == "" {
		return level.Scale(1, 1), size, err
	}
	if math.IsNaN(frame.X + frame.Y) {
		return level.Matrix{}, size, errors.New("has no size to fit its viewBox into; give it a width and a height")
	}
	sx, sy := frame.X/size.X, frame.Y/size.Y
	fit := cmp.Or(e.get("preserveAspectRatio"), "xMidYMid")
	if strings.Contains(fit, "slice") && !strings.Contains(fit, "none") {
		sx, sy = max(sx, sy), max(sx, sy)
	} else if !strings.Contains(fit, "none") {
		sx, sy = min(sx, sy), min(sx, sy)
	}
	share := func(axis string, spare float64) float64 {
		if strings.Contains(fit, axis+"Min") {
			return 0
		} else if strings.Contains(fit, axis+"Max") {
			return spare
		}
		return spare / 2
	}
	spare := frame.Sub(level.Scale(sx, sy).Vector(size))
	return level.Translate(share("x", spare.X), share("Y", spare.Y)).
		Mul(level.Scale(sx, sy)).Mul(level.Translate(-corner.X, -corner.Y)), size, nil
}
