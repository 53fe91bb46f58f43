package level

import "math"

// Point is a position or a vector.
type Point struct{ X, Y float64 }

// Add returns p + q.
func (p Point) Add(q Point) Point { return Point{p.X + q.X, p.Y + q.Y} }

// Sub returns p - q.
func (p Point) Sub(q Point) Point { return Point{p.X - q.X, p.Y - q.Y} }

// Mul returns p times k. The conversions forbid fused multiply-add, so that a
// level has the same vertices on every CPU.
func (p Point) Mul(k float64) Point { return Point{float64(p.X * k), float64(p.Y * k)} }

// Cross returns the signed area of the parallelogram on p and q.
func (p Point) Cross(q Point) float64 { return float64(p.X*q.Y) - float64(p.Y*q.X) }

// Length returns the distance from the origin.
func (p Point) Length() float64 { return math.Hypot(p.X, p.Y) }

// Matrix is an affine transform, given by where it takes the axes and the origin.
type Matrix struct{ X, Y, Origin Point }

// Translate returns the transform that moves by x, y.
func Translate(x, y float64) Matrix { return Matrix{Point{1, 0}, Point{0, 1}, Point{x, y}} }

// Scale returns the transform that stretches the axes.
func Scale(x, y float64) Matrix { return Matrix{X: Point{x, 0}, Y: Point{0, y}} }

// Rotate returns a turn from x towards y, which is clockwise when y points down.
// Quarter turns are exact, so that a turned rectangle stays on its grid.
func Rotate(degrees float64) Matrix {
	degrees = math.Mod(degrees, 360)
	sin, cos := math.Sincos(degrees * (math.Pi / 180))
	if math.Mod(degrees, 90) == 0 {
		sin, cos = math.Round(sin), math.Round(cos)
	}
	return Matrix{X: Point{cos, sin}, Y: Point{-sin, cos}}
}

// Mul returns the transform that applies inner and then m.
func (m Matrix) Mul(inner Matrix) Matrix {
	return Matrix{m.Vector(inner.X), m.Vector(inner.Y), m.Apply(inner.Origin)}
}

// Apply transforms a position.
func (m Matrix) Apply(p Point) Point { return m.Vector(p).Add(m.Origin) }

// Vector transforms a direction, which translation does not affect.
func (m Matrix) Vector(v Point) Point { return m.X.Mul(v.X).Add(m.Y.Mul(v.Y)) }
