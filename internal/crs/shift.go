package crs

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// helmert is a position vector transformation of geocentric coordinates: three
// translations in metres, three rotations in arc-seconds, and a change of scale
// in parts per million.
type helmert [7]float64

// affine is a map of geocentric coordinates: a matrix, and a translation in the last column.
type affine [3][4]float64

func (m *affine) row(i int, x, y, z float64) float64 {
	return m[i][0]*x + m[i][1]*y + m[i][2]*z + m[i][3]
}

// A shift takes a datum to WGS 84 in some area.
type shift struct {
	helmert  helmert
	pivot    [3]float64 // what it was defined to turn about; the translation allows for that
	area     Extent     // in radians from Greenwich
	accuracy float64    // in metres
}

// affine returns the map, or its inverse. As in PROJ, the rotation's transpose
// serves for that, which is exact only at the pivot.
func (s shift) affine(inverse bool) affine {
	const arcSecond = radian / 3600
	h, p := s.helmert, s.pivot
	scale := 1 + h[6]*1e-6
	x, y, z := h[3]*arcSecond*scale, h[4]*arcSecond*scale, h[5]*arcSecond*scale
	forward := affine{{scale, -z, y, h[0]}, {z, scale, -x, h[1]}, {-y, x, scale, h[2]}}
	if !inverse {
		return forward
	}
	var m affine
	for i := range 3 {
		m[i][3] = p[i]
		for j := range 3 {
			m[i][j] = forward[j][i] / (scale * scale)
			m[i][3] -= m[i][j] * forward.row(j, p[0], p[1], p[2])
		}
	}
	return m
}

// unknownAccuracy is EPSG's figure for a shift that states none.
const unknownAccuracy = 999

var (
	wholeEarth = Extent{-halfTurn, -halfTurn / 2, halfTurn, halfTurn / 2}
	wgs84      = newEllipsoid(6378137, 298.257223563)
)

// shifts returns the datum's shifts. At any place, the first that covers it is the best.
func (d datum) shifts() (all []shift) {
	if d.own != nil {
		return []shift{{helmert: *d.own, area: wholeEarth}}
	}
	for text := range strings.FieldsSeq(d.tabulated) {
		var v [15]float64
		for i, field := range strings.Split(text, ",") {
			v[i] = tabulatedNumber(field)
		}
		s := shift{helmert(v[5:]), [3]float64(v[12:]), Extent{v[1] * radian, v[2] * radian, v[3] * radian, v[4] * radian}, v[0]}
		if s.area.MinX > s.area.MaxX { // It crosses 180°.
			west := s
			west.area.MaxX, s.area.MinX = halfTurn, -halfTurn
			all = append(all, west)
		}
		all = append(all, s)
	}
	return all
}

// shifter moves points at height zero, in radians, between a datum and WGS 84.
type shifter struct {
	from, to ellipsoid
	region   Extent  // where the polygons lie
	shifts   []shift // those that serve there
	matrices []affine
	fallback int  // the widest, for points that none covers
	covers   bool // one shift serves the whole region
	astray   bool // none reaches the region, so all are kept
}

// newShifter returns nil if the datum has no shift at all.
func newShifter(d datum, inverse bool, region Extent) *shifter {
	all := d.shifts()
	if len(all) == 0 {
		return nil
	}
	s := &shifter{from: d.ellipsoid, to: wgs84, region: region}
	if inverse {
		s.from, s.to = s.to, s.from
	}
	for _, shift := range all {
		if shift.area.overlaps(region) {
			s.shifts = append(s.shifts, shift)
		}
		if shift.area.union(region) == shift.area {
			s.covers = len(s.shifts) == 1
			break
		}
	}
	if s.astray = len(s.shifts) == 0; s.astray {
		s.shifts = all
	}
	for _, shift := range s.shifts {
		s.matrices = append(s.matrices, shift.affine(inverse))
	}
	s.fallback = slices.Index(s.shifts, slices.MaxFunc(s.shifts, func(a, b shift) int { return cmp.Compare(a.area.size(), b.area.size()) }))
	return s
}

// idle reports whether no point would move, as for most datums that were surveyed by satellite.
func (s *shifter) idle() bool {
	return s.from.equal(s.to) && !slices.ContainsFunc(s.shifts, func(s shift) bool { return s.helmert != helmert{} })
}

// choose finds each point's shift, and returns the worst accuracy among the points in the region.
func (s *shifter) choose(lon, lat []float64, chosen *[blockSize]uint8) (worst float64) {
	if s.covers {
		return s.shifts[0].accuracy
	}
	for i := range lon {
		k := 0
		for k < len(s.shifts) && !s.shifts[k].area.holds(lon[i], lat[i]) {
			k++
		}
		accuracy := float64(unknownAccuracy)
		if chosen[i] = uint8(s.fallback); k < len(s.shifts) {
			chosen[i], accuracy = uint8(k), s.shifts[k].accuracy
		}
		if accuracy > worst && s.region.holds(lon[i], lat[i]) {
			worst = accuracy
		}
	}
	return worst
}

// apply returns the accuracy of what it did.
func (s *shifter) apply(lon, lat []float64) float64 {
	var (
		chosen [blockSize]uint8
		x, p   scratch
	)
	accuracy := s.choose(lon, lat, &chosen)
	a1, e1 := s.from.a, s.from.eccentricitySquared()
	a2, e2, ratio := s.to.a, s.to.eccentricitySquared(), 1-s.to.f
	y, z := lon, lat
	sincos(lon, y, x[:])
	sincos(lat, z, p[:])
	for i := range y {
		normal := a1 / math.Sqrt(1-e1*z[i]*z[i])
		x[i], y[i], z[i] = normal*p[i]*x[i], normal*p[i]*y[i], normal*(1-e1)*z[i]
	}
	for i := range y {
		m := &s.matrices[chosen[i]]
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
	return accuracy
}
