package kml

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/polyslab/polyslab/internal/decimal"
	"github.com/polyslab/polyslab/internal/wkb"
)

// geometry adds the WKB of each point, line and polygon in the element that has just started.
func (p *parser) geometry(shapes [][]byte, name string) [][]byte {
	switch name {
	case "Point":
		for _, t := range slices.Concat(p.coordinates(nil)...) {
			shapes = append(shapes, wkb.AppendPointZM(nil, t[0], t[1], t[2], math.NaN()))
		}
	case "LineString", "LinearRing", "Track":
		line := slices.Concat(p.coordinates(nil)...)
		if n := len(line); name == "LinearRing" && n > 0 && [2]float64(line[0][:]) != [2]float64(line[n-1][:]) {
			line = append(line, line[0])
		}
		shapes = append(shapes, appendVertices(wkb.AppendType(nil, wkb.TypeLineString), line))
	case "Polygon":
		rings := p.coordinates(nil)
		b := wkb.AppendCount(wkb.AppendType(nil, wkb.TypePolygon), len(rings))
		for _, ring := range rings {
			b = appendVertices(b, ring)
		}
		shapes = append(shapes, b)
	case "MultiGeometry", "MultiTrack", "MultiPolygon", "MultiLineString", "MultiPoint": // the last three are not KML, but GDAL reads them
		for name := range p.children() {
			shapes = p.geometry(shapes, name)
		}
	}
	return shapes
}

// collect makes one geometry of a placemark's, or nil of none.
func collect(shapes [][]byte) []byte {
	if len(shapes) > 1 {
		shapes = slices.Insert(shapes, 0, wkb.AppendCount(wkb.AppendType(nil, wkb.TypeCollection), len(shapes)))
	}
	return slices.Concat(shapes...)
}

// tuple is a longitude, a latitude and an altitude, which is NaN if there is none.
type tuple [3]float64

func appendVertices(b []byte, tuples []tuple) []byte {
	b = wkb.AppendCount(slices.Grow(b, 4+len(tuples)*wkb.VertexSize), len(tuples))
	for _, t := range tuples {
		b = wkb.AppendVertex(b, t[0], t[1])
	}
	return b
}

// coordinates adds the tuples of each such element, however deep it lies in the one that has just started.
func (p *parser) coordinates(lists [][]tuple) [][]tuple {
	for name := range p.children() {
		switch name {
		case "coordinates":
			lists = append(lists, p.tuples(p.text()))
		case "coord": // a track's, which has spaces for commas
			lists = append(lists, p.tuples(strings.Join(strings.Fields(p.text()), ",")))
		default:
			lists = p.coordinates(lists)
		}
	}
	return lists
}

// tuples also reads the spaces around commas that people type, as Google Earth does.
func (p *parser) tuples(text string) (tuples []tuple) {
	for rest := []byte(text); len(rest) > 0; {
		t, n, start := tuple{2: math.NaN()}, 0, rest
		for more := true; more; n++ {
			v, length := decimal.Parse(rest)
			after := bytes.TrimSpace(rest[length:])
			apart := len(after) == 0 || len(after) < len(rest)-length
			if rest, more = bytes.CutPrefix(after, []byte{','}); length == 0 || n == len(t) || !more && (n == 0 || !apart) {
				p.fail(fmt.Errorf("feature %d: the coordinates at %.40q are not longitude,latitude or longitude,latitude,altitude; "+
					"put commas within a position and spaces between positions", len(p.placemarks), start[:min(len(start), 160)]))
				return nil
			}
			t[n], rest = v, bytes.TrimSpace(rest)
		}
		tuples = append(tuples, t)
	}
	return tuples
}
