package shapes

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/option"
)

// maxRadius, in metres, keeps a disc smaller than a hemisphere, so that it is the smaller side of its ring.
const maxRadius = 9_900_000

type disc struct {
	polygon      int
	x, y, radius float64
}

// discsOf lists the points that have a radius above zero, in the order of their polygons.
func discsOf(p *index.Polygons, radiusOf func(polygon int) string) (discs []disc, err error) {
	for mark := range p.Marks() {
		if radiusOf == nil || len(mark.XY) != 2 {
			continue
		}
		text := radiusOf(mark.Polygon)
		radius, err := strconv.ParseFloat(cmp.Or(strings.TrimSpace(text), "0"), 64)
		switch {
		case err != nil || radius < 0 || math.IsInf(radius, 0):
			return nil, inFeature(mark.Polygon, option.Errorf("%v is %.40q; give a plain number that is not negative, such as 500", radiusOption, text))
		case radius > 0: // NaN is how some writers spell null.
			discs = append(discs, disc{mark.Polygon, mark.XY[0], mark.XY[1], radius})
		}
	}
	return discs, nil
}

// sides returns how many chords keep within a tolerance of the circle. It is a
// multiple of four, so that the circle's extremes are vertices.
func (d disc) sides(tolerance float64) float64 {
	// A chord of the angle a is at most radius·a²/8 from its arc. A tenth is left for the map's own bending.
	return 4 * math.Ceil(max(math.Pi/2/math.Sqrt(8*0.9*tolerance/d.radius), 2))
}

func discVertices(discs []disc, tolerance func(radius float64) float64) (n float64) {
	for _, d := range discs {
		n += d.sides(tolerance(d.radius)) + 1
	}
	return n
}

func addPlanarDiscs(p *index.Polygons, discs []disc, given float64) (*index.Polygons, error) {
	// A unit may be the whole of a level, so by default a small disc is round too.
	tolerance := func(radius float64) float64 { return cmp.Or(given, min(defaultTolerance, radius/1000)) }
	added := discVertices(discs, tolerance)
	if !(added <= maxFlattened) {
		return nil, tooFine(cmp.Or(given, defaultTolerance))
	}
	to := new(index.Polygons)
	to.Grow(p.Vertices() + int(added))
	var xy []float64
	return rebuild(to, p, run{0, p.Len()}, discs, func(part index.Part) (err error) {
		xy, err = copyPart(to, part, xy)
		return err
	}, func(d disc) error {
		to.AddPart(index.EvenOdd)
		return to.AddRing(d.onPlane(tolerance(d.radius)))
	})
}

func (d disc) onPlane(tolerance float64) []float64 {
	n := int(d.sides(tolerance)) / 4
	xy := make([]float64, 8*n)
	for i := range n {
		sin, cos := math.Sincos(math.Pi / 2 * float64(i) / float64(n))
		dx, dy := float64(d.radius*cos), float64(d.radius*sin)
		for at := 2 * i; at < len(xy); at += 2 * n {
			xy[at], xy[at+1], dx, dy = d.x+dx, d.y+dy, -dy, dx
		}
	}
	return xy
}

// onEarth returns the places that are so many metres from the centre, on the WGS 84 ellipsoid.
func (d disc) onEarth(tolerance float64) (ring, error) {
	switch {
	case !plausible(index.Box{MinX: d.x, MinY: d.y, MaxX: d.x, MaxY: d.y}) || math.Abs(d.y) > quarter:
		return nil, option.Errorf("%v, %v is no longitude and latitude; name the features' true system with %v", d.x, d.y, option.Name("PolygonsCRS"))
	case d.radius > maxRadius:
		return nil, fmt.Errorf("the radius of %v m is more than the limit of %d m; give it in metres", d.radius, maxRadius)
	}
	n := int(d.sides(tolerance)) / 2
	from := newOrigin(d.y)
	// The eastern half, as offsets from the centre's meridian.
	east := append(make(ring, 0, 2*n+1), from.travel(0, d.radius))
	// Near a pole the map bends a chord, which is then halved.
	var extend func(to vertex, azimuth, step float64)
	extend = func(to vertex, azimuth, step float64) {
		if d.radius*step*step/8+bow((to.x-east[len(east)-1].x)*radians, d.radius*step) > tolerance {
			extend(from.travel(azimuth-step/2, d.radius), azimuth-step/2, step/2)
			extend(to, azimuth, step/2)
			return
		}
		east = append(east, to)
	}
	for i := 1; i <= n; i++ {
		azimuth := math.Pi * float64(i) / float64(n)
		extend(from.travel(azimuth, d.radius), azimuth, math.Pi/float64(n))
	}
	r := east
	for _, v := range slices.Backward(east[1 : len(east)-1]) {
		r = append(r, vertex{x: -v.x, y: v.y})
	}
	r = append(r, r[0])
	for i := range r {
		r[i].x += d.x
	}
	return r, nil
}

// The WGS 84 ellipsoid.
const (
	flattening  = 1 / 298.257223563
	polarRadius = 6378137 * (1 - flattening)
	// secondEccentricity2 is a²/b² - 1.
	secondEccentricity2 = 1/((1-flattening)*(1-flattening)) - 1
)

// origin is the sine and cosine of a place's reduced latitude.
type origin struct{ sin, cos float64 }

func newOrigin(latitude float64) (o origin) {
	o.sin, o.cos = math.Sincos(math.Atan((1 - flattening) * math.Tan(latitude*radians)))
	return o
}

// travel returns where a geodesic from longitude 0 ends, to under a millimetre,
// by Vincenty's direct method (Survey Review 23, 1975). The azimuth is from 0 to π.
func (o origin) travel(azimuth, metres float64) vertex {
	sinAz, cosAz := math.Sincos(azimuth)
	start := math.Atan2(o.sin, o.cos*cosAz) // the arc from the equator
	sinAlpha := o.cos * math.Abs(sinAz)     // of the azimuth there
	cos2Alpha := 1 - sinAlpha*sinAlpha
	u2 := cos2Alpha * secondEccentricity2
	a := 1 + u2/16384*(4096+u2*(-768+u2*(320-175*u2)))
	b := u2 / 1024 * (256 + u2*(-128+u2*(74-47*u2)))

	var sin, cos, mid float64
	arc := metres / (polarRadius * a)
	// Each round gains more than two digits.
	for last := math.Inf(1); math.Abs(arc-last) > 1e-12; {
		sin, cos = math.Sincos(arc)
		mid = math.Cos(2*start + arc)
		last, arc = arc, metres/(polarRadius*a)+b*sin*(mid+b/4*(cos*(2*mid*mid-1)-b/6*mid*(4*sin*sin-3)*(4*mid*mid-3)))
	}
	latitude := math.Atan2(o.sin*cos+o.cos*sin*cosAz, (1-flattening)*math.Hypot(sinAlpha, o.sin*sin-o.cos*cos*cosAz))
	c := flattening / 16 * cos2Alpha * (4 + flattening*(4-3*cos2Alpha))
	longitude := math.Atan2(sin*math.Abs(sinAz), o.cos*cos-o.sin*sin*cosAz) -
		(1-c)*flattening*sinAlpha*(arc+c*sin*(mid+c*cos*(2*mid*mid-1)))
	return vertex{x: longitude / radians, y: latitude / radians}
}
