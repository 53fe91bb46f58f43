package crs

import "math"

// azimuthal is Lambert's azimuthal equal-area projection.
type azimuthal struct {
	toSphere, fromSphere latitudeSeries
	sin0, cos0           float64 // of the centre's authalic latitude
	width, height        float64 // stretches of the unit sphere's map, which make the centre true to scale
}

func newAzimuthal(e ellipsoid, lat0 float64) *azimuthal {
	a := new(azimuthal)
	a.toSphere, a.fromSphere = e.authalic()
	a.sin0, a.cos0 = a.toSphere.sincos(lat0)
	radius := e.authalicRadius()
	a.width = radius
	if a.cos0 > 1e-7 {
		a.width = e.parallelRadius(lat0) / a.cos0
	}
	a.height = radius * radius / a.width
	return a
}

func (a *azimuthal) forward(x, y []float64) {
	for i := range x {
		sinLon, cosLon := sincos(x[i])
		sinLat, cosLat := a.toSphere.sincos(y[i])
		east := cosLat * sinLon
		north := a.cos0*sinLat - a.sin0*cosLat*cosLon
		up := a.sin0*sinLat + a.cos0*cosLat*cosLon
		k := math.Sqrt(2 / (1 + up))
		if 1+up < 1e-10 { // The antipode is the whole rim.
			k = math.NaN()
		}
		x[i], y[i] = a.width*k*east, a.height*k*north
	}
}

func (a *azimuthal) inverse(x, y []float64) {
	for i := range x {
		east, north := x[i]/a.width, y[i]/a.height
		squared := east*east + north*north
		k := math.Sqrt(1 - squared/4) // NaN beyond the rim
		east, north = east*k, north*k
		up := 1 - squared/2
		sinLat, ahead := a.sin0*up+a.cos0*north, a.cos0*up-a.sin0*north
		x[i] = atan2(east, ahead)
		y[i] = a.fromSphere.latitude(sinLat, math.Sqrt(east*east+ahead*ahead))
	}
}
