// Package csv reads and writes tables of separated values, as programs and
// people save them: points, and polygons in a column of shapes or as rows of vertices.
//
// It may import polyslab, index, internal/{coords,decimal,option,value,wkb,wkt},
// ingest/internal and Arrow, and of the other formats only geojson.
package csv

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/text"
	"github.com/polyslab/polyslab/internal/decimal"
	"github.com/polyslab/polyslab/internal/option"
)

// Form is the separator that a file is written with. In reading, it matters only if there is one column.
type Form byte

// The forms of CSV and TSV, which are quoted alike.
const Commas, Tabs Form = ',', '\t'

// Open reads the header of a table of points, and works out its dialect.
func (f Form) Open(in format.Input, options format.Options) (format.Source, error) {
	s, err := f.open(in, options)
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
	named  int  // the columns up to the last that has a name
	spare  int  // the separators that the first rows all have after their last field
	ragged bool // whether some of the first rows leave off fields
	rows   int64
	sample []row // the first rows, until Blocks reads on
}

func (f Form) open(in format.Input, options format.Options) (*source, error) {
	lines, charset, err := text.Split(in, options.Encoding)
	if err != nil {
		return nil, err
	}
	h, err := findHeader(lines, byte(f), options.Header)
	head, _ := lines.Head()
	if bytes.IndexByte(head[:h.end], 0) >= 0 {
		return nil, option.Errorf("the header has a zero byte, so this is not CSV in UTF-8; if it is UTF-16, set %v to utf-16", option.Name("Encoding"))
	} else if err != nil {
		return nil, err
	} else if len(h.cells) > text.MaxColumns {
		return nil, fmt.Errorf("more than the limit of %d columns; leave some out", text.MaxColumns)
	}
	s := &source{lines: lines, top: bytes.Clone(head[:h.end]), named: h.filled(), sample: h.below}
	s.dialect = dialect{h.syntax, h.decimalMark(), string(h.eol), h.quoted, charset}
	if h.next-h.end > 1 {
		s.newline = "\r\n"
	}
	if options.Header == format.NoHeader {
		h.cells = make([][]byte, max(len(h.cells), h.usualWidth()))
		for i := range h.cells {
			h.cells[i] = strconv.AppendInt(nil, int64(i+1), 10)
		}
		s.top, s.named, s.quotedNames, h.next = bytes.Join(h.cells, []byte{s.separator}), len(h.cells), false, h.start
	}
	fields := make([]arrow.Field, len(h.cells))
	for i, name := range h.cells {
		if len(name) == 0 {
			name = fmt.Append(nil, "column", i+1)
		}
		fields[i] = arrow.Field{Name: string(name), Type: arrow.BinaryTypes.String, Nullable: true}
	}
	s.schema = arrow.NewSchema(text.MarkPoints(fields, func(i int) bool { return holdsPoints(h.below, i) }), nil)
	s.spare = h.spare()
	s.ragged = slices.ContainsFunc(h.below, func(r row) bool { return len(r.cells) < s.named && r.next <= len(head) })
	// Two parts of one row must not each pass for a row, however short most rows are.
	s.expect(min(max(h.usualWidth(), (len(fields)+3)/2), len(fields)))
	lines.EOL, lines.Cut = s.eol, s.cut
	lines.Skip(min(h.next, len(head)))
	s.rows = lines.Rows()
	return s, nil
}

func (s *source) Schema() *arrow.Schema { return s.schema }
func (s *source) Rows() int64           { return s.rows }
func (s *source) Close() error          { return nil }

func (s *source) names() (names []string) {
	for _, field := range s.schema.Fields() {
		names = append(names, field.Name)
	}
	return names
}

func (s *source) Blocks(ctx context.Context, request format.Request) iter.Seq2[format.Block, error] {
	return func(yield func(format.Block, error) bool) {
		p, err := s.plan(request)
		if err != nil {
			yield(nil, err)
			return
		}
		for chunk, err := range s.lines.Chunks(ctx, len(p.uses), request.MaxRows) {
			if err != nil {
				yield(nil, err)
			} else if !yield(&block{plan: p, chunk: chunk}, nil) {
				return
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
	uses      []use
	decoded   *arrow.Schema
	notations []decimal.Notation // of the columns of numbers
}

func (s *source) plan(request format.Request) (*plan, error) {
	p := &plan{source: s, Request: request, uses: make([]use, s.schema.NumFields())}
	p.notations = make([]decimal.Notation, len(p.uses))
	for _, path := range request.Numbers {
		p.uses[path[0]], p.notations[path[0]] = asNumber, p.notation(path[0])
	}
	var fields []arrow.Field
	for _, column := range request.Columns {
		field := s.schema.Field(column)
		if request.Whole && !utf8.ValidString(field.Name) {
			return nil, fmt.Errorf("the header: %w", text.NotUTF8([]byte(field.Name)))
		}
		if p.uses[column] = max(p.uses[column], asText); p.uses[column] == asNumber {
			field.Type = arrow.PrimitiveTypes.Float64
		} else if request.Notations {
			field.Metadata = withNotation(field.Metadata, p.notation(column))
		}
		fields = append(fields, field)
	}
	p.decoded = arrow.NewSchema(fields, nil)
	return p, nil
}
