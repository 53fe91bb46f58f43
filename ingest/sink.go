package ingest

import (
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// sink compresses what a format's sink writes, and names the file in its errors.
type sink struct {
	Sink
	target     *Target
	compressor compressor    // or nil
	keys       []arrow.Field // the columns of key=value folders, which a sink that copies must add
}

func (t *Target) start(w io.Writer, create func(io.Writer) (Sink, error)) (*sink, error) {
	s := &sink{target: t}
	return s, guard(t.path, Output, func() (err error) {
		if t.kind.compression != plain {
			if s.compressor, err = t.kind.compression.compress(w, t.workers); err != nil {
				return err
			}
			w = s.compressor
		}
		s.Sink, err = create(w)
		return err
	})
}

func (s *sink) Encode(rows Rows) (func() error, error) {
	guarded := func(work func() error) error { return guard(s.target.path, Output, work) }
	// A sink that copies is reading too, so what goes wrong in it is the input's
	// doing. A failed write is named by the writer.
	if b, ok := rows.Block.(*block); ok {
		guarded, rows.Block = b.source.read, b.Block
		if len(s.keys) > 0 {
			rows.Record = s.withKeys(b.source, rows.Record) // left to the collector: write may not be called
		}
	}
	var write func() error
	err := guarded(func() (err error) {
		write, err = s.Sink.Encode(rows)
		return err
	})
	return func() error {
		if err := guarded(write); err != nil || s.compressor == nil || !s.target.stream {
			return err
		}
		return s.compressor.Flush()
	}, err
}

func (s *sink) withKeys(from *source, added arrow.RecordBatch) arrow.RecordBatch {
	var columns []arrow.Array
	for _, key := range s.keys {
		columns = append(columns, from.keyColumn(key.Name, added.NumRows()))
	}
	schema := arrow.NewSchema(slices.Concat(s.keys, added.Schema().Fields()), nil)
	return array.NewRecordBatch(schema, append(columns, added.Columns()...), added.NumRows())
}

func (s *sink) Close() error {
	return guard(s.target.path, Output, func() error {
		if s.Sink != nil {
			if err := s.Sink.Close(); err != nil {
				return err
			}
		}
		if s.compressor != nil {
			return s.compressor.Close()
		}
		return nil
	})
}
