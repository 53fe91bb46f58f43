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
	a.sin0, a.cos0 = a.toSphere.at(lat0)
	radius := e.authalicRadius()
	a.width = radius
	if a.cos0 > 1e-7 {
		a.width = e.parallelRadius(lat0) / a.cos0
	}
	a.height = radius * radius / a.width
	return a
}

func (a *azimuthal) forward(x, y []float64) {
	var cosLon, cosLat scratch
	sincos(x, x, cosLon[:])
	a.toSphere.sincos(y, y, cosLat[:])
	for i := range x {
		east, ahead := cosLat[i]*x[i], cosLat[i]*cosLon[i]
		north := a.cos0*y[i] - a.sin0*ahead
		chord := math.Sqrt(east*east + (ahead+a.cos0)*(ahead+a.cos0) + (y[i]+a.sin0)*(y[i]+a.sin0))
		k := 2 / chord
		if chord < 1e-5 { // It reaches to the centre's antipode, whose image is the whole rim.
			k = math.NaN()
		}
		x[i], y[i] = a.width*east*k, a.height*north*k
	}
}

func (a *azimuthal) inverse(x, y []float64) {
	var ahead, cosLat scratch
	narrow, shorten := 1/a.width, 1/a.height
	for i := range x {
		east, north := x[i]*narrow, y[i]*shorten
		squared := east*east + north*north
		k := math.Sqrt(1 - squared/4) // NaN beyond the rim
		north, up := north*k, 1-squared/2
		x[i], y[i], ahead[i] = east*k, a.sin0*up+a.cos0*north, a.cos0*up-a.sin0*north
	}
	for i, east := range x {
		cosLat[i] = math.Sqrt(east*east + ahead[i]*ahead[i])
	}
	atan2(x, ahead[:], x)
	a.fromSphere.latitudes(y, cosLat[:])
}
