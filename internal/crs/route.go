package crs

import (
	"cmp"
	"errors"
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

// route leads from one system to another, through radians from Greenwich.
type route struct {
	up, down []step // none if the numbers mean the same on both sides
	shifters []*shifter
	accuracy float64 // in metres, of the shifts that move nothing
	astray   error   // why no point may land among the polygons, or nil
}

// newRoute takes the extent of the polygons, whose place decides among a datum's shifts.
func newRoute(from, to *System, extent Extent) (r route, err error) {
	if from.equal(to) {
		return r, nil
	}
	source, err := from.frame()
	if err != nil {
		return r, err
	}
	target, err := to.frame()
	if err != nil {
		return r, err
	}
	region := target.region(extent)
	if _, narrow := target.mapping.(*soldner); narrow && region == wholeEarth && !extent.empty() {
		return r, errors.New("the polygons reach further from the central meridian than the formulas of Cassini's projection hold")
	}
	if !from.datum.equal(to.datum) {
		if err := cmp.Or(r.addShift(from, false, region), r.addShift(to, true, region)); err != nil {
			return r, err
		}
	}
	if len(r.shifters) > 0 {
		r.up, r.down = source.toRadians(source.meridian), target.fromRadians(-target.meridian)
	} else if !from.sameGrid(to) {
		r.up, r.down = source.toRadians(source.meridian-target.meridian), target.fromRadians(0)
	}
	return r, nil
}

// addShift adds the shift from the points' datum to WGS 84, or from there to the polygons'.
func (r *route) addShift(system *System, ofPolygons bool, region Extent) error {
	if system.datum.modern {
		return nil
	}
	s := newShifter(system.datum, ofPolygons, region)
	if s == nil {
		return fmt.Errorf("no shift is known between the datum of %v and WGS 84", system)
	}
	if s.astray {
		r.astray = fmt.Errorf("no shift is known between the datum of %v and WGS 84 where the polygons lie", system)
		if ofPolygons {
			return r.astray
		}
	}
	if !s.idle() {
		r.shifters = append(r.shifters, s)
	} else {
		r.accuracy += s.shifts[s.fallback].accuracy
	}
	return nil
}

func (r *route) moves() bool { return len(r.up) > 0 }

// follow transforms at most blockSize points in place, and returns the accuracy of the shifts that moved them.
func (r *route) follow(x, y []float64) (accuracy float64) {
	for _, step := range r.up {
		step(x, y)
	}
	for _, s := range r.shifters {
		accuracy += s.apply(x, y)
	}
	for _, step := range r.down {
		step(x, y)
	}
	return accuracy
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
	f := &frame{mapping: p.mapping(e), meridian: (s.datum.meridian + p.lon0) * radian, scale: e.a * p.scale / s.unit}
	f.x0, f.y0 = p.easting/s.unit, p.northing/s.unit
	if p.family != krovak { // Its origin is the apex.
		x, y := []float64{0}, []float64{p.lat0 * radian}
		f.forward(x, y)
		f.y0 -= y[0] * f.scale
	}
	return f, nil
}

// toRadians returns the steps to longitude and latitude, which end by adding an angle to the longitude.
func (f *frame) toRadians(turn float64) []step {
	if f.mapping == nil {
		return []step{f.fromUnits, turnBy(turn)}
	}
	return []step{f.fromUnits, f.inverse, turnBy(turn)}
}

// fromRadians is the reverse of toRadians.
func (f *frame) fromRadians(turn float64) (steps []step) {
	if turn != 0 {
		steps = append(steps, turnBy(turn))
	}
	if f.mapping != nil {
		steps = append(steps, f.forward)
	}
	return append(steps, f.toUnits)
}

// region returns about where an extent lies, in radians from Greenwich: the whole Earth if there is no telling.
func (f *frame) region(e Extent) Extent {
	const side = 16 // points, whose square is blockSize
	var x, y scratch
	for i := range x {
		x[i] = e.MinX + (e.MaxX-e.MinX)*float64(i%side)/(side-1)
		y[i] = e.MinY + (e.MaxY-e.MinY)*float64(i/side)/(side-1)
	}
	for _, step := range f.toRadians(f.meridian) {
		step(x[:], y[:])
	}
	region := emptyExtent()
	for i := range x {
		if !finite(x[i], y[i]) {
			return wholeEarth
		}
		region = region.union(Extent{x[i], y[i], x[i], y[i]})
	}
	if region.MaxX-region.MinX > math.Pi { // It may cross 180°, or hold a pole.
		region.MinX, region.MaxX = -halfTurn, halfTurn
	}
	return region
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
