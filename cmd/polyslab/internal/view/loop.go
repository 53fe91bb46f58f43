package view

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/polyslab/polyslab/index"
)

const maxLoopVertices, maxCrossings = 20_000, 100_000

type vertex [2]float64

func (v vertex) minus(w vertex) vertex  { return vertex{v[0] - w[0], v[1] - w[1]} }
func (v vertex) cross(w vertex) float64 { return v[0]*w[1] - v[1]*w[0] }
func (v vertex) toward(w vertex, t float64) vertex {
	return vertex{v[0] + t*(w[0]-v[0]), v[1] + t*(w[1]-v[1])}
}

// loop is a closed stroke, which may cross itself.
type loop struct {
	Ring    []vertex
	NonZero bool
}

// shape is the coordinates of a GeoJSON MultiPolygon.
type shape [][][]vertex

// shape returns what a loop encloses. GeoJSON has no fill rule and is read as
// even-odd, so a nonzero loop becomes the outline of what it fills.
func (l loop) shape() (shape, error) {
	switch {
	case len(l.Ring) > maxLoopVertices:
		return nil, fmt.Errorf("the loop is too long for the limit of %d vertices; draw a shorter one", maxLoopVertices)
	case len(l.Ring) < 3:
		return nil, nil
	case !l.NonZero:
		return shape{{slices.Concat(l.Ring, l.Ring[:1])}}, nil
	}
	stops, err := cut(nudged(l.Ring))
	if err != nil {
		return nil, err
	}
	return nest(outlines(stops))
}

// index returns an index with a polygon for each of the shape's, in which the smallest owns a point.
func (s shape) index() (*index.Index, error) {
	var polygons index.Polygons
	for _, rings := range s {
		polygons.AddPolygon()
		for _, ring := range rings {
			xy := make([]float64, 0, 2*len(ring))
			for _, v := range ring {
				xy = append(xy, v[:]...)
			}
			if err := polygons.AddRing(xy); err != nil {
				return nil, err
			}
		}
	}
	return index.New(&polygons, index.Options{Pick: index.Smallest}), nil
}

// nudged moves each vertex by up to 1/100,000 of the ring's size. A stroke on a grid of
// pixels often retraces or touches itself; afterwards its edges only cross, two at a time.
// The result starts at its leftmost vertex.
func nudged(ring []vertex) []vertex {
	var reach float64
	for _, v := range ring {
		d := v.minus(ring[0])
		reach = max(reach, d[0], -d[0], d[1], -d[1])
	}
	random, moved, first := rand.New(rand.NewPCG(1, 2)), make([]vertex, len(ring)), 0
	for i, v := range ring {
		moved[i] = v.minus(vertex{1e-5 * reach * (random.Float64() - 0.5), 1e-5 * reach * (random.Float64() - 0.5)})
		if moved[i][0] < moved[first][0] {
			first = i
		}
	}
	return slices.Concat(moved[first:], moved[:first])
}

// stop is a vertex of a ring, or one of its two passes through a crossing.
type stop struct {
	at       vertex
	edge     int
	along    float64 // the edge, from 0 to 1
	crossing int     // numbered from 1; 0 for a vertex
	change   int     // in the winding number to the left of the ring
}

// cut returns the stops in their order along a ring that starts at its leftmost vertex.
func cut(ring []vertex) (stops []stop, _ error) {
	n, crossings := len(ring), 0
	for i, a := range ring {
		stops = append(stops, stop{at: a, edge: i})
		b := ring[(i+1)%n]
		for j := i + 2; j < min(n, i+n-1); j++ {
			c, d := ring[j], ring[(j+1)%n]
			if (b.minus(a).cross(c.minus(a)) > 0) == (b.minus(a).cross(d.minus(a)) > 0) {
				continue
			}
			before, after := d.minus(c).cross(a.minus(c)), d.minus(c).cross(b.minus(c))
			if (before > 0) == (after > 0) {
				continue
			}
			if crossings++; crossings > maxCrossings {
				return nil, fmt.Errorf("the loop crosses itself more than the limit of %d times; draw a simpler one", maxCrossings)
			}
			t, change := before/(before-after), cmp.Compare(after, before)
			at, u := a.toward(b, t), b.minus(a).cross(c.minus(a))/(after-before)
			stops = append(stops, stop{at, i, t, crossings, change}, stop{at, j, u, crossings, -change})
		}
	}
	slices.SortFunc(stops, func(a, b stop) int {
		return cmp.Or(a.edge-b.edge, cmp.Compare(a.along, b.along), a.crossing-b.crossing)
	})
	// Nothing lies beyond the leftmost vertex, so the ring has its inside to the left if it turns left there.
	if ring[0].minus(ring[n-1]).cross(ring[1].minus(ring[0])) > 0 {
		stops[0].change = 1
	}
	return stops, nil
}

// outlines returns the closed rings that part a winding number of 0 from any other, each
// with the filled side to its left. Taking the other pass at every crossing divides a ring
// into ones that do not cross, and the winding number beside each is the same all along it.
func outlines(stops []stop) (rings [][]vertex) {
	sums := map[int]int{} // of the positions of a crossing's two passes
	for i, s := range stops {
		sums[s.crossing] += i
	}
	taken, left := make([]bool, len(stops)), 0
	for first, s := range stops {
		if left += s.change; taken[first] || left != 0 && left != 1 {
			continue
		}
		var ring []vertex
		for i := first; !taken[i]; {
			taken[i], ring = true, append(ring, stops[i].at)
			if i = (i + 1) % len(stops); stops[i].crossing != 0 {
				i = sums[stops[i].crossing] - i
			}
		}
		if ring = append(ring, s.at); left == 0 {
			slices.Reverse(ring)
		}
		rings = append(rings, ring)
	}
	return rings
}

// nest makes a polygon of each anticlockwise ring, and puts the others in them as holes.
func nest(rings [][]vertex) (shells shape, _ error) {
	var holes [][]vertex
	for _, ring := range rings {
		var area float64
		for i, v := range ring[1:] {
			area += ring[i].minus(ring[0]).cross(v.minus(ring[0]))
		}
		if area > 0 {
			shells = append(shells, [][]vertex{ring})
		} else {
			holes = append(holes, ring)
		}
	}
	ix, err := shells.index()
	if err != nil {
		return nil, err
	}
	for _, hole := range holes {
		at := hole[0].toward(hole[1], 0.5)
		if shell, _ := ix.Locate(at[0], at[1]); shell >= 0 {
			shells[shell] = append(shells[shell], hole)
		}
	}
	return shells, nil
}
