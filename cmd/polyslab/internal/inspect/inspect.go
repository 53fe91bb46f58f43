// Package inspect describes a layer or a file of points, and explains the answer for one point.
//
// It may import polyslab, index, kernel, job, internal/crs and Arrow v15.
package inspect

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/crs"
)

// Fact is one line of a report.
type Fact struct{ Topic, Text string }

type report []Fact

func (r *report) add(topic, format string, args ...any) {
	*r = append(*r, Fact{topic, fmt.Sprintf(format, args...)})
}

// Layer describes a layer, and its classifier's index unless that is nil.
func Layer(ctx context.Context, c *polyslab.Classifier, layer *polyslab.Layer) ([]Fact, error) {
	var r report
	polygons := layer.Polygons
	system, _ := crs.Parse(layer.CRS)
	s := survey(layer, system != nil && system.Geographic())

	if s.selected < polygons.Len() {
		r.add("features", "%d, selected from %d", s.selected, polygons.Len())
	} else {
		r.add("features", "%d", polygons.Len())
	}
	r.add("vertices", "%d (parts %d, rings %d)", polygons.Vertices(), s.parts, s.rings)
	r.extent(polygons.Bounds())
	if layer.YDown {
		r.system(layer.CRS, "the file's own units, y down")
	} else {
		r.system(layer.CRS, "unknown")
	}
	if layer.Attributes == nil || layer.Attributes.NumCols() == 0 {
		r.add("attributes", "none")
	} else {
		r.add("attributes", "%s", fields(layer.Attributes.Schema()))
	}

	if c != nil {
		if err := c.Prepare(ctx); err != nil {
			return nil, err
		}
		r.add("index", "%s at its largest", size(c.Index().Bytes()))
	}

	s.empty.report(&r, "no area, so no point can match")
	s.short.report(&r, "a ring of fewer than three vertices")
	s.polar.report(&r, "a latitude beyond ±90°")
	r.notes(layer)
	return r, nil
}

func (r *report) notes(layer *polyslab.Layer) {
	for _, note := range layer.Notes {
		r.add("note", "%s", note)
	}
}

func (r *report) extent(box index.Box) {
	if box.Empty() {
		r.add("extent", "none")
	} else {
		r.add("extent", "x %s to %s, y %s to %s", number(box.MinX), number(box.MaxX), number(box.MinY), number(box.MaxY))
	}
}

func (r *report) system(text, otherwise string) {
	switch system, err := crs.Parse(text); {
	case err != nil:
		r.add("system", "not understood: %v", err)
	case system != nil:
		r.add("system", "%v", system)
	default:
		r.add("system", "%s", otherwise)
	}
}

// fields lists columns, with the types of those that were decoded and have values.
func fields(schema *arrow.Schema) string {
	var all []string
	for _, field := range schema.Fields() {
		if field.Type.ID() != arrow.NULL {
			field.Name += fmt.Sprintf(" (%v)", field.Type)
		}
		all = append(all, field.Name)
	}
	return strings.Join(all, ", ")
}

// number writes a coordinate exactly, and without an exponent unless it is extreme.
func number(v float64) string {
	if size := math.Abs(v); size >= 1 && size < 1e15 {
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return fmt.Sprint(v)
}

func size(bytes int) string {
	if bytes < 1e6 {
		return fmt.Sprintf("%.1f kB", float64(bytes)/1e3)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
}

// findings is what one walk over a layer's rings finds.
type findings struct {
	selected, parts, rings int
	empty, short, polar    oddity
}

func survey(layer *polyslab.Layer, degrees bool) (s findings) {
	for polygon := range layer.Polygons.Len() {
		if !layer.Selected(polygon) {
			continue
		}
		s.selected++
		before := s.rings
		for part := range layer.Polygons.Parts(polygon) {
			s.part(polygon, part, degrees)
		}
		s.empty.note(polygon, s.rings == before)
	}
	return s
}

func (s *findings) part(polygon int, part index.Part, degrees bool) {
	s.parts++
	for x, y := range part.Rings() {
		s.rings++
		s.short.note(polygon, len(x) < 4)
		for i := 1; degrees && i < len(x); i++ {
			s.polar.note(polygon, math.Abs(y[i]) > 90)
		}
	}
}

// oddity lists the polygons that have something odd, in ascending order.
type oddity []int

func (o *oddity) note(polygon int, odd bool) {
	if odd && (len(*o) == 0 || (*o)[len(*o)-1] != polygon) {
		*o = append(*o, polygon)
	}
}

func (o oddity) report(r *report, what string) {
	const most = 8
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(o[:min(len(o), most)]), "[]"), " ", ", ")
	switch {
	case len(o) > most:
		r.add("oddity", "polygons %s and %d more have %s", list, len(o)-most, what)
	case len(o) > 1:
		r.add("oddity", "polygons %s have %s", list, what)
	case len(o) == 1:
		r.add("oddity", "polygon %s has %s", list, what)
	}
}
