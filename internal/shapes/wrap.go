package shapes

import (
	"math"
	"slices"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/option"
)

// Angles, in degrees.
const (
	turn, half, quarter = 360.0, 180.0, 90.0
	// How far rounding may leave a vertex from 180° and from a pole. Natural Earth has 179.9999 and -89.9989.
	slackX, slackY = 0.0011, 0.011
	// farthest is as far as a map is taken to have been scrolled.
	farthest = 5 * turn

	radians = math.Pi / half // in a degree
)

func width(b index.Box) float64 { return b.MaxX - b.MinX }

// plausible reports whether a box could be degrees, on any copy of the world.
// The cells of global grids overhang the poles.
func plausible(b index.Box) bool {
	return max(-b.MinX, b.MaxX) <= farthest && max(-b.MinY, b.MaxY) <= quarter+1
}

// findLongEdges returns an error for the first edge that may be meant the short way round.
// Failing that, it reports whether a ring goes round a pole, from one side of the map to the other.
func findLongEdges(p *index.Polygons, bounds index.Box) (polar bool, _ error) {
	for polygon := 0; polygon < p.Len() && width(bounds) > half; polygon++ {
		for part := range p.Parts(polygon) {
			if width(part.Bounds()) <= half {
				continue
			}
			for x, y := range part.Rings() {
				for i := 1; i < len(x); i++ {
					if ambiguous(x[i-1], y[i-1], x[i], y[i]) {
						return false, option.Errorf("feature %d has an edge from longitude %v to %v, which can go either way round the Earth; "+
							"give %v %s for the short way, or %v %s for the long way, as written",
							polygon, x[i-1], x[i], edgesOption, Wrap, edgesOption, Planar)
					}
				}
				polar = polar || circlesPole(x, y)
			}
		}
	}
	return polar, nil
}

// circlesPole reports whether a ring goes round the Earth between the equator and a pole, touching neither.
func circlesPole(x, y []float64) bool {
	if len(y) == 0 {
		return false
	}
	south, north := slices.Min(y), slices.Max(y)
	return south*north > 0 && max(-south, north) < quarter-slackY && slices.Max(x)-slices.Min(x) > half && ringOf(x, y).unwrap().laps() != 0
}

// ambiguous allows a long edge from one side of the map to the other, and one along a pole.
func ambiguous(ax, ay, bx, by float64) bool {
	span, latitude := math.Abs(bx-ax), min(math.Abs(ay), math.Abs(by))
	// Simplified world maps close Antarctica from 180 to -179.94, which is 600 m short there.
	closesPolarCoast := latitude > 80 && math.Abs(span-turn) < 0.1
	return span > half && !wholeTurn(span) && latitude < quarter-slackY && !closesPolarCoast
}

func wholeTurn(span float64) bool { return math.Abs(math.Abs(span)-turn) <= 2*slackX }

// vertex is a place on one copy of the world. Its longitude is kept as written,
// so that no rounding reaches the copy on which it is indexed.
type vertex struct {
	x, y  float64
	turns int // to add to x
}

// at returns the longitude after so many more turns.
func (v vertex) at(turns int) float64 { return v.x + turn*float64(v.turns+turns) }

// ring ends with its first vertex again, which is on another copy of the world
// if the ring goes round a pole.
type ring []vertex

// ringOf copies a closed ring without its repeated vertices.
func ringOf(x, y []float64) ring {
	r := make(ring, len(x))
	for i := range x {
		r[i] = vertex{x: x[i], y: y[i]}
	}
	if r = slices.Compact(r); len(r) == 1 {
		r = append(r, r[0])
	}
	return r
}

// laps returns how many times the ring goes eastward round the Earth.
func (r ring) laps() int { return r[len(r)-1].turns - r[0].turns }

// span returns the least and the greatest longitude.
func (r ring) span() (west, east float64) {
	west, east = math.Inf(1), math.Inf(-1)
	for _, v := range r {
		west, east = min(west, v.at(0)), max(east, v.at(0))
	}
	return west, east
}

// unwrap moves each vertex to the copy of the world nearest to the one before.
func (r ring) unwrap() ring {
	for i := 1; i < len(r); i++ {
		r[i].turns = r[i-1].turns
		if span := r[i].x - r[i-1].x; math.Abs(span) > half && !r.crossesMap(i) {
			r[i].turns -= int(math.Round(span / turn))
		}
	}
	return r
}

// crossesMap reports whether the edge to vertex i is the top or bottom of a box
// round the world: the ring goes up one side of the map and comes down the other.
// Any other edge from 180 to -180 only steps over the antimeridian.
func (r ring) crossesMap(i int) bool {
	n := len(r) - 1
	before, a, b, after := r[(i-2+n)%n], r[i-1], r[i], r[(i+1)%n]
	upright := func(a, b vertex) bool { return math.Abs(b.x-a.x) <= slackX && math.Abs(b.y-a.y) > slackY }
	return wholeTurn(b.x-a.x) && upright(before, a) && upright(b, after) && (a.y > before.y) != (after.y > b.y)
}

// nearerPole returns 1 or -1 for the pole on the smaller side of a ring that goes round the Earth.
func (r ring) nearerPole() float64 {
	var area float64 // between the ring and the equator, to scale
	for i := 1; i < len(r); i++ {
		area += (r[i].at(0) - r[i-1].at(0)) * math.Sin((r[i].y+r[i-1].y)/2*radians)
	}
	if area*float64(r.laps()) < 0 {
		return -1
	}
	return 1
}
