package kernel

import "math"

// Bounds returns the least and greatest of x and of y, which hold no NaN. Of
// nothing, the least is +Inf and the greatest -Inf.
func Bounds(x, y []float64) (minX, minY, maxX, maxY float64) { return bounds(x, y[:len(x)]) }

func boundsGo(x, y []float64) (minX, minY, maxX, maxY float64) {
	minX, minY, maxX, maxY = math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)
	for i := range x {
		minX, minY, maxX, maxY = min(minX, x[i]), min(minY, y[i]), max(maxX, x[i]), max(maxY, y[i])
	}
	return minX, minY, maxX, maxY
}
