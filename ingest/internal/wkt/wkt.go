// Package wkt reads a file of well-known text as polygons.
//
// It may import polyslab, index, ingest/internal/format, ingest/internal and internal/wkt.
package wkt

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/text"
	"github.com/polyslab/polyslab/internal/wkt"
)

// between is what may stand between geometries, as when they are pasted from a query or its result.
const between = " \t\r\n,;\"'"

// ReadLayer reads each geometry as a polygon. One may take several lines, and an
// SRID= prefix gives the coordinate system.
func ReadLayer(in format.Input, o format.Options) (layer *polyslab.Layer, err error) {
	if in.Reader, _, err = text.Decode(in.Reader, o.Encoding); err != nil {
		return nil, err
	}
	whole, err := in.Bytes()
	if err != nil {
		return nil, err
	}
	layer = &polyslab.Layer{Polygons: new(index.Polygons)}
	srid := 0
	for rest := bytes.TrimLeft(whole, between); len(rest) > 0; rest = bytes.TrimLeft(rest, between) {
		layer.Polygons.AddPolygon()
		n, err := wkt.AddNext(layer.Polygons, rest)
		if own := wkt.SRID(rest); err == nil && own > 0 && own != srid {
			if srid != 0 {
				err = fmt.Errorf("SRID=%d follows SRID=%d; convert the geometries to one coordinate system", own, srid)
			}
			srid, layer.CRS = own, fmt.Sprint("EPSG:", own)
		}
		if rest = rest[n:]; err != nil {
			line := 1 + bytes.Count(whole[:len(whole)-len(rest)], []byte{'\n'})
			return nil, fmt.Errorf("line %d: feature %d: %w", line, layer.Polygons.Len()-1, err)
		}
	}
	if layer.Polygons.Len() == 0 {
		return nil, errors.New("is empty; write POLYGON EMPTY if there is to be no area")
	}
	return layer, nil
}
