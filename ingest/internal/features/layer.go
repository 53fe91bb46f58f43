package features

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/arrow18"
	"github.com/polyslab/polyslab/ingest/format"
	"github.com/polyslab/polyslab/ingest/internal/attrs"
	"github.com/polyslab/polyslab/ingest/internal/parallel"
	"github.com/polyslab/polyslab/internal/crs"
	"github.com/polyslab/polyslab/internal/option"
	"github.com/polyslab/polyslab/internal/wkb"
)

// Opener opens a layer of a map file.
type Opener func(format.Input, format.Options) (*Table, error)

// Open opens the layer as a source of points.
func (open Opener) Open(in format.Input, o format.Options) (format.Source, error) {
	t, err := open(in, o)
	if err != nil {
		return nil, err
	}
	return t, nil
}

// ReadLayer reads the layer as polygons.
func (open Opener) ReadLayer(in format.Input, o format.Options) (*polyslab.Layer, error) {
	t, err := open(in, o)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	schema, columns := arrow.NewSchema(t.Fields, nil), make([]int, len(t.Fields))
	for i := range columns {
		columns[i] = i
	}
	type piece struct {
		shapes     *shapes
		attributes arrow.RecordBatch
	}
	layer := &polyslab.Layer{Polygons: new(index.Polygons), CRS: t.CRS}
	// Room that is not used is never touched. The cap is for a large file's small layer.
	const vertexBytes, mostAtOnce = 16, 1 << 24
	layer.Polygons.Grow(int(min(t.Size/vertexBytes, mostAtOnce)))
	var batches []arrow.RecordBatch
	missing := 0
	err = parallel.InOrder(t.Runs, o.Workers, func(run *Run) (p piece, err error) {
		p.shapes = &shapes{NewBuffer(), make([]int, 0, run.Len)}
		p.attributes, err = (&Block{run, t, columns, schema}).decode(p.shapes)
		return p, err
	}, func(p piece) error {
		batches = append(batches, p.attributes)
		for _, column := range p.attributes.Columns() {
			if missing += column.NullN(); missing > attrs.MaxMissing {
				return attrs.ErrSparse
			}
		}
		return p.shapes.addTo(layer.Polygons)
	})
	if err != nil {
		return nil, err
	}
	if t.Notes != nil {
		layer.Notes = t.Notes()
	}
	if len(t.Fields) > 0 {
		whole, err := concatenate(schema, batches, layer.Polygons.Len())
		if err != nil {
			return nil, err
		}
		layer.Attributes = arrow18.ToV15(whole)
	}
	return layer, nil
}

// shapes is the WKB of a run's features, one after another.
type shapes struct {
	*Buffer
	ends []int
}

func (s *shapes) addTo(polygons *index.Polygons) error {
	defer s.Release()
	start := 0
	for _, end := range s.ends {
		polygons.AddPolygon()
		if err := wkb.AddParts(polygons, s.Data[start:end]); err != nil {
			return fmt.Errorf("feature %d: %w", polygons.Len()-1, err)
		}
		start = end
	}
	return nil
}

func concatenate(schema *arrow.Schema, batches []arrow.RecordBatch, rows int) (_ arrow.RecordBatch, err error) {
	columns := make([]arrow.Array, schema.NumFields())
	for i, field := range schema.Fields() {
		pieces := []arrow.Array{array.MakeArrayOfNull(memory.DefaultAllocator, field.Type, 0)}
		for _, batch := range batches {
			pieces = append(pieces, batch.Column(i))
		}
		if columns[i], err = array.Concatenate(pieces, memory.DefaultAllocator); err != nil {
			return nil, fmt.Errorf("attribute %q: %w", field.Name, err)
		}
	}
	return array.NewRecordBatch(schema, columns, int64(rows)), nil
}

// Choose returns the position of the layer that is wanted, or of the only one.
// There must be at least one.
func Choose(names []string, wanted string) (int, error) {
	if i := slices.Index(names, wanted); i >= 0 {
		return i, nil
	}
	list := fmt.Sprintf("%q", names)
	list = strings.ReplaceAll(list[1:len(list)-1], `" "`, `", "`)
	alike := func(name string) bool { return wanted == "" || strings.EqualFold(name, wanted) }
	switch i := slices.IndexFunc(names, alike); {
	case i >= 0 && !slices.ContainsFunc(names[i+1:], alike):
		return i, nil
	case wanted == "":
		return 0, option.Errorf("has %d layers; set %v to one of %s", len(names), option.Name("Layer"), list)
	}
	return 0, option.Errorf("has no layer %q; set %v to one of %s", wanted, option.Name("Layer"), list)
}

// CRS picks from the two ways in which a file may give its coordinate system:
// the authority's code if it is one we know, and otherwise the definition.
func CRS(authority string, code int64, definition string) string {
	if code <= 0 || strings.EqualFold(authority, "none") {
		return definition
	}
	name := fmt.Sprintf("%s:%d", strings.ToUpper(authority), code)
	if _, err := crs.Parse(name); err != nil && definition != "" {
		return definition
	}
	return name
}
