package crs

import "math"

// The formulas of this file and of azimuthal.go are those of Snyder, "Map
// Projections: A Working Manual" (1987), written in auxiliary latitudes.

// cone is the ratio of an angle at the apex to the longitude that it stands
// for. It is negative if the apex is in the south, and so are the radii.
type cone float64

// place returns the point at a radius from the apex, which lies at 0, 0.
func (n cone) place(lon, radius float64) (x, y float64) {
	sin, cos := sincos(float64(n) * lon)
	return radius * sin, -radius * cos
}

// longitude returns NaN in the gap that the unrolled cone leaves.
func (n cone) longitude(x, y float64) float64 {
	lon := atan2(float64(n)*x, -float64(n)*y) / float64(n)
	if math.Abs(lon) > halfTurn+1e-9 {
		return math.NaN()
	}
	return lon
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
	y1, y2 := isometric(c.toSphere.sincos(lat1)), isometric(c.toSphere.sincos(lat2))
	n := math.Sin((lat1 + lat2) / 2)
	if !tangent(lat1, lat2) {
		n = math.Log(e.parallelRadius(lat1)/e.parallelRadius(lat2)) / (y2 - y1)
	}
	c.cone, c.equator = cone(n), e.parallelRadius(lat1)*math.Exp(n*y1)/n
	return c
}

func (c *conformalCone) forward(x, y []float64) {
	for i := range y {
		y[i] = isometric(c.toSphere.sincos(y[i]))
	}
	for i := range y {
		y[i] = c.equator * math.Exp(-float64(c.cone)*y[i])
	}
	for i := range x {
		x[i], y[i] = c.place(x[i], y[i])
	}
}

func (c *conformalCone) inverse(x, y []float64) {
	shrink, slope := 1/(c.equator*c.equator), -0.5/float64(c.cone)
	for i := range x {
		x[i], y[i] = c.longitude(x[i], y[i]), slope*math.Log((x[i]*x[i]+y[i]*y[i])*shrink)
	}
	for i := range y {
		y[i] = c.fromSphere.latitude(fromIsometric(y[i]))
	}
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
	sin1, _ := c.toSphere.sincos(lat1)
	sin2, _ := c.toSphere.sincos(lat2)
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
	for i := range y {
		sin, _ := c.toSphere.sincos(y[i])
		y[i] = math.Copysign(math.Sqrt(math.Abs(c.equator-c.slope*sin)), c.slope)
	}
	for i := range x {
		x[i], y[i] = c.place(x[i], y[i])
	}
}

func (c *equalAreaCone) inverse(x, y []float64) {
	for i := range x {
		x[i], y[i] = c.longitude(x[i], y[i]), (c.equator-x[i]*x[i]-y[i]*y[i])/c.slope
	}
	for i, sin := range y {
		y[i] = c.fromSphere.latitude(sin, math.Sqrt(1+1e-15-sin*sin)) // NaN beyond the poles' arcs
	}
}
