package csv

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/polyslab/polyslab"
	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/internal/attrs"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/parallel"
	"github.com/polyslab/polyslab/internal/decimal"
	"github.com/polyslab/polyslab/internal/option"
	"github.com/polyslab/polyslab/internal/wkb"
	"github.com/polyslab/polyslab/internal/wkt"
)

// ReadLayer reads a table with a column of WKT or hexadecimal WKB. The other
// columns become text attributes. Options.Layer may name the column.
func ReadLayer(in format.Input, options format.Options) (*polyslab.Layer, error) {
	return readLayer(in, options, ',')
}

// ReadLayerTSV is to ReadLayer as OpenTSV is to Open.
func ReadLayerTSV(in format.Input, options format.Options) (*polyslab.Layer, error) {
	return readLayer(in, options, '\t')
}

// piece is a block of a layer's rows.
type piece struct {
	*block
	polygons index.Polygons
	first    int   // its first row that is a feature
	srids    []int // the first two that its shapes declare
}

func readLayer(in format.Input, options format.Options, usual byte) (*polyslab.Layer, error) {
	s, err := open(in, options, usual)
	if err != nil {
		return nil, err
	}
	pieces, err := s.readPieces()
	if err != nil {
		return nil, err
	}
	for _, p := range pieces {
		defer p.Release()
	}
	err = forEach(pieces, options.Workers, func(p *piece) error {
		_, err := p.Decode()
		return err
	})
	if err != nil {
		return nil, err
	}
	column, err := geometryColumn(s.schema, pieces, options.Layer)
	if err != nil {
		return nil, err
	}
	layer := &polyslab.Layer{Polygons: new(index.Polygons), Notes: s.dropMargins(pieces, column)}
	if err := forEach(pieces, options.Workers, func(p *piece) error { return p.parse(column) }); err != nil {
		return nil, err
	}
	var sets []*index.Polygons
	var srids []int
	for _, p := range pieces {
		sets, srids = append(sets, &p.polygons), append(srids, p.srids...)
	}
	if srids = slices.Compact(srids); len(srids) > 1 {
		return nil, fmt.Errorf("some shapes have SRID %d and others %d; convert them to one coordinate system", srids[0], srids[1])
	} else if len(srids) == 1 {
		layer.CRS = fmt.Sprint("EPSG:", srids[0])
	}
	if err := layer.Polygons.Append(sets...); err != nil {
		return nil, err
	}
	layer.Attributes, err = attributes(s.schema, pieces, column).Record()
	return layer, err
}

func (s *source) readPieces() (pieces []*piece, err error) {
	var size int64
	for b, err := range s.Blocks(context.Background(), format.Everything(s.schema)) {
		if err != nil {
			return nil, err
		}
		p := &piece{block: b.(*block)}
		if size += int64(len(p.chunk.Data)); size > format.MaxWholeFile {
			return nil, fmt.Errorf("larger than the limit of %d GiB; split it into several files", format.MaxWholeFile>>30)
		}
		pieces = append(pieces, p)
	}
	return pieces, nil
}

// forEach works on the pieces in parallel, and returns the error nearest the top of the file.
func forEach(pieces []*piece, workers int, work func(*piece) error) error {
	all := func(yield func(*piece, error) bool) {
		for i := 0; i < len(pieces) && yield(pieces[i], nil); i++ {
		}
	}
	return parallel.InOrder(all, workers, func(p *piece) (*piece, error) { return p, work(p) }, func(*piece) error { return nil })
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
			if shape := p.cell(column, row); shape != nil && !isUnit(shape) {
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
		case isGeometry(first) && hasArea(first):
			rank = 3
		case slices.Contains([]string{"wkt", "geometry", "geom", "the_geom"}, strings.ToLower(field.Name)):
			rank = 2
		case isGeometry(first):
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
	case best == 0:
		return 0, fmt.Errorf("no column holds polygons as WKT or hexadecimal WKB; the columns are %q", names)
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

// addShape adds a shape's areas to the last polygon, and returns its SRID or 0.
func addShape(to *index.Polygons, shape []byte) (srid int, err error) {
	if len(shape) == 0 || shape[0] != '0' {
		return wkt.SRID(shape), wkt.AddParts(to, shape)
	}
	if shape, err = hex.AppendDecode(nil, shape); err != nil {
		return 0, fmt.Errorf("neither WKT nor hexadecimal WKB: %w", err)
	}
	return wkb.SRID(shape), wkb.AddParts(to, shape)
}

func (p *piece) parse(column int) error {
	for row := p.first; row < len(p.spans); row++ {
		p.polygons.AddPolygon()
		srid, err := addShape(&p.polygons, p.cell(column, row))
		if err != nil {
			return fmt.Errorf("%s: column %q: %w", p.Place(row), p.schema.Field(column).Name, err)
		}
		if srid > 0 && len(p.srids) < 2 && !slices.Contains(p.srids, srid) {
			p.srids = append(p.srids, srid)
		}
	}
	return nil
}

func attributes(schema *arrow.Schema, pieces []*piece, geometry int) *attrs.Table {
	var names [][]byte
	for i, field := range schema.Fields() {
		if first := schema.FieldIndices(field.Name)[0]; first != i {
			field.Name = fmt.Sprint(field.Name, "_", i+1)
		}
		names = append(names, []byte(field.Name))
	}
	table := new(attrs.Table)
	for _, p := range pieces {
		for row := p.first; row < len(p.spans); row++ {
			table.AddRow()
			for i, name := range names {
				switch {
				case i == geometry:
				case p.batch.Column(i).IsNull(row):
					table.Put(name, attrs.Value{})
				default:
					table.Put(name, attrs.Text(p.value(i, row)))
				}
			}
		}
	}
	return table
}
