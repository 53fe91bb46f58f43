package crs

import "math"

// soldner is the Cassini-Soldner projection, by the series of IOGP's Guidance
// Note 7-2, which define the grids that use it.
type soldner struct{ meridianArc }

// soldnerReach is the longitude, in radians, up to which the series hold.
const soldnerReach = 0.17

func (s *soldner) forward(x, y []float64) {
	s.series(x, y, soldnerReach)
}

func (s *soldner) series(x, y []float64, reach float64) {
	var sin, cos scratch
	sincos(y, sin[:], cos[:])
	second := s.squared / (1 - s.squared)
	for i, lon := range x {
		if math.Abs(lon) > reach {
			lon = math.NaN()
		}
		// In the note's terms, these are A², T A² and C A².
		a := lon * lon * cos[i] * cos[i]
		t, c := lon*lon-a, second*cos[i]*cos[i]*a
		east := s.normal(sin[i]) * lon * cos[i]
		x[i] = east * (1 - t*(1./6) - t*(8*a-t+8*c)*(1./120))
		y[i] = s.length(y[i], sin[i], cos[i]) + east*lon*sin[i]*(1./2+(5*a-t+6*c)*(1./24))
	}
}

// inverse corrects an estimate by the error that the same estimate makes of its image.
func (s *soldner) inverse(x, y []float64) {
	var lon, lat scratch
	s.estimate(x, y)
	u, v := lon[:copy(lon[:], x)], lat[:copy(lat[:], y)]
	s.series(u, v, math.Inf(1))
	s.estimate(u, v)
	for i := range x {
		x[i], y[i] = 2*x[i]-u[i], 2*y[i]-v[i]
	}
}

func (s *soldner) estimate(x, y []float64) {
	var sin, cos scratch
	s.latitudes(y, sin[:], cos[:])
	for i := range x {
		normal := s.normal(sin[i])
		lon := x[i] / (normal * cos[i])
		if math.Abs(lon) > 1.1*soldnerReach {
			lon = math.NaN()
		}
		// These are D² and T D².
		d := lon * lon * cos[i] * cos[i]
		t := lon*lon - d
		x[i] = lon * (1 - t*(1./3) + t*(d+3*t)*(1./15))
		y[i] -= lon * lon * sin[i] * cos[i] * (1./2 - (d+3*t)*(1./24)) / (normal * normal * (1 - s.squared))
	}
}
