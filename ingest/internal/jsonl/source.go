// Package jsonl reads and writes JSON Lines: one object a line, each a row.
// It also reads a JSON array of objects.
//
// It may import ingest/internal, internal/{decimal,option},
// jsontext and Arrow v18, and no other format.
package jsonl

import (
	"bytes"
	"context"
	"fmt"
	"go/token"
	"io"
	"iter"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/scratch"
	"github.com/polyslab/polyslab/ingest/internal/text"
	"github.com/polyslab/polyslab/internal/option"
)

// enoughRows are waited for from a slow pipe, unless fewer show the coordinates:
// a log may begin with rows of another kind. It is as many as tail begins with.
const enoughRows = 10

type source struct {
	in       format.Input
	options  format.Options
	lines    *text.Splitter
	charset  text.Charset
	newline  string
	rows     int64
	shape    *shape
	own      *shape            // of its first rows, once it has adopted another
	aliases  map[string]string // that other's names for its fields, where their letter case differs
	schema   *arrow.Schema
	surveyed bool
	added    map[string]bool // the names that a copy adds to each row
	spool    *scratch.File   // a stream's bytes, if it must be read twice
}

// Open takes the columns from the first rows of a file. The source is a format.Surveyor.
func Open(in format.Input, options format.Options) (format.Source, error) {
	s := &source{in: in, options: options, newline: "\n"}
	if err := s.start(); err != nil {
		return nil, err
	}
	for {
		head, whole := s.lines.Head()
		if whole {
			head = append(head, '\n')
		}
		if bytes.Contains(head[:min(len(head), 64)], []byte(`"FeatureCollection"`)) {
			return nil, option.Errorf("this is GeoJSON, not JSON Lines; name it .geojson, or set %v to geojson", option.Name("Format"))
		}
		sample := newScanner(head[:bytes.LastIndexByte(head, '\n')+1])
		s.shape = observeRows(&sample)
		before := head[:sample.start]
		if alone := len(bytes.TrimSpace(before)) == 0; alone && (whole || sample.at() > sample.end) {
			if err := s.shape.wrapped(sample.at() > sample.end); err != nil {
				return nil, err
			}
		}
		switch {
		case sample.err != nil:
			return nil, sample.failure(fmt.Sprint(s.lines.Unit, " ", 1+bytes.Count(before, []byte("\n"))))
		case s.lines.Paused() && bytes.Count(head, []byte("\n")) < enoughRows && !text.HasPoints(s.fields()):
		case len(s.shape.members) > 0 || whole && s.shape.kinds != 0:
			if line, _, _ := bytes.Cut(head, []byte("\n")); bytes.HasSuffix(line, []byte("\r")) {
				s.newline = "\r\n"
			}
			s.rows = s.lines.Rows()
			if whole {
				s.rows = max(s.rows, 1) // a lone {} with no line end is not an empty file
			}
			return s, s.describe()
		case whole:
			return s, s.describe()
		}
		if err := s.lines.Extend(); err != nil {
			return nil, err
		}
	}
}

// start begins to read s.in.
func (s *source) start() (err error) {
	if s.lines, s.charset, err = text.Split(s.in, s.options.Encoding); err != nil {
		return err
	}
	if head, _ := s.lines.Head(); !bytes.HasPrefix(bytes.TrimSpace(head), []byte("[")) {
		return nil
	}
	s.lines.Unit = "object"
	return s.lines.Filter(func(r io.Reader) io.Reader { return &arrayLines{r: r} })
}

// wrapped returns an error if a lone object is no row, but has the rows in an array.
func (sh *shape) wrapped(indented bool) error {
	for i, member := range sh.members {
		if member.kinds != isList || member.item.kinds != isObject {
			continue
		}
		if (indented || len(sh.members) == 1 || text.HasPoints(member.item.fields())) && !text.HasPoints(sh.fields()) {
			name := sh.names.list[i]
			if !token.IsIdentifier(name) { // it goes into a command
				name = "NAME"
			}
			return fmt.Errorf("the rows seem to lie in the array %.60q of one object; take them out, as jq -c '.%s[]' does", sh.names.list[i], name)
		}
	}
	return nil
}

// describe sets the schema from the shape.
func (s *source) describe() error {
	if s.shape.kinds&isMap != 0 || s.shape.size()-1 > text.MaxColumns {
		return fmt.Errorf("more than the limit of %d fields; leave some out", text.MaxColumns)
	}
	s.schema = arrow.NewSchema(s.fields(), nil)
	return nil
}

func (s *source) fields() []arrow.Field {
	return text.MarkPoints(s.shape.fields(), func(i int) bool { return s.shape.members[i].points })
}

func (s *source) Schema() *arrow.Schema { return s.schema }
func (s *source) Rows() int64           { return s.rows }

func (s *source) Close() error {
	if s.spool == nil {
		return nil
	}
	return s.spool.Close()
}

// plan is a request as the blocks of one source carry it out.
type plan struct {
	*source
	format.Request
}

func (s *source) Blocks(ctx context.Context, request format.Request) iter.Seq2[format.Block, error] {
	return func(yield func(format.Block, error) bool) {
		if name, found := s.shape.invalidName(); found && request.Whole {
			yield(nil, fmt.Errorf("a field's name: %w", text.NotUTF8([]byte(name))))
			return
		}
		if err := s.checkFields(request); err != nil {
			yield(nil, err)
			return
		}
		p, fields := &plan{s, request}, 0
		for _, column := range request.Columns {
			fields += s.shape.members[column].size()
		}
		for chunk, err := range s.lines.Chunks(ctx, fields, request.MaxRows) {
			if err != nil {
				yield(nil, err)
			} else if !yield(&block{plan: p, chunk: chunk}, nil) {
				return
			}
		}
	}
}

// invalidName finds a member's name that is not UTF-8.
func (sh *shape) invalidName() (name string, found bool) {
	for i, name := range sh.names.list {
		if !utf8.ValidString(name) {
			return name, true
		}
		if name, found := sh.members[i].invalidName(); found {
			return name, true
		}
	}
	if sh.item == nil {
		return "", false
	}
	return sh.item.invalidName()
}
