// Package workload generates seeded polygon sets and points for benchmarks and tests.
//
// It may import index.
package workload

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"

	"github.com/polyslab/polyslab/index"
)

// Points returns n points for a set of polygons. The distributions are:
//
//   - uniform: anywhere in the set's bounding box.
//   - clustered: in 100 Gaussian clusters of many sizes, each centred on a vertex.
//   - near: a random spot on a random edge, plus Gaussian noise of that edge's length.
//   - track: a random walk through the box, so that neighbours in the list are neighbours on the map.
//   - grid: uniform, rounded to whole numbers, so that on an integer level many lie on edges.
//   - vertex: all on one vertex.
//
// All but track are in random order.
func Points(p *index.Polygons, distribution string, n int, seed uint64) (x, y []float64, err error) {
	r := rand.New(rand.NewPCG(seed, 0))
	box := p.Bounds()
	if box.Empty() {
		box = index.Box{MaxX: 1, MaxY: 1}
	}
	// at takes fractions of the box. This form cannot overflow within it.
	at := func(s, t float64) (float64, float64) {
		return box.MinX*(1-s) + box.MaxX*s, box.MinY*(1-t) + box.MaxY*t
	}
	var edges []edge
	if distribution == "clustered" || distribution == "near" || distribution == "vertex" {
		edges = make([]edge, 0, p.Edges())
		for e := range edgesOf(p) {
			edges = append(edges, e)
		}
		if len(edges) == 0 {
			return nil, nil, errors.New("there are no edges to put points near; use uniform points")
		}
	}

	var next func() (float64, float64)
	switch distribution {
	case "uniform":
		next = func() (float64, float64) { return at(r.Float64(), r.Float64()) }
	case "grid":
		next = func() (float64, float64) {
			x, y := at(r.Float64(), r.Float64())
			return math.Round(x), math.Round(y)
		}
	case "vertex":
		e := edges[r.IntN(len(edges))]
		next = func() (float64, float64) { return e.ax, e.ay }
	case "near":
		next = func() (float64, float64) {
			e, along := edges[r.IntN(len(edges))], r.Float64()
			length := math.Hypot(e.bx-e.ax, e.by-e.ay)
			return e.ax + along*(e.bx-e.ax) + length*r.NormFloat64(), e.ay + along*(e.by-e.ay) + length*r.NormFloat64()
		}
	case "clustered":
		var clusters [100]struct{ x, y, spread float64 }
		for i := range clusters {
			e, c := edges[r.IntN(len(edges))], &clusters[i]
			c.x, c.y, c.spread = e.ax, e.ay, math.Hypot(box.MaxX-box.MinX, box.MaxY-box.MinY)*math.Pow(10, -3+1.5*r.Float64())
		}
		next = func() (float64, float64) {
			c := clusters[r.IntN(len(clusters))]
			return c.x + c.spread*r.NormFloat64(), c.y + c.spread*r.NormFloat64()
		}
	case "track":
		const stride = 1e-4
		s, t, heading := r.Float64(), r.Float64(), 0.0
		bounce := func(v float64) float64 { return math.Abs(math.Remainder(v, 2)) }
		next = func() (float64, float64) {
			heading += r.NormFloat64() / 20
			dt, ds := math.Sincos(heading)
			s, t = s+stride*ds, t+stride*dt
			return at(bounce(s), bounce(t))
		}
	default:
		return nil, nil, fmt.Errorf("no distribution is called %q; choose uniform, clustered, near, track, grid or vertex", distribution)
	}
	x, y = make([]float64, n), make([]float64, n)
	for i := range x {
		x[i], y[i] = next()
	}
	return x, y, nil
}

type edge struct{ ax, ay, bx, by float64 }

func edgesOf(p *index.Polygons) iter.Seq[edge] {
	return func(yield func(edge) bool) {
		for polygon := range p.Len() {
			for part := range p.Parts(polygon) {
				for x, y := range part.Rings() {
					for i := 1; i < len(x); i++ {
						if !yield(edge{x[i-1], y[i-1], x[i], y[i]}) {
							return
						}
					}
				}
			}
		}
	}
}
