package ingest

import (
	"sync/atomic"

	"github.com/polyslab/polyslab/ingest/internal/format"
)

// source is an open member. The last of its users closes it.
type source struct {
	format.Source
	member
	in    *input
	users atomic.Int64
}

func openSource(m member, o Options) (*source, error) {
	s := &source{member: m}
	s.users.Store(1)
	err := guard(m.path, Points, func() (err error) {
		if s.in, err = open(m.path, o, Points); err == nil {
			if s.Source, err = s.in.kind.open(s.in.Input, s.in.options); err != nil {
				err = s.in.explain(err)
			}
		}
		return err
	})
	if err != nil {
		if s.in != nil {
			s.in.close()
		}
		return nil, err
	}
	return s, nil
}

// isEmpty reports whether the file has no rows, and so no columns either.
func (s *source) isEmpty() bool { return s.Schema().NumFields() == 0 && s.Rows() == 0 }

func (s *source) release() error {
	if s.users.Add(-1) > 0 {
		return nil
	}
	defer s.in.close()
	return guard(s.path, Points, s.Close)
}

// read runs work on the file's bytes, and fails if they have changed.
func (s *source) read(work func() error) error { return s.in.read(s.path, work) }
