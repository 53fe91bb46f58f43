// Package shapes turns a layer's features, as they were read, into the planar
// polygons that are indexed: it makes areas of closed lines and of points with a
// radius, flattens great circles, and cuts what crosses 180° or holds a pole.
// A layer that needs none of this is neither copied nor read through.
//
// It may import index, internal/{crs,option,ordered} and golang/geo.
package shapes

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/crs"
	"github.com/polyslab/polyslab/internal/option"
)

// Edges says which way an edge runs between two vertices of longitude and latitude.
// The empty value is Planar, but refuses an edge that Wrap would read otherwise.
type Edges string

// The kinds of edge.
const (
	Planar    Edges = "planar"    // straight, as written
	Wrap      Edges = "wrap"      // straight, the short way round the Earth
	Spherical Edges = "spherical" // along a great circle
)

const (
	edgesOption     option.Name = "Edges"
	radiusOption    option.Name = "Radius"
	toleranceOption option.Name = "Tolerance"

	defaultTolerance = 0.01
	// maxFlattened is the most vertices that a layer's curves may need: 1 GiB of them.
	maxFlattened = 1 << 26
)

// Options says what the features' numbers mean.
type Options struct {
	CRS       string // of the polygons; empty if unknown
	PointsCRS string // a system, crs.Same, or empty if that is not known yet
	Edges     Edges
	// Radius, if set, gives the radius of a feature's points as text, or "" for
	// none: in metres on longitude and latitude, else in the polygons' units.
	Radius func(polygon int) string
	// Tolerance is how far a flattened curve may stray, in the units of Radius; 0 for the default.
	Tolerance float64
	Fill      index.Fill // if set, overrides each part's own rule
	Workers   int        // 0 for all cores
}

// Settled is a layer's polygons, ready to be indexed.
type Settled struct {
	Polygons *index.Polygons // those given, unless something had to change
	Notes    []string

	provisional bool // the polygons were taken as a plane, and would differ as degrees
	crs         string
}

// ChangesFor reports whether points in a system, which may be empty, show the
// polygons to be longitude and latitude where that matters. Such points need
// Settle again, with Options.PointsCRS set; all of them get the same result.
func (s Settled) ChangesFor(points string) bool {
	return s.provisional && points != "" && Options{CRS: s.crs, PointsCRS: points}.surface(0) == globe
}

// ErrFeatures matches every error of Settle, so that a caller can name the polygons' file.
var ErrFeatures = errors.New("the features cannot be made into polygons")

type featuresError struct{ error }

func (e featuresError) Unwrap() []error { return []error{e.error, ErrFeatures} }

// Settle returns the polygons to index. They keep their numbers.
func Settle(p *index.Polygons, o Options) (Settled, error) {
	s, err := settle(p, o)
	if err != nil {
		return Settled{}, featuresError{err}
	}
	return s, nil
}

func settle(p *index.Polygons, o Options) (Settled, error) {
	bounds := p.Bounds()
	marks := surveyMarks(p)
	if marks.areOutlines = bounds.Empty() && marks.onlyClosedLines(); marks.areOutlines {
		var err error
		if p, err = fillLines(p); err != nil {
			return Settled{}, err
		}
		bounds = p.Bounds()
	}
	discs, err := discsOf(p, o.Radius)
	if err != nil {
		return Settled{}, err
	}
	reach := max(-bounds.MinX, bounds.MaxX)
	for _, d := range discs {
		reach = max(reach, math.Abs(d.x))
	}
	on := o.surface(reach)
	if err := o.check(on); err != nil {
		return Settled{}, err
	}
	s := Settled{Polygons: p, crs: o.CRS}
	if s.Notes, err = marks.report(p, discs, o.Radius != nil); err != nil {
		return Settled{}, err
	}

	var polar bool
	var ambiguous error
	if (on == globe || on == undecided) && o.Edges == "" && plausible(bounds) {
		polar, ambiguous = findLongEdges(p, bounds)
	}
	if polar && on == globe {
		o.Edges = Wrap // No edge is ambiguous, so it changes only the step from 180 to -180.
	}
	astray := plausible(bounds) && (width(bounds) > turn+1e-9 || bounds.MinX < -turn || bounds.MaxX > turn)
	switch {
	case on != globe:
		s.provisional = on == undecided && (ambiguous != nil || polar || astray || len(discs) > 0)
		if len(discs) > 0 {
			s.Polygons, err = addPlanarDiscs(p, discs, o.Tolerance)
		}
	case ambiguous != nil:
		err = ambiguous
	case !plausible(bounds) && (o.curves() || len(discs) > 0):
		err = option.Errorf("the polygons (%v) cannot be degrees, as %v and %v take them to be; name their true system with %v",
			crs.Extent(bounds), edgesOption, radiusOption, option.Name("PolygonsCRS"))
	case astray || len(discs) > 0 || o.Edges == Spherical || o.Edges == Wrap && width(bounds) > half:
		s.Polygons, err = layOut(p, discs, o)
	}
	return s, err
}

// surface is what a layer's coordinates lie on.
type surface uint8

const (
	plane      surface = iota
	globe              // longitude and latitude in degrees
	otherAngle         // the same in grads or radians
	undecided          // a plane, unless the points show it to be the globe
)

// surface decides for features whose x is at most reach from 0.
func (o Options) surface(reach float64) surface {
	// A system that cannot be read is as unknown here; it is crs.Align that reports it.
	system, _ := crs.Parse(o.CRS)
	points, _ := crs.Parse(o.PointsCRS)
	// Formats give this system to a file that names none, which may be a game's.
	// It is believed for as long as the longitudes are the usual ones.
	assumed := o.CRS == crs.LonLat
	unsure := system == nil || assumed && reach > half+slackX
	switch {
	case o.curves() && (unsure || assumed):
		return globe
	case strings.EqualFold(strings.TrimSpace(o.PointsCRS), crs.Same) && (unsure || assumed):
		return plane
	case points == nil && unsure:
		return undecided
	}
	switch system = cmp.Or(system, points); {
	case !system.Geographic():
		return plane
	case system.Unit() != 1:
		return otherAngle
	}
	return globe
}

// curves reports whether the edges are of a kind that only the globe has.
func (o Options) curves() bool { return o.Edges == Wrap || o.Edges == Spherical }

func (o Options) check(on surface) error {
	switch {
	case o.Edges != "" && o.Edges != Planar && !o.curves():
		return option.Errorf("%v is %q; give %s, %s or %s", edgesOption, o.Edges, Planar, Wrap, Spherical)
	case !(o.Tolerance >= 0) || math.IsInf(o.Tolerance, 0):
		return option.Errorf("%v is %v; give a distance above zero", toleranceOption, o.Tolerance)
	case o.curves() && on != globe:
		return option.Errorf("%q edges need longitude and latitude in degrees, which the polygons are not in; give %v %s to take the edges as straight",
			o.Edges, edgesOption, Planar)
	case o.Radius != nil && on == otherAngle:
		return option.Errorf("%v needs longitude and latitude in degrees; convert the file first, as with ogr2ogr -t_srs EPSG:4326", radiusOption)
	}
	return nil
}

func tooFine(tolerance float64) error {
	return option.Errorf("flattening the curves to within %g needs more than the limit of %d vertices; set a larger %v", tolerance, maxFlattened, toleranceOption)
}

func inFeature(polygon int, err error) error { return fmt.Errorf("feature %d: %w", polygon, err) }

// run is a range of polygons.
type run struct{ first, end int }

// rebuild adds a polygon to a set for each in a run of p's, and passes on that one's parts and discs.
func rebuild(to, p *index.Polygons, polygons run, discs []disc, addPart func(index.Part) error, addDisc func(disc) error) (*index.Polygons, error) {
	for polygon := polygons.first; polygon < polygons.end; polygon++ {
		to.AddPolygon()
		for part := range p.Parts(polygon) {
			if err := addPart(part); err != nil {
				return nil, inFeature(polygon, err)
			}
		}
		for ; len(discs) > 0 && discs[0].polygon == polygon; discs = discs[1:] {
			if err := addDisc(discs[0]); err != nil {
				return nil, inFeature(polygon, err)
			}
		}
	}
	return to, nil
}

// copyPart adds a part to the last polygon of a set, by way of a buffer that it returns.
func copyPart(to *index.Polygons, part index.Part, xy []float64) ([]float64, error) {
	to.AddPart(part.Fill())
	for x, y := range part.Rings() {
		xy = xy[:0]
		for i := range x {
			xy = append(xy, x[i], y[i])
		}
		if err := to.AddRing(xy); err != nil {
			return nil, err
		}
	}
	return xy, nil
}
