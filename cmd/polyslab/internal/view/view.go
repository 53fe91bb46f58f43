// Package view serves a page that shows polygons and points, names the region
// under a click, and finds the points in a loop drawn by hand. The page only
// draws; every answer comes from package index.
//
// It may import polyslab, index, cmd/polyslab/internal/plot, the JSON library and Arrow v15.
package view

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/cmd/polyslab/internal/plot"
	"github.com/polyslab/polyslab/index"
)

// SampleSize is the most points that a page shows.
const SampleSize = 50_000

const (
	maxPixels       = 1 << 24 // of one picture of the regions
	maxSide         = 1 << 14
	maxLoopVertices = 20_000
)

// Scene is what a page shows.
type Scene struct {
	Title  string
	Layer  *polyslab.Layer
	Index  *index.Index // of Layer.Polygons
	Points *plot.Sample

	drawing sync.Mutex // one picture at a time bounds the memory
}

// RandomScene returns 200 random points and no polygons.
func RandomScene() *Scene {
	const count, side = 200, 100
	s := &Scene{Title: "200 random points", Layer: &polyslab.Layer{Polygons: new(index.Polygons)}, Points: plot.NewSample(count)}
	s.Index = index.New(s.Layer.Polygons, index.Options{})
	for range count {
		s.Points.Add([]float64{side * rand.Float64()}, []float64{side * rand.Float64()}, []int32{index.None})
	}
	return s
}

type description struct {
	Title    string    `json:"title"`
	Polygons int       `json:"polygons"`
	Extent   index.Box `json:"extent"`
	Stretch  float64   `json:"stretch"`
	CRS      string    `json:"crs"`   // empty for lon/lat, which GeoJSON assumes
	Total    int64     `json:"total"` // points, of which these are a sample
	X        []float64 `json:"x"`
	Y        []float64 `json:"y"`
	Owners   []int32   `json:"owners"`
}

func (s *Scene) describe(struct{}) (any, error) {
	extent := plot.Padded(s.Points.Extent(s.Layer.Polygons.Bounds()))
	d := description{
		Title: s.Title, Polygons: s.Layer.Polygons.Len(), Extent: extent, Stretch: plot.Stretch(s.Layer, extent),
		Total: s.Points.Seen, X: s.Points.X, Y: s.Points.Y, Owners: s.Points.Owners,
	}
	if !plot.InDegrees(s.Layer) {
		d.CRS = s.Layer.CRS
	}
	return d, nil
}

type regionsRequest struct {
	plot.Frame
	Selected int32
}

// reply is an answer that writes itself, where the others are sent as JSON.
type reply func(http.ResponseWriter) error

// regions draws the polygons here, so that the page is as light for a million as for one.
func (s *Scene) regions(r regionsRequest) (any, error) {
	if min(r.Width, r.Height) < 1 || max(r.Width, r.Height) > maxSide || r.Width*r.Height > maxPixels || r.ScaleX == 0 || r.ScaleY == 0 {
		return nil, fmt.Errorf("a picture needs a scale, and from 1 to %d pixels", maxPixels)
	}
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
	Attributes [][2]string `json:"attributes"`
}

// locate describes the owner of a place. Its name is the attribute most like one.
func (s *Scene) locate(at place) (any, error) {
	owner, _ := s.Index.Locate(at.X, at.Y)
	found := region{Polygon: owner}
	if owner < 0 || s.Layer.Attributes == nil {
		return found, nil
	}
	best := math.MaxInt
	for i, column := range s.Layer.Attributes.Columns() {
		if column.IsNull(int(owner)) {
			continue
		}
		name, value := s.Layer.Attributes.ColumnName(i), fmt.Sprintf("%.200s", column.ValueStr(int(owner)))
		found.Attributes = append(found.Attributes, [2]string{name, value})
		if rank := nameRank(name); column.DataType().ID() == arrow.STRING && value != "" && rank < best {
			found.Name, best = value, rank
		}
	}
	return found, nil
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

type loopRequest struct {
	Ring    []float64 // x0, y0, x1, y1, ...
	NonZero bool
}

// enclosed returns the positions in the sample of the points in a loop.
func (s *Scene) enclosed(r loopRequest) (any, error) {
	if len(r.Ring) > 2*maxLoopVertices {
		return nil, fmt.Errorf("the loop is too long for the limit of %d vertices; draw a shorter one", maxLoopVertices)
	}
	var loop index.Polygons
	if err := loop.AddRing(r.Ring); err != nil {
		return nil, err
	}
	options := index.Options{Fill: index.EvenOdd}
	if r.NonZero {
		options.Fill = index.NonZero
	}
	owners := make([]int32, len(s.Points.X))
	index.New(&loop, options).Classify(s.Points.X, s.Points.Y, index.Answers{Owner: owners})
	inside := []int{}
	for i, owner := range owners {
		if owner >= 0 {
			inside = append(inside, i)
		}
	}
	return inside, nil
}
