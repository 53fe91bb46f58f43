package topojson

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/internal/attrs"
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
	polygons *index.Polygons
	table    attrs.Table
	ring     []float64
}

// collection reads the features of an object that has "geometries". Otherwise it
// returns false and leaves the cursor where it was.
func (r *objectReader) collection() (found bool) {
	start := r.At
	for more := r.Open('{'); more; more = r.More('}') {
		switch string(r.Key()) {
		case "geometries":
			found = true
			for more := r.Open('['); more; more = r.More(']') {
				r.feature()
			}
		case "crs":
			r.readCRS()
		default:
			r.Skip()
		}
	}
	if !found && r.Err == nil {
		r.At = start
	}
	return found
}

func (r *objectReader) feature() {
	r.polygons.AddPolygon()
	r.table.AddRow()
	r.geometry(0)
}

// geometry reads an object whose members may come in any order.
func (r *objectReader) geometry(depth int) {
	var (
		kind         []byte
		arcs         int // where they are
		id           attrs.Value
		idIsProperty bool
	)
	for more := r.Deeper(depth) && r.Open('{'); more; more = r.More('}') {
		switch key := r.Key(); {
		case r.Word("null"):
		case string(key) == "type":
			kind = r.Text()
		case string(key) == "arcs":
			arcs = r.At
			r.PassNumbers()
		case string(key) == "geometries":
			for more := r.Open('['); more; more = r.More(']') {
				r.geometry(depth + 1)
			}
		case string(key) == "id" && depth == 0:
			id = r.Value()
		case string(key) == "properties" && depth == 0:
			idIsProperty = r.Properties(r.table.Put)
		default:
			r.Skip()
		}
	}
	if id.Kind() != attrs.KindNull && !idIsProperty {
		r.table.Put([]byte("id"), id)
	}
	switch string(kind) {
	case "Polygon", "MultiPolygon":
		r.area(arcs, string(kind) == "MultiPolygon")
	case "Point", "MultiPoint", "LineString", "MultiLineString", "GeometryCollection":
	default:
		if len(kind) > 0 || arcs > 0 {
			r.Fail(fmt.Errorf("%.40q is not a TopoJSON geometry type", kind))
		}
	}
}

// area goes back to read the arcs of the object that has just ended.
func (r *objectReader) area(arcs int, multiple bool) {
	if arcs == 0 {
		r.Fail(errors.New(`a polygon has no "arcs"`))
	}
	if r.Err != nil {
		return
	}
	end := r.At
	if r.At = arcs; multiple {
		for more := r.Open('['); more; more = r.More(']') {
			r.part()
		}
	} else {
		r.part()
	}
	if r.Err == nil {
		r.At = end
	}
}

func (r *objectReader) part() {
	more := r.Open('[')
	if more {
		r.polygons.AddPart(index.EvenOdd)
	}
	for ; more; more = r.More(']') {
		r.ring = r.ring[:0]
		for more := r.Open('['); more; more = r.More(']') {
			r.addArc(r.Number())
		}
		r.Fail(r.polygons.AddRing(r.ring))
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
	if limit := max(freeVertices, maxReuse*len(r.xy)/2); r.polygons.Vertices()+(len(r.ring)+len(arc))/2 > limit {
		r.Fail(fmt.Errorf("the arcs are used so often that they give more than the limit of %d vertices; convert the file to GeoJSON", limit))
		return
	}
	// Each arc starts where the last one ended.
	joint := len(r.ring)
	if r.ring = append(r.ring, arc...); number < 0 {
		for a, b := joint, len(r.ring)-2; a < b; a, b = a+2, b-2 {
			first, last := (*[2]float64)(r.ring[a:]), (*[2]float64)(r.ring[b:])
			*first, *last = *last, *first
		}
	}
	if joint > 0 && len(arc) > 0 && [2]float64(r.ring[joint-2:]) == [2]float64(r.ring[joint:]) {
		r.ring = slices.Delete(r.ring, joint, joint+2)
	}
}
