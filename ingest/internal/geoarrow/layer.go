// Package geoarrow reads a layer from a table that has a column of geometries, and writes one.
//
// It may import polyslab, index, Arrow v18, format, rings and table of ingest/internal,
// and geometa, option, ordered, wkb and wkt of internal.
package geoarrow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/table"
	"github.com/polyslab/polyslab/internal/geometa"
	"github.com/polyslab/polyslab/internal/option"
	"github.com/polyslab/polyslab/internal/ordered"
)

// ReadLayer reads a table of polygons and closes it. The layer may keep parts of
// the source's batches, which must therefore outlive the source. Vertices
// estimates those of a column; too many cost nothing, as the spare room is never touched.
//
// Workers decode the blocks while this goroutine reads each shape straight into
// the layer, so that the vertices are held once.
func ReadLayer(s format.Source, o format.Options, vertices func(column int) int) (*polyslab.Layer, error) {
	defer s.Close()
	schema := s.Schema()
	at, g, err := choose(schema, o.Layer)
	if err != nil {
		return nil, err
	}
	name := schema.Field(at).Name
	layer := &polyslab.Layer{Polygons: new(index.Polygons), CRS: g.System()}
	if g.Edges == "spherical" {
		layer.Edges = polyslab.Spherical
	} else if g.Edges != "" && o.Edges == "" {
		return nil, option.Errorf("column %q declares %s edges, which are geodesics on an ellipsoid; set %v to spherical to follow great circles, which lie close to them", name, g.Edges, option.Name("Edges"))
	}

	// Small blocks keep down what the pools still hold while the index is built.
	request := format.Request{Whole: true, MaxRows: 1 << 14}
	var all, wanted []*attribute
	for i, f := range schema.Fields() {
		if i == at {
			request.Columns = append(request.Columns, i)
			continue
		}
		a := &attribute{field: table.Field(f.Name, arrow.Null)}
		if all = append(all, a); o.Attributes == nil || o.Attributes(f.Name) {
			a.field, a.column = f, len(request.Columns)
			request.Columns, wanted = append(request.Columns, i), append(wanted, a)
		}
	}
	shapes, column := shapes{polygons: layer.Polygons}, slices.Index(request.Columns, at)
	room := vertices(at)
	shapes.polygons.Grow(room)
	shapes.polygons.GrowPolygons(int(min(s.Rows()+s.Rows()/4, int64(room/4)))) // some have holes or several parts

	type decoded struct {
		format.Block
		batch arrow.RecordBatch
	}
	decode := func(block format.Block) (decoded, error) {
		batch, err := block.Decode()
		return decoded{block, batch}, err
	}
	err = ordered.Each(s.Blocks(context.Background(), request), o.Workers, decode, func(block decoded) error {
		defer block.Release()
		defer block.batch.Release()
		geometries := block.batch.Column(column)
		if shapes.polygons.Len()+geometries.Len() > index.MaxVertices {
			return fmt.Errorf("more than the limit of %d polygons; split them into several sets", index.MaxVertices)
		}
		for row := range geometries.Len() {
			shapes.polygons.AddPolygon()
			if err := shapes.add(geometries, row, g.Encoding); err != nil {
				return fmt.Errorf("%s: column %q: %w", block.Place(row), name, err)
			}
		}
		for _, a := range wanted {
			a.add(block.batch.Column(a.column), s.Rows())
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	if layer.CRS == "" && shapes.srid > 0 {
		layer.CRS = fmt.Sprintf("EPSG:%d", shapes.srid)
	}
	setAttributes(layer, all)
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
