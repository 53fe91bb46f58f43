package crs

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// parseWKT reads WKT 1 (OGC 01-009, in GDAL's and Esri's dialects) and WKT 2 (ISO 19162).
func parseWKT(text string) (*System, error) {
	root, err := parseNodes(text)
	if err != nil {
		return nil, err
	}
	return root.system()
}

func (n *node) system() (*System, error) {
	switch n.keyword {
	case "COMPD_CS", "COMPOUNDCRS", "COORDINATEMETADATA", "SOURCECRS", "TARGETCRS":
		if len(n.children) > 0 {
			return n.children[0].system()
		}
	case "BOUNDCRS":
		return n.bound()
	case "GEOGCS", "GEOGCRS", "GEOGRAPHICCRS", "GEODCRS", "GEODETICCRS":
		if cs := n.child("CS"); n.child("DERIVINGCONVERSION") != nil || cs != nil && !strings.EqualFold(cs.text(0), "ellipsoidal") ||
			!eastAndNorth(n.directions()) {
			return opaque(n.text(0), n.String()), nil
		}
		return &System{name: n.text(0), code: n.code(), datum: n.datum(), unit: n.axisUnit(radian) / radian}, nil
	case "PROJCS", "PROJCRS", "PROJECTEDCRS":
		return n.projected()
	case "LOCAL_CS", "ENGCRS", "ENGINEERINGCRS", "GEOCCS", "DERIVEDPROJCRS", "FITTED_CS":
		return opaque(n.text(0), n.String()), nil
	}
	return nil, fmt.Errorf("WKT of the kind %.40s does not describe a horizontal coordinate system", n.keyword)
}

// radian is the number of radians in a degree.
const radian = math.Pi / 180

func (n *node) projected() (*System, error) {
	base := n.child("GEOGCS", "BASEGEOGCRS", "BASEGEODCRS")
	holder := cmp.Or(n.child("CONVERSION"), n)
	method := holder.child("PROJECTION", "METHOD")
	if base == nil || method == nil {
		return nil, errors.New("the WKT lacks its geographic system or its projection")
	}
	s := &System{name: n.text(0), code: n.code(), datum: base.datum(), unit: n.axisUnit(1)}
	s.conversion = newConversion(method.text(0), n.directions())
	s.conversion.extension = n.child("EXTENSION").text(1)
	for p := range holder.all("PARAMETER") {
		// A parameter without a unit of its own is in the system's.
		name, value := squash(p.text(0)), p.number(1)
		switch kindOf(name) {
		case angle:
			value *= p.unit(base.axisUnit(radian)) / radian
		case length:
			value *= p.unit(s.unit)
		default:
			value *= p.unit(1)
		}
		if !finite(value, 0) {
			return nil, fmt.Errorf("the WKT's parameter %.40q is not a number", p.text(0))
		}
		s.conversion.parameters[name] = value
	}
	return s, nil
}

// datum reads the datum of a geographic system.
func (n *node) datum() datum {
	frame := n.child("DATUM", "GEODETICDATUM", "TRF", "ENSEMBLE")
	d := newDatum(frame.text(0), strings.TrimPrefix(frame.code(), "EPSG:"))
	shape := frame.child("SPHEROID", "ELLIPSOID")
	d.ellipsoid = newEllipsoid(shape.number(1)*shape.unit(1), shape.number(2))

	if meridian := n.child("PRIMEM", "PRIMEMERIDIAN"); meridian != nil {
		// Without a unit of its own it should be in the system's, but GDAL and
		// Esri write degrees. They differ only for Paris, whose systems are in grads.
		if d.meridian = meridian.number(1) * meridian.unit(radian) / radian; near(d.meridian, parisGrads, 1e-6) {
			d.meridian *= 0.9
		}
	}
	if shift := frame.child("TOWGS84"); shift != nil {
		var h helmert
		for i := range min(len(h), len(shift.values)) {
			h[i] = shift.number(i)
		}
		d.adopt(h)
	}
	return d
}

const parisGrads = 2.5969213

func (n *node) bound() (*System, error) {
	source, target := n.child("SOURCECRS"), n.child("TARGETCRS")
	operation := n.child("ABRIDGEDTRANSFORMATION")
	if source == nil || target == nil || operation == nil {
		return nil, errors.New("the WKT's BOUNDCRS lacks its source, target or transformation")
	}
	s, err := source.system()
	if err != nil {
		return nil, err
	}
	hub, err := target.system()
	if err != nil {
		return nil, err
	}
	parameters := map[string]float64{}
	for p := range operation.all("PARAMETER") {
		parameters[squash(p.text(0))] = p.number(1)
	}
	// The abridged form fixes the units, and gives the scale as a ratio.
	if ratio, ok := parameters["scaledifference"]; ok {
		parameters["scaledifference"] = (ratio - 1) * 1e6
	}
	s.datum.bind(hub.datum, operation.child("METHOD").text(0), parameters)
	return s, nil
}

func (n *node) code() string {
	id := n.child("AUTHORITY", "ID")
	if id == nil {
		return ""
	}
	return strings.ToUpper(id.text(0)) + ":" + id.text(1)
}

// unit returns the size, in metres or radians, of the unit within n.
func (n *node) unit(otherwise float64) float64 {
	if unit := n.child("UNIT", "LENGTHUNIT", "ANGLEUNIT", "SCALEUNIT"); unit != nil {
		return unit.number(1)
	}
	return otherwise
}

// axisUnit returns the unit of a system, which WKT 2 may put within each axis.
func (n *node) axisUnit(otherwise float64) float64 {
	return n.child("AXIS").unit(n.unit(otherwise))
}

// directions returns those of the horizontal axes.
func (n *node) directions() []string {
	axes := slices.Collect(n.all("AXIS"))
	var directions []string
	for _, axis := range axes[:min(2, len(axes))] {
		directions = append(directions, strings.ToLower(axis.text(1)))
	}
	return directions
}
