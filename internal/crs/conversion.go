package crs

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// conversion is a map projection as a description words it.
type conversion struct {
	method     string
	parameters map[string]float64 // by squashed name, in degrees and metres
	labels     []string           // the parameters' names in EPSG's words and order, if known
	directions []string           // of the axes, if given
	extension  string             // GDAL's PROJ string, for what WKT 1 cannot say

	description string // stands for the rest in a system of a kind that we do not read
}

func newConversion(method string, directions []string) *conversion {
	return &conversion{method: method, parameters: map[string]float64{}, directions: directions}
}

func (c *conversion) set(label string, value float64) {
	c.labels, c.parameters[squash(label)] = append(c.labels, label), value
}

// equal reports whether the two are worded alike.
func (c *conversion) equal(o *conversion) bool {
	return c.description == o.description && squash(c.method) == squash(o.method) && c.extension == o.extension &&
		eastAndNorth(c.directions) == eastAndNorth(o.directions) && maps.EqualFunc(c.parameters, o.parameters, alike)
}

// resembles reports whether the two have the same numbers under whatever names,
// but for those that a dialect may leave implied. It exposes a description that
// has kept a well-known name or code after its parameters were edited.
func (c *conversion) resembles(o *conversion) bool {
	return c.description == o.description && c.numbersAreIn(o) && o.numbersAreIn(c)
}

func (c *conversion) numbersAreIn(o *conversion) bool {
	others := slices.AppendSeq([]float64{0, 1, -1, 90, -90}, maps.Values(o.parameters))
	for name, value := range c.parameters {
		if !slices.ContainsFunc(others, func(other float64) bool {
			return alike(value, other) || kindOf(name) == angle && near(math.Abs(value-other), 360, angleTolerance)
		}) && name != "rectifiedgridangle" && name != "anglefromrectifiedtoskewgrid" { // Esri derives this angle.
			return false
		}
	}
	return true
}

// alike reports whether two parameters differ only as decimal roundings do.
func alike(a, b float64) bool { return near(a, b, 1e-9*max(1, math.Abs(a))) }

// eastAndNorth reports whether axes point the usual way, in either order. Those
// of a polar map both point north or both south, along different meridians.
func eastAndNorth(directions []string) bool {
	return !slices.Contains(directions, "west") && !(slices.Contains(directions, "south") && slices.Contains(directions, "east"))
}

type kind int

const (
	ratio kind = iota
	angle
	length
)

// kindOf tells from its squashed name what a parameter measures.
func kindOf(name string) kind {
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
	}
	switch {
	case has("scal"):
		return ratio
	case has("easting", "northing", "height"):
		return length
	case has("latitude", "longitude", "meridian", "parallel", "azimuth", "angle", "rotation", "zonewidth"):
		return angle
	}
	return ratio
}

type family int

const (
	transverseMercator family = iota
	lambertConic
	albers
	lambertAzimuthal
	webMercator
)

// projection is a conversion that we can carry out, in one wording for all dialects.
type projection struct {
	family            family
	lat0, lon0        float64 // of the origin, in degrees
	lat1, lat2        float64 // a cone's standard parallels, ascending
	scale             float64 // negative if the axes point west and south
	easting, northing float64 // of the origin, in metres
}

func (p projection) equal(o projection) bool {
	return p.family == o.family && near(p.scale, o.scale, 1e-10) &&
		near(p.lat0, o.lat0, angleTolerance) && near(p.lon0, o.lon0, angleTolerance) &&
		near(p.lat1, o.lat1, angleTolerance) && near(p.lat2, o.lat2, angleTolerance) &&
		near(p.easting, o.easting, 1e-3) && near(p.northing, o.northing, 1e-3)
}

// projection fails unless it understands the method and every parameter.
func (s *System) projection() (projection, error) {
	c := s.conversion
	if c == nil || c.description != "" {
		return projection{}, errors.New("only geographic and projected systems can be transformed")
	}
	family, ok := s.family()
	if !ok {
		return projection{}, fmt.Errorf("the projection %.80q is not supported", c.method)
	}

	unread := maps.Clone(c.parameters)
	take := func(value float64, names ...string) float64 {
		for _, name := range names {
			if given, ok := unread[name]; ok {
				delete(unread, name)
				return given
			}
		}
		return value
	}
	p := projection{
		family: family,
		lat0: take(0, "latitudeoffalseorigin", "latitudeofnaturalorigin", "latitudeoforigin",
			"latitudeofcenter", "centralparallel"),
		lon0: take(0, "longitudeoffalseorigin", "longitudeofnaturalorigin", "longitudeoforigin",
			"longitudeofcenter", "centralmeridian"),
		scale:    take(1, "scalefactoratnaturalorigin", "scalefactor"),
		easting:  take(0, "eastingatfalseorigin", "falseeasting"),
		northing: take(0, "northingatfalseorigin", "falsenorthing"),
	}
	if family == lambertConic || family == albers {
		first := take(p.lat0, "latitudeof1ststandardparallel", "standardparallel1", "latitudeofnaturalorigin")
		second := take(first, "latitudeof2ndstandardparallel", "standardparallel2")
		p.lat1, p.lat2 = min(first, second), max(first, second)
	}
	for _, name := range slices.Sorted(maps.Keys(unread)) {
		if unread[name] != 0 && !(family == webMercator && strings.HasPrefix(name, "semim") && unread[name] == s.datum.ellipsoid.a) {
			return p, fmt.Errorf("the projection's parameter %.80q is not supported", name)
		}
	}

	switch southOriented := squash(c.method) == "transversemercatorsouthorientated"; {
	case southOriented && p.easting == 0 && p.northing == 0:
		p.scale = -p.scale
	case southOriented || !eastAndNorth(c.directions):
		return p, errors.New("axes that point west or south are not supported")
	}
	return p, p.validate(s.datum.ellipsoid)
}

func (p projection) validate(e ellipsoid) error {
	conic := p.family == lambertConic || p.family == albers
	switch {
	case e.f > maxFlattening:
		return errors.New("an ellipsoid so flat is not supported")
	case !finite(p.easting+p.northing, p.scale), p.scale == 0, !(math.Abs(p.lon0) <= 360),
		!(max(math.Abs(p.lat0), -p.lat1, p.lat2) <= 90+angleTolerance),
		conic && near(p.lat1, -p.lat2, angleTolerance),
		p.family == lambertConic && (max(-p.lat1, p.lat2) >= 90 || math.Abs(p.lat0) >= 90 && p.lat0*(p.lat1+p.lat2) < 0),
		p.family == webMercator && p.lat0 != 0:
		return errors.New("the projection's parameters are impossible")
	}
	return nil
}

func (s *System) family() (family, bool) {
	switch squash(s.conversion.method) {
	case "transversemercator", "gausskruger", "transversemercatorsouthorientated", "transversemercator3d":
		return transverseMercator, true
	case "lambertconformalconic", "lambertconformalconic1sp", "lambertconformalconic2sp",
		"lambertconicconformal1sp", "lambertconicconformal2sp", "lambertconicconformal1spvariantb":
		return lambertConic, true
	case "albers", "albersequalarea", "albersconicequalarea":
		return albers, true
	case "lambertazimuthalequalarea":
		return lambertAzimuthal, !strings.Contains(s.conversion.extension, "+R_A")
	case "lambertazimuthalequalareaspherical":
		return lambertAzimuthal, s.datum.ellipsoid.f == 0
	case "popularvisualisationpseudomercator", "mercatorauxiliarysphere":
		return webMercator, true
	case "mercator", "mercator1sp", "mercator2sp", "mercatorvarianta", "mercatorvariantb", "mercator1spspherical", "mercatorspherical":
		// WKT 1 has no word for Web Mercator, so writers hint at it in other ways.
		name := squash(s.name)
		return webMercator, s.datum.ellipsoid.f == 0 || strings.Contains(s.conversion.extension, "+a=6378137 +b=6378137") ||
			s.code == "EPSG:3857" || strings.HasSuffix(name, "pseudomercator") || name == "googlemapsglobalmercator"
	}
	return 0, false
}
