// Package csv reads and writes tables of separated values, as programs and
// people save them: points, and polygons in a column of WKT.
//
// It may import polyslab, index, internal/{decimal,option,wkb,wkt}, ingest/internal/format,
// ingest/internal and Arrow, and no other format.
package csv

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/text"
	"github.com/polyslab/polyslab/internal/option"
)

// Open reads the header of a table of points, and works out its dialect.
func Open(in format.Input, options format.Options) (format.Source, error) {
	return asSource(open(in, options, ','))
}

// OpenTSV is Open for a file that should have tabs, which matters only if it has one column.
func OpenTSV(in format.Input, options format.Options) (format.Source, error) {
	return asSource(open(in, options, '\t'))
}

func asSource(s *source, err error) (format.Source, error) {
	if err != nil {
		return nil, err
	}
	return s, nil
}

// dialect is how a file is written.
type dialect struct {
	syntax
	mark        byte   // the decimal mark
	newline     string // how the header's line ends
	quotedNames bool
	charset     text.Charset
}

type source struct {
	dialect
	lines  *text.Splitter
	top    []byte // any title and the header, without its line end
	schema *arrow.Schema
	named  int // the columns up to the last that has a name
	rows   int64
	notes  []string

	labelIsUsual bool // rows above the last are labelled as totals are
}

func open(in format.Input, options format.Options, usual byte) (*source, error) {
	lines, charset, err := text.Split(in, options.Encoding)
	if err != nil {
		return nil, err
	}
	h, err := findHeader(lines, usual)
	if err != nil {
		return nil, err
	}
	head, _ := lines.Head()
	s := &source{lines: lines, top: bytes.Clone(head[:h.end]), named: h.filled()}
	if len(h.cells) > text.MaxColumns {
		return nil, fmt.Errorf("more than the limit of %d columns; leave some out", text.MaxColumns)
	}
	if bytes.IndexByte(s.top, 0) >= 0 {
		return nil, option.Errorf("the header has a zero byte, so this is not CSV in UTF-8; if it is UTF-16, set %v to utf-16", option.Name("Encoding"))
	}
	s.dialect = dialect{h.syntax, h.decimalMark(), string(h.eol), h.quoted, charset}
	if h.next-h.end > 1 {
		s.newline = "\r\n"
	}
	fields := make([]arrow.Field, len(h.cells))
	for i, name := range h.cells {
		if len(name) == 0 {
			name = fmt.Append(nil, "column", i+1)
		}
		fields[i] = arrow.Field{Name: string(name), Type: arrow.BinaryTypes.String, Nullable: true}
	}
	s.schema = arrow.NewSchema(fields, nil)
	s.labelIsUsual = hasLabels(h.below)
	lines.EOL, lines.Cut, lines.Trim = s.eol, s.cut, s.trimTrailer
	lines.Skip(min(h.next, len(head)))
	s.rows = lines.Rows()
	return s, nil
}

func (s *source) Schema() *arrow.Schema { return s.schema }
func (s *source) Rows() int64           { return s.rows }
func (s *source) Notes() []string       { return s.notes }
func (s *source) Close() error          { return nil }

func (s *source) Blocks(ctx context.Context, request format.Request) iter.Seq2[format.Block, error] {
	return func(yield func(format.Block, error) bool) {
		p, err := s.plan(request)
		if err != nil {
			yield(nil, err)
			return
		}
		for chunk, err := range s.lines.Chunks(ctx, len(p.uses)) {
			if err != nil {
				yield(nil, err)
				return
			} else if !yield(p.newBlock(chunk), nil) {
				return
			}
		}
		if chunk, found := s.lines.Trailer(s.trimEmptyRows); found {
			b := p.newBlock(chunk)
			if b.isTrailer = true; p.isTotals(b) {
				b.Release()
			} else {
				yield(b, nil)
			}
		}
	}
}

// use is what becomes of a column.
type use uint8

const (
	skipped use = iota
	asText
	asNumber
)

// plan is a request as the blocks of one source carry it out.
type plan struct {
	*source
	format.Request
	uses    []use
	decoded *arrow.Schema
	sums    sums
}

func (s *source) plan(request format.Request) (*plan, error) {
	p := &plan{source: s, Request: request, uses: make([]use, s.schema.NumFields())}
	for _, path := range request.Numbers {
		p.uses[path[0]] = asNumber
	}
	p.sums = sums{of: make([]float64, len(request.Columns)), waiting: map[*block]bool{}}
	var fields []arrow.Field
	for _, column := range request.Columns {
		field := s.schema.Field(column)
		if request.Whole && !utf8.ValidString(field.Name) {
			return nil, fmt.Errorf("the header: %w", text.NotUTF8([]byte(field.Name)))
		}
		if p.uses[column] = max(p.uses[column], asText); p.uses[column] == asNumber {
			field.Type = arrow.PrimitiveTypes.Float64
		}
		fields = append(fields, field)
	}
	p.decoded = arrow.NewSchema(fields, nil)
	return p, nil
}
