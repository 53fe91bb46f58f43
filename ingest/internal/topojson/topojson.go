// Package topojson reads polygons from TopoJSON. Each of a topology's objects is a layer.
//
// It may import polyslab, index, ingest/internal/format, ingest/internal/geojson and ingest/internal.
package topojson

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/geojson"
	"github.com/polyslab/polyslab/ingest/internal/jsonscan"
	"github.com/polyslab/polyslab/ingest/internal/text"
)

// ReadLayer reads an object. The members of a GeometryCollection are its
// features, and any other object is one feature.
func ReadLayer(in format.Input, o format.Options) (*polyslab.Layer, error) {
	t, err := read(in, o)
	if err != nil {
		return nil, err
	}
	chosen, err := features.Choose(t.names, o.Layer)
	if err != nil {
		return nil, err
	}
	r := objectReader{topology: t, polygons: new(index.Polygons)}
	if len(t.objects) == 1 {
		r.polygons.Grow(len(t.xy)/2 + len(t.ends))
	}
	if r.At = t.objects[chosen]; !r.collection() {
		r.feature()
	}
	if r.Err != nil {
		return nil, fmt.Errorf("line %d: feature %d: %w", 1+r.Line(), max(r.polygons.Len()-1, 0), r.Err)
	}
	layer := &polyslab.Layer{Polygons: r.polygons, CRS: geojson.CRS(t.crs, r.polygons.Bounds())}
	layer.Attributes, err = r.table.Record()
	return layer, err
}

// Layers names the objects.
func Layers(in format.Input, o format.Options) ([]string, error) {
	t, err := read(in, o)
	if err != nil {
		return nil, err
	}
	return t.names, nil
}

// ReadJSON reads TopoJSON or GeoJSON, which share the extension .json.
func ReadJSON(in format.Input, o format.Options) (*polyslab.Layer, error) {
	if startsTopology(&in) {
		return ReadLayer(in, o)
	}
	return geojson.ReadLayer(in, o)
}

// JSONLayers is Layers for what ReadJSON reads.
func JSONLayers(in format.Input, o format.Options) ([]string, error) {
	if startsTopology(&in) {
		return Layers(in, o)
	}
	return nil, nil
}

// startsTopology looks among the first members for one that only a topology has.
func startsTopology(in *format.Input) bool {
	buffered := bufio.NewReader(in.Reader)
	in.Reader = buffered
	head, _ := buffered.Peek(buffered.Size()) // an error comes again when the text is read
	c := jsonscan.Cursor{Data: head}
	c.Word("\uFEFF")
	for more := c.Open('{'); more; more = c.More('}') {
		if key := string(c.Key()); key == "arcs" || key == "objects" || key == "type" && c.Word(`"Topology"`) {
			return true
		}
		c.Skip()
	}
	return false
}

// topology is a file whose arcs have been read and whose objects have been found.
type topology struct {
	jsonscan.Cursor
	xy      []float64 // the vertices of all the arcs
	ends    []int     // where in xy each arc ends
	names   []string
	objects []int // where in the text each starts
	crs     string
}

func read(in format.Input, o format.Options) (t *topology, err error) {
	if in.Reader, _, err = text.Decode(in.Reader, o.Encoding); err != nil {
		return nil, err
	}
	t = new(topology)
	if t.Data, err = in.Bytes(); err != nil {
		return nil, err
	}
	var (
		kind             string
		quantized        bool
		scale, translate = [2]float64{1, 1}, [2]float64{}
	)
	for more := t.Open('{'); more; more = t.More('}') {
		switch key := string(t.Key()); {
		case t.Word("null"):
		case key == "type":
			kind = string(t.Text())
		case key == "arcs":
			t.readArcs()
		case key == "objects":
			for more := t.Open('{'); more; more = t.More('}') {
				t.names, t.objects = append(t.names, string(t.Key())), append(t.objects, t.At)
				t.PassObject()
			}
		case key == "transform":
			quantized = true
			t.readTransform(&scale, &translate)
		case key == "crs":
			t.readCRS()
		default:
			t.Skip()
		}
	}
	if !t.AtEnd() {
		t.Unexpected("the end of the file")
	}
	switch {
	case t.Err != nil:
		return nil, fmt.Errorf("line %d: %w", 1+t.Line(), t.Err)
	case kind != "Topology":
		return nil, fmt.Errorf(`its "type" is %.40q and not "Topology", so this is not TopoJSON; check the file's extension`, kind)
	case len(t.names) == 0:
		return nil, errors.New(`the topology has no "objects"`)
	case quantized:
		t.dequantize(scale, translate)
	}
	return t, nil
}

func (t *topology) readArcs() {
	ahead := t.Cursor
	numbers := 1 + bytes.Count(ahead.PassNumbers(), []byte{','})
	t.xy, t.ends = make([]float64, 0, min(numbers, (ahead.At-t.At)/3)), nil // "[0,0]," is the least that two take
	for more := t.Open('['); more; more = t.More(']') {
		for more := t.Open('['); more; more = t.More(']') {
			x, y := t.Position()
			t.xy = append(t.xy, x, y)
		}
		t.ends = append(t.ends, len(t.xy))
	}
}

func (t *topology) readTransform(scale, translate *[2]float64) {
	for more := t.Open('{'); more; more = t.More('}') {
		switch string(t.Key()) {
		case "scale":
			scale[0], scale[1] = t.Position()
		case "translate":
			translate[0], translate[1] = t.Position()
		default:
			t.Skip()
		}
	}
}

func (t *topology) readCRS() {
	name, err := geojson.CRSName(t.Skip())
	if t.Fail(err); name != "" {
		t.crs = name
	}
}

// dequantize turns each arc's steps on the grid into coordinates.
func (t *topology) dequantize(scale, translate [2]float64) {
	i := 0
	for _, end := range t.ends {
		for x, y := 0.0, 0.0; i < end; i += 2 {
			x, y = x+t.xy[i], y+t.xy[i+1]
			// The conversions forbid fused multiply-add, so every CPU rounds alike.
			t.xy[i], t.xy[i+1] = float64(x*scale[0])+translate[0], float64(y*scale[1])+translate[1]
		}
	}
}
