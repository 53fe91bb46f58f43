package ingest

import (
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/internal/format"
)

// Create starts a file of the given columns on w. Path names it in errors.
func Create(w io.Writer, path string, create format.SinkCreator, schema *arrow.Schema) (format.Sink, error) {
	s := &sink{path: path}
	return s, guard(path, Output, func() (err error) {
		s.Sink, err = create(w, schema)
		return err
	})
}

// Copy starts a file on w of the table's own columns followed by added, without
// decoding the former. Path names it in errors. It returns errors.ErrUnsupported,
// having written nothing, if the rows must be decoded and go through Create.
func (t *Table) Copy(w io.Writer, path string, f *Format, added *arrow.Schema, filtered bool) (format.Sink, error) {
	copier, ok := t.first.Source.(format.Copier)
	if !ok || !t.allOf(f) {
		return nil, errors.ErrUnsupported
	}
	s := &sink{path: path}
	for key := range t.keys {
		s.keys = append(s.keys, key)
	}
	fields := append(t.schema.Fields()[t.first.Schema().NumFields():], added.Fields()...)
	return s, guard(t.first.path, Points, func() (err error) {
		if s.Sink, err = copier.Copy(w, arrow.NewSchema(fields, nil), filtered); err != nil {
			return err
		}
		if t.follow, ok = s.Sink.(format.Follower); !ok && len(t.members) > 1 {
			return errors.New("files of this format cannot be joined; run them apart, or choose another format for the output")
		}
		return nil
	})
}

func (t *Table) allOf(f *Format) bool {
	for _, m := range t.members {
		if kind, _ := KindOf(m.path, m.format, Points); kind.Format != f {
			return false
		}
	}
	return true
}

// sink names the file in the errors of a format's sink.
type sink struct {
	format.Sink
	path string
	keys []int // the key columns, which a sink that copies must add
}

func (s *sink) Encode(rows format.Rows) (write func() error, err error) {
	// A sink that copies is reading too, so what goes wrong in it is the input's
	// doing. A failed write is named by the writer.
	path, role := s.path, Output
	if b, ok := rows.Block.(*block); ok {
		path, role, rows.Block = b.source.path, Points, b.Block
		if len(s.keys) > 0 {
			rows.Record = b.withKeys(rows.Record, 0, s.keys) // left to the collector: write may not be called
		}
	}
	var unguarded func() error
	err = guard(path, role, func() error {
		unguarded, err = s.Sink.Encode(rows)
		return err
	})
	return func() error { return guard(path, role, unguarded) }, err
}

func (s *sink) Close() error { return guard(s.path, Output, s.Sink.Close) }
