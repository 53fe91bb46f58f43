package level

import (
	"errors"
	"math"

	"github.com/polyslab/polyslab/internal/option"
)

// DefaultTolerance is how far a flattened curve may stray, in the level's units.
const DefaultTolerance = 0.01

// maxVertices is the most that a pen draws for a file of the given size, since a few
// bytes can describe a curve of any length. A small circle takes about two a byte.
func maxVertices(fileSize int) int { return 1<<22 + 4*fileSize }

// Pen turns lines and curves into rings. Curves are flattened after they have
// been transformed, so the tolerance holds however much a shape is magnified.
type Pen struct {
	Tolerance float64

	fileSize int
	matrix   Matrix
	xy       []float64
	starts   []int // of each ring in xy
	drawn    int   // vertices, in all shapes so far
	err      error
}

// Begin starts a shape whose coordinates m takes to the level's.
func (p *Pen) Begin(m Matrix) {
	p.matrix, p.xy, p.starts = m, p.xy[:0], p.starts[:0]
}

// Rings returns the shape's rings as x0, y0, x1, y1, ..., without a closing
// vertex and without those too short to enclose anything. They last until Begin.
func (p *Pen) Rings() ([][]float64, error) {
	var rings [][]float64
	for i := range p.starts {
		xy := p.stroke(i)
		if n := len(xy); xy[0] == xy[n-2] && xy[1] == xy[n-1] {
			xy = xy[:n-2]
		}
		if len(xy) >= 6 {
			rings = append(rings, xy)
		}
	}
	return rings, p.err
}

// stroke returns the vertices from one MoveTo to the next.
func (p *Pen) stroke(i int) []float64 {
	if i+1 < len(p.starts) {
		return p.xy[p.starts[i]:p.starts[i+1]]
	}
	return p.xy[p.starts[i]:]
}

// MoveTo starts a ring. The other strokes continue from where the last ended.
func (p *Pen) MoveTo(to Point) {
	if p.reserve(1) > 0 {
		p.starts = append(p.starts, len(p.xy))
		p.add(p.matrix.Apply(to))
	}
}

// LineTo draws a straight edge.
func (p *Pen) LineTo(to Point) {
	if to = p.matrix.Apply(to); p.reserve(1) > 0 && to != p.at() {
		p.add(to)
	}
}

// CubicTo draws a Bézier curve with two control points.
func (p *Pen) CubicTo(first, second, to Point) {
	from := p.at()
	a, b, c := p.matrix.Apply(first).Sub(from), p.matrix.Apply(second).Sub(from), p.matrix.Apply(to).Sub(from)
	// The second derivative is linear, so it is longest at one end.
	n := p.steps(6 * max(b.Sub(a.Mul(2)).Length(), c.Sub(b.Mul(2)).Add(a).Length()))
	for i := 1; i < n; i++ {
		t := float64(i) / float64(n)
		s := 1 - t
		p.add(from.Add(a.Mul(3 * s * s * t).Add(b.Mul(3 * s * t * t)).Add(c.Mul(t * t * t))))
	}
	p.LineTo(to)
}

// ArcTo draws centre + u cos t + v sin t for t from 0 to sweep, where u leads
// from the ellipse's centre to the pen.
func (p *Pen) ArcTo(u, v Point, sweep float64, to Point) {
	from := p.at()
	u, v = p.matrix.Vector(u), p.matrix.Vector(v)
	// The longer half-axis of an ellipse with conjugate radii u and v.
	turned := Point{v.Y, -v.X}
	radius := (u.Add(turned).Length() + u.Sub(turned).Length()) / 2
	n := p.steps(radius * sweep * sweep)
	for i := 1; i < n; i++ {
		// Half angles keep a nearly straight arc of huge radius accurate.
		sin, cos := math.Sincos(sweep * float64(i) / float64(2*n))
		p.add(from.Add(v.Mul(2 * sin * cos).Sub(u.Mul(2 * sin * sin))))
	}
	p.LineTo(to)
}

// Box draws a rectangle with corners rounded to the radii rx and ry, which
// makes a capsule or an ellipse when they reach half its size. One of no area is a line or a point.
func (p *Pen) Box(x, y, width, height, rx, ry float64) {
	left, right := min(x, x+width), max(x, x+width)
	top, bottom := min(y, y+height), max(y, y+height)
	if left == right || top == bottom {
		p.MoveTo(Point{left, top})
		p.LineTo(Point{right, bottom})
		return
	}
	rx, ry = min(rx, (right-left)/2), min(ry, (bottom-top)/2)
	if rx <= 0 || ry <= 0 {
		rx, ry = 0, 0
	}
	p.MoveTo(Point{left + rx, top})
	for _, c := range [...]struct{ corner, u, v Point }{
		{Point{right, top}, Point{0, -ry}, Point{rx, 0}},
		{Point{right, bottom}, Point{rx, 0}, Point{0, ry}},
		{Point{left, bottom}, Point{0, ry}, Point{-rx, 0}},
		{Point{left, top}, Point{-rx, 0}, Point{0, -ry}},
	} {
		p.LineTo(c.corner.Sub(c.v))
		if rx > 0 {
			p.ArcTo(c.u, c.v, math.Pi/2, c.corner.Sub(c.u))
		}
	}
}

// steps returns how many equal steps flatten a curve over 0..1 whose second
// derivative is no longer than bend: a chord of step h strays by at most bend·h²/8.
func (p *Pen) steps(bend float64) int {
	return p.reserve(math.Ceil(math.Sqrt(bend / (8 * p.Tolerance))))
}

// reserve returns n if that many more vertices are allowed, and 0 once the pen has failed.
func (p *Pen) reserve(n float64) int {
	switch {
	case p.err != nil:
	case math.IsNaN(n):
		p.err = errors.New("a curve is too large to compute; every coordinate must be finite")
	case float64(p.drawn)+n > float64(maxVertices(p.fileSize)):
		p.err = option.Errorf("the shapes need more than the limit of %d vertices; raise %v to flatten curves more coarsely",
			maxVertices(p.fileSize), option.Name("Tolerance"))
	default:
		p.drawn += int(n)
		return int(n)
	}
	return 0
}

func (p *Pen) add(v Point) { p.xy = append(p.xy, v.X, v.Y) }

// at returns the last vertex. There is none only after a failure.
func (p *Pen) at() Point {
	if n := len(p.xy); n > 0 {
		return Point{p.xy[n-2], p.xy[n-1]}
	}
	return Point{}
}
