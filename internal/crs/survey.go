package crs

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/polyslab/polyslab/internal/option"
)

// Survey watches the points of one whole run for signs that they do not line up
// with the polygons. It costs nothing once a point has fallen in the polygons'
// extent. The zero value is ready, and it is safe for concurrent use.
type Survey struct {
	hit        atomic.Bool // a point fell in the polygons' extent
	beyondPole atomic.Int64

	mu        sync.Mutex
	alignment *Alignment // nil until a finite point is seen
	misses    evidence
	buffers   sync.Pool // of *[2]scratch
}

// evidence describes finite points that missed the polygons' extent.
type evidence struct {
	given, aligned Extent
	points         int64
	degrees        int64 // points that could be longitude and latitude
	large          int64 // points that could not be, in either order
	swapped        int64 // points that would have hit with x and y exchanged
}

// BeyondPole returns the number of points made null by a latitude beyond ±90°.
func (s *Survey) BeyondPole() int64 { return s.beyondPole.Load() }

func (s *Survey) observe(a *Alignment, x, y []float64) {
	buf, ok := s.buffers.Get().(*[2]scratch)
	if !ok {
		buf = new([2]scratch)
	}
	defer s.buffers.Put(buf)
	aligned := func(x, y []float64) ([]float64, []float64) {
		return a.Apply(x, y, buf[0][:], buf[1][:], nil)
	}

	seen := evidence{given: emptyExtent(), aligned: emptyExtent()}
	for len(x) > 0 {
		n := min(len(x), blockSize)
		ax, ay := aligned(x[:n], y[:n])
		for i := range n {
			if a.extent.holds(ax[i], ay[i]) {
				s.hit.Store(true)
				return
			}
			seen.add(x[i], y[i], ax[i], ay[i])
		}
		ax, ay = aligned(y[:n], x[:n])
		for i := range n {
			if a.extent.holds(ax[i], ay[i]) {
				seen.swapped++
			}
		}
		x, y = x[n:], y[n:]
	}
	if seen.points == 0 {
		return
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.alignment != nil {
		seen.merge(s.misses)
	}
	s.alignment, s.misses = a, seen
}

func (e *evidence) add(x, y, alignedX, alignedY float64) {
	if !finite(x, y) {
		return
	}
	e.points++
	if !e.given.holds(x, y) {
		e.given = e.given.union(Extent{x, y, x, y})
	}
	if alignedX < Nowhere && !e.aligned.holds(alignedX, alignedY) {
		e.aligned = e.aligned.union(Extent{alignedX, alignedY, alignedX, alignedY})
	}
	switch x, y := math.Abs(x), math.Abs(y); {
	case x > 360 || y > 360:
		e.large++
	case x <= 90 || y <= 90:
		e.degrees++
	}
}

func (e *evidence) merge(o evidence) {
	e.given, e.aligned = e.given.union(o.given), e.aligned.union(o.aligned)
	e.points += o.points
	e.degrees += o.degrees
	e.large += o.large
	e.swapped += o.swapped
}

// most goes by the majority, since real tables have a few wild rows.
func (e *evidence) most(count int64) bool { return 2*count > e.points }

// Check is called after the last point. It fails if no point fell in the
// polygons' extent and the coordinates themselves suggest why.
func (s *Survey) Check() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hit.Load() || s.alignment == nil {
		return nil
	}
	cause := s.alignment.diagnose(&s.misses, s.BeyondPole() > 0)
	if cause == nil {
		return nil
	}
	return option.Errorf("no point falls in the polygons' extent (points: %v; polygons: %v): %w",
		s.misses.given, s.alignment.extent, cause)
}

// diagnose returns the likely reason why every point missed, or nil if they simply lie elsewhere.
func (a *Alignment) diagnose(e *evidence, beyondPole bool) error {
	// Points scattered all around a small extent can hit it by chance when
	// swapped, so a few such hits count only beside a second sign.
	if e.most(e.swapped) || e.swapped > 0 && (beyondPole || !e.aligned.overlaps(a.extent)) {
		return option.Errorf("x and y look swapped; exchange them with %v and %v, or set %v to %q if they are right",
			option.Name("X"), option.Name("Y"), pointsOption, Same)
	}
	switch {
	case a.from == nil && a.to.Geographic() && e.most(e.large):
		return option.Errorf("the points look like metres or feet, but the polygons are in degrees, in %v; name the points' system with %v",
			a.to, pointsOption)
	case a.from == nil && !a.to.Geographic() && e.most(e.degrees) && !a.extent.FitsDegrees():
		return option.Errorf("the points look like degrees, but the polygons are in %v; if the points are longitude and latitude, set %v to EPSG:4326",
			a.to, pointsOption)
	case a.from == nil:
	case a.from.Geographic() && e.most(e.large):
		return option.Errorf("the points are taken for longitude and latitude, but look like metres or feet; name their true system with %v", pointsOption)
	case !a.from.Geographic() && e.most(e.degrees):
		return option.Errorf("the points are taken to be in %v, but look like degrees; if they are longitude and latitude, set %v to EPSG:4326",
			a.from, pointsOption)
	}
	return a.diagnosePolygons(e)
}

// diagnosePolygons looks for polygons whose numbers do not suit what is said of them.
func (a *Alignment) diagnosePolygons(e *evidence) error {
	degrees := a.extent.FitsDegrees()
	switch {
	case a.to != nil && a.to.Geographic():
		if !degrees && e.most(e.degrees) {
			return option.Errorf("the polygons claim to be in %v, but look like metres or feet; name their true system with %v", a.to, polygonsOption)
		}
	case degrees && (e.most(e.large) || a.to != nil && len(a.steps) > 0):
		return option.Errorf("the polygons look like degrees, but are being compared with metres or feet; if they are longitude and latitude, set %v to EPSG:4326",
			polygonsOption)
	}
	return nil
}
