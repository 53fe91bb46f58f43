package geojson

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/table"
	"github.com/polyslab/polyslab/internal/option"
	"github.com/polyslab/polyslab/internal/ordered"
	"github.com/polyslab/polyslab/kernel"
)

// source is a file of Point features.
type source struct {
	*features.Table
	file        splitter // as it was at the end of the file
	columns     table.Names
	badRowsNull bool
}

// Open opens a file of Point features. GeoJSON declares no columns, and any
// feature may bring a new one, so it reads the whole file to learn them.
func Open(in format.Input, o format.Options) (format.Source, error) {
	data, done, err := features.Seekable(in)
	if err != nil {
		return nil, err
	}
	s := &source{Table: &features.Table{Closer: done}}
	if err := s.survey(data, o); err != nil {
		return nil, errors.Join(err, done())
	}
	s.Runs = func(yield func(*features.Run, error) bool) {
		for k, err := range new(splitter).chunks(io.NewSectionReader(data, 0, data.Size()), o.Encoding) {
			if err != nil {
				yield(nil, err)
				return
			}
			first := k.first
			for spans := range slices.Chunk(k.features, s.RunRows()) {
				run := &chunk{k.Buffer, spans, first, k.line}
				decode := func(rows *features.Rows) error { return s.decode(run, rows) }
				if !yield(&features.Run{First: run.first, Len: len(spans), Decode: decode, Payload: run}, nil) {
					return
				}
				first += len(spans)
			}
		}
	}
	return s, nil
}

// Blocks yields the features. With BadRowsNull, one that is no point has a null geometry.
func (s *source) Blocks(ctx context.Context, request format.Request) iter.Seq2[format.Block, error] {
	s.badRowsNull = request.BadRowsNull
	return s.Table.Blocks(ctx, request)
}

// summary is what the first reading learns of a chunk.
type summary struct {
	table.Names
	extent   index.Box
	crs      declaredCRS
	features int
}

func (s *source) survey(data io.Reader, o format.Options) error {
	extent := nothing()
	var declared declaredCRS // by the features; the splitter's own is busy until it ends
	err := ordered.Each(s.file.chunks(data, o.Encoding), o.Workers, summarize, func(part *summary) error {
		s.columns.Join(&part.Names)
		extent = extent.Union(part.extent)
		s.Count += int64(part.features)
		return cmp.Or(declared.join(&part.crs), features.CheckColumns(&s.columns))
	})
	if err == nil {
		err = s.file.crs.join(&declared)
	}
	if err != nil {
		return err
	}
	s.Fields, s.Remarks = s.columns.Fields(), s.file.notes
	s.CRS, err = s.file.system(extent)
	return err
}

func summarize(k *chunk) (*summary, error) {
	defer k.Release()
	s := &summary{extent: nothing(), features: len(k.features)}
	p, next := newPointParser(), 0
	p.onProperty = func(name []byte, value table.Value) { next = s.Add(name, value.Kind(), next) + 1 }
	for i := range k.features {
		next = 0
		if err := cmp.Or(p.point(k, i), features.CheckColumns(&s.Names)); err != nil {
			return nil, err
		}
		if p.other == 0 && kernel.Finite(p.x, p.y) {
			s.extent = s.extent.Union(index.Box{MinX: p.x, MinY: p.y, MaxX: p.x, MaxY: p.y})
		}
	}
	s.crs = p.crs
	return s, nil
}

func nothing() index.Box { return new(index.Polygons).Bounds() }

func (s *source) decode(k *chunk, rows *features.Rows) error {
	p, next := newPointParser(), 0
	if rows.WantsAny() {
		p.onProperty = func(name []byte, value table.Value) {
			column := s.columns.Find(name, next)
			if next = column + 1; column >= 0 {
				rows.Values[column] = value
			}
		}
	}
	for i := range k.features {
		next = 0
		if err := p.point(k, i); err != nil {
			return err
		}
		switch {
		case p.other != 0 && !s.badRowsNull:
			return option.Errorf("%s: %w; correct it, or set %v", k.place(i, k.features[i].start), p.other.NotAPoint(), option.Name("BadRowsNull"))
		case p.other == 0 && p.found:
			rows.Point(p.x, p.y, p.z, p.m)
		}
		rows.Next()
	}
	return nil
}
