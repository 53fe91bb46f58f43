package crs

import "math"

// mercator is Mercator's projection of a sphere.
type mercator struct{}

func (mercator) forward(_, y []float64) {
	var cos scratch
	sincos(y, y, cos[:])
	isometric(y, cos[:])
}

func (mercator) inverse(x, y []float64) {
	var cos scratch
	fromMercator(x, y, cos[:])
	atan2(y, cos[:], y)
}

// ellipsoidalMercator is the same after a change to conformal latitude.
type ellipsoidalMercator struct{ toSphere, fromSphere latitudeSeries }

func newEllipsoidalMercator(e ellipsoid) *ellipsoidalMercator {
	to, from := e.conformal()
	return &ellipsoidalMercator{to, from}
}

func (m *ellipsoidalMercator) forward(_, y []float64) {
	var cos scratch
	m.toSphere.sincos(y, y, cos[:])
	isometric(y, cos[:])
}

func (m *ellipsoidalMercator) inverse(x, y []float64) {
	var cos scratch
	fromMercator(x, y, cos[:])
	m.fromSphere.latitudes(y, cos[:])
}

func fromMercator(x, y, cos []float64) {
	for i := range x {
		// Web maps run on past 180°, but nothing real is a whole turn away.
		if math.Abs(x[i]) > 2*halfTurn {
			x[i] = math.NaN()
		}
	}
	fromIsometric(y, cos)
}

// isometric replaces the sines of latitudes by their Mercator ordinates, which
// are infinite at the poles. It overwrites the cosines.
func isometric(sin, cos []float64) {
	cos = cos[:len(sin)]
	for i := range sin {
		if cos[i] < 1e-12 {
			cos[i] = 0
		}
		cos[i] = (1 + math.Abs(sin[i])) / cos[i]
	}
	log(cos)
	for i := range sin {
		sin[i] = math.Copysign(cos[i], sin[i])
	}
}

// fromIsometric replaces Mercator ordinates by the sines of their latitudes, and gives the cosines.
func fromIsometric(y, cos []float64) {
	cos = cos[:len(y)]
	for i := range y {
		cos[i] = math.Abs(y[i])
	}
	exp(cos, -1)
	for i, t := range cos {
		scale := 1 / (1 + t*t)
		y[i], cos[i] = math.Copysign((1-t*t)*scale, y[i]), 2*t*scale
	}
}
