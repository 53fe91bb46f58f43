package crs

import "math"

// The projections of this file are those of IOGP's Guidance Note 7-2. Each maps
// the ellipsoid to Gauss's sphere, and then projects that about a tilted axis.

// gaussSphere is the conformal sphere that fits the ellipsoid best at one latitude.
type gaussSphere struct {
	toSphere, fromSphere latitudeSeries
	stretch, lift        float64 // of isometric latitudes; longitudes stretch alike
	radius               float64
	sin0, cos0           float64 // of the latitude, on the central meridian, that is seen from above
}

func newGaussSphere(e ellipsoid, lat0 float64) gaussSphere {
	var g gaussSphere
	g.toSphere, g.fromSphere = e.conformal()
	squared := e.eccentricitySquared()
	sin, cos := math.Sincos(lat0)
	g.stretch = math.Sqrt(1 + squared*cos*cos*cos*cos/(1-squared))
	g.radius = math.Sqrt(1-squared) / (1 - squared*sin*sin)
	g.sin0, g.cos0 = math.Sincos(math.Asin(sin / g.stretch))
	sin, cos = g.toSphere.at(lat0)
	g.lift = math.Asinh(g.sin0/g.cos0) - g.stretch*math.Asinh(sin/cos)
	return g
}

// vectors replaces longitudes and latitudes by the east and north parts of unit vectors, and gives the third.
func (g *gaussSphere) vectors(x, y, up []float64) {
	var cosLat scratch
	g.toSphere.sincos(y, y, cosLat[:])
	isometric(y, cosLat[:])
	for i := range x {
		// Stretched longitudes would overlap on the far side.
		if x[i], y[i] = x[i]*g.stretch, y[i]*g.stretch+g.lift; math.Abs(x[i]) > halfTurn {
			x[i] = math.NaN()
		}
	}
	fromIsometric(y, cosLat[:])
	sincos(x, x, up)
	for i := range x {
		ahead := cosLat[i] * up[i]
		x[i], y[i], up[i] = cosLat[i]*x[i], g.cos0*y[i]-g.sin0*ahead, g.sin0*y[i]+g.cos0*ahead
	}
}

// places undoes vectors.
func (g *gaussSphere) places(x, y, up []float64) {
	var cosLat scratch
	for i := range x {
		y[i], up[i] = g.sin0*up[i]+g.cos0*y[i], g.cos0*up[i]-g.sin0*y[i]
		cosLat[i] = math.Sqrt(x[i]*x[i] + up[i]*up[i])
	}
	atan2(x, up, x)
	isometric(y, cosLat[:])
	shrink := 1 / g.stretch
	for i := range x {
		x[i], y[i] = x[i]*shrink, (y[i]-g.lift)*shrink
	}
	fromIsometric(y, cosLat[:])
	g.fromSphere.latitudes(y, cosLat[:])
}

// stereographic is the oblique, or double, stereographic projection.
type stereographic struct{ gaussSphere }

func (s *stereographic) forward(x, y []float64) {
	var up scratch
	s.vectors(x, y, up[:])
	for i := range x {
		k := 2 * s.radius / (1 + up[i])
		x[i], y[i] = x[i]*k, y[i]*k
	}
}

func (s *stereographic) inverse(x, y []float64) {
	var up scratch
	scale := 0.5 / s.radius
	for i := range x {
		east, north := x[i]*scale, y[i]*scale
		k := 2 / (1 + east*east + north*north)
		x[i], y[i], up[i] = east*k, north*k, k-1
	}
	s.places(x, y, up[:])
}

// hotine is the oblique Mercator projection, with its origin at the centre.
// The Swiss one is the case whose line runs due east.
type hotine struct {
	gaussSphere
	line, grid bearing // of the central line, on the ground and on the map
}

// bearing is a direction, clockwise from north.
type bearing struct{ sin, cos float64 }

func newBearing(degrees float64) (b bearing) {
	b.sin, b.cos = math.Sincos(degrees * radian)
	return b
}

func (b bearing) split(east, north float64) (right, along float64) {
	return east*b.cos - north*b.sin, east*b.sin + north*b.cos
}

func (b bearing) join(right, along float64) (east, north float64) {
	return right*b.cos + along*b.sin, along*b.cos - right*b.sin
}

func newHotine(e ellipsoid, p projection) *hotine {
	return &hotine{newGaussSphere(e, p.lat0*radian), newBearing(p.azimuth), newBearing(p.skew)}
}

// centre returns where the centre lies from the natural origin, at which the line crosses the equator.
func (h *hotine) centre() (east, north float64) {
	return h.grid.join(0, h.radius*math.Atan2(h.sin0, h.cos0*h.line.cos))
}

func (h *hotine) forward(x, y []float64) {
	var up, cos scratch
	h.vectors(x, y, up[:])
	for i := range x {
		x[i], y[i] = h.line.split(x[i], y[i])
		cos[i] = math.Sqrt(y[i]*y[i] + up[i]*up[i])
	}
	atan2(y, up[:], y)
	isometric(x, cos[:])
	for i := range x {
		x[i], y[i] = h.grid.join(x[i]*h.radius, y[i]*h.radius)
	}
}

func (h *hotine) inverse(x, y []float64) {
	var up, cos scratch
	scale := 1 / h.radius
	for i := range x {
		if x[i], y[i] = h.grid.split(x[i]*scale, y[i]*scale); math.Abs(y[i]) > halfTurn {
			y[i] = math.NaN()
		}
	}
	fromIsometric(x, cos[:])
	sincos(y, y, up[:])
	for i := range x {
		x[i], y[i] = h.line.join(x[i], y[i]*cos[i])
		up[i] *= cos[i]
	}
	h.places(x, y, up[:])
}

// obliqueCone is Křovák's projection, with the apex at 0, 0.
type obliqueCone struct {
	gaussSphere
	cone
	equator float64 // the radius of the circle a quarter turn from the apex
}

func newObliqueCone(e ellipsoid, p projection) *obliqueCone {
	c := &obliqueCone{gaussSphere: newGaussSphere(e, p.lat0*radian)}
	c.cos0, c.sin0 = math.Sincos(p.azimuth * radian)
	sin, cos := math.Sincos(p.lat1 * radian)
	c.cone, c.equator = cone(sin), c.radius*cos/sin*math.Pow((1+sin)/cos, sin)
	return c
}

func (c *obliqueCone) forward(x, y []float64) {
	var up, cos scratch
	c.vectors(x, y, up[:])
	for i := range x {
		cos[i], y[i] = math.Sqrt(x[i]*x[i]+y[i]*y[i]), -y[i]
	}
	atan2(x, y, x)
	copy(y, up[:])
	c.placeConformal(x, y, cos[:], c.equator)
}

func (c *obliqueCone) inverse(x, y []float64) {
	var up, cos, cosLon scratch
	c.locateConformal(x, y, cos[:], c.equator)
	sincos(x, x, cosLon[:])
	for i := range x {
		x[i], y[i], up[i] = x[i]*cos[i], -cosLon[i]*cos[i], y[i]
	}
	c.places(x, y, up[:])
}

// transposed is a mapping with x and y exchanged.
type transposed struct{ mapping }

func (t transposed) forward(x, y []float64) { t.mapping.forward(x, y); exchange(x, y) }
func (t transposed) inverse(x, y []float64) { exchange(x, y); t.mapping.inverse(x, y) }

func exchange(x, y []float64) {
	for i := range x {
		x[i], y[i] = y[i], x[i]
	}
}
