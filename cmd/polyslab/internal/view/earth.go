package view

import (
	"math"
	"slices"

	"github.com/polyslab/polyslab/cmd/polyslab/internal/plot"
	"github.com/polyslab/polyslab/index"
)

// world returns the map that holds the points, if they are longitude and latitude.
func (s *Scene) world() (_ index.Box, ok bool) {
	points := s.Points.bounds
	west := min(max(-180, points.MaxX-360), points.MinX)
	world := index.Box{MinX: west, MinY: -90, MaxX: west + 360, MaxY: 90}
	return world, plot.InDegrees(s.Layer) && world.Union(points) == world
}

// onEarth returns a shape that means the same when it is read as longitude and latitude.
// What was drawn beside the map would be read as lying on its other side, or as not
// being degrees, and an edge across half of it as going either way round.
func (s shape) onEarth(world index.Box) (kept shape) {
	for _, rings := range s {
		var polygon [][]vertex
		for _, ring := range rings {
			ring = clip(clip(ring, 0, world.MinX, -1), 0, world.MaxX, 1)
			ring = clip(clip(ring, 1, world.MinY, -1), 1, world.MaxY, 1)
			for i := 1; i < len(ring); i++ {
				for math.Abs(ring[i][0]-ring[i-1][0]) > 180 {
					ring = slices.Insert(ring, i, ring[i-1].toward(ring[i], 0.5))
				}
			}
			if len(ring) > 0 {
				polygon = append(polygon, ring)
			}
		}
		if polygon != nil {
			kept = append(kept, polygon)
		}
	}
	return kept
}

// clip cuts off what a closed ring has beyond a limit on an axis, on the side that sign gives.
func clip(ring []vertex, axis int, limit, sign float64) (kept []vertex) {
	beyond := func(v vertex) bool { return sign*v[axis] > sign*limit }
	for i, b := range ring {
		if a := ring[max(i-1, 0)]; beyond(a) != beyond(b) {
			crossing := a.toward(b, (limit-a[axis])/(b[axis]-a[axis]))
			crossing[axis] = limit
			kept = append(kept, crossing)
		}
		if !beyond(b) {
			kept = append(kept, b)
		}
	}
	if len(kept) > 0 && kept[0] != kept[len(kept)-1] {
		kept = append(kept, kept[0])
	}
	return kept
}
