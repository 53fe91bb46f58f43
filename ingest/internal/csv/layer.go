package csv

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/geojson"
	"github.com/polyslab/polyslab/ingest/internal/table"
	"github.com/polyslab/polyslab/ingest/internal/text"
	"github.com/polyslab/polyslab/internal/decimal"
	"github.com/polyslab/polyslab/internal/option"
	"github.com/polyslab/polyslab/internal/ordered"
	"github.com/polyslab/polyslab/internal/wkb"
	"github.com/polyslab/polyslab/internal/wkt"
)

// piece is a block of a layer's rows.
type piece struct {
	*block
	polygons index.Polygons
	batch    arrow.RecordBatch
	systems  []string // the first two that its shapes declare
}

// ReadLayer reads a table with a column of WKT, GeoJSON or hexadecimal WKB. The other
// columns become text attributes. Options.Layer may name the column.
func (f Form) ReadLayer(in format.Input, options format.Options) (*polyslab.Layer, error) {
	s, err := f.open(in, options)
	if err != nil {
		return nil, err
	}
	request := format.Everything(s.schema)
	request.Notations = true
	pieces, err := s.readPieces(request, options.Workers)
	defer release(pieces)
	if err != nil {
		return nil, err
	}
	column, err := geometryColumn(s.schema, pieces, options.Layer)
	if err != nil {
		return nil, err
	}
	layer := &polyslab.Layer{Polygons: new(index.Polygons)}
	if err := forEach(pieces, options.Workers, func(p *piece) error { return p.parse(column) }); err != nil {
		return nil, err
	}
	var sets []*index.Polygons
	var systems []string
	for _, p := range pieces {
		sets, systems = append(sets, &p.polygons), append(systems, p.systems...)
	}
	if systems = slices.Compact(systems); len(systems) > 1 {
		return nil, fmt.Errorf("some shapes are in %s and others in %s; convert them to one coordinate system", systems[0], systems[1])
	} else if len(systems) == 1 {
		layer.CRS = systems[0]
	}
	if err := layer.Polygons.Append(sets...); err != nil {
		return nil, err
	}
	if bytes.HasPrefix(firstValue(pieces, column), []byte("{")) {
		layer.CRS = geojson.CRS(layer.CRS, geojson.Extent(layer.Polygons))
	}
	return layer, setAttributes(layer, pieces, column, options.Attributes)
}

// readPieces decodes all the rows. The caller releases the pieces, even after an error.
func (s *source) readPieces(request format.Request, workers int) (pieces []*piece, err error) {
	var size int64
	for b, err := range s.Blocks(context.Background(), request) {
		if err != nil {
			return pieces, err
		}
		p := &piece{block: b.(*block)}
		if pieces, size = append(pieces, p), size+int64(len(p.chunk.Data)); size > format.MaxWholeFile {
			return pieces, fmt.Errorf("larger than the limit of %d GiB; split it into several files", format.MaxWholeFile>>30)
		}
	}
	return pieces, forEach(pieces, workers, func(p *piece) (err error) {
		p.batch, err = p.Decode()
		return err
	})
}

func release(pieces []*piece) {
	for _, p := range pieces {
		p.Release()
	}
}

// forEach works on the pieces in parallel, and returns the error nearest the top of the file.
func forEach(pieces []*piece, workers int, work func(*piece) error) error {
	all := func(yield func(*piece, error) bool) {
		for i := 0; i < len(pieces) && yield(pieces[i], nil); i++ {
		}
	}
	return ordered.Each(all, workers, func(p *piece) (*piece, error) { return p, work(p) }, func(*piece) error { return nil })
}

func (p *piece) value(column, row int) []byte {
	values := p.batch.Column(column).(*array.String)
	offsets := values.ValueOffsets()
	return values.ValueBytes()[offsets[row]:offsets[row+1]]
}

// cell returns a value without the spaces around it, or nil if it is missing.
func (p *piece) cell(column, row int) []byte {
	if value := bytes.TrimSpace(p.value(column, row)); !decimal.IsMissing(value) {
		return value
	}
	return nil
}

func firstValue(pieces []*piece, column int) []byte {
	for _, p := range pieces {
		for row := range p.spans {
			if shape := p.cell(column, row); shape != nil {
				return shape
			}
		}
	}
	return nil
}

// geometryColumn finds the one column of shapes, preferring areas to, say, their centres.
func geometryColumn(schema *arrow.Schema, pieces []*piece, chosen string) (int, error) {
	var names, rivals []string
	column, best := 0, 0
	for i, field := range schema.Fields() {
		names = append(names, field.Name)
		first, rank := firstValue(pieces, i), 0
		switch {
		case chosen != "":
			if strings.EqualFold(field.Name, chosen) {
				return i, nil
			}
		case text.Geometry(first) != "" && hasArea(first):
			rank = 3
		case slices.Contains([]string{"wkt", "geometry", "geom", "the_geom", "geojson"}, strings.ToLower(field.Name)):
			rank = 2
		case text.Geometry(first) != "":
			rank = 1
		}
		if rank > best {
			column, best, rivals = i, rank, nil
		}
		if rank == best {
			rivals = append(rivals, field.Name)
		}
	}
	switch {
	case chosen != "":
		return 0, option.Errorf("%v: no column is named %q; the columns are %q", option.Name("Layer"), chosen, names)
	case best == 0 && text.HasPoints(schema.Fields()):
		return 0, option.Errorf("no column holds polygons; if each row is a vertex, set %v to vertices; if each is a point to classify, give the polygons first; the columns are %q", option.Name("Format"), names)
	case best == 0:
		return 0, fmt.Errorf("no column holds polygons as WKT, GeoJSON or hexadecimal WKB; the columns are %q", names)
	case len(rivals) > 1:
		return 0, option.Errorf("the columns %q all hold shapes; choose one with %v", rivals, option.Name("Layer"))
	}
	return column, nil
}

func hasArea(shape []byte) bool {
	var set index.Polygons
	set.AddPolygon()
	_, err := addShape(&set, shape)
	return err == nil && set.Vertices() > 0
}

// addShape adds a shape to the last polygon, and returns the system that it declares, if any.
func addShape(to *index.Polygons, shape []byte) (system string, err error) {
	var srid int
	switch shape = bytes.TrimPrefix(shape, []byte(`\x`)); { // as PostgreSQL writes bytes
	case len(shape) == 0:
	case shape[0] == '{':
		return geojson.AddParts(to, shape)
	case shape[0] != '0':
		srid, err = wkt.SRID(shape), wkt.AddParts(to, shape)
	default:
		if shape, err = hex.AppendDecode(nil, shape); err != nil {
			return "", fmt.Errorf("neither WKT nor hexadecimal WKB: %w", err)
		}
		srid, err = wkb.SRID(shape), wkb.AddParts(to, shape)
	}
	if srid > 0 {
		system = "EPSG:" + strconv.Itoa(srid)
	}
	return system, err
}

func (p *piece) parse(column int) error {
	for row := range p.spans {
		p.polygons.AddPolygon()
		system, err := addShape(&p.polygons, p.cell(column, row))
		if err != nil {
			return fmt.Errorf("%s: column %q: %w", p.Place(row), p.schema.Field(column).Name, err)
		}
		if system != "" && len(p.systems) < 2 && !slices.Contains(p.systems, system) {
			p.systems = append(p.systems, system)
		}
	}
	return nil
}

// setAttributes makes an attribute of each column but the shapes', with the notation of its numbers.
func setAttributes(layer *polyslab.Layer, pieces []*piece, geometry int, wanted func(string) bool) (err error) {
	if len(pieces) == 0 {
		return nil
	}
	schema := pieces[0].decoded
	fields, columns := schema.Fields(), make([]arrow.Array, schema.NumFields())
	for i := range fields {
		f := &fields[i]
		if schema.FieldIndices(f.Name)[0] != i {
			f.Name = fmt.Sprint(f.Name, "_", i+1)
		}
		if i == geometry || wanted != nil && !wanted(f.Name) {
			continue
		}
		var parts []arrow.Array
		for _, p := range pieces {
			parts = append(parts, p.batch.Column(i))
		}
		if columns[i], err = array.Concatenate(parts, memory.DefaultAllocator); err != nil {
			return fmt.Errorf("attribute %q: %w", f.Name, err)
		}
	}
	layer.Attributes = table.Attributes(slices.Delete(fields, geometry, geometry+1), slices.Delete(columns, geometry, geometry+1), layer.Polygons.Len())
	return nil
}
