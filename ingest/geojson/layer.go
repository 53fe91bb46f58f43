// Package geojson reads polygons and points from GeoJSON, and writes them to it.
//
// A file may hold collections, arrays of features, features and bare geometries,
// one after another, so the sequence formats need no reader of their own.
// It may import polyslab, index, Arrow, and the internal packages but job.
package geojson

import (
	"cmp"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/format"
	"github.com/polyslab/polyslab/ingest/internal/attrs"
	"github.com/polyslab/polyslab/internal/wkb"
)

// ReadLayer reads each feature as a polygon, with its properties and its id as attributes.
func ReadLayer(in format.Input, o format.Options) (*polyslab.Layer, error) {
	var (
		file    splitter
		table   attrs.Table
		sets    []*index.Polygons
		workers = cmp.Or(o.Workers, runtime.GOMAXPROCS(0))
	)
	pieces, err := readChunks(&file, in, o.Encoding, workers, func(k *chunk) (*piece, error) { return readPiece(k, workers) })
	if err != nil {
		return nil, err
	}
	for _, p := range pieces {
		if err := file.crs.add(p.crs); err != nil {
			return nil, err
		}
		table.Append(&p.table)
		sets = append(sets, &p.polygons)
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

// piece is the part of a layer that is in one chunk.
type piece struct {
	polygons index.Polygons
	table    attrs.Table
	crs      string
}

func readPiece(k *chunk, workers int) (*piece, error) {
	var (
		read   = new(piece)
		p      = parser{onProperty: read.table.Put}
		coords coordinates
	)
	p.onGeometry = func(kind wkb.Type) {
		start := p.At
		if coords.read(&p.Cursor, workers); p.Err == nil {
			p.At = start
			p.Fail(coords.addParts(&read.polygons, kind))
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

// readChunks calls read on each chunk of a file, on the workers. It returns the
// results in order, or the error that comes first in the file.
func readChunks[T any](file *splitter, in format.Input, encoding string, workers int, read func(*chunk) (T, error)) ([]T, error) {
	type outcome struct {
		result T
		err    error
	}
	var (
		outcomes []*outcome
		group    errgroup.Group
		failed   atomic.Bool
	)
	group.SetLimit(workers)
	for k, err := range file.chunks(in, encoding) {
		o := &outcome{err: err}
		if outcomes = append(outcomes, o); err != nil {
			break
		}
		group.Go(func() error {
			if o.result, o.err = read(k); o.err != nil {
				failed.Store(true)
			}
			return nil
		})
		if failed.Load() {
			break
		}
	}
	_ = group.Wait() // the errors are in the outcomes
	results := make([]T, len(outcomes))
	for i, o := range outcomes {
		if o.err != nil {
			return nil, o.err
		}
		results[i] = o.result
	}
	return results, nil
}
