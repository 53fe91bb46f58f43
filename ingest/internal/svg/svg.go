// Package svg reads the shapes of an SVG drawing as polygons, in the units of
// its viewBox. Paint, strokes, markers and filters play no part.
//
// It may import polyslab, index, ingest/internal/format, ingest/internal and a CSS parser.
package svg

import (
	"cmp"
	"fmt"
	"math"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/level"
)

// relativeTolerance, times the viewBox's longer side, replaces the default
// tolerance where it is finer, since a unit may be the whole drawing.
const relativeTolerance = 1e-5

// ReadLayer reads one polygon for each shape and each <use>, in painting order.
// Options.Layer keeps only those in the groups that have it as label or id.
func ReadLayer(in format.Input, options format.Options) (*polyslab.Layer, error) {
	d, err := readDocument(in)
	if err != nil {
		return nil, err
	}
	// A size that depends on the window is unknown, which matters only to percentages.
	viewport := level.Point{X: math.NaN(), Y: math.NaN()}
	outer := lengths{element: d.root, viewport: viewport}
	if size := outer.pair("width", "height", viewport); outer.err == nil {
		viewport = size
	}
	if _, viewport, err = viewBox(d.root, viewport); err != nil {
		return nil, fmt.Errorf("%v: %w", d.root, err)
	}
	if fine := relativeTolerance * max(viewport.X, viewport.Y); options.Tolerance == 0 && fine > 0 {
		options.Tolerance = min(fine, level.DefaultTolerance)
	}
	w := walker{document: d, wanted: options.Layer}
	if w.out, err = level.NewBuilder(d.size, options.Tolerance); err != nil {
		return nil, err
	}
	top := state{matrix: level.Scale(1, 1), viewport: viewport, fill: index.NonZero, selected: options.Layer == ""}
	if err := w.visit(d.root, top); err != nil {
		return nil, err
	}
	if options.Layer != "" && !w.found {
		return nil, features.NoSuchLayer(d.layers(), options.Layer)
	}
	return w.out.Layer()
}

// Layers names Inkscape's layers and the outermost groups that have a label or id.
func Layers(in format.Input, _ format.Options) ([]string, error) {
	d, err := readDocument(in)
	if err != nil {
		return nil, err
	}
	return d.layers(), nil
}

func (d *document) layers() []string {
	var names []string
	var collect func(e *element, layer string)
	collect = func(e *element, layer string) {
		if isGroup(e) && displayed(e) {
			layer = layerWithin(e, layer)
			names = append(names, layer)
			for _, child := range e.children {
				collect(child, layer)
			}
		}
	}
	collect(d.root, "")
	return level.Distinct(names)
}

// layerWithin returns the layer of what e holds, given the layer that e is in.
func layerWithin(e *element, layer string) string {
	if e.name == "g" && (layer == "" || e.get("groupmode") == "layer") {
		return cmp.Or(e.label(), e.get("id"), layer)
	}
	return layer
}
