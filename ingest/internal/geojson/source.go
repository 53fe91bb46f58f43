package geojson

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/index"
	"github.com/polyslab/polyslab/ingest/internal/attrs"
	"github.com/polyslab/polyslab/ingest/internal/features"
	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/parallel"
	"github.com/polyslab/polyslab/internal/option"
	"github.com/polyslab/polyslab/kernel"
)

// source is a file of Point features.
type source struct {
	*features.Table
	file        splitter // as it was at the end of the file
	columns     names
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
				run := &chunk{k.data, spans, first, k.line}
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

// names numbers the properties of a file in the order in which they first appear.
type names struct {
	list   []string
	kinds  []attrs.Kind
	number map[string]int
}

// find returns a name's number, or -1. It is quickest if guess is right.
func (n *names) find(name []byte, guess int) int {
	if guess < len(n.list) && n.list[guess] == string(name) {
		return guess
	}
	if i, ok := n.number[string(name)]; ok {
		return i
	}
	return -1
}

// add notes that a name has a value of some kind, and returns its number.
func (n *names) add(name []byte, kind attrs.Kind, guess int) int {
	i := n.find(name, guess)
	if i < 0 {
		if i = len(n.list); i == 0 {
			n.number = map[string]int{}
		}
		n.list, n.kinds = append(n.list, string(name)), append(n.kinds, kind)
		n.number[n.list[i]] = i
	}
	n.kinds[i] |= kind
	return i
}

// summary is what the first reading learns of a chunk.
type summary struct {
	names
	extent   index.Box
	crs      string
	features int
}

func (s *source) survey(data io.Reader, o format.Options) error {
	extent := nothing()
	err := parallel.InOrder(s.file.chunks(data, o.Encoding), o.Workers, summarize, func(part *summary) error {
		for i, name := range part.list {
			s.columns.add([]byte(name), part.kinds[i], i)
		}
		extent = extent.Union(part.extent)
		s.Count += int64(part.features)
		return cmp.Or(s.file.crs.add(part.crs), s.columns.withinLimit())
	})
	if err != nil {
		return err
	}
	s.CRS = CRS(s.file.crs.name, extent)
	for i, name := range s.columns.list {
		s.Fields = append(s.Fields, features.Field(name, typeOf(s.columns.kinds[i])))
	}
	return nil
}

func (n *names) withinLimit() error {
	if len(n.list) > features.MaxColumns {
		return fmt.Errorf("the features have more than the limit of %d different properties; remove those that you do not need", features.MaxColumns)
	}
	return nil
}

func summarize(k *chunk) (*summary, error) {
	s := &summary{extent: nothing(), features: len(k.features)}
	p, next := newPointParser(), 0
	p.onProperty = func(name []byte, value attrs.Value) { next = s.add(name, value.Kind(), next) + 1 }
	for i := range k.features {
		next = 0
		if err := cmp.Or(p.point(k, i), s.withinLimit()); err != nil {
			return nil, err
		}
		if p.other == 0 && kernel.Finite(p.x, p.y) {
			s.extent = s.extent.Union(index.Box{MinX: p.x, MinY: p.y, MaxX: p.x, MaxY: p.y})
		}
	}
	s.crs = p.crs.name
	return s, nil
}

func nothing() index.Box { return new(index.Polygons).Bounds() }

func typeOf(kinds attrs.Kind) arrow.DataType {
	switch kinds.Common() {
	case attrs.KindBool:
		return arrow.FixedWidthTypes.Boolean
	case attrs.KindInt:
		return arrow.PrimitiveTypes.Int64
	case attrs.KindFloat:
		return arrow.PrimitiveTypes.Float64
	}
	return arrow.BinaryTypes.String
}

func (s *source) decode(k *chunk, rows *features.Rows) error {
	p, next := newPointParser(), 0
	if rows.WantsAny() {
		p.onProperty = func(name []byte, value attrs.Value) {
			column := s.columns.find(name, next)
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
