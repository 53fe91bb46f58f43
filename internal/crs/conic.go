package crs

import "math"

// The formulas of this file and of azimuthal.go are those of Snyder, "Map
// Projections: A Working Manual" (1987), written in auxiliary latitudes.

// cone is the ratio of an angle at the apex to the longitude that it stands
// for. It is negative if the apex is in the south, and so are the radii.
type cone float64

// place replaces longitudes and radii by points. The apex lies at 0, 0.
func (n cone) place(x, y []float64) {
	var cos scratch
	for i := range x {
		x[i] *= float64(n)
	}
	sincos(x, x, cos[:])
	for i, radius := range y {
		x[i], y[i] = radius*x[i], -radius*cos[i]
	}
}

// locate replaces points by longitudes and squared radii. The gap that the
// unrolled cone leaves has no longitude, but for the apex.
func (n cone) locate(x, y []float64) {
	var down scratch
	scale := 1 / float64(n)
	for i := range x {
		x[i], down[i], y[i] = x[i]*scale, -y[i]*scale, x[i]*x[i]+y[i]*y[i]
	}
	atan2(x, down[:], x)
	for i := range x {
		if x[i] *= scale; math.Abs(x[i]) > halfTurn+1e-9 && y[i] > 1e-20 {
			x[i] = math.NaN()
		}
	}
}

// tangent reports whether standard parallels are too close to divide by their difference.
func tangent(lat1, lat2 float64) bool { return near(lat1, lat2, 1e-7) }

// conformalCone is Lambert's conformal conic projection.
type conformalCone struct {
	cone
	toSphere, fromSphere latitudeSeries
	equator              float64 // its radius
}

func newConformalCone(e ellipsoid, lat1, lat2 float64) *conformalCone {
	c := new(conformalCone)
	c.toSphere, c.fromSphere = e.conformal()
	sin1, cos1 := c.toSphere.at(lat1)
	sin2, cos2 := c.toSphere.at(lat2)
	y1, y2 := math.Asinh(sin1/cos1), math.Asinh(sin2/cos2)
	n := math.Sin((lat1 + lat2) / 2)
	if !tangent(lat1, lat2) {
		n = math.Log(e.parallelRadius(lat1)/e.parallelRadius(lat2)) / (y2 - y1)
	}
	c.cone, c.equator = cone(n), e.parallelRadius(lat1)*math.Exp(n*y1)/n
	return c
}

// newPolarCone returns the polar stereographic projection, a cone opened flat. The pole is 1 for north or -1.
func newPolarCone(e ellipsoid, pole float64) *conformalCone {
	k := math.Sqrt(e.eccentricitySquared())
	c := &conformalCone{cone: cone(pole), equator: 2 * pole / math.Sqrt(math.Pow(1+k, 1+k)*math.Pow(1-k, 1-k))}
	c.toSphere, c.fromSphere = e.conformal()
	return c
}

// polarScale returns the scale at the north pole that makes a latitude true to scale.
func polarScale(e ellipsoid, lat float64) float64 {
	c := newPolarCone(e, 1)
	sin, cos := c.toSphere.at(lat)
	return e.parallelRadius(lat) * (1 + sin) / (cos * c.equator)
}

func (c *conformalCone) forward(x, y []float64) {
	var cos scratch
	c.toSphere.sincos(y, y, cos[:])
	c.placeConformal(x, y, cos[:], c.equator)
}

func (c *conformalCone) inverse(x, y []float64) {
	var cos scratch
	c.locateConformal(x, y, cos[:], c.equator)
	c.fromSphere.latitudes(y, cos[:])
}

// placeConformal is place for the sines and cosines of a sphere's latitudes, given the radius of its equator.
func (n cone) placeConformal(x, y, cos []float64, equator float64) {
	isometric(y, cos)
	exp(y, -float64(n))
	for i := range y {
		y[i] *= equator
	}
	n.place(x, y)
}

// locateConformal undoes placeConformal.
func (n cone) locateConformal(x, y, cos []float64, equator float64) {
	n.locate(x, y)
	log(y)
	equator, slope := math.Log(equator*equator), 0.5/float64(n)
	for i := range y {
		y[i] = (equator - y[i]) * slope
	}
	fromIsometric(y, cos)
}

// equalAreaCone is Albers's projection. A radius squared is equator - slope × the sine of authalic latitude.
type equalAreaCone struct {
	cone
	toSphere, fromSphere latitudeSeries
	equator, slope       float64
}

func newEqualAreaCone(e ellipsoid, lat1, lat2 float64) *equalAreaCone {
	c := new(equalAreaCone)
	c.toSphere, c.fromSphere = e.authalic()
	sin1, _ := c.toSphere.at(lat1)
	sin2, _ := c.toSphere.at(lat2)
	r1, r2 := e.parallelRadius(lat1), e.parallelRadius(lat2)
	area := 2 * e.authalicRadius() * e.authalicRadius()
	n := math.Sin((lat1 + lat2) / 2)
	if !tangent(lat1, lat2) {
		n = (r1*r1 - r2*r2) / (area * (sin2 - sin1))
	}
	c.cone, c.slope = cone(n), area/n
	c.equator = r1*r1/(n*n) + c.slope*sin1
	return c
}

func (c *equalAreaCone) forward(x, y []float64) {
	var cos scratch
	c.toSphere.sincos(y, y, cos[:])
	sign := math.Copysign(1, c.slope)
	for i, sin := range y {
		y[i] = sign * math.Sqrt(math.Abs(c.equator-c.slope*sin))
	}
	c.place(x, y)
}

func (c *equalAreaCone) inverse(x, y []float64) {
	var cos scratch
	c.locate(x, y)
	scale := 1 / c.slope
	for i, squared := range y {
		// A pole is an arc. What lies beyond it by more than a rounding error gets NaN.
		if y[i] = (c.equator - squared) * scale; !near(math.Abs(y[i]), 1+1e-12, 1e-12) {
			cos[i] = math.Sqrt(1 - y[i]*y[i])
		}
	}
	c.fromSphere.latitudes(y, cos[:])
}
