package crs

import (
	"fmt"
	"math"
)

// A step transforms at most blockSize points in place, and makes NaN of those that it cannot.
type step func(x, y []float64)

// A mapping joins longitude from the central meridian and latitude, in radians,
// with a plane on which the ellipsoid's semi-major axis is 1.
type mapping interface {
	forward(x, y []float64)
	inverse(x, y []float64)
}

// route returns the steps from one system to another, which meet in radians from Greenwich.
func route(from, to *System) ([]step, error) {
	if from.equal(to) {
		return nil, nil
	}
	source, err := from.frame()
	if err != nil {
		return nil, err
	}
	target, err := to.frame()
	if err != nil {
		return nil, err
	}

	steps := []step{source.fromUnits}
	if source.mapping != nil {
		steps = append(steps, source.inverse)
	}
	meridian := source.meridian
	if !from.datum.equal(to.datum) {
		for _, s := range []*System{from, to} {
			if s.datum.shift == nil {
				return nil, fmt.Errorf("no shift is known between the datum of %v and WGS 84", s)
			}
		}
		steps = append(steps, turnBy(meridian), shiftDatum(from.datum, to.datum))
		meridian = 0
	}
	steps = append(steps, turnBy(meridian-target.meridian))
	if target.mapping != nil {
		steps = append(steps, target.forward)
	}
	return append(steps, target.toUnits), nil
}

// frame is a system made ready for arithmetic.
type frame struct {
	mapping          // nil if geographic
	meridian float64 // where longitude starts, in radians from Greenwich
	scale    float64 // units in a radian, or in the mapping's 1
	x0, y0   float64 // where the mapping's 0, 0 lies, in units
}

func (s *System) frame() (*frame, error) {
	if s.Geographic() {
		return &frame{meridian: s.datum.meridian * radian, scale: s.quarter() / (math.Pi / 2)}, nil
	}
	p, err := s.projection()
	if err != nil {
		return nil, err
	}
	e := s.datum.ellipsoid
	f := &frame{meridian: (s.datum.meridian + p.lon0) * radian, scale: e.a * p.scale / s.unit}
	switch p.family {
	case transverseMercator:
		f.mapping = newTransverse(e)
	case lambertConic:
		f.mapping = newConformalCone(e, p.lat1*radian, p.lat2*radian)
	case albers:
		f.mapping = newEqualAreaCone(e, p.lat1*radian, p.lat2*radian)
	case lambertAzimuthal:
		f.mapping = newAzimuthal(e, p.lat0*radian)
	case webMercator:
		f.mapping = mercator{}
	}
	x, y := []float64{0}, []float64{p.lat0 * radian}
	f.forward(x, y)
	f.x0, f.y0 = p.easting/s.unit, p.northing/s.unit-y[0]*f.scale
	return f, nil
}

func (f *frame) toUnits(x, y []float64) {
	scale, x0, y0 := f.scale, f.x0, f.y0
	for i := range x {
		x[i], y[i] = x[i]*scale+x0, y[i]*scale+y0
	}
}

func (f *frame) fromUnits(x, y []float64) {
	scale, x0, y0 := 1/f.scale, f.x0, f.y0
	for i := range x {
		x[i], y[i] = (x[i]-x0)*scale, (y[i]-y0)*scale
	}
}

// halfTurn is π and enough more that rounding does not send 180° to -180°.
const halfTurn = math.Pi + 1e-12

// turnBy returns the step that adds an angle to longitudes and keeps them within ±π.
func turnBy(angle float64) step {
	return func(lon, _ []float64) {
		for i, l := range lon {
			if l += angle; math.Abs(l) > halfTurn {
				l -= 2 * math.Pi * math.RoundToEven(l/(2*math.Pi))
			}
			lon[i] = l
		}
	}
}
