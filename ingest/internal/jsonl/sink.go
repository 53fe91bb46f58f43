package jsonl

import (
	"bytes"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/table"
	"github.com/polyslab/polyslab/ingest/internal/text"
)

type sink struct {
	w       io.Writer
	fields  []arrow.Field
	charset text.Charset
	ending  string // of each row
}

// Create starts a file with an object for each row. Nulls are written out.
func Create(w io.Writer, schema *arrow.Schema) (format.Sink, error) {
	for _, field := range schema.Fields() {
		if len(schema.FieldIndices(field.Name)) > 1 {
			return nil, fmt.Errorf("several columns are named %q, and a JSON object can keep only one; rename them", field.Name)
		}
	}
	return &sink{w: w, fields: schema.Fields(), ending: "}\n"}, nil
}

// Copy starts a file of the source's objects, with members added at the end of each.
func (s *source) Copy(w io.Writer, added *arrow.Schema, _ bool) (format.CopySink, error) {
	s.added = map[string]bool{}
	for _, field := range added.Fields() {
		s.added[field.Name] = true
	}
	_, err := io.WriteString(w, s.charset.Mark)
	return &sink{w, added.Fields(), s.charset, "}" + s.newline}, err
}

// Follow has nothing to do, since every line stands alone.
func (s *sink) Follow(format.Source) error { return nil }

func (s *sink) Close() error { return nil }

func (s *sink) Encode(rows format.Rows) (func() error, error) {
	members := text.Members(s.fields, rows.Record.Column)
	from, _ := rows.Block.(*block)
	buffer := table.NewBuffer(text.BufferSize)
	out := buffer.Data
	for row := range int(rows.Record.NumRows()) {
		if !text.Kept(rows, row) {
			continue
		}
		if from == nil {
			out = append(out, '{')
		} else {
			span := from.spans[text.Origin(rows, row)]
			object := from.chunk.Data[span.start:span.end]
			out = append(out, object...)
			if last := object[len(object)-1]; len(s.fields) > 0 && last != '{' && (last > ' ' || len(bytes.TrimSpace(object)) > 1) {
				out = append(out, ',')
			}
		}
		out = append(members(out, row), s.ending...)
	}
	if buffer.Data = out; from == nil && !utf8.Valid(out) {
		return nil, fmt.Errorf("%s has text that is not UTF-8, which JSON cannot hold; write another format", text.Quote(invalidLine(out)))
	}
	return buffer.Writer(s.w), s.charset.Encode(buffer)
}

func invalidLine(data []byte) (line []byte) {
	for line = range bytes.Lines(data) {
		if !utf8.Valid(line) {
			break
		}
	}
	return line
}
