package crs

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/polyslab/polyslab/internal/option"
)

// evidence is a sample of a run's points, on which explanations are tried.
type evidence struct {
	*Alignment
	x, y []float64 // distinct places
	rows []int64   // at each
	box  Extent
	hit  []bool // whether each falls in the polygons' extent

	anyHit bool // of all the run's points, sampled or not
}

func newEvidence(a *Alignment, rows map[place]int64, anyHit bool) *evidence {
	e := &evidence{Alignment: a, box: emptyExtent(), anyHit: anyHit}
	for p, n := range rows {
		e.x, e.y, e.rows = append(e.x, p.x), append(e.y, p.y), append(e.rows, n)
		e.box = e.box.union(Extent{p.x, p.y, p.x, p.y})
	}
	e.hit = e.hitsIf(func(x, y float64) (_, _ float64) { return x, y })
	return e
}

// hitsIf tells which places would fall in the polygons' extent after a change.
func (e *evidence) hitsIf(change func(x, y float64) (_, _ float64)) []bool {
	x, y, hits := make([]float64, len(e.x)), make([]float64, len(e.x)), make([]bool, len(e.x))
	for i := range x {
		x[i], y[i] = change(e.x[i], e.y[i])
	}
	x, y = e.Apply(x, y, x, y, nil)
	for i := range hits {
		hits[i] = e.extent.holds(x[i], y[i])
	}
	return hits
}

// share is the part of the sample of which something is true.
type share struct {
	places int
	part   float64
}

// count takes the lesser of the parts of the rows and of the places, so that
// neither a placeholder in many rows nor a scatter of wild ones passes for the bulk.
func (e *evidence) count(is func(i int) bool) (s share) {
	var rows, all int64
	for i, n := range e.rows {
		if all += n; is(i) {
			rows += n
			s.places++
		}
	}
	s.part = min(float64(rows)/float64(all), float64(s.places)/float64(len(e.rows)))
	return s
}

func (e *evidence) look(like func(x, y float64) bool) share {
	return e.count(func(i int) bool { return like(e.x[i], e.y[i]) })
}

// gain counts the places that miss as they are, and are among the hits given.
func (e *evidence) gain(hits []bool) share {
	return e.count(func(i int) bool { return hits[i] && !e.hit[i] })
}

func (s share) most() bool { return s.part > 0.5 }

// many is more than the wild rows of a real table.
func (s share) many() bool { return s.part > 0.1 && s.places >= 10 }

// likeDegrees reports whether two numbers could be longitude and latitude, in either order.
func likeDegrees(x, y float64) bool {
	x, y = math.Abs(x), math.Abs(y)
	return x <= 360 && y <= 90 || x <= 90 && y <= 360
}

// likeGrid takes the numbers of a map's grid, which those of a game or a drawing seldom reach.
func likeGrid(x, y float64) bool { return max(math.Abs(x), math.Abs(y)) > 1e5 }

// likeMetres excepts a real degree beside a placeholder such as -9999.
func likeMetres(x, y float64) bool {
	x, y = math.Abs(x), math.Abs(y)
	return likeGrid(x, y) || max(x, y) > 360 && min(x, y) > 90
}

// likeScaledDegrees takes numbers beyond those of any grid, the largest of which reach 46,000 km.
func likeScaledDegrees(x, y float64) bool {
	return max(math.Abs(x), math.Abs(y)) > 5e7 && likeDegrees(x/1e7, y/1e7)
}

// judge returns why the run must fail, or else what is doubtful about it. It
// returns neither for points that simply lie elsewhere.
func (e *evidence) judge() (fault, doubt error) {
	hits := e.count(func(i int) bool { return e.hit[i] })
	swapped, maybeSwapped := e.swapped(hits)
	metres, maybeMetres := e.metresAsDegrees()
	fault = cmp.Or(e.degreesAsMetres(hits), swapped, e.scaledDegrees(), metres, e.wrongPolygons(hits))
	if fault != nil {
		return option.Errorf("the coordinates do not line up (points: %v; polygons: %v): %w", e.box, e.extent, fault), nil
	}
	return nil, cmp.Or(e.atOrigin(), e.missingSign(hits), maybeSwapped, maybeMetres)
}

// degreesAsMetres must see through hits, since many maps have their origin in the middle.
func (e *evidence) degreesAsMetres(hits share) error {
	if e.inDegrees() || !e.look(likeDegrees).most() {
		return nil
	}
	switch elsewhere := hits.part < 0.1; {
	case e.from == nil && (e.vast || elsewhere && !e.extent.FitsDegrees()):
		return option.Errorf("the points look like degrees, but the polygons are in %v; set %v to EPSG:4326 if the points are longitude and latitude, "+
			"or to %q if they are in that system too", e.to, pointsOption, Same)
	case e.from != nil && (e.vast && e.points.Given == "" || elsewhere && (e.moves() || !e.extent.FitsDegrees())):
		return option.Errorf("the points are taken to be in %v, but look like degrees; set %v to EPSG:4326 if they are longitude and latitude, "+
			"or else to their true system", e.from, pointsOption)
	}
	return nil
}

// atOrigin is what is left of degreesAsMetres once the user has named the system.
func (e *evidence) atOrigin() error {
	if !e.vast || !e.look(likeDegrees).most() {
		return nil
	}
	return option.Errorf("most points lie at the origin of %v; if they are longitude and latitude, set %v to EPSG:4326", e.from, pointsOption)
}

func (e *evidence) swapped(hits share) (fault, doubt error) {
	swapped := e.hitsIf(func(x, y float64) (_, _ float64) { return y, x })
	gain, loss := e.gain(swapped), e.count(func(i int) bool { return e.hit[i] && !swapped[i] })
	// Scattered points can hit by chance when swapped, so a minority needs a
	// second sign. On a map of the world, that is the only sign there is.
	pastPole := e.look(func(x, y float64) bool { return e.inDegrees() && likeDegrees(x, y) && math.Abs(y) > 90 })
	if gain.places <= 10*loss.places && !gain.most() && !(pastPole.most() && pastPole.many()) {
		return nil, nil
	}
	apart := hits.places == 0 && (e.moves() || !e.box.overlaps(e.extent))
	likely := (gain.most() || apart && gain.part > 0.3) && !(gain.places < 3 && e.easyToHit())
	// Kenya swapped is in Europe, so beside a continent the columns' names are believed.
	partition := apart && e.points.named() && e.covers(0.01) && peopled.union(e.box) == peopled
	switch {
	case gain.places == 0 && e.from == nil:
		// No answer would change, and the points may be a game's.
		return nil, option.Errorf("most points cannot be longitude and latitude; if x and y are swapped, %w", e.exchange())
	case gain.places > 0 && e.inDegrees() && e.extent.fitsOnlySwapped():
		return e.swappedPolygons(), nil
	case likely && !partition, pastPole.many(), pastPole.part > 0.1 && hits.places == 0:
		if pastPole.places == 0 && e.LonLat() && !e.moves() {
			return option.Errorf("x and y look swapped, in the polygons or in the points; if in the points, %w; if in neither, set %v to %q",
				e.exchange(), pointsOption, Same), nil
		}
		return option.Errorf("x and y look swapped; %w, or set %v to %q to take the numbers as they are", e.exchange(), pointsOption, Same), nil
	case apart:
		return nil, option.Errorf("no point seems to lie near the polygons, but some would with x and y swapped; if they are, %w", e.exchange())
	}
	return nil, nil
}

// peopled is the latitudes at which points are no surprise.
var peopled = Extent{-360, -56, 360, 72}

// covers reports whether the polygons' extent is more than a part of the world's.
func (e *evidence) covers(part float64) bool {
	return e.inDegrees() && !e.moves() && e.extent.size() > 360*180*part
}

// easyToHit reports whether a few hits prove nothing.
func (e *evidence) easyToHit() bool { return e.covers(0.1) }

func (e *evidence) scaledDegrees() error {
	if e.from != nil && !e.inDegrees() {
		return nil
	}
	const advice = "the points look like degrees times 10^%d; set %v to 1e-%[1]d"
	if e.inDegrees() && e.look(func(x, y float64) bool { return max(math.Abs(x), math.Abs(y)) > 5e7 }).most() {
		for _, power := range []int{7, 6} {
			scale := math.Pow10(-power)
			if e.gain(e.hitsIf(func(x, y float64) (_, _ float64) { return x * scale, y * scale })).part > 0.1 {
				return option.Errorf(advice, power, option.Name("Scale"))
			}
		}
	}
	switch {
	case !e.count(func(i int) bool { return !e.hit[i] && likeScaledDegrees(e.x[i], e.y[i]) }).most():
		return nil
	case e.inDegrees():
		return option.Errorf(advice, 7, option.Name("Scale"))
	}
	return option.Errorf(advice+" and %[3]v to EPSG:4326", 7, option.Name("Scale"), pointsOption)
}

func (e *evidence) metresAsDegrees() (fault, doubt error) {
	switch {
	case !e.inDegrees() || !e.count(func(i int) bool { return !e.hit[i] && likeMetres(e.x[i], e.y[i]) }).most():
		return nil, nil
	case e.from != nil:
		return option.Errorf("the points are taken for longitude and latitude, but look like metres or feet; name their true system with %v", pointsOption), nil
	}
	err := option.Errorf("the points look like metres or feet, but the polygons are in degrees, in %v; name the points' system with %v, "+
		"or set that to %q if the polygons are not on the Earth", e.to, pointsOption, Same)
	if e.anyHit && !e.look(likeGrid).most() {
		return nil, err // GeoJSON is in degrees by default, even if it is one corner of a game's level.
	}
	return err, nil
}

// wrongPolygons looks for polygons whose numbers do not suit what is said of them.
func (e *evidence) wrongPolygons(hits share) error {
	degrees := e.extent.FitsDegrees()
	switch {
	case hits.part >= 0.1:
	case e.to != nil && e.to.Geographic():
		if !degrees && e.look(likeDegrees).most() {
			return option.Errorf("the polygons claim to be in %v, but look like metres or feet; name their true system with %v", e.to, polygonsOption)
		}
	case degrees && (e.look(likeMetres).most() || e.to != nil && e.moves()):
		return errPolygonsInDegrees
	}
	return nil
}

var errPolygonsInDegrees = option.Errorf("the polygons look like degrees, but are being compared with metres or feet; "+
	"if they are longitude and latitude, set %v to EPSG:4326", polygonsOption)

// missingSign is only a doubt: the points may be on the other side of the Earth.
func (e *evidence) missingSign(hits share) error {
	if !e.inDegrees() {
		return nil
	}
	for _, flip := range []struct {
		x, y float64
		what string
	}{{-1, 1, "longitudes"}, {1, -1, "latitudes"}, {-1, -1, "longitudes and latitudes"}} {
		gain := e.gain(e.hitsIf(func(x, y float64) (_, _ float64) { return x * flip.x, y * flip.y }))
		if gain.part > 0.1 && gain.places > 10*hits.places && (gain.many() || !e.easyToHit()) {
			return fmt.Errorf("the points miss the polygons, but some would lie among them if their %s had the other sign; "+
				"west and south need a minus sign", flip.what)
		}
	}
	return nil
}

// inDegrees reports whether the points are treated as longitude and latitude.
func (a *Alignment) inDegrees() bool { return cmp.Or(a.from, a.to).Geographic() }

// exchange tells how to read the points the other way round.
func (a *Alignment) exchange() error {
	p := a.points
	switch {
	case p.X == "":
		return errors.New("give each point its longitude or easting first")
	case p.Given == "" && a.LonLat() && p.named():
		return option.Errorf("set %v to %q, %v to %q and %v to %s", xOption, p.Y, yOption, p.X, pointsOption, cmp.Or(a.from.code, "EPSG:4326"))
	}
	return option.Errorf("set %v to %q and %v to %q", xOption, p.Y, yOption, p.X)
}

func (a *Alignment) swappedPolygons() error {
	const cause = "the polygons look swapped, with latitude first; write them with longitude first"
	if a.points.X == "" {
		return errors.New(cause)
	}
	return option.Errorf(cause+", or swap the points too by setting %v to %q, %v to %q and %v to %q",
		xOption, a.points.Y, yOption, a.points.X, pointsOption, Same)
}
