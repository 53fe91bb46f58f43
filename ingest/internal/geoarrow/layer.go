// Package geoarrow reads a layer from a table that has a column of geometries.
//
// It may import polyslab, index, ingest/internal/format, ingest/arrow18, Arrow v18, and
// geometa, option, wkb and wkt of internal.
package geoarrow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/arrow18"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/internal/geometa"
	"github.com/polyslab/polyslab/internal/option"
)

// ReadLayer reads a table of polygons and closes it. The layer keeps parts of
// the source's batches, which must therefore outlive the source.
func ReadLayer(s format.Source, o format.Options) (*polyslab.Layer, error) {
	defer s.Close()
	schema := s.Schema()
	at, g, err := choose(schema, o.Layer)
	if err != nil {
		return nil, err
	}
	name := schema.Field(at).Name
	if g.Edges != "" && !o.PlanarEdges {
		return nil, option.Errorf("column %q declares %s edges, which are curves in x and y; set %v to take them as straight", name, g.Edges, option.Name("PlanarEdges"))
	}

	request := format.Everything(schema)
	shapes := shapes{polygons: new(index.Polygons)}
	parts := make([][]arrow.Array, schema.NumFields())
	read := func(block format.Block) error {
		defer block.Release()
		batch, err := block.Decode()
		if err != nil {
			return err
		}
		defer batch.Release()
		if shapes.polygons.Len()+int(batch.NumRows()) > index.MaxVertices {
			return fmt.Errorf("more than the limit of %d polygons; split them into several sets", index.MaxVertices)
		}
		for row := range int(batch.NumRows()) {
			shapes.polygons.AddPolygon()
			if err := shapes.add(batch.Column(at), row, g.Encoding); err != nil {
				return fmt.Errorf("%s: column %q: %w", block.Place(row), name, err)
			}
		}
		for i, column := range batch.Columns() {
			if i != at {
				column.Retain() // and left to the collector
				parts[i] = append(parts[i], column)
			}
		}
		return nil
	}
	for block, err := range s.Blocks(context.Background(), request) {
		if err == nil {
			err = read(block)
		}
		if err != nil {
			return nil, err
		}
	}

	layer := &polyslab.Layer{Polygons: shapes.polygons, CRS: g.System()}
	if layer.CRS == "" && shapes.srid > 0 {
		layer.CRS = fmt.Sprintf("EPSG:%d", shapes.srid)
	}
	setAttributes(layer, slices.Delete(schema.Fields(), at, at+1), slices.Delete(parts, at, at+1))
	return layer, nil
}

// choose finds the column of geometries: the one named, or else the primary or only one.
func choose(schema *arrow.Schema, name string) (at int, g geometa.Geometry, err error) {
	wanted := cmp.Or(name, geometa.Primary(schema))
	var declared, likely []int
	for i, f := range schema.Fields() {
		if g, err = geometa.Describe(f); err != nil {
			return 0, g, err
		}
		switch {
		case f.Name == wanted && wanted != "" && (g.Encoding != "" || guess(f) != ""):
			g.Encoding = cmp.Or(g.Encoding, guess(f))
			return i, g, nil
		case g.Encoding != "":
			declared = append(declared, i)
		case guess(f) != "" && slices.Contains([]string{"geometry", "geom", "the_geom", "wkb", "wkb_geometry", "wkt"}, strings.ToLower(f.Name)):
			likely = append(likely, i)
		}
	}
	if len(declared) == 0 {
		declared = likely
	}
	if len(declared) == 1 && name == "" {
		f := schema.Field(declared[0])
		g, err = geometa.Describe(f)
		g.Encoding = cmp.Or(g.Encoding, guess(f))
		return declared[0], g, err
	}
	var names []string
	for i, f := range schema.Fields() {
		if len(declared) == 0 || slices.Contains(declared, i) {
			names = append(names, fmt.Sprintf("%q", f.Name))
		}
	}
	problem := errors.New("several columns hold geometries")
	if name != "" {
		problem = fmt.Errorf("no column of geometries is named %q", name)
	} else if len(declared) == 0 {
		problem = errors.New("no column is marked as holding geometries")
	}
	return 0, g, option.Errorf("%v; set %v to the one with the polygons, of %s", problem, option.Name("Layer"), strings.Join(names, ", "))
}

// guess returns the encoding that a column with no metadata would have.
func guess(f arrow.Field) string {
	if t, ok := f.Type.(arrow.BinaryDataType); !ok {
		return ""
	} else if t.IsUtf8() {
		return "wkt"
	}
	return "wkb"
}

// setAttributes joins the parts of each column into the layer's attributes.
func setAttributes(layer *polyslab.Layer, fields []arrow.Field, parts [][]arrow.Array) {
	var kept []arrow.Field
	var columns []arrow.Array
	for i, f := range fields {
		column, err := join(f.Type, parts[i])
		if err != nil {
			layer.Notes = append(layer.Notes, fmt.Sprintf("left out the attribute %q: %v", f.Name, err))
			continue
		}
		if !arrow.TypeEqual(f.Type, column.DataType()) {
			f = arrow.Field{Name: f.Name, Type: column.DataType(), Nullable: true}
		}
		kept, columns = append(kept, f), append(columns, column)
	}
	if len(kept) > 0 {
		layer.Attributes = arrow18.ToV15(array.NewRecordBatch(arrow.NewSchema(kept, nil), columns, int64(layer.Polygons.Len())))
	}
}

// join concatenates arrays. Text becomes plain strings however it was held.
func join(t arrow.DataType, parts []arrow.Array) (arrow.Array, error) {
	mem := memory.NewGoAllocator()
	values := t
	if dictionary, ok := t.(*arrow.DictionaryType); ok {
		values = dictionary.ValueType
	}
	if text, ok := values.(arrow.BinaryDataType); ok && text.IsUtf8() && t.ID() != arrow.STRING {
		joined := array.NewStringBuilder(mem)
		for _, part := range parts {
			coded, _ := part.(*array.Dictionary)
			for i := range part.Len() {
				if part.IsNull(i) || coded != nil && coded.Dictionary().IsNull(coded.GetValueIndex(i)) {
					joined.AppendNull()
				} else {
					joined.Append(part.ValueStr(i))
				}
			}
		}
		return joined.NewArray(), nil
	}
	if len(parts) == 0 {
		return array.MakeArrayOfNull(mem, t, 0), nil
	}
	return array.Concatenate(parts, mem)
}
