package crs

import (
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

// is reports whether the method has one of the names.
func (c *conversion) is(names ...string) bool {
	method := squash(c.method)
	return slices.ContainsFunc(names, func(name string) bool { return squash(name) == method })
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
