package crs

import "math"

func sincos(x float64) (sin, cos float64) { return math.Sincos(x) }
func atan2(y, x float64) float64          { return math.Atan2(y, x) }

// normalise scales a vector to length 1.
func normalise(x, y float64) (float64, float64) {
	scale := 1 / math.Sqrt(x*x+y*y)
	return x * scale, y * scale
}
