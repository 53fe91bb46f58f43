package shapes

import (
	"errors"
	"fmt"
	"slices"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/option"
)

// marks lists the features that have points or lines, in ascending order.
type marks struct {
	points, lines []int
	open          bool // a line does not end where it starts
	areOutlines   bool // the lines have been read as areas
}

func surveyMarks(p *index.Polygons) (m marks) {
	for mark := range p.Marks() {
		list := &m.lines
		if len(mark.XY) == 2 {
			list = &m.points
		}
		if n := len(*list); n == 0 || (*list)[n-1] != mark.Polygon {
			*list = append(*list, mark.Polygon)
		}
		m.open = m.open || mark.XY == nil
	}
	return m
}

// onlyClosedLines tells outlines from a network of roads, in which a roundabout is no area.
func (m marks) onlyClosedLines() bool { return len(m.lines) > 0 && len(m.points) == 0 && !m.open }

// fillLines makes rings of closed lines. Those of one feature are one part, so an inner line is a hole.
func fillLines(p *index.Polygons) (*index.Polygons, error) {
	filled := new(index.Polygons)
	extend := func(polygons int) {
		for filled.Len() < polygons {
			filled.AddPolygon()
		}
	}
	for mark := range p.Marks() {
		extend(mark.Polygon + 1)
		if err := filled.AddRing(mark.XY); err != nil {
			return nil, inFeature(mark.Polygon, err)
		}
	}
	extend(p.Len())
	return filled, nil
}

// report says what matches nothing: in notes, or in an error if that is everything.
func (m marks) report(p *index.Polygons, discs []disc, hasRadius bool) (notes []string, err error) {
	points := slices.DeleteFunc(m.points, func(polygon int) bool {
		_, isDisc := slices.BinarySearchFunc(discs, polygon, func(d disc, polygon int) int { return d.polygon - polygon })
		return isDisc
	})
	switch {
	case m.areOutlines:
		return []string{"every feature is a closed line, so they are read as areas"}, nil
	case p.Len() == 0:
		return []string{"there is no feature, so no point can be inside"}, nil
	case p.Vertices() == 0 && len(discs) == 0 && len(m.lines)+len(points) == 0 && hasParts(p):
		return []string{"every polygon is empty, so no point can be inside"}, nil
	case p.Vertices() == 0 && len(discs) == 0:
		return nil, m.noArea(len(points), hasRadius)
	}
	if len(m.lines) > 0 {
		notes = append(notes, features(m.lines)+" lines, which have no area and match nothing")
	}
	switch {
	case len(points) > 0 && hasRadius:
		notes = append(notes, features(points)+" points with no radius, which have no area and match nothing")
	case len(points) > 0:
		notes = append(notes, features(points)+" points, which have no area and match nothing; a radius makes discs of them (--radius, Layer.Radius in Go, radius= in Python)")
	case hasRadius && len(discs) == 0:
		notes = append(notes, "no feature is a point, so the radius is not used")
	}
	return notes, nil
}

func hasParts(p *index.Polygons) bool {
	for polygon := range p.Len() {
		for range p.Parts(polygon) {
			return true
		}
	}
	return false
}

func (m marks) noArea(points int, hasRadius bool) error {
	const cause = "no feature is an area, so no point can be inside: "
	switch {
	case points > 0 && hasRadius:
		return option.Errorf(cause+"no point has a radius above zero; set %v to an attribute that gives them one", radiusOption)
	case points > 0:
		return option.Errorf(cause+"points enclose nothing; give the polygons before the points, or set %v to an attribute to make discs of these", radiusOption)
	case len(m.lines) > 0:
		return errors.New(cause + "lines are read as areas only if every one ends where it starts; close them, or select those that do")
	}
	return errors.New(cause + "every geometry is null or empty; give a file or a layer with polygons")
}

// features starts a sentence about some features.
func features(polygons []int) string {
	if len(polygons) == 1 {
		return fmt.Sprintf("1 feature (number %d) has", polygons[0])
	}
	return fmt.Sprintf("%d features (the first is number %d) have", len(polygons), polygons[0])
}
