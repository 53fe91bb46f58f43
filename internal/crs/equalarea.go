package crs

import "math"

// The formulas of this file are those of Snyder, "Map Projections: A Working Manual" (1987).

// sinusoid is the sinusoidal projection, on which parallels keep their length and spacing.
type sinusoid struct{ meridianArc }

func (s *sinusoid) forward(x, y []float64) {
	var sin, cos scratch
	sincos(y, sin[:], cos[:])
	for i := range x {
		x[i], y[i] = x[i]*cos[i]*s.normal(sin[i]), s.length(y[i], sin[i], cos[i])
	}
}

func (s *sinusoid) inverse(x, y []float64) {
	var sin, cos scratch
	s.latitudes(y, sin[:], cos[:])
	for i := range x {
		x[i] = longitudeOn(x[i], cos[i]*s.normal(sin[i]))
	}
}

// longitudeOn returns the longitude at x on a parallel of a scale, or NaN beyond the map's edge.
func longitudeOn(x, scale float64) float64 {
	if math.Abs(x) > math.Pi*scale+1e-12 {
		return math.NaN()
	}
	return x / max(scale, 1e-12)
}

// ellipse is Mollweide's projection. As in PROJ and at Esri, it takes an
// ellipsoid for the sphere of its semi-major axis.
//
// Snyder's equation for θ is written here in δ = π - 2|θ|, which stays accurate
// at the poles: δ - sin δ = π (1 - |sin φ|).
type ellipse struct{}

func (ellipse) forward(x, y []float64) {
	var sin, cos, want, angles scratch
	delta := angles[:len(x)]
	sincos(y, sin[:], cos[:])
	for i := range x {
		want[i] = math.Pi * cos[i] * cos[i] / (1 + math.Abs(sin[i]))
		delta[i] = 6 * want[i]
	}
	log(delta)
	exp(delta, 1./3)
	for i, s := range delta {
		delta[i] = s * (1 + s*s*(1./60+s*s*(1./1400+s*s*(1./25200)))) // The series, reversed.
	}
	for range 2 { // Newton's method
		sincos(delta, sin[:], cos[:])
		for i, d := range delta {
			if d > 0.1 { // Below, the series is the better answer.
				delta[i] -= (d - sin[i] - want[i]) / (1 - cos[i])
			}
		}
	}
	for i := range delta {
		delta[i] /= 2
	}
	sincos(delta, sin[:], cos[:])
	for i := range x {
		x[i], y[i] = x[i]*sin[i]*(2*math.Sqrt2/math.Pi), math.Copysign(math.Sqrt2*cos[i], y[i])
	}
}

func (ellipse) inverse(x, y []float64) {
	var sin, cos, half scratch
	for i := range x {
		cos[i] = math.Abs(y[i]) * (1 / math.Sqrt2)
		sin[i] = math.Sqrt(1 - cos[i]*cos[i]) // NaN beyond the pole
		x[i] = longitudeOn(x[i], sin[i]*(2*math.Sqrt2/math.Pi))
	}
	atan2(sin[:len(x)], cos[:], half[:])
	for i := range x {
		drop := math.Abs(half[i]-sin[i]*cos[i]) * (2 / math.Pi)
		y[i], cos[i] = math.Copysign(1-drop, y[i]), math.Sqrt(drop*(2-drop))
	}
	atan2(y, cos[:], y)
}
