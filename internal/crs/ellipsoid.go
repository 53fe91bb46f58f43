package crs

import "math"

// ellipsoid has a semi-major axis in metres, and a flattening.
type ellipsoid struct{ a, f float64 }

// maxFlattening keeps what the series below leave out under a millimetre. The Earth's is 1/298.
const maxFlattening = 1.0 / 150

// newEllipsoid follows WKT, where a sphere has an inverse flattening of 0.
func newEllipsoid(a, inverseFlattening float64) ellipsoid {
	if inverseFlattening == 0 {
		return ellipsoid{a, 0}
	}
	return ellipsoid{a, 1 / inverseFlattening}
}

func (e ellipsoid) equal(o ellipsoid) bool { return near(e.a, o.a, 1e-3) && near(e.f, o.f, 1e-10) }

func (e ellipsoid) eccentricitySquared() float64 { return e.f * (2 - e.f) }

func (e ellipsoid) thirdFlattening() float64 { return e.f / (2 - e.f) }

// parallelRadius returns the radius of the circle at a latitude, over a.
func (e ellipsoid) parallelRadius(lat float64) float64 {
	sin, cos := math.Sincos(lat)
	return cos / math.Sqrt(1-e.eccentricitySquared()*sin*sin)
}

// authalicRadius returns the radius of the sphere with the same area, over a.
func (e ellipsoid) authalicRadius() float64 {
	if e.f == 0 {
		return 1
	}
	squared := e.eccentricitySquared()
	return math.Sqrt((1 + (1-squared)*math.Atanh(math.Sqrt(squared))/math.Sqrt(squared)) / 2)
}

// A latitudeSeries turns one kind of latitude φ into another, φ + Σ c[k] sin 2(k+1)φ.
//
// Each projection of the ellipsoid is a projection of a sphere after such a
// change: to conformal latitude to keep angles, or authalic latitude to keep
// areas. The coefficients are those of Karney, "On auxiliary latitudes" (2023).
type latitudeSeries [4]float64

// conformal returns the series to conformal latitude and back.
func (e ellipsoid) conformal() (to, from latitudeSeries) {
	n := e.thirdFlattening()
	return latitudeSeries{
			n * polynomial(n, -2, 2./3, 4./3, -82./45),
			n * polynomial(n, 0, 5./3, -16./15, -13./9),
			n * polynomial(n, 0, 0, -26./15, 34./21),
			n * polynomial(n, 0, 0, 0, 1237./630),
		}, latitudeSeries{
			n * polynomial(n, 2, -2./3, -2, 116./45),
			n * polynomial(n, 0, 7./3, -8./5, -227./45),
			n * polynomial(n, 0, 0, 56./15, -136./35),
			n * polynomial(n, 0, 0, 0, 4279./630),
		}
}

// authalic returns the series to authalic latitude and back.
func (e ellipsoid) authalic() (to, from latitudeSeries) {
	n := e.thirdFlattening()
	return latitudeSeries{
			n * polynomial(n, -4./3, -4./45, 88./315, 538./4725),
			n * polynomial(n, 0, 34./45, 8./105, -2482./14175),
			n * polynomial(n, 0, 0, -1532./2835, -898./14175),
			n * polynomial(n, 0, 0, 0, 6007./14175),
		}, latitudeSeries{
			n * polynomial(n, 4./3, 4./45, -16./35, -2582./14175),
			n * polynomial(n, 0, 46./45, 152./945, -11966./14175),
			n * polynomial(n, 0, 0, 3044./2835, 3802./14175),
			n * polynomial(n, 0, 0, 0, 6059./4725),
		}
}

// polynomial returns c[0] + c[1] x + c[2] x² + ...
func polynomial(x float64, c ...float64) float64 {
	sum := 0.0
	for i := len(c) - 1; i >= 0; i-- {
		sum = sum*x + c[i]
	}
	return sum
}

// change returns what is added to the latitude with this sine and cosine.
func (c *latitudeSeries) change(sin, cos float64) float64 {
	t := 2 - 4*sin*sin // 2 cos 2φ, for Clenshaw's recurrence
	b := c[2] + t*c[3]
	return 2 * sin * cos * (c[0] - b + t*(c[1]-c[3]+t*b))
}

// sincos gives the sines and cosines of the new latitudes. The change is so
// small that a few terms of Taylor's series turn the old ones by it.
func (c *latitudeSeries) sincos(lat, sin, cos []float64) {
	var change scratch
	sin, cos = sin[:len(lat)], cos[:len(lat)]
	sincos(lat, sin, cos)
	for i := range sin {
		change[i] = c.change(sin[i], cos[i])
	}
	for i, d := range change[:len(sin)] {
		sinD, cosD := d-d*d*(d*(1./6)), 1-d*d*(1./2-d*d*(1./24))
		sin[i], cos[i] = sin[i]*cosD+cos[i]*sinD, cos[i]*cosD-sin[i]*sinD
	}
}

// at is sincos for one latitude.
func (c *latitudeSeries) at(lat float64) (sin, cos float64) {
	sin, cos = math.Sincos(lat)
	return math.Sincos(lat + c.change(sin, cos))
}

// latitudes replaces the sines of the old latitudes by the new latitudes.
func (c *latitudeSeries) latitudes(sin, cos []float64) {
	var old scratch
	atan2(sin, cos, old[:])
	for i := range sin {
		sin[i] = old[i] + c.change(sin[i], cos[i])
	}
}

// meridianArc measures along a meridian from the equator, over a.
type meridianArc struct {
	toSphere, fromSphere latitudeSeries // of rectifying latitude
	radius               float64        // of the circle as long as a meridian
	squared              float64        // the eccentricity's square
}

func (e ellipsoid) meridianArc() meridianArc {
	n := e.thirdFlattening()
	return meridianArc{
		toSphere:   latitudeSeries{n * polynomial(n*n, -3./2, 9./16), n * n * polynomial(n*n, 15./16, -15./32), n * n * n * -35 / 48, n * n * n * n * 315 / 512},
		fromSphere: latitudeSeries{n * polynomial(n*n, 3./2, -27./32), n * n * polynomial(n*n, 21./16, -55./32), n * n * n * 151 / 96, n * n * n * n * 1097 / 512},
		radius:     polynomial(n*n, 1, 1./4, 1./64, 1./256) / (1 + n),
		squared:    e.eccentricitySquared(),
	}
}

func (m *meridianArc) length(lat, sin, cos float64) float64 {
	return m.radius * (lat + m.toSphere.change(sin, cos))
}

// normal returns the radius of curvature across the meridian, at the latitude with this sine.
func (m *meridianArc) normal(sin float64) float64 { return 1 / math.Sqrt(1-m.squared*sin*sin) }

// latitudes replaces lengths by latitudes, or NaN beyond the pole, and gives their sines and cosines.
func (m *meridianArc) latitudes(y, sin, cos []float64) {
	scale := 1 / m.radius
	for i := range y {
		if y[i] *= scale; math.Abs(y[i]) > halfTurn/2 {
			y[i] = math.NaN()
		}
	}
	sincos(y, sin, cos)
	for i := range y {
		y[i] += m.fromSphere.change(sin[i], cos[i])
	}
	sincos(y, sin, cos)
}
