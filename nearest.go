package polyslab

import (
	"strconv"
	"strings"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/crs"
	"github.com/polyslab/polyslab/internal/option"
	"github.com/polyslab/polyslab/kernel"
)

const optionNearest option.Name = "Nearest"

// reach is Options.Nearest, settled against the polygons' coordinate system.
type reach struct {
	*index.Nearest
	inMetres   bool    // the limit came with a unit
	perUnit    float64 // from what Find returns to the column "distance"
	undeclared bool    // the polygons' system is unknown, so it is the points'
}

func parseDistance(text string) (limit float64, inMetres bool, err error) {
	number, inMetres := strings.CutSuffix(strings.ToLower(strings.TrimSpace(text)), "m")
	perUnit := 1.0
	if kilo, ok := strings.CutSuffix(number, "k"); ok && inMetres {
		number, perUnit = kilo, 1000
	}
	limit, err = strconv.ParseFloat(strings.TrimSpace(number), 64)
	if limit *= perUnit; err != nil || limit < 0 || !kernel.Finite(limit, 0) {
		return 0, false, option.Errorf("%v is %q; give a length such as 500m or 2.5km, or a number in the polygons' units", optionNearest, text)
	}
	return limit, inMetres, nil
}

// newReach returns nil if Options.Nearest is not set.
func (e *engine) newReach(ix *index.Index) (*reach, error) {
	if e.opts.Nearest == "" {
		return nil, nil
	}
	limit, inMetres, err := parseDistance(e.opts.Nearest)
	if err != nil {
		return nil, err
	}
	// A system that cannot be read is as unknown here; it is Align that reports it.
	system, _ := crs.Parse(e.layer.CRS)
	r := &reach{inMetres: inMetres, perUnit: 1, undeclared: system == nil}
	if r.undeclared {
		system, _ = crs.Parse(e.opts.PointsCRS)
		r.undeclared = system == nil
	}
	asTheyAre := strings.EqualFold(strings.TrimSpace(e.opts.PointsCRS), crs.Same)
	switch {
	case !inMetres && !r.undeclared && system.Geographic() && !asTheyAre:
		return nil, e.needsUnit()
	case !inMetres:
		r.Nearest = ix.Nearest(limit)
	case r.undeclared && e.extent.FitsDegrees():
		r.Nearest = ix.NearestOnEarth(limit, 1)
	case r.undeclared || system.Unit() == 0:
		return nil, e.needsNumber()
	case !system.Geographic():
		r.Nearest, r.perUnit = ix.Nearest(limit/system.Unit()), system.Unit()
	case !scaled(e.extent, system.Unit()).FitsDegrees():
		return nil, option.Errorf("the polygons claim to be in %v, but they (%v) cannot be degrees; name their true system with %v",
			system, e.extent, option.Name("PolygonsCRS"))
	default:
		r.Nearest = ix.NearestOnEarth(limit, system.Unit())
	}
	return r, nil
}

func scaled(e crs.Extent, by float64) crs.Extent {
	return crs.Extent{MinX: e.MinX * by, MinY: e.MinY * by, MaxX: e.MaxX * by, MaxY: e.MaxY * by}
}

// checkReach settles what had to wait for the points' coordinate system.
func (e *engine) checkReach(alignment *crs.Alignment) error {
	switch r := e.reach; {
	case r == nil || !r.undeclared || r.inMetres == alignment.LonLat():
		return nil
	case r.inMetres:
		return e.needsNumber()
	}
	return e.needsUnit()
}

func (e *engine) needsUnit() error {
	return option.Errorf("%v is %q, but the coordinates are longitude and latitude; add a unit, as in 500m or 2km", optionNearest, e.opts.Nearest)
}

func (e *engine) needsNumber() error {
	return option.Errorf("%v is %q, but the polygons' units are not known to be lengths on the ground; "+
		"give a bare number in their units, or name their system with %v", optionNearest, e.opts.Nearest, option.Name("PolygonsCRS"))
}

// adopt gives each unmatched point of a block to the nearest polygon in reach.
func (p *pass) adopt(w *workspace, start int, x, y []float64, owners []int32) {
	var distances []float64
	if p.distances != nil {
		distances = p.distances[start : start+len(x)]
		clear(distances)
	}
	p.reach.Adopt(x, y, owners, distances)
	if p.reach.perUnit != 1 {
		move(distances, distances, p.reach.perUnit, 0)
	}
	if p.ownedBits != nil {
		kernel.Above(owners, None, bitsOf(p.ownedBits, start, start+len(x)))
	}
	if p.findsAll {
		w.matches.addNearest(owners)
	}
}
