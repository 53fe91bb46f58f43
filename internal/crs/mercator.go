package crs

import "math"

// mercator is Mercator's projection of a sphere.
type mercator struct{}

func (mercator) forward(_, y []float64) {
	for i := range y {
		y[i] = isometric(sincos(y[i]))
	}
}

func (mercator) inverse(x, y []float64) {
	for i := range x {
		// Web maps run on past 180°, but nothing real is a whole turn away.
		if math.Abs(x[i]) > 2*halfTurn {
			x[i] = math.NaN()
		}
		y[i] = atan2(fromIsometric(y[i]))
	}
}

// isometric returns the Mercator ordinate of a latitude; infinite at a pole.
func isometric(sin, cos float64) float64 {
	if cos < 1e-12 {
		return sin * math.Inf(1)
	}
	return math.Copysign(math.Log((1+math.Abs(sin))/cos), sin)
}

// fromIsometric is the inverse of isometric.
func fromIsometric(y float64) (sin, cos float64) {
	t := math.Exp(-math.Abs(y))
	scale := 1 / (1 + t*t)
	return math.Copysign((1-t*t)*scale, y), 2 * t * scale
}

// transverse is the transverse Mercator projection, by Krüger's series to the
// sixth order (Karney, "Transverse Mercator with an accuracy of a few nanometers", 2011).
type transverse struct {
	toSphere, fromSphere latitudeSeries
	alpha, beta          kruger  // from the sphere's projection to the ellipsoid's, and back
	radius               float64 // of the circle as long as a meridian
}

// maxEasting, in radii, is where PROJ stops too: some 16,700 km from the
// central meridian. Not much further, the series diverges and folds back.
const maxEasting = 2.623395162778

func newTransverse(e ellipsoid) *transverse {
	n := e.thirdFlattening()
	t := &transverse{
		radius: polynomial(n*n, 1, 1./4, 1./64, 1./256) / (1 + n),
		alpha: kruger{
			n * polynomial(n, 1./2, -2./3, 5./16, 41./180, -127./288, 7891./37800),
			n * polynomial(n, 0, 13./48, -3./5, 557./1440, 281./630, -1983433./1935360),
			n * polynomial(n, 0, 0, 61./240, -103./140, 15061./26880, 167603./181440),
			n * polynomial(n, 0, 0, 0, 49561./161280, -179./168, 6601661./7257600),
			n * polynomial(n, 0, 0, 0, 0, 34729./80640, -3418889./1995840),
			n * polynomial(n, 0, 0, 0, 0, 0, 212378941./319334400),
		},
		beta: kruger{
			-n * polynomial(n, 1./2, -2./3, 37./96, -1./360, -81./512, 96199./604800),
			-n * polynomial(n, 0, 1./48, 1./15, -437./1440, 46./105, -1118711./3870720),
			-n * polynomial(n, 0, 0, 17./480, -37./840, -209./4480, 5569./90720),
			-n * polynomial(n, 0, 0, 0, 4397./161280, -11./504, -830251./7257600),
			-n * polynomial(n, 0, 0, 0, 0, 4583./161280, -108847./3991680),
			-n * polynomial(n, 0, 0, 0, 0, 0, 20648693./638668800),
		},
	}
	t.toSphere, t.fromSphere = e.conformal()
	return t
}

func (t *transverse) forward(x, y []float64) {
	for i := range x {
		sinLon, cosLon := sincos(x[i])
		sinLat, cosLat := t.toSphere.sincos(y[i])
		// The sphere's projection is ξ north and η east.
		cosh := 1 / math.Sqrt(sinLat*sinLat+cosLat*cosLon*cosLat*cosLon)
		sin, cos, sinh := sinLat*cosh, cosLat*cosLon*cosh, cosLat*sinLon*cosh
		xi, eta := atan2(sin, cos), math.Log(sinh+cosh)

		dXi, dEta := t.alpha.change(sin, cos, sinh, cosh)
		x[i], y[i] = (eta+dEta)*t.radius, (xi+dXi)*t.radius
		if max(math.Abs(eta), math.Abs(eta+dEta)) > maxEasting {
			x[i] = math.NaN()
		}
	}
}

func (t *transverse) inverse(x, y []float64) {
	scale := 1 / t.radius
	for i := range x {
		xi, eta := y[i]*scale, x[i]*scale
		if math.Abs(eta) > maxEasting || math.Abs(xi) > halfTurn {
			x[i] = math.NaN()
			continue
		}
		sin, cos := sincos(xi)
		sinh, cosh := sinhcosh(eta)
		dXi, dEta := t.beta.change(sin, cos, sinh, cosh)

		sin, cos = sincos(xi + dXi)
		sinh, cosh = sinhcosh(eta + dEta)
		x[i] = atan2(sinh, cos)
		y[i] = t.fromSphere.latitude(sin/cosh, math.Sqrt(sinh*sinh+cos*cos)/cosh)
	}
}

// kruger holds the coefficients of Σ c[k] sin 2(k+1)ζ, for the complex ζ = ξ + iη.
type kruger [6]float64

// change sums the series, given the sine and cosine of ξ and their hyperbolic kin of η.
func (c *kruger) change(sin, cos, sinh, cosh float64) (dXi, dEta float64) {
	sin, cos = 2*sin*cos, 1-2*sin*sin
	sinh, cosh = 2*sinh*cosh, 1+2*sinh*sinh
	t := complex(2*cos*cosh, -2*sin*sinh) // 2 cos 2ζ, for Clenshaw's recurrence
	var b, previous complex128
	for k := len(c) - 1; k >= 0; k-- {
		b, previous = t*b+(complex(c[k], 0)-previous), b
	}
	b *= complex(sin*cosh, cos*sinh)
	return real(b), imag(b)
}

func sinhcosh(x float64) (sinh, cosh float64) {
	up := math.Exp(x)
	return (up - 1/up) / 2, (up + 1/up) / 2
}
