package svg

import (
	"math"
	"strings"

	"github.com/polyslab/polyslab/ingest/internal/level"
)

// drawPath traces path data. Open subpaths fill as if closed, as rings do.
func drawPath(pen *level.Pen, data string) error {
	if quoted, ok := strings.CutPrefix(data, "path("); ok { // as CSS writes it
		data = strings.Trim(quoted, `'" )`)
	} else if data == "none" {
		return nil
	}
	s := scan(data)
	var at, start, control level.Point
	var command, previous byte
	for s.more() {
		if c := s.text[s.at]; strings.IndexByte("MmLlHhVvCcSsQqTtAaZz", c) >= 0 && (previous != 0 || c|0x20 == 'm') {
			command = c
			s.at++
		}
		var origin level.Point
		if command >= 'a' {
			origin = at
		}
		next := func() level.Point { return s.point().Add(origin) }
		// A smooth curve mirrors the last control point of a curve of its own kind.
		mirrored := func(kinds string) level.Point {
			if strings.IndexByte(kinds, previous) < 0 {
				return at
			}
			return at.Add(at.Sub(control))
		}
		quadratic := func(to level.Point) level.Point {
			pen.CubicTo(at.Add(control.Sub(at).Mul(2.0/3)), to.Add(control.Sub(to).Mul(2.0/3)), to)
			return to
		}
		kind := command | 0x20
		switch kind {
		case 'm':
			at = next()
			start = at
			pen.MoveTo(at)
			command-- // further pairs are lines: M becomes L, and m l
		case 'l':
			at = next()
			pen.LineTo(at)
		case 'h':
			at.X = s.number() + origin.X
			pen.LineTo(at)
		case 'v':
			at.Y = s.number() + origin.Y
			pen.LineTo(at)
		case 'c', 's':
			first := mirrored("cs")
			if kind == 'c' {
				first = next()
			}
			control, at = next(), next()
			pen.CubicTo(first, control, at)
		case 'q':
			control = next()
			at = quadratic(next())
		case 't':
			control = mirrored("qt")
			at = quadratic(next())
		case 'a':
			radii, tilt, large, clockwise, to := s.point(), s.number(), s.flag(), s.flag(), next()
			drawArc(pen, at, to, radii, tilt, large, clockwise)
			at = to
		case 'z':
			at, command = start, 0
			pen.MoveTo(at)
		default:
			s.fail("a path command, starting with M,")
		}
		previous = kind
	}
	return s.end("d")
}

// drawArc works where the ellipse is the unit circle, centred beside the chord's midpoint.
func drawArc(pen *level.Pen, from, to, radii level.Point, tilt float64, large, clockwise bool) {
	rx, ry := math.Abs(radii.X), math.Abs(radii.Y)
	if rx == 0 || ry == 0 || from == to {
		pen.LineTo(to)
		return
	}
	half := level.Scale(1/rx, 1/ry).Mul(level.Rotate(-tilt)).Vector(from.Sub(to).Mul(0.5))
	sine := half.Length() // of half the shorter sweep
	along := half.Mul(1 / sine)
	grow := max(sine, 1) // radii that cannot span the chord grow until they do
	sine = min(sine, 1)

	sweep, height := 2*math.Asin(sine), math.Sqrt((1-sine)*(1+sine))
	if large {
		sweep = 2*math.Pi - sweep
	}
	if large != clockwise {
		height = -height
	}
	if !clockwise {
		sweep = -sweep
	}
	u := along.Mul(sine).Sub(level.Point{X: -along.Y, Y: along.X}.Mul(height))
	back := level.Rotate(tilt).Mul(level.Scale(rx*grow, ry*grow))
	pen.ArcTo(back.Vector(u), back.Vector(level.Point{X: -u.Y, Y: u.X}), sweep, to)
}
