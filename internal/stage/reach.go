package stage

import (
	"strconv"
	"strings"
	"sync"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/crs"
	"github.com/polyslab/polyslab/internal/option"
	"github.com/polyslab/polyslab/kernel"
)

const optionNearest option.Name = "Nearest"

// Reach is Options.Nearest, settled against the polygons' coordinate system.
type Reach struct {
	text       string
	hasUnit    bool
	undeclared bool    // the polygons' system is unknown, so it is the points'
	limit      float64 // in metres on the Earth, else in the polygons' units
	degrees    float64 // in the polygons' unit; 0 on the plane
	perUnit    float64 // from what a search returns to the column "distance"
	nearest    func() *index.Nearest
}

// units has the metres in each, with a longer name before one that it ends with.
var units = []struct {
	name   string
	metres float64
}{{"km", 1000}, {"m", 1}, {"ft", 0.3048}, {"mi", 1609.344}}

// parseDistance returns metres if the text has a unit.
func parseDistance(text string) (limit float64, hasUnit bool, err error) {
	number, metres := strings.ToLower(strings.TrimSpace(text)), 1.0
	for _, unit := range units {
		if number, hasUnit = strings.CutSuffix(number, unit.name); hasUnit {
			metres = unit.metres
			break
		}
	}
	limit, err = strconv.ParseFloat(strings.TrimSpace(number), 64)
	if limit *= metres; err != nil || limit < 0 || !kernel.Finite(limit, 0) {
		return 0, false, option.Errorf("%v is %q; give a length such as 500m, 2.5km, 300ft or 1mi, or a number in the polygons' units", optionNearest, text)
	}
	return limit, hasUnit, nil
}

// NewReach reads a distance for the polygons of an index, which have an extent and a system.
func NewReach(text string, ix *index.Index, extent crs.Extent, polygonsCRS, pointsCRS string) (*Reach, error) {
	limit, hasUnit, err := parseDistance(text)
	if err != nil {
		return nil, err
	}
	// A system that cannot be read is as unknown here; it is Align that reports it.
	system, _ := crs.Parse(polygonsCRS)
	if system == nil {
		system, _ = crs.Parse(pointsCRS)
	}
	r := &Reach{text: text, hasUnit: hasUnit, undeclared: system == nil, limit: limit, perUnit: 1}
	r.nearest = sync.OnceValue(func() *index.Nearest { return r.Search(ix) })
	asTheyAre := strings.EqualFold(strings.TrimSpace(pointsCRS), crs.Same)
	switch {
	case !hasUnit && !r.undeclared && system.Geographic() && !asTheyAre:
		return nil, r.needsUnit()
	case !hasUnit:
	case r.undeclared && extent.FitsDegrees():
		r.degrees = 1
	case r.undeclared || system.Unit() == 0:
		return nil, r.needsNumber()
	case !system.Geographic():
		r.limit, r.perUnit = limit/system.Unit(), system.Unit()
	case !scaled(extent, system.Unit()).FitsDegrees():
		return nil, option.Errorf("the polygons claim to be in %v, but they (%v) cannot be degrees; name their true system with %v",
			system, extent, option.Name("PolygonsCRS"))
	default:
		r.degrees = system.Unit()
	}
	return r, nil
}

func scaled(e crs.Extent, by float64) crs.Extent {
	return crs.Extent{MinX: e.MinX * by, MinY: e.MinY * by, MaxX: e.MaxX * by, MaxY: e.MaxY * by}
}

// Search returns a search of an index that goes so far.
func (r *Reach) Search(ix *index.Index) *index.Nearest {
	if r.degrees != 0 {
		return ix.NearestOnEarth(r.limit, r.degrees)
	}
	return ix.Nearest(r.limit)
}

// Check settles what had to wait for the points' coordinate system. A nil Reach passes.
func (r *Reach) Check(alignment *crs.Alignment) error {
	switch {
	case r == nil || !r.undeclared || r.hasUnit == alignment.LonLat():
		return nil
	case r.hasUnit:
		return r.needsNumber()
	}
	return r.needsUnit()
}

func (r *Reach) needsUnit() error {
	return option.Errorf("%v is %q, but the coordinates are longitude and latitude; add a unit, as in 500m or 2km", optionNearest, r.text)
}

func (r *Reach) needsNumber() error {
	return option.Errorf("%v is %q, but the polygons' units are not known to be lengths on the ground; "+
		"give a bare number in their units, or name their system with %v", optionNearest, r.text, option.Name("PolygonsCRS"))
}
