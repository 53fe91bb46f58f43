package crs

import "math"

// transverse is the transverse Mercator projection, by Krüger's series to the
// sixth order (Karney, "Transverse Mercator with an accuracy of a few nanometers", 2011).
type transverse struct {
	toSphere, fromSphere latitudeSeries
	alpha, beta          kruger  // from the sphere's projection to the ellipsoid's, and back
	radius               float64 // of the circle as long as a meridian
}

const (
	// maxEasting, in radii, is where PROJ stops too: some 16,700 km from the central meridian.
	maxEasting = 2.623395162778
	// maxCosh bounds cosh η. Further out the series diverges, and could fold a point back.
	maxCosh = 10
)

func newTransverse(e ellipsoid) *transverse {
	n := e.thirdFlattening()
	t := &transverse{
		radius: e.meridianArc().radius,
		alpha: newKruger(
			n*polynomial(n, 1./2, -2./3, 5./16, 41./180, -127./288, 7891./37800),
			n*polynomial(n, 0, 13./48, -3./5, 557./1440, 281./630, -1983433./1935360),
			n*polynomial(n, 0, 0, 61./240, -103./140, 15061./26880, 167603./181440),
			n*polynomial(n, 0, 0, 0, 49561./161280, -179./168, 6601661./7257600),
			n*polynomial(n, 0, 0, 0, 0, 34729./80640, -3418889./1995840),
			n*polynomial(n, 0, 0, 0, 0, 0, 212378941./319334400),
		),
		beta: newKruger(
			-n*polynomial(n, 1./2, -2./3, 37./96, -1./360, -81./512, 96199./604800),
			-n*polynomial(n, 0, 1./48, 1./15, -437./1440, 46./105, -1118711./3870720),
			-n*polynomial(n, 0, 0, 17./480, -37./840, -209./4480, 5569./90720),
			-n*polynomial(n, 0, 0, 0, 4397./161280, -11./504, -830251./7257600),
			-n*polynomial(n, 0, 0, 0, 0, 4583./161280, -108847./3991680),
			-n*polynomial(n, 0, 0, 0, 0, 0, 20648693./638668800),
		),
	}
	t.toSphere, t.fromSphere = e.conformal()
	return t
}

func (t *transverse) forward(x, y []float64) {
	// The sphere's projection is ξ north and η east.
	var z complexAngles
	sincos(x, z.sinh[:], z.cosh[:])
	t.toSphere.sincos(y, z.sin[:], z.cos[:])
	for i := range x {
		east, ahead := z.cos[i]*z.sinh[i], z.cos[i]*z.cosh[i]
		cosh := 1 / math.Sqrt(z.sin[i]*z.sin[i]+ahead*ahead)
		z.sin[i], z.cos[i], z.sinh[i], z.cosh[i] = z.sin[i]*cosh, ahead*cosh, east*cosh, cosh
		x[i] = z.sinh[i] + cosh
	}
	log(x)
	atan2(z.sin[:len(y)], z.cos[:], y)
	t.alpha.add(y, x, &z)
	for i := range x {
		if math.Abs(x[i]) > maxEasting || z.cosh[i] > maxCosh {
			x[i] = math.NaN()
		}
		x[i], y[i] = x[i]*t.radius, y[i]*t.radius
	}
}

func (t *transverse) inverse(x, y []float64) {
	scale := 1 / t.radius
	for i := range x {
		if x[i], y[i] = x[i]*scale, y[i]*scale; math.Abs(x[i]) > maxEasting || math.Abs(y[i]) > halfTurn {
			x[i] = math.NaN()
		}
	}
	var z complexAngles
	z.set(y, x)
	t.beta.add(y, x, &z)
	z.set(y, x)
	atan2(z.sinh[:len(x)], z.cos[:], x)
	for i := range y {
		scale := 1 / z.cosh[i]
		y[i], z.cos[i] = z.sin[i]*scale, math.Sqrt(z.sinh[i]*z.sinh[i]+z.cos[i]*z.cos[i])*scale
	}
	t.fromSphere.latitudes(y, z.cos[:])
}

// complexAngles holds, for each ζ = ξ + iη, the circular functions of ξ and the hyperbolic ones of η.
type complexAngles struct{ sin, cos, sinh, cosh scratch }

func (z *complexAngles) set(xi, eta []float64) {
	sincos(xi, z.sin[:], z.cos[:])
	exp(z.cosh[:copy(z.cosh[:], eta)], 1)
	for i, up := range z.cosh[:len(eta)] {
		z.sinh[i], z.cosh[i] = up/2-0.5/up, up/2+0.5/up
	}
}

// kruger holds the coefficients of ζ + Σ c[k] sin 2(k+1)ζ, rearranged as
// ζ + sin 2ζ Σ c[k] cos^k 2ζ.
type kruger [6]float64

// newKruger expands sin (k+1)θ / sin θ, which is Chebyshev's polynomial of the second kind in cos θ.
func newKruger(c ...float64) kruger {
	return kruger{c[0] - c[2] + c[4], 2*c[1] - 4*c[3] + 6*c[5], 4*c[2] - 12*c[4], 8*c[3] - 32*c[5], 16 * c[4], 32 * c[5]}
}

// add adds the series to the angles that z describes.
func (c *kruger) add(xi, eta []float64, z *complexAngles) {
	for i := range xi {
		sin, cos := 2*z.sin[i]*z.cos[i], 1-2*z.sin[i]*z.sin[i]
		sinh, cosh := 2*z.sinh[i]*z.cosh[i], 1+2*z.sinh[i]*z.sinh[i]
		w := complex(cos*cosh, -sin*sinh) // cos 2ζ

		// Dividing by the real quadratic that has w for a root leaves a linear
		// remainder, with half the multiplications of Horner's rule (Knuth, 4.6.4).
		r, s := 2*real(w), real(w)*real(w)+imag(w)*imag(w)
		a, b := c[4]+r*c[5], c[3]-s*c[5]
		a, b = b+r*a, c[2]-s*a
		a, b = b+r*a, c[1]-s*a
		a, b = b+r*a, c[0]-s*a
		sum := complex(a*real(w)+b, a*imag(w)) * complex(sin*cosh, cos*sinh)
		xi[i] += real(sum)
		eta[i] += imag(sum)
	}
}
