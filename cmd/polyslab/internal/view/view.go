// Package view serves a page that shows polygons and points, names the region
// under a click, and finds the points in a loop drawn by hand. The page only
// draws; every answer comes from package index.
//
// It may import polyslab, index, kernel, internal/crs, cmd/polyslab/internal/plot, the JSON library and Arrow v15.
package view

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/cmd/polyslab/internal/plot"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/internal/crs"
)

const (
	maxPixels  = 1 << 24 // of one picture of the regions
	maxSide    = 1 << 14
	maxRegions = 20 // that one click describes
)

// Scene is what a page shows.
type Scene struct {
	Title   string
	Layer   *polyslab.Layer
	Index   *index.Index // of Layer.Polygons
	Points  *Points
	Counts  []int64 // of the points in each polygon; nil if no points were given
	All     bool    // a click names every polygon there, and not just the owner
	NonZero bool    // the fill rule that the page opens with

	drawing sync.Mutex // one picture at a time bounds the memory
}

// RandomScene returns 200 random points and no polygons.
func RandomScene() *Scene {
	const count, side = 200, 100
	s := &Scene{Title: "200 random points", Layer: &polyslab.Layer{Polygons: new(index.Polygons)}, Points: NewPoints()}
	s.Index = index.New(s.Layer.Polygons, index.Options{})
	for range count {
		s.Points.Add([]float64{side * rand.Float64()}, []float64{side * rand.Float64()}, []int32{index.None}) // far below the limit
	}
	return s
}

type description struct {
	Title    string    `json:"title"`
	Polygons int       `json:"polygons"`
	Total    int       `json:"total"` // points
	Home     index.Box `json:"home"`  // what to open on, which leaves out a few strays
	Whole    index.Box `json:"whole"`
	Stretch  float64   `json:"stretch"`
	CRS      string    `json:"crs"`
	WGS84    bool      `json:"wgs84"` // which GeoJSON need not name
	NonZero  bool      `json:"nonzero"`
}

func (s *Scene) describe(struct{}) (any, error) {
	bounds := s.Layer.Polygons.Bounds()
	sample, _ := s.Points.sample(s.Points.bounds)
	home := plot.Padded((&plot.Sample{X: sample.X, Y: sample.Y}).Extent(bounds))
	return description{
		Title: s.Title, Polygons: plot.Areas(s.Layer.Polygons), Total: s.Points.total,
		Home: home, Whole: plot.Padded(bounds.Union(s.Points.bounds)), Stretch: plot.Stretch(s.Layer, home),
		CRS: s.Layer.CRS, WGS84: crs.Equal(s.Layer.CRS, crs.LonLat), NonZero: s.NonZero,
	}, nil
}

type regionsRequest struct {
	plot.Frame
	Selected []int32
}

// reply is an answer that writes itself, where the others are sent as JSON.
type reply func(http.ResponseWriter) error

// regions draws the polygons here, so that the page is as light for a million as for one.
func (s *Scene) regions(r regionsRequest) (any, error) {
	if min(r.Width, r.Height) < 1 || max(r.Width, r.Height) > maxSide || r.Width*r.Height > maxPixels || r.ScaleX == 0 || r.ScaleY == 0 {
		return nil, fmt.Errorf("a picture needs a scale, and from 1 to %d pixels", maxPixels)
	}
	r.Selected = r.Selected[:min(len(r.Selected), maxRegions)]
	return reply(func(w http.ResponseWriter) error {
		s.drawing.Lock()
		defer s.drawing.Unlock()
		picture := plot.Regions(s.Layer.Polygons, s.Index, r.Frame, r.Selected)
		w.Header().Set("Content-Type", "image/png")
		return plot.WritePNG(w, picture)
	}), nil
}

type place struct{ X, Y float64 }

type region struct {
	Polygon    int32       `json:"polygon"`
	Name       string      `json:"name"`
	Points     *int64      `json:"points"`
	Attributes [][2]string `json:"attributes"`
}

// locate describes the regions at a place, the one on top first.
func (s *Scene) locate(at place) (any, error) {
	var polygons []int32
	if owner, _ := s.Index.Locate(at.X, at.Y); owner >= 0 && !s.All {
		polygons = []int32{owner}
	} else if owner >= 0 {
		polygons = s.Index.Matches([]float64{at.X}, []float64{at.Y}, make([]int32, 1), nil)
		slices.SortFunc(polygons, func(a, b int32) int { return int(s.Index.Rank(a) - s.Index.Rank(b)) })
	}
	var regions []region
	for _, polygon := range polygons[:min(len(polygons), maxRegions)] {
		regions = append(regions, s.region(polygon))
	}
	return map[string]any{"regions": regions, "more": len(polygons) - len(regions)}, nil
}

// region describes a polygon. Its name is the attribute most like one.
func (s *Scene) region(polygon int32) region {
	r := region{Polygon: polygon}
	if s.Counts != nil {
		r.Points = &s.Counts[polygon]
	}
	if s.Layer.Attributes == nil {
		return r
	}
	best := math.MaxInt
	for i, column := range s.Layer.Attributes.Columns() {
		row := int(polygon)
		if dictionary, ok := column.(*array.Dictionary); ok && column.IsValid(row) {
			column, row = dictionary.Dictionary(), dictionary.GetValueIndex(row)
		}
		if column.DataType().ID() == arrow.NULL || column.IsNull(row) {
			continue
		}
		name, value := s.Layer.Attributes.ColumnName(i), fmt.Sprintf("%.200s", text(column, row))
		r.Attributes = append(r.Attributes, [2]string{name, value})
		if _, isText := column.(array.StringLike); isText && value != "" && nameRank(name) < best {
			r.Name, best = value, nameRank(name)
		}
	}
	return r
}

// text writes a value, with no exponent in a number of ordinary size.
func text(column arrow.Array, row int) string {
	value := column.ValueStr(row)
	if n, err := strconv.ParseFloat(value, 64); arrow.IsFloating(column.DataType().ID()) && err == nil && math.Abs(math.Log10(math.Abs(n))) < 21 {
		return strconv.FormatFloat(n, 'f', -1, 64)
	}
	return value
}

func nameRank(attribute string) int {
	switch attribute = strings.ToLower(attribute); {
	case attribute == "name", attribute == "label":
		return 0
	case strings.Contains(attribute, "name"):
		return 1
	}
	return 2
}

type pointsRequest struct {
	Box index.Box
	loop
}

// points returns a sample of the points in a box, and the positions in it of those in a loop.
func (s *Scene) points(r pointsRequest) (any, error) {
	_, ix, err := s.indexed(r.loop)
	if err != nil {
		return nil, err
	}
	sample, within := s.Points.sample(r.Box)
	return struct {
		block
		Within int   `json:"within"`
		Lit    []int `json:"lit"`
	}{sample, within, sample.in(ix)}, nil
}

// count returns the shape of a loop, for saving, and the number of points in that very shape.
func (s *Scene) count(l loop) (any, error) {
	shape, ix, err := s.indexed(l)
	if err != nil {
		return nil, err
	}
	count := 0
	for _, b := range s.Points.blocks {
		count += len(b.in(ix))
	}
	return map[string]any{"count": count, "shape": shape}, nil
}

func (s *Scene) indexed(l loop) (shape, *index.Index, error) {
	shape, err := l.shape()
	if err != nil {
		return nil, nil, err
	}
	if world, ok := s.world(); ok {
		shape = shape.onEarth(world)
	}
	ix, err := shape.index()
	return shape, ix, err
}
