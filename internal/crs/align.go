// Package crs lines points up with polygons: it reads descriptions of coordinate
// systems, transforms points from one to another, and refuses pairs of inputs
// that would give a silently wrong answer.
//
// Coordinates are always in x, y order (longitude or easting first), whatever
// order a system's authority gives its axes.
//
// PROJ needs cgo. wroge/wgs84, the Go library, reads no WKT or PROJJSON, and
// transforms a point at a time where these projections take a block.
//
// It may import the standard library and internal/option.
package crs

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/polyslab/polyslab/internal/option"
)

const (
	// LonLat is longitude and latitude in degrees on WGS 84.
	LonLat = "OGC:CRS84"
	// Same, as the points' system, takes their numbers as they are and checks nothing.
	Same = "same"
	// Nowhere is both coordinates of a point that has no place in the polygons'
	// system. It is finite, so the point is outside rather than null.
	Nowhere = math.MaxFloat64
)

const (
	pointsOption   option.Name = "PointsCRS"
	polygonsOption option.Name = "PolygonsCRS"
	xOption        option.Name = "X"
	yOption        option.Name = "Y"
)

// Points is what is known about the system of some points.
type Points struct {
	Given    string // by the user: a system, Same, or empty; it overrides the rest
	Declared string // by the file, or empty
	X, Y     string // names of the coordinate columns, or empty for a column of geometries
	LonLat   bool   // the reader took the columns for longitude and latitude

	// Side, which may be nil, chooses between the two x of a point on the
	// antimeridian, if the polygons reach it from both sides.
	Side func(west, east, y float64) float64
}

// Alignment takes points to the coordinates of a set of polygons. It is immutable.
type Alignment struct {
	points   Points
	from, to *System // nil if unknown
	extent   Extent  // of the polygons

	kind string // the same for points that a Survey judges together; empty if it has nothing to go by
	vast bool   // the points are lengths, and those that could be degrees are a speck beside the polygons

	route
	quarter float64 // the pole's latitude in the points' units; 0 unless they are lon/lat
	turn    float64 // the period of x in the polygons' units; 0 if it has none

	west, east float64 // the range of x that fold leaves alone
	seam       bool    // both ends of that range are one place, and Points.Side must choose
}

// Align decides how points are compared with polygons that have the given
// system (empty if unknown) and extent.
func Align(points Points, polygons string, extent Extent) (*Alignment, error) {
	a := &Alignment{points: points, extent: extent}
	if isSame(points.Given) {
		return a, nil
	}
	to, unreadable := Parse(polygons)
	if unreadable != nil && cmp.Or(points.Given, points.Declared) == polygons {
		return a, nil // Whatever it is, it is the same on both sides.
	}
	var err error
	if a.from, err = points.system(); err != nil {
		return nil, err
	}
	if a.to = to; unreadable != nil {
		if a.from == nil {
			return a, nil // It could only have served the Survey.
		}
		return nil, option.Errorf("the polygons' coordinate system: %w; name it with %v, or set %v to %q if the points are in it too",
			unreadable, polygonsOption, pointsOption, Same)
	}
	if a.from != nil || a.to != nil {
		a.kind = fmt.Sprintf("%v %q %q", a.from, points.X, points.Y)
		a.vast = !a.inDegrees() && a.span() > 20_000
	}
	if a.from == nil {
		return a, nil
	}
	if err := a.checkDegrees(); err != nil {
		return nil, err
	}
	a.quarter = a.from.quarter()
	if a.to == nil {
		a.setTurn(4 * a.quarter)
		return a, nil
	}
	if a.route, err = newRoute(a.from, a.to, extent); err != nil {
		if a.astray != nil && !a.to.Geographic() && extent.FitsDegrees() {
			return nil, errPolygonsInDegrees
		}
		return nil, a.refusal(err)
	}
	a.setTurn(a.to.turn())
	return a, nil
}

func (a *Alignment) refusal(cause error) error {
	return option.Errorf("cannot transform points in %v to polygons in %v: %w; convert one file to the other's system first, "+
		"as with ogr2ogr -t_srs, or set %v to %q if their numbers already agree", a.from, a.to, cause, pointsOption, Same)
}

// caveat returns a note about datum shifts of an accuracy in metres, or nil if that is good enough.
func (a *Alignment) caveat(accuracy float64) error {
	const remedy = "to do better, convert one file first with a tool that has the local grids"
	switch accuracy += a.accuracy; {
	case accuracy >= unknownAccuracy:
		return fmt.Errorf("the datum shift %v has no known accuracy where some of the points lie; %s", a.ends(), remedy)
	case accuracy > 2:
		return fmt.Errorf("the datum shift %v has an accuracy of %.3g m; %s", a.ends(), accuracy, remedy)
	}
	return nil
}

func (a *Alignment) ends() string { return fmt.Sprintf("from %v to %v", a.from, a.to) }

// span returns about how far the polygons reach, in metres or feet.
func (a *Alignment) span() float64 {
	span := max(a.extent.MaxX-a.extent.MinX, a.extent.MaxY-a.extent.MinY)
	if a.to != nil && a.to.Geographic() {
		return span * 111_000
	}
	return span
}

// setTurn chooses the one period of x that points are folded into: the usual
// -180..180 if the polygons lie within it or cover it, and otherwise one centred on them.
func (a *Alignment) setTurn(turn float64) {
	e, half := a.extent, turn/2
	a.turn, a.west, a.east = turn, -half, half
	switch {
	case e.MinX <= -half && e.MaxX >= half:
	case e.MinX < -half || e.MaxX > half:
		spare := max(0, turn-(e.MaxX-e.MinX)) / 2
		a.west, a.east = e.MinX-spare, e.MaxX+spare
	case e.MinX == -half:
		a.east = math.Nextafter(half, 0)
	case e.MaxX == half:
		a.west = math.Nextafter(-half, 0)
	}
	a.seam = a.points.Side != nil && a.east-a.west == turn && e.MaxX-e.MinX >= turn
}

// system returns the points' system, or nil if nothing declares it.
func (p Points) system() (*System, error) {
	s, err := Parse(p.Given)
	if err != nil {
		return nil, option.Errorf("%v: %w", pointsOption, err)
	}
	if s != nil {
		return s, nil // The user's word outweighs the columns' names too.
	}
	if s, err = Parse(p.Declared); err != nil {
		return nil, option.Errorf("the points' coordinate system: %w; name it with %v, or set that to %q if it is the polygons' too",
			err, pointsOption, Same)
	}
	if (s == nil || s.Geographic()) && namesLatitude(p.X) && namesLongitude(p.Y) {
		return nil, option.Errorf("x is longitude and y is latitude, but %v is %q and %v is %q; exchange them, "+
			"or, if it is the names that are wrong, set %v to the points' system, such as EPSG:4326", xOption, p.X, yOption, p.Y, pointsOption)
	}
	if s == nil && p.named() {
		return Parse(LonLat)
	}
	return s, nil
}

// TakenAs returns the system that the points' numbers are taken to be in, beside
// polygons in the given one. It is empty if neither side's is known.
func (p Points) TakenAs(polygons string) string {
	for _, name := range []string{p.Given, p.Declared} {
		if s, _ := Parse(name); s != nil {
			return name
		}
	}
	if !isSame(p.Given) && p.named() {
		return LonLat
	}
	return cmp.Or(p.Declared, polygons)
}

func isSame(given string) bool { return strings.EqualFold(strings.TrimSpace(given), Same) }

// checkDegrees refuses polygons that would be taken for degrees and cannot be.
func (a *Alignment) checkDegrees() error {
	assumed, claimed := a.to == nil && a.from.Geographic(), a.to != nil && a.to.quarter() == 90
	switch {
	case a.extent.FitsDegrees():
	case (assumed || claimed) && a.extent.fitsOnlySwapped():
		return option.Errorf("the polygons (%v) cannot be degrees as they are: %w; if they are not degrees at all, name their system with %v",
			a.extent, a.swappedPolygons(), polygonsOption)
	case assumed:
		return option.Errorf("the points are longitude and latitude, but the polygons (%v) cannot be degrees and do not say what they are; "+
			"name their system with %v, or set %v to %q to take the numbers as they are", a.extent, polygonsOption, pointsOption, Same)
	case claimed:
		return option.Errorf("the polygons claim to be in %v, but they (%v) cannot be degrees; "+
			"name their true system with %v, or set %v to %q to take the numbers as they are", a.to, a.extent, polygonsOption, pointsOption, Same)
	}
	return nil
}

// String says what is done to the points, or is empty if they are not transformed.
func (a *Alignment) String() string {
	if !a.moves() {
		return ""
	}
	return a.ends()
}

// LonLat reports whether the points are known to be longitude and latitude.
func (a *Alignment) LonLat() bool { return a.quarter != 0 }
