package crs

import (
	"math"
	"strings"
)

// datum ties longitudes and latitudes to the Earth.
type datum struct {
	name      string
	id        string // in datumTable; empty if it is not there
	ellipsoid ellipsoid
	meridian  float64 // degrees east of Greenwich

	modern   bool     // it counts as WGS 84
	shift    *helmert // to WGS 84; nil if unknown
	ownShift bool     // it came with the description
}

// newDatum looks a datum up by name, or else by its id in datumTable.
func newDatum(name, id string) datum {
	d := datum{name: name}
	var row []string
	if key := datumKey(name); strings.Trim(key, "0123456789") != "" {
		row = rowWith(datumTable, "\t"+key+"\t")
	}
	if row == nil && id != "" {
		row = rowWith(datumTable, "\n"+id+"\t")
	}
	if len(row) < 3 {
		return d
	}
	d.id, d.modern, d.name = row[0], row[1] == "=", row[2]
	if row[1] != "" {
		d.shift = new(helmert)
		for i, field := range strings.Split(row[1], ",") {
			d.shift[i] = tabulatedNumber(field)
		}
	}
	return d
}

// datumKey removes what Esri and WKT 2 add to a datum's name.
func datumKey(name string) string {
	return strings.TrimSuffix(squash(strings.TrimPrefix(strings.ToLower(name), "d_")), "ensemble")
}

// adopt takes a file's own shift in preference to the table's.
func (d *datum) adopt(h helmert) {
	sum := 0.0
	for _, value := range h {
		sum += value
	}
	if !d.modern && finite(sum, 0) {
		d.shift, d.ownShift = &h, true
	}
}

// bind adopts a bound system's transformation, if it is a Helmert shift to WGS 84.
func (d *datum) bind(hub datum, method string, parameters map[string]float64) {
	sense := 1.0
	switch method = squash(method); {
	case !hub.modern:
		return
	case strings.HasPrefix(method, "coordinateframe"):
		sense = -1
	case !strings.HasPrefix(method, "positionvector") && !strings.HasPrefix(method, "geocentrictranslation"):
		return
	}
	if _, ok := parameters["xaxistranslation"]; !ok {
		return
	}
	h := helmert{6: parameters["scaledifference"]}
	for i, axis := range []string{"x", "y", "z"} {
		h[i], h[3+i] = parameters[axis+"axistranslation"], sense*parameters[axis+"axisrotation"]
	}
	d.adopt(h)
}

// equal reports whether no shift is needed between the two, prime meridians aside.
func (d datum) equal(o datum) bool {
	switch {
	case d.modern && o.modern, d.id != "" && d.id == o.id:
		return true
	case !d.ellipsoid.equal(o.ellipsoid):
		return false
	case d.shift != nil && o.shift != nil:
		return *d.shift == *o.shift
	}
	return d.id == o.id && datumKey(d.name) == datumKey(o.name)
}

// helmert is a position vector transformation of geocentric coordinates: three
// translations in metres, three rotations in arc-seconds, and a change of scale
// in parts per million.
type helmert [7]float64

// affine is a map of geocentric coordinates: a matrix, and a translation in the last column.
type affine [3][4]float64

func (m *affine) row(i int, x, y, z float64) float64 {
	return m[i][0]*x + m[i][1]*y + m[i][2]*z + m[i][3]
}

// rotation returns the matrix for small angles, whose transpose serves as its inverse.
func (h *helmert) rotation() [3][3]float64 {
	const arcSecond = radian / 3600
	x, y, z := h[3]*arcSecond, h[4]*arcSecond, h[5]*arcSecond
	return [3][3]float64{{1, -z, y}, {z, 1, -x}, {-y, x, 1}}
}

// thenInverse returns h followed by the inverse of o.
func (h *helmert) thenInverse(o *helmert) *affine {
	var m affine
	first, second := h.rotation(), o.rotation()
	grow, shrink := 1+h[6]*1e-6, 1+o[6]*1e-6
	for i := range 3 {
		for k := range 3 {
			for j := range 3 {
				m[i][j] += second[k][i] * first[k][j] * grow / shrink
			}
			m[i][3] += second[k][i] * (h[k] - o[k]) / shrink
		}
	}
	return &m
}

// shiftDatum returns the step that moves points at height zero, in radians, between datums.
func shiftDatum(from, to datum) step {
	m := from.shift.thenInverse(to.shift)
	a1, e1 := from.ellipsoid.a, from.ellipsoid.eccentricitySquared()
	a2, e2, ratio := to.ellipsoid.a, to.ellipsoid.eccentricitySquared(), 1-to.ellipsoid.f
	return func(lon, lat []float64) {
		var x, p scratch
		y, z := lon, lat
		sincos(lon, y, x[:])
		sincos(lat, z, p[:])
		for i := range y {
			normal := a1 / math.Sqrt(1-e1*z[i]*z[i])
			x[i], y[i], z[i] = normal*p[i]*x[i], normal*p[i]*y[i], normal*(1-e1)*z[i]
		}
		for i := range y {
			x[i], y[i], z[i] = m.row(0, x[i], y[i], z[i]), m.row(1, x[i], y[i], z[i]), m.row(2, x[i], y[i], z[i])
			p[i] = math.Sqrt(x[i]*x[i] + y[i]*y[i])
		}
		for i := range y {
			// Bowring's formula (1976), which needs no iteration this near the surface.
			sin, cos := z[i], p[i]*ratio
			squared := sin*sin + cos*cos
			k := e2 * a2 / (squared * math.Sqrt(squared))
			z[i], p[i] = z[i]*ratio+k*sin*sin*sin, (p[i]-k*cos*cos*cos)*ratio
		}
		atan2(y, x[:], lon)
		atan2(z, p[:], lat)
	}
}
