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
	"github.com/polyslab/polyslab/ingest/internal/table"
	"github.com/polyslab/polyslab/ingest/internal/text"
	"github.com/polyslab/polyslab/internal/wkb"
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
	polygons := new(index.Polygons)
	r := objectReader{topology: t, pen: geojson.Pen{To: polygons}, attributes: table.Builder{Wanted: o.Attributes}}
	if len(t.objects) == 1 {
		polygons.Grow(len(t.xy)/2 + len(t.ends))
	}
	object := t.objects[chosen]
	if r.Start(t.Data[:object.end], object.start); !r.collection() {
		r.Start(t.Data, object.start)
		r.feature()
	}
	if r.Err != nil {
		return nil, fmt.Errorf("line %d: feature %d: %w", 1+r.Line(), max(polygons.Len()-1, 0), r.Err)
	}
	layer := &polyslab.Layer{Polygons: polygons, CRS: geojson.CRS(t.crs, geojson.Extent(polygons))}
	layer.Attributes, err = r.attributes.Record()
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
	layer, err := geojson.ReadLayer(in, o)
	if err == nil && o.Layer != "" { // an error may be that it is another format, which has layers
		return nil, format.ErrNoLayers
	}
	return layer, err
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
	var d geojson.Decoder
	d.Start(bytes.TrimPrefix(head, []byte("\uFEFF")), 0)
	for d.Open('{'); d.More(); {
		if key := string(d.Text()); key == "arcs" || key == "objects" || string(d.Raw()) == `"Topology"` && key == "type" {
			return true
		}
	}
	return false
}

// topology is a file whose arcs have been read and whose objects have been found.
type topology struct {
	geojson.Decoder
	xy      []float64 // the vertices of all the arcs
	ends    []int     // where in xy each arc ends
	names   []string
	objects []span // where each is in the text
	crs     string

	scale, translate [2]float64 // from the grid to coordinates
}

type span struct{ start, end int }

func read(in format.Input, o format.Options) (t *topology, err error) {
	if in.Reader, _, err = text.Decode(in.Reader, o.Encoding); err != nil {
		return nil, err
	}
	data, err := in.Bytes()
	if err != nil {
		return nil, err
	}
	var (
		kind      string
		quantized bool
	)
	t = &topology{scale: [2]float64{1, 1}}
	t.Start(data, 0)
	for t.Open('{'); t.More(); {
		switch key := string(t.Text()); {
		case t.Null():
		case key == "type":
			kind = string(t.Text())
		case key == "arcs":
			t.readArcs()
		case key == "objects":
			for t.Open('{'); t.More(); {
				name, n := string(t.Text()), len(t.Raw())
				t.names, t.objects = append(t.names, name), append(t.objects, span{t.At() - n, t.At()})
			}
		case key == "transform":
			quantized = true
			t.readTransform()
		case key == "crs":
			t.readCRS()
		default:
			t.Raw()
		}
	}
	t.End()
	switch {
	case t.Err != nil:
		return nil, fmt.Errorf("line %d: %w", 1+t.Line(), t.Err)
	case kind != "Topology":
		return nil, fmt.Errorf(`its "type" is %.40q and not "Topology", so this is not TopoJSON; check the file's extension`, kind)
	case len(t.names) == 0:
		return nil, errors.New(`the topology has no "objects"`)
	case quantized:
		t.dequantize()
	}
	return t, nil
}

func (t *topology) readArcs() {
	raw := t.Raw()
	numbers := 1 + bytes.Count(raw, []byte{','})
	t.xy, t.ends = make([]float64, 0, min(numbers, len(raw)/3)), nil // "[0,0]," is the least that two take
	t.Coordinates(raw, wkb.TypeMultiLineString, func(level int, position []float64) {
		switch level {
		case 1:
			t.xy = append(t.xy, position[0], position[1])
		case 2:
			t.ends = append(t.ends, len(t.xy))
		}
	})
}

func (t *topology) readTransform() {
	pairs := map[string]*[2]float64{"scale": &t.scale, "translate": &t.translate}
	for t.Open('{'); t.More(); {
		if pair, raw := pairs[string(t.Text())], t.Raw(); pair != nil {
			t.Coordinates(raw, wkb.TypePoint, func(_ int, numbers []float64) { *pair = [2]float64(numbers) })
		}
	}
}

func (t *topology) readCRS() {
	name, err := geojson.CRSName(t.Raw())
	if t.Fail(err); name != "" {
		t.crs = name
	}
}

// dequantize turns each arc's steps on the grid into coordinates.
func (t *topology) dequantize() {
	i := 0
	for _, end := range t.ends {
		for x, y := 0.0, 0.0; i < end; i += 2 {
			x, y = x+t.xy[i], y+t.xy[i+1]
			t.xy[i], t.xy[i+1] = t.transform(x, y)
		}
	}
}

func (t *topology) transform(x, y float64) (float64, float64) {
	// The conversions forbid fused multiply-add, so every CPU rounds alike.
	return float64(x*t.scale[0]) + t.translate[0], float64(y*t.scale[1]) + t.translate[1]
}
