package jsonl

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/polyslab/polyslab/ingest/format"
	"github.com/polyslab/polyslab/ingest/internal/parallel"
	"github.com/polyslab/polyslab/ingest/internal/scratch"
	"github.com/polyslab/polyslab/ingest/internal/text"
)

// Survey widens the schema to hold every row of a source: s itself, which then
// starts again, or a later one, which is used up.
func (s *source) Survey(ctx context.Context, of format.Source) error {
	other, ok := of.(*source)
	if !ok {
		return nil
	}
	s.surveyed = true
	if _, whole := other.lines.Head(); whole {
		if other != s {
			s.shape.merge(other.shape, text.MaxColumns)
		}
		return s.describe()
	}
	if other != s || s.in.File != nil {
		if err := s.observe(ctx, other.lines, io.Discard); err != nil || other != s {
			return err
		}
		s.in.Reader = io.NewSectionReader(s.in.File, 0, s.in.Size)
		return s.start()
	}
	var err error
	if s.spool, err = scratch.Create(); err != nil {
		return fmt.Errorf("keeping the stream in order to read it twice: %w", err)
	}
	if err := s.observe(ctx, s.lines, s.spool); err != nil {
		return err
	}
	if _, err := s.spool.Seek(0, io.SeekStart); err != nil {
		return err
	}
	s.lines, err = text.NewSplitter(s.spool, 0)
	return err
}

// observe merges the shape of every chunk, found in parallel, and copies the chunks to keep.
func (s *source) observe(ctx context.Context, lines *text.Splitter, keep io.Writer) error {
	chunks := func(yield func(text.Chunk, error) bool) {
		for chunk, err := range lines.Chunks(ctx, 1) {
			if err == nil {
				_, err = keep.Write(chunk.Data)
			}
			if !yield(chunk, err) {
				return
			}
		}
	}
	// File order decides the order of the columns.
	return parallel.InOrder(chunks, s.options.Workers, observeChunk, func(found *shape) error {
		s.shape.merge(found, text.MaxColumns)
		return s.describe()
	})
}

func observeChunk(chunk text.Chunk) (*shape, error) {
	defer chunk.Release()
	rows := newScanner(chunk.Data)
	found := observeRows(&rows)
	if rows.Err != nil {
		return nil, rows.failure(chunk.Place(rows.At))
	}
	return found, nil
}

// Adopt takes the schema of first. Writers leave out null fields, so files of one
// table need not have the same.
func (s *source) Adopt(first format.Source) {
	if f, ok := first.(*source); ok {
		s.unlike = s.sampled != nil && !slices.Equal(s.sampled, f.sampled)
		s.shape, s.schema, s.surveyed, s.added = f.shape, f.schema, f.surveyed, f.added
	}
}

// checkFields refuses a file with other fields than the first, unless it has the
// coordinates. They would be null in every row if it only named them otherwise.
func (s *source) checkFields(request format.Request) error {
	has := func(path []int) bool { return slices.Contains(s.sampled, s.shape.names.list[path[0]]) }
	if s.unlike && (len(request.Numbers) < 2 || !has(request.Numbers[0]) || !has(request.Numbers[1])) {
		return fmt.Errorf("its columns differ from those of the first file: it has %.40q; make them alike, or run the files apart", s.sampled[:min(len(s.sampled), 60)])
	}
	return nil
}
