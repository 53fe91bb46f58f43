package shapes

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/golang/geo/r2"
	"github.com/golang/geo/s1"
	"github.com/golang/geo/s2"

	"github.com/polyslab/polyslab/index"
)

// earthRadius is the ellipsoid's greatest radius of curvature in metres, so no angle is longer than it says.
const earthRadius = 6399594

// flattener replaces great circles with edges that are straight in longitude and latitude.
// It is safe for concurrent use.
type flattener struct {
	tolerance float64 // in radians
	arcs      *s2.EdgeTessellator
	borders   sync.Map // the points of each edge that has been flattened once, for a neighbour that may share it
}

func newFlattener(metres float64) *flattener {
	tolerance := metres / earthRadius
	// The tessellator's estimate of its error may be a sixth too low.
	return &flattener{tolerance: tolerance, arcs: s2.NewEdgeTessellator(s2.NewPlateCarreeProjection(half), s1.Angle(0.8*tolerance))}
}

// bow bounds how far a straight edge is from its great circle, given its span
// of longitude and its length, in radians. The edge's curvature is at most twice
// the sine of its latitude times span over length, and a bow is curvature times
// length squared over 8.
func bow(span, length float64) float64 { return math.Abs(span) * length / 4 }

// estimate returns about how many vertices flatten will add to a set.
func (f *flattener) estimate(p *index.Polygons) (added float64) {
	for polygon := range p.Len() {
		for part := range p.Parts(polygon) {
			for x, y := range part.Rings() {
				for i := 1; i < len(x); i++ {
					span, rise := math.Remainder(x[i]-x[i-1], turn)*radians, (y[i]-y[i-1])*radians
					if bow(span, math.Abs(span)+math.Abs(rise)) > f.tolerance {
						a, b := math.Abs(y[i-1])*radians, math.Abs(y[i])*radians
						added += math.Sqrt(bow(span, math.Hypot(span*math.Cos(min(a, b)), rise)) * math.Sin(max(a, b)) / f.tolerance)
					}
				}
			}
		}
	}
	return added
}

// flatten keeps a ring's vertices as they are, and adds others between them.
func (f *flattener) flatten(r ring) (ring, error) {
	flat := make(ring, 1, len(r))
	flat[0] = r[0]
	for i, b := range r[1:] {
		a, start := r[i], len(flat)
		// Each edge is flattened in one direction, so that neighbours share their border exactly.
		backward := cmp.Or(cmp.Compare(a.y, b.y), cmp.Compare(usual(a.x), usual(b.x))) > 0
		if backward {
			a, b = b, a
		}
		var err error
		if flat, err = f.appendBetween(flat, a, b); err != nil {
			return nil, err
		}
		if backward {
			slices.Reverse(flat[start:])
		}
		flat = append(flat, r[i+1])
	}
	return flat, nil
}

// usual returns the same longitude, above -180 and at most 180.
func usual(x float64) float64 {
	if math.Abs(x) < half {
		return x
	}
	if x = math.Remainder(x, turn); x == -half {
		return half
	}
	return x
}

// appendBetween adds the vertices between a and b, of which a is no further north.
func (f *flattener) appendBetween(flat ring, a, b vertex) (ring, error) {
	span, rise := usual(usual(b.x)-usual(a.x)), b.y-a.y
	switch {
	case a.y < -quarter || b.y > quarter:
		return nil, fmt.Errorf("the edge from %v, %v to %v, %v has an end beyond a pole; correct its latitude", a.x, a.y, b.x, b.y)
	case span == 0 || rise == 0 && math.Abs(a.y) == quarter:
		return flat, nil
	case a.y == -b.y && (span == half || b.y == quarter):
		return nil, fmt.Errorf("no one great circle joins %v, %v and %v, %v, which are opposite; add a vertex between them", a.x, a.y, b.x, b.y)
	// A pole has every longitude, so an edge reaches it along the meridian of its other end.
	case a.y == -quarter:
		return append(flat, vertex{x: b.x, y: a.y}), nil
	case b.y == quarter:
		return append(flat, vertex{x: a.x, y: b.y}), nil
	case span == half:
		pole := math.Copysign(quarter, a.y+b.y)
		return append(flat, vertex{x: a.x, y: pole}, vertex{x: b.x, y: pole}), nil
	case bow(span*radians, math.Hypot(span, rise)*radians) <= f.tolerance:
		return flat, nil
	}
	onSphere := func(v vertex) s2.Point { return s2.PointFromLatLng(s2.LatLngFromDegrees(v.y, usual(v.x))) }
	known, _ := f.borders.LoadAndDelete([2]vertex{a, b})
	points, shared := known.([]r2.Point)
	if !shared {
		points = f.arcs.AppendProjected(onSphere(a), onSphere(b), nil)
		f.borders.Store([2]vertex{a, b}, points)
	}
	for _, p := range points[1 : len(points)-1] {
		flat = append(flat, vertex{x: usual(p.X), y: p.Y})
	}
	return flat, nil
}
