package kernel

import "math"

// Segments is eight line segments, each by its middle, its direction and half its length.
type Segments struct{ X, Y, DX, DY, Half [8]float32 }

// Square is the square of a distance, as the bits of a float32, which order as it does.
type Square int32

// SquareOf rounds a square that is not negative.
func SquareOf(square float64) Square { return Square(math.Float32bits(float32(square))) }

// Root returns the distance.
func (s Square) Root() float64 { return math.Sqrt(float64(math.Float32frombits(uint32(s)))) }

// Squares sets eight squares for each of the segments, which must not be empty:
// those of their distances from a point. It returns the least.
func Squares(segments []Segments, x, y float32, squares []Square) Square {
	return measure(segments, x, y, squares[:8*len(segments)])
}

func measureGo(segments []Segments, x, y float32, squares []Square) Square {
	least := Square(math.MaxInt32)
	for i := range squares {
		s, j := &segments[i/8], i%8
		u, v := x-s.X[j], y-s.Y[j]
		// The conversions forbid fused multiply-add, so every CPU rounds alike.
		along := float32(u*s.DX[j]) + float32(v*s.DY[j])
		beyond, across := max(max(along, -along)-s.Half[j], 0), float32(u*s.DY[j])-float32(v*s.DX[j])
		squares[i] = Square(math.Float32bits(float32(beyond*beyond) + float32(across*across)))
		least = min(least, squares[i])
	}
	return least
}
