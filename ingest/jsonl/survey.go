package jsonl

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"

	"github.com/polyslab/polyslab/ingest/format"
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
	if s.spool, err = os.CreateTemp("", "polyslab-*.jsonl"); err != nil {
		return fmt.Errorf("keeping the stream in order to read it twice: %w", err)
	}
	os.Remove(s.spool.Name()) // so that not even a killed run leaves it, where the system allows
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
	type finding struct {
		shape *shape
		err   error
	}
	workers := cmp.Or(max(s.options.Workers, 0), runtime.GOMAXPROCS(0))
	var queue []chan finding // in file order, which decides the order of the columns
	mergeAllBut := func(n int) error {
		for ; len(queue) > n; queue = queue[1:] {
			found := <-queue[0]
			if found.err != nil {
				return found.err
			}
			if s.shape.merge(found.shape, text.MaxColumns); s.shape.size()-1 > text.MaxColumns {
				break // describe refuses it
			}
		}
		return s.describe()
	}
	for chunk, err := range lines.Chunks(ctx, 1) {
		if err == nil {
			_, err = keep.Write(chunk.Data)
		}
		if err != nil {
			return err
		}
		found := make(chan finding, 1)
		queue = append(queue, found)
		go func() {
			defer chunk.Release()
			rows := scanner{data: chunk.Data}
			f := finding{shape: observeRows(&rows)}
			if rows.err != nil {
				f.err = fmt.Errorf("%s: %w", chunk.Place(rows.errAt), rows.err)
			}
			found <- f
		}()
		if err := mergeAllBut(workers); err != nil {
			return err
		}
	}
	return mergeAllBut(0)
}

// Adopt takes the schema of first, if both start with the same fields in whatever order and types.
func (s *source) Adopt(first format.Source) {
	if f, ok := first.(*source); ok && slices.Equal(s.sampled, f.sampled) {
		s.shape, s.schema, s.surveyed, s.added = f.shape, f.schema, f.surveyed, f.added
	}
}
