package index

import "math"

// The WGS 84 ellipsoid. Others in use differ from it by under 0.02%.
const (
	equatorRadius = 6378137
	eccentricity2 = 0.00669437999014
	// squeeze is the first term of the series from latitude to conformal latitude.
	squeeze = eccentricity2/2 + 5*eccentricity2*eccentricity2/24
)

// earthPoint measures from one point of the ellipsoid, through the sphere onto
// which it maps conformally. That map has the same scale in all directions, so a
// short distance is an angle times the scale at the point, to 0.01%. The scale
// varies by 0.34% from equator to pole, which bounds the error of any distance.
//
// Its key for a distance is the haversine of that angle.
type earthPoint struct {
	x, y          float64
	radians, turn float64 // in a unit; units in 360°
	lat, cos      float64 // the conformal latitude and its cosine
	radius        float64 // metres for a radian on the sphere, here
}

func newEarthPoint(x, y, radians float64) earthPoint {
	p := earthPoint{y: y, radians: radians, turn: math.Round(2*math.Pi/radians*1e6) / 1e6}
	if p.x = x; math.Abs(x) > p.turn {
		p.x = math.Mod(x, p.turn)
	}
	p.lat = p.conformal(y)
	p.cos = cosine(p.lat)
	p.radius = equatorRadius * (1 - eccentricity2/2*(1-p.cos*p.cos))
	return p
}

func (p *earthPoint) conformal(y float64) float64 {
	lat := y * p.radians
	return lat - squeeze*math.Sin(2*lat)
}

// cosine is never negative, although a polygon may overhang a pole.
func cosine(lat float64) float64 { return max(math.Cos(lat), 0) }

func haversine(angle float64) float64 {
	sin := math.Sin(angle / 2)
	return sin * sin
}

func (p *earthPoint) key(metres float64) float64 { return haversine(min(metres/p.radius, math.Pi)) }

func (p *earthPoint) metres(key float64) float64 {
	return 2 * math.Asin(math.Sqrt(min(key, 1))) * p.radius
}

// window returns how far in x and y the points within a distance may lie.
func (p *earthPoint) window(metres float64) (dx, dy float64) {
	angle := metres / p.radius
	dy = angle / (1 - 2*squeeze) / p.radians
	// asin(s) is at most s/sqrt(1-s²), and s = sin(angle)/cos at most angle/cos.
	if s := angle / p.cos; s < 1 {
		return s / math.Sqrt(1-s*s) / p.radians, dy
	}
	return p.turn, dy
}

// east returns how far p lies east of x, the short way round.
func (p *earthPoint) east(x float64) float64 {
	d := p.x - x
	return d - p.turn*math.Round(d/p.turn)
}

// toBox bounds each factor of the haversine formula by its least in the box.
func (p *earthPoint) toBox(b Box) (key float64) {
	if y := min(max(p.y, b.MinY), b.MaxY); y != p.y {
		key = haversine(p.conformal(y) - p.lat)
	}
	fromWest := p.east(b.MinX)
	if fromWest < 0 {
		fromWest += p.turn
	}
	if fromWest > b.MaxX-b.MinX {
		gap := min(math.Abs(p.east(b.MinX)), math.Abs(p.east(b.MaxX)))
		key += p.cos * cosine(p.conformal(max(-b.MinY, b.MaxY))) * haversine(gap*p.radians)
	}
	return key
}

// toEdge returns the key of the edge from a to b, or anything above bound if that is.
func (p *earthPoint) toEdge(ax, ay, bx, by, bound float64) float64 {
	// A shared edge must measure the same from both its polygons.
	if bx < ax || bx == ax && by < ay {
		ax, ay, bx, by = bx, by, ax, ay
	}
	if key := p.toBox(Box{ax, min(ay, by), bx, max(ay, by)}); key > bound {
		return math.Inf(1)
	}
	// An edge is a curve on the sphere, and a long one can come near twice.
	const short = math.Pi / 180
	dx, dy := (bx-ax)*p.radians, (by-ay)*p.radians
	if max(dx, math.Abs(dy)) > short {
		midX, midY := (ax+bx)/2, (ay+by)/2
		if math.Abs(p.east(bx))*p.cos+math.Abs(by-p.y) < math.Abs(p.east(ax))*p.cos+math.Abs(ay-p.y) {
			ax, ay, bx, by = bx, by, ax, ay // The likelier half first, to tighten the bound.
		}
		key := p.toEdge(ax, ay, midX, midY, bound)
		return min(key, p.toEdge(midX, midY, bx, by, min(key, bound)))
	}
	// Each step moves along the edge to the foot of p in the plane that touches the
	// sphere there. Where that settles slowly, the distance hardly varies along the edge.
	best, t := math.Inf(1), 0.5
	for range 5 {
		x, y := ax+t*(bx-ax), ay+t*(by-ay)
		if t == 1 {
			x, y = bx, by
		}
		lon, lat := p.east(x)*p.radians, p.conformal(y)
		sin, cos := math.Sincos(lat)
		across := p.cos * haversine(lon)
		best = min(best, haversine(p.lat-lat)+max(cos, 0)*across)

		east, north := p.cos*math.Sin(lon), math.Sin(p.lat-lat)+2*sin*across
		edgeEast, edgeNorth := dx*cos, dy*(1-2*squeeze*(1-2*sin*sin))
		next := min(max(t+(east*edgeEast+north*edgeNorth)/(edgeEast*edgeEast+edgeNorth*edgeNorth), 0), 1)
		if !(math.Abs(next-t) > 0x1p-40) { // NaN for an edge of no length
			break
		}
		t = next
	}
	return best
}
