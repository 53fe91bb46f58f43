// Package geojson reads polygons and points from GeoJSON, and writes them to it.
//
// A file may hold collections, arrays of features, features and bare geometries,
// one after another, so the sequence formats need no reader of their own.
// It may import polyslab, index, kernel, ingest/internal/format, ingest/arrow18, the
// internal packages that know no format, errgroup, the JSON library and Arrow.
package geojson

import (
	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/internal/attrs"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/parallel"
	"github.com/polyslab/polyslab/internal/wkb"
)

// ReadLayer reads each feature as a polygon, with its properties and its id as attributes.
func ReadLayer(in format.Input, o format.Options) (*polyslab.Layer, error) {
	var (
		file  splitter
		table attrs.Table
		sets  []*index.Polygons
	)
	err := parallel.InOrder(file.chunks(in, o.Encoding), o.Workers, func(k *chunk) (*piece, error) {
		return readPiece(k, parallel.Workers(o.Workers))
	}, func(p *piece) error {
		table.Append(&p.table)
		sets = append(sets, p.polygons)
		return file.crs.add(p.crs)
	})
	if err != nil {
		return nil, err
	}
	layer := &polyslab.Layer{Polygons: new(index.Polygons)}
	if len(sets) == 1 {
		layer.Polygons = sets[0]
	} else if err := layer.Polygons.Append(sets...); err != nil {
		return nil, err
	}
	layer.CRS = CRS(file.crs.name, layer.Polygons.Bounds())
	layer.Attributes, err = table.Record()
	return layer, err
}

// AddParts adds one geometry or feature to the last polygon, and returns the
// coordinate system that it declares, if any.
func AddParts(to *index.Polygons, text []byte) (system string, err error) {
	var p parser
	p.onGeometry = func(kind wkb.Type) {
		var coords coordinates
		coords.read(&p.Cursor, 1)
		p.Fail(coords.addParts(to, kind))
	}
	_ = p.feature(&chunk{data: text, features: []span{{0, len(text)}}}, 0) // the caller names the place
	return p.crs.name, p.Err
}

// piece is the part of a layer that is in one chunk.
type piece struct {
	polygons *index.Polygons
	table    attrs.Table
	crs      string
}

func readPiece(k *chunk, workers int) (*piece, error) {
	var (
		read   = &piece{polygons: new(index.Polygons)}
		p      = parser{onProperty: read.table.Put}
		coords coordinates
	)
	p.onGeometry = func(kind wkb.Type) {
		start := p.At
		if coords.read(&p.Cursor, workers); p.Err == nil {
			p.At = start
			p.Fail(coords.addParts(read.polygons, kind))
		}
	}
	for i := range k.features {
		read.polygons.AddPolygon()
		read.table.AddRow()
		if err := p.feature(k, i); err != nil {
			return nil, err
		}
	}
	read.crs = p.crs.name
	return read, nil
}
