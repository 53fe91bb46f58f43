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
	radians, turn float64    // in a unit; units in 360°
	perTurn       float64    // 1/turn
	lat, sin, cos float64    // the conformal latitude
	series        [3]float64 // for how it changes with a small step north
	radius        float64    // metres for a radian on the sphere, here

	reachX, reachY float64 // the window
}

func (p *earthPoint) set(x, y, radians, turn float64) {
	p.y, p.radians, p.turn, p.perTurn, p.reachX, p.reachY = y, radians, turn, 1/turn, math.Inf(1), math.Inf(1)
	if p.x = x; math.Abs(x) > turn {
		p.x = math.Mod(x, turn)
	}
	sin, sin2 := sine(y*radians), sineWide(2*y*radians)
	cos2 := 1 - 2*sin*sin
	p.lat, p.series = y*radians-squeeze*sin2, [3]float64{1 - 2*squeeze*cos2, 2 * squeeze * sin2, 4.0 / 3 * squeeze * cos2}
	p.sin, p.cos = sine(p.lat), cosine(p.lat)
	p.radius = equatorRadius * (1 - eccentricity2/2*(1-p.cos*p.cos))
}

func (p *earthPoint) conformal(y float64) float64 {
	lat := y * p.radians
	return lat - squeeze*sineWide(2*lat)
}

// sine is Taylor's series, within 1e-7 up to a right angle. A search is little
// else than sines, and math.Sin spends most of its time on larger angles.
func sine(x float64) float64 {
	s := x * x
	q := s * s
	return x * ((1 - s*(1.0/6)) + q*((1.0/120-s*(1.0/5040))+q*(1.0/362880-s*(1.0/39916800))))
}

// sineWide is for up to two right angles.
func sineWide(x float64) float64 {
	if math.Abs(x) > math.Pi/2 {
		x = math.Copysign(math.Pi, x) - x
	}
	return sine(x)
}

// cosine is never negative, although a polygon may overhang a pole.
func cosine(lat float64) float64 { return sine(positive(math.Pi/2 - math.Abs(lat))) }

func positive(v float64) float64 { return (v + math.Abs(v)) / 2 }

func haversine(angle float64) float64 {
	sin := sine(angle / 2)
	return sin * sin
}

func (p *earthPoint) key(metres float64) float64 { return haversine(min(metres/p.radius, math.Pi)) }

func (p *earthPoint) metres(key float64) float64 {
	if key < 0x1p-18 { // 25 km, within which this series for the arc sine is as good, and far quicker
		return math.Sqrt(key) * (2 + key*(1.0/3+key*(3.0/20))) * p.radius
	}
	return 2 * math.Asin(math.Sqrt(min(key, 1))) * p.radius
}

// setWindow works out how far in x and y the points within a distance may lie.
func (p *earthPoint) setWindow(metres float64) {
	angle := metres / p.radius
	p.reachX, p.reachY = p.turn, angle/((1-2*squeeze)*p.radians)
	// asin(s) is at most s/sqrt(1-s²), and s = sin(angle)/cos at most angle/cos.
	if s := angle / p.cos; s < 1 {
		p.reachX = s / (math.Sqrt(1-s*s) * p.radians)
	}
}

// flatten returns the flat map that fits at p: how long a unit of x is beside one
// of y, and the metres in the latter. Within a radius, a distance on it is wrong
// by at most the fraction distortion, nearly all because the meridians converge.
func (p *earthPoint) flatten(radius float64) (aspect, metres, distortion float64) {
	north := p.series[0]
	return p.cos / north, p.radius * p.radians * north, 1.1*radius/(p.radius*p.cos) + 0x1p-20
}

// east returns how far p lies east of x, the short way round.
func (p *earthPoint) east(x float64) float64 {
	d := p.x - x
	return d - p.turn*math.RoundToEven(d*p.perTurn)
}

// toBox bounds each factor of the haversine formula by its least in the box.
// It gives up at once on a box outside the window.
func (p *earthPoint) toBox(b Box) (key float64) {
	gapX, gapY := p.gaps(b)
	if gapX > p.reachX || math.Abs(gapY) > p.reachY {
		return math.Inf(1)
	}
	if gapY != 0 {
		key = haversine(p.conformal(p.y+gapY) - p.lat)
	}
	if gapX > 0 {
		key += p.cos * cosine(p.conformal(max(-b.MinY, b.MaxY))) * haversine(gapX*p.radians)
	}
	return key * (1 - 0x1p-20) // as localKey rounds in another way
}

// gaps returns how far the box is to the east or west, and to the north. They
// are two micrometres short, so that rounding cannot hide an edge that ties.
func (p *earthPoint) gaps(b Box) (x, y float64) {
	slack := p.turn * 0x1p-44
	x = positive(math.Abs(p.east((b.MinX+b.MaxX)/2)) - (b.MaxX-b.MinX)/2 - slack)
	return x, positive(b.MinY-p.y-slack) - positive(p.y-b.MaxY-slack)
}

// isLocal reports whether a place, given by its angles east and north of p, is near
// enough for short series to stand for the sines: about 25 km, away from the poles.
func (p *earthPoint) isLocal(lon, lat float64) bool {
	return math.Abs(lon) < 0x1p-8 && math.Abs(lat) < 0x1p-8 && p.cos > 0.05
}

// step returns how a local step north changes the conformal latitude, and its cosine there.
func (p *earthPoint) step(lat float64) (rise, cos float64) {
	rise = lat * (p.series[0] + lat*(p.series[1]+lat*p.series[2]))
	return rise, p.cos - rise*(p.sin+rise*(p.cos/2-rise*p.sin*(1.0/6)))
}

func (p *earthPoint) localKey(lon, lat float64) float64 {
	rise, cos := p.step(lat)
	north, east := rise*rise, lon*lon
	return north*(0.25-north*(1.0/48)) + p.cos*cos*east*(0.25-east*(1.0/48))
}

// toLocalEdge finds the foot of p on a flat map, and corrects it by one step of Newton's method.
func (p *earthPoint) toLocalEdge(lon, lat, toLon, toLat float64) float64 {
	dLon, dLat := toLon-lon, toLat-lat
	east, north := dLon*p.cos, dLat*p.series[0]
	square := east*east + north*north
	if !(square > 0x1p-900) {
		return p.localKey(lon, lat)
	}
	perSquare := 1 / square
	t := -(lon*p.cos*east + lat*p.series[0]*north) * perSquare
	if t < 0 {
		t = 0
	} else if t > 1 {
		t = 1
	}
	footLon := lon + t*dLon
	rise, cos := p.step(lat + t*dLat)
	switch t -= (rise*north + footLon*(cos*east-p.cos*p.sin*north*footLon/2)) * perSquare; {
	case t <= 0:
		return p.localKey(lon, lat)
	case t >= 1:
		return p.localKey(toLon, toLat)
	}
	return p.localKey(lon+t*dLon, lat+t*dLat)
}

// toEdge returns the key of the edge from a to b, or anything above bound if that is.
func (p *earthPoint) toEdge(ax, ay, bx, by, bound float64) float64 {
	// A shared edge must measure the same from both its polygons.
	if bx < ax || bx == ax && by < ay {
		ax, ay, bx, by = bx, by, ax, ay
	}
	if lon, lat := -p.east(ax)*p.radians, (ay-p.y)*p.radians; p.isLocal(lon, lat) {
		if toLon, toLat := -p.east(bx)*p.radians, (by-p.y)*p.radians; p.isLocal(toLon, toLat) && bx-ax < p.turn/2 {
			return p.toLocalEdge(lon, lat, toLon, toLat)
		}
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
	along := func(t, east, north, edgeEast, edgeNorth float64) (next, moved float64) {
		square := edgeEast*edgeEast + edgeNorth*edgeNorth
		if square == 0 {
			return t, 0
		}
		next = min(max(t+(east*edgeEast+north*edgeNorth)/square, 0), 1)
		return next, (next - t) * (next - t) * square
	}
	north := p.series[0]
	t, _ := along(0.5, p.east((ax+bx)/2)*p.radians*p.cos, (p.y-(ay+by)/2)*p.radians*north, dx*p.cos, dy*north)
	best := math.Inf(1)
	for range 5 {
		x, y := ax+t*(bx-ax), ay+t*(by-ay)
		if t == 1 {
			x, y = bx, by
		}
		lon, lat := p.east(x)*p.radians, p.conformal(y)
		sin, cos := sine(lat), cosine(lat)
		across := p.cos * haversine(lon)
		if rise := (y - p.y) * p.radians; p.isLocal(lon, rise) { // A vertex must measure the same from all its edges.
			best = min(best, p.localKey(lon, rise))
		} else {
			best = min(best, haversine(p.lat-lat)+cos*across)
		}

		// A step gains a quarter of its square in the key. Far less than a tie is not worth having.
		var moved float64
		t, moved = along(t, p.cos*sineWide(lon), sineWide(p.lat-lat)+2*sin*across, dx*cos, dy*(1-2*squeeze*(1-2*sin*sin)))
		if moved <= 0x1p-29*best {
			break
		}
	}
	return best
}
