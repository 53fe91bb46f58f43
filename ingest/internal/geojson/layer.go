// Package geojson reads polygons and points from GeoJSON, and writes them to it.
//
// A file may hold collections, arrays of features, features and bare geometries,
// one after another, so the sequence formats need no reader of their own.
// It may import polyslab, index, kernel, ingest/internal/format, ingest/arrow18, the
// internal packages that know no format, the JSON library and Arrow.
package geojson

import (
	"bytes"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/table"
	"github.com/polyslab/polyslab/internal/ordered"
)

// ReadLayer reads each feature as a polygon, with its properties and its id as attributes.
func ReadLayer(in format.Input, o format.Options) (*polyslab.Layer, error) {
	var (
		file       splitter
		declared   declaredCRS // by the features; the splitter's own is busy until it ends
		layer      = &polyslab.Layer{Polygons: new(index.Polygons)}
		attributes = table.Builder{Wanted: o.Attributes}
		room       = features.Room{Bytes: in.Size, LeastVertex: int64(len("[0,0],"))}
	)
	err := ordered.Each(file.chunks(in, o.Encoding), o.Workers, func(k *chunk) (*piece, error) {
		return readPiece(k, o)
	}, func(p *piece) error {
		if layer.Polygons.Len() == 0 {
			layer.Polygons = p.polygons
		} else if err := layer.Polygons.Append(p.polygons); err != nil {
			return err
		}
		room.Expect(layer.Polygons, int64(p.bytes))
		attributes.Append(&p.attributes)
		return declared.join(&p.crs)
	})
	if err == nil {
		err = file.crs.join(&declared)
	}
	if err != nil {
		return nil, err
	}
	if layer.CRS, err = file.system(Extent(layer.Polygons)); err != nil {
		return nil, err
	}
	layer.Notes = file.notes()
	layer.Attributes, err = attributes.Record()
	return layer, err
}

// AddParts adds a geometry, a feature or all those of a collection to the last
// polygon, and returns the coordinate system that it declares, if any.
func AddParts(to *index.Polygons, text []byte) (system string, err error) {
	p := newShapeParser(to)
	p.cell = true
	p.Start(text, 0)
	p.object(0)
	p.End()
	return p.crs.name, p.Err
}

// piece is the part of a layer that is in one chunk.
type piece struct {
	polygons   *index.Polygons
	attributes table.Builder
	crs        declaredCRS
	bytes      int
}

func readPiece(k *chunk, o format.Options) (*piece, error) {
	defer k.Release()
	read := &piece{polygons: new(index.Polygons), attributes: table.Builder{Wanted: o.Attributes}, bytes: len(k.Data)}
	read.polygons.Grow(min(bytes.Count(k.Data, []byte{']'}), len(k.Data)/len("[0,0],"))) // one ends each position and each ring
	p := newShapeParser(read.polygons)
	p.onProperty = read.attributes.Put
	for i := range k.features {
		read.polygons.AddPolygon()
		read.attributes.AddRow()
		if err := p.feature(k, i); err != nil {
			return nil, err
		}
	}
	read.crs = p.crs
	return read, nil
}
