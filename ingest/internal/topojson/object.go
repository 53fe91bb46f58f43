package topojson

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/polyslab/polyslab/ingest/internal/geojson"
	"github.com/polyslab/polyslab/ingest/internal/table"
	"github.com/polyslab/polyslab/internal/wkb"
)

// A few bytes can name a long arc again and again. A layer may have freeVertices,
// and beyond that maxReuse times as many as the arcs; maps use each arc twice.
const (
	freeVertices = 1 << 22
	maxReuse     = 16
)

// objectReader builds a layer from one object.
type objectReader struct {
	*topology
	pen        geojson.Pen
	attributes table.Builder
}

// collection reads the features of an object that has "geometries", and otherwise returns false.
func (r *objectReader) collection() (found bool) {
	for r.Open('{'); r.More(); {
		switch string(r.Text()) {
		case "geometries":
			found = true
			for r.Open('['); r.More(); {
				r.feature()
			}
		case "crs":
			r.readCRS()
		default:
			r.Raw()
		}
	}
	return found
}

func (r *objectReader) feature() {
	r.pen.To.AddPolygon()
	r.attributes.AddRow()
	r.geometry(0)
}

// geometry reads an object whose members may come in any order.
func (r *objectReader) geometry(depth int) {
	var (
		name, arcs, coordinates []byte
		id                      table.Value
		idIsProperty            bool
	)
	r.Deeper(depth)
	for r.Open('{'); r.More(); {
		switch key := r.Text(); {
		case r.Null():
		case string(key) == "type":
			name = r.Text()
		case string(key) == "arcs":
			arcs = r.Raw()
		case string(key) == "coordinates":
			coordinates = r.Raw()
		case string(key) == "geometries":
			for r.Open('['); r.More(); {
				r.geometry(depth + 1)
			}
		case string(key) == "id" && depth == 0:
			id = r.Value()
		case string(key) == "properties" && depth == 0:
			idIsProperty = r.Properties(r.attributes.Put)
		default:
			r.Raw()
		}
	}
	if id.Kind() != table.KindNull && !idIsProperty {
		r.attributes.Put([]byte("id"), id)
	}
	switch kind := geojson.GeometryType(name); {
	case kind == wkb.TypeCollection, len(name) == 0 && arcs == nil:
	case kind == 0 || kind.Curved():
		r.Fail(fmt.Errorf("%.40q is not a TopoJSON geometry type", name))
	case geojson.IsPoints(kind):
		r.points(kind, coordinates)
	case arcs != nil:
		r.lines(kind, arcs)
	case kind == wkb.TypePolygon || kind == wkb.TypeMultiPolygon:
		r.Fail(errors.New(`a polygon has no "arcs"`))
	}
}

func (r *objectReader) points(kind wkb.Type, coordinates []byte) {
	r.Coordinates(coordinates, kind, func(level int, position []float64) {
		if level == 1 {
			x, y := r.transform(position[0], position[1])
			wkb.AddMark(r.pen.To, []float64{x, y})
		}
	})
}

// lines reads the lines or rings of a geometry. Each is an array of arcs where GeoJSON has one of positions.
func (r *objectReader) lines(kind wkb.Type, arcs []byte) {
	nested := r.Arrays(arcs, geojson.Depth(kind)-1, func(level int, numbers []float64) {
		for i := 0; i < len(numbers) && r.Err == nil; i++ {
			r.addArc(numbers[i])
		}
		r.Fail(r.pen.Close(kind, level+1))
	})
	if !nested {
		r.Fail(fmt.Errorf("the arcs are not nested as those of a %s are", kind))
	}
}

// addArc extends the ring. A negative number n stands for arc -1-n, reversed.
func (r *objectReader) addArc(number float64) {
	if count := float64(len(r.ends)); number != math.Trunc(number) || number >= count || number < -count {
		r.Fail(fmt.Errorf("it uses arc %v, but the topology has %d arcs", number, len(r.ends)))
		return
	}
	i, start := max(int(number), ^int(number)), 0
	if i > 0 {
		start = r.ends[i-1]
	}
	arc := r.xy[start:r.ends[i]]
	if limit := max(freeVertices, maxReuse*len(r.xy)/2); r.pen.To.Vertices()+(len(r.pen.XY)+len(arc))/2 > limit {
		r.Fail(fmt.Errorf("the arcs are used so often that they give more than the limit of %d vertices; convert the file to GeoJSON", limit))
		return
	}
	// Each arc starts where the last one ended.
	joint := len(r.pen.XY)
	if r.pen.XY = append(r.pen.XY, arc...); number < 0 {
		for a, b := joint, len(r.pen.XY)-2; a < b; a, b = a+2, b-2 {
			first, last := (*[2]float64)(r.pen.XY[a:]), (*[2]float64)(r.pen.XY[b:])
			*first, *last = *last, *first
		}
	}
	if joint > 0 && len(arc) > 0 && [2]float64(r.pen.XY[joint-2:]) == [2]float64(r.pen.XY[joint:]) {
		r.pen.XY = slices.Delete(r.pen.XY, joint, joint+2)
	}
}
