package jsonl

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/scratch"
	"github.com/polyslab/polyslab/ingest/internal/text"
	"github.com/polyslab/polyslab/internal/ordered"
)

// Survey widens the schema to hold every row of a source: s itself, which then
// starts again, or a later one, which is used up.
func (s *source) Survey(ctx context.Context, of format.Source) error {
	other, ok := of.(*source)
	if !ok {
		return nil
	}
	s.surveyed = true
	aliases := other.shape.aliasesIn(s.shape)
	if _, whole := other.lines.Head(); whole {
		if other != s {
			return s.widen(other.shape, aliases)
		}
		return nil
	}
	if other != s || s.in.File != nil {
		if err := s.observe(ctx, other.lines, aliases, io.Discard); err != nil || other != s {
			return err
		}
		s.in.Reader = io.NewSectionReader(s.in.File, 0, s.in.Size)
		return s.start()
	}
	var err error
	if s.spool, err = scratch.Create(); err != nil {
		return fmt.Errorf("keeping the stream in order to read it twice: %w", err)
	}
	if err := s.observe(ctx, s.lines, nil, s.spool); err != nil {
		return err
	}
	if _, err := s.spool.Seek(0, io.SeekStart); err != nil {
		return err
	}
	unit := s.lines.Unit
	s.lines = text.NewSplitter(s.spool, 0)
	s.lines.Unit = unit
	return nil
}

// observe merges the shape of every chunk, found in parallel, and copies the chunks to keep.
func (s *source) observe(ctx context.Context, lines *text.Splitter, aliases map[string]string, keep io.Writer) error {
	chunks := func(yield func(text.Chunk, error) bool) {
		for chunk, err := range lines.Chunks(ctx, 1, 0) {
			if err == nil {
				_, err = keep.Write(chunk.Data)
			}
			if !yield(chunk, err) {
				return
			}
		}
	}
	// File order decides the order of the columns.
	return ordered.Each(chunks, s.options.Workers, observeChunk, func(found *shape) error { return s.widen(found, aliases) })
}

func (s *source) widen(found *shape, aliases map[string]string) error {
	for i, name := range found.names.list {
		found.names.list[i] = cmp.Or(aliases[name], name)
	}
	s.shape.merge(found, text.MaxColumns)
	return s.describe()
}

// aliasesIn maps each field to the one of first that has its name in another letter case, and no other claim on it.
func (sh *shape) aliasesIn(first *shape) map[string]string {
	unclaimed, aliases := map[string]string{}, map[string]string{}
	for _, name := range first.names.list {
		if _, claimed := sh.names.index[name]; !claimed {
			unclaimed[strings.ToLower(name)] = name
		}
	}
	for _, name := range sh.names.list {
		_, exact := first.names.index[name]
		if alias, ok := unclaimed[strings.ToLower(name)]; ok && !exact {
			aliases[name] = alias
			delete(unclaimed, strings.ToLower(name))
		}
	}
	return aliases
}

func observeChunk(chunk text.Chunk) (*shape, error) {
	defer chunk.Release()
	rows := newScanner(chunk.Data)
	found := observeRows(&rows)
	if rows.err != nil {
		return nil, rows.failure(chunk.Place(rows.start))
	}
	return found, nil
}

// Adopt takes the schema of first. Writers leave out null fields, so files of one
// table need not have the same.
func (s *source) Adopt(first format.Source) {
	if f, ok := first.(*source); ok {
		s.own, s.aliases = s.shape, s.shape.aliasesIn(f.shape)
		s.shape, s.schema, s.surveyed, s.added = f.shape, f.schema, f.surveyed, f.added
	}
}

// checkFields refuses a later file that lacks the fields of the points. They would
// be null in every row if it only named them otherwise.
func (s *source) checkFields(request format.Request) error {
	for _, path := range request.Points {
		first, own := s.shape, s.own
		// Below a field that has only been null there is nothing to go by.
		for ; len(path) > 0 && own != nil && len(own.members) > 0; path = path[1:] {
			name := first.names.list[path[0]]
			i := slices.IndexFunc(own.names.list, func(n string) bool { return n == name || own == s.own && s.aliases[n] == name })
			if i < 0 {
				return fmt.Errorf("its columns differ from those of the first file: it has %.40q but no %q; make them alike, or run the files apart",
					own.names.list[:min(len(own.members), 60)], name)
			}
			first, own = first.members[path[0]], own.members[i]
		}
	}
	return nil
}
