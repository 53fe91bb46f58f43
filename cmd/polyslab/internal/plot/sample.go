package plot

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/polyslab/polyslab/index"
)

// Sample keeps a uniform sample of a stream of points, the same on every run.
type Sample struct {
	X, Y   []float64
	Owners []int32
	Seen   int64 // not counting null points

	random rand.PCG
}

// NewSample starts a sample of at most size points.
func NewSample(size int) *Sample {
	return &Sample{X: make([]float64, 0, size), Y: make([]float64, 0, size), Owners: make([]int32, 0, size)}
}

// Add offers points with their owners.
func (s *Sample) Add(x, y []float64, owners []int32) {
	for i, owner := range owners {
		if owner == index.Invalid {
			continue
		}
		s.Seen++
		if len(s.X) < cap(s.X) {
			s.X, s.Y, s.Owners = append(s.X, x[i]), append(s.Y, y[i]), append(s.Owners, owner)
		} else if slot, _ := bits.Mul64(s.random.Uint64(), uint64(s.Seen)); slot < uint64(len(s.X)) {
			s.X[slot], s.Y[slot], s.Owners[slot] = x[i], y[i], owner
		}
	}
}

// Extent returns what a picture of the polygons and the points should show. It
// reaches out to points that lie near the polygons, and to distant ones only if
// they are the majority, so that a few strays do not shrink the rest to a speck.
func (s *Sample) Extent(polygons index.Box) index.Box {
	const enough, strays, near = 20_000, 0.005, 3
	var xs, ys []float64
	home, away := Padded(polygons), 0
	for i := 0; i < len(s.X); i += 1 + len(s.X)/enough {
		x, y := s.X[i], s.Y[i]
		xs, ys = append(xs, x), append(ys, y)
		if polygons.Empty() || x < home.MinX || x > home.MaxX || y < home.MinY || y > home.MaxY {
			away++
		}
	}
	skipped := int(strays * float64(len(xs)))
	if away <= skipped {
		return polygons
	}
	slices.Sort(xs)
	slices.Sort(ys)
	last := len(xs) - 1 - skipped
	both := index.Box{
		MinX: min(polygons.MinX, xs[skipped]), MaxX: max(polygons.MaxX, xs[last]),
		MinY: min(polygons.MinY, ys[skipped]), MaxY: max(polygons.MaxY, ys[last]),
	}
	side := func(b index.Box) float64 { return max(b.MaxX-b.MinX, b.MaxY-b.MinY) }
	if 2*away > len(xs) || side(both) <= near*side(home) {
		return both
	}
	return polygons
}
