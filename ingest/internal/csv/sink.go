package csv

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/text"
)

// Create starts a file of comma-separated values.
func Create(w io.Writer, schema *arrow.Schema) (format.Sink, error) { return create(w, schema, ',') }

// CreateTSV starts a file of tab-separated values, quoted as Create quotes them.
func CreateTSV(w io.Writer, schema *arrow.Schema) (format.Sink, error) {
	return create(w, schema, '\t')
}

func create(w io.Writer, schema *arrow.Schema, separator byte) (format.Sink, error) {
	return newSink(w, dialect{syntax: syntax{separator, '\n'}, mark: '.', newline: "\n"}, nil, schema)
}

// Copy starts a file in the source's dialect, with its title and header.
func (s *source) Copy(w io.Writer, added *arrow.Schema, _ bool) (format.Sink, error) {
	return newSink(w, s.dialect, s.top, added)
}

type sink struct {
	dialect
	w       io.Writer
	fields  []arrow.Field
	special [256]bool // the bytes that call for quotes
}

// newSink writes the header: top, if there is one, then the schema's names.
func newSink(w io.Writer, d dialect, top []byte, schema *arrow.Schema) (format.Sink, error) {
	s := &sink{dialect: d, w: w, fields: schema.Fields()}
	for _, c := range []byte{d.separator, '"', '\r', '\n'} {
		s.special[c] = true
	}
	line := text.Buffer{Data: bytes.Clone(top)}
	for i, field := range s.fields {
		if i > 0 || top != nil {
			line.Data = append(line.Data, s.separator)
		}
		start := len(line.Data)
		if line.Data = append(line.Data, field.Name...); s.quotedNames {
			line.Data = quote(line.Data, start)
		} else {
			line.Data = s.protect(line.Data, start)
		}
	}
	line.Data = append(line.Data, s.newline...)
	if err := s.charset.Encode(&line); err != nil {
		return nil, err
	}
	_, err := w.Write(append([]byte(s.charset.Mark), line.Data...))
	return s, err
}

// Follow accepts any dialect, since Encode rewrites the rows of another.
func (s *sink) Follow(format.Source) error { return nil }

func (s *sink) Close() error { return nil }

func (s *sink) Encode(rows format.Rows) (func() error, error) {
	buffer := text.NewBuffer()
	from, _ := rows.Block.(*block)
	if from != nil && len(from.spans) > 0 && rows.Keep == nil && len(s.fields) == 1 && s.fields[0].Type.ID() == arrow.BOOL {
		buffer.Data = s.appendAnswered(buffer.Data, from, rows.Record.Column(0).(*array.Boolean))
	} else {
		buffer.Data = s.appendRows(buffer.Data, from, rows)
	}
	return buffer.Writer(s.w), s.charset.Encode(buffer)
}

// appendAnswered is appendRows for the usual job, a copy with one boolean added.
// It has no branch on the answer, which the processor could not predict.
func (s *sink) appendAnswered(out []byte, from *block, answers *array.Boolean) []byte {
	var endings [4][8]byte // by validity, then value
	var lengths [4]int
	for i, word := range [...]string{"", "", "false", "true"} {
		lengths[i] = copy(endings[i][:], string(s.separator)+word+s.newline)
	}
	values, valid := answers.Data().Buffers()[1].Bytes(), answers.NullBitmapBytes()
	for row, span := range from.spans {
		bit := uint(answers.Offset() + row)
		i := values[bit/8]>>(bit%8)&1 | 2
		if len(valid) > 0 {
			i &= valid[bit/8]>>(bit%8)<<1 | 1
		}
		out = binary.LittleEndian.AppendUint64(s.appendRow(out, from, span), binary.LittleEndian.Uint64(endings[i&3][:]))
		out = out[:len(out)-8+lengths[i&3]]
	}
	return out
}

// appendRows writes the rows, each after its bytes in the input if from is set.
func (s *sink) appendRows(out []byte, from *block, rows format.Rows) []byte {
	columns := make([]text.Values, len(s.fields))
	for i, field := range s.fields {
		columns[i] = text.ValuesOf(field, rows.Record.Column(i))
	}
	for row := range int(rows.Record.NumRows()) {
		if !text.Kept(rows, row) {
			continue
		}
		start := len(out)
		if from != nil {
			out = s.appendRow(out, from, from.spans[row])
		}
		for i := range columns {
			if i > 0 || from != nil {
				out = append(out, s.separator)
			}
			if values := &columns[i]; values.IsNull == nil || !values.IsNull(row) {
				out = s.appendValue(out, values, row)
			}
		}
		if len(out) == start {
			out = append(out, `""`...) // many readers would skip a blank line
		}
		if len(s.newline) > 1 {
			out = append(out, '\r')
		}
		out = append(out, s.eol)
	}
	return out
}

func (s *sink) appendValue(out []byte, values *text.Values, row int) []byte {
	start := len(out)
	out = values.Append(out, row)
	switch {
	case values.Kind == text.String || values.Kind == text.Nested:
		return s.protect(out, start)
	case values.Kind == text.Real && s.mark != '.':
		replace(out[start:], '.', s.mark)
	}
	return out
}

// appendRow copies a row of the input, field by field if its dialect is another.
func (s *sink) appendRow(out []byte, from *block, row span) []byte {
	data := from.chunk.Data
	if from.syntax == s.syntax && from.mark == s.mark {
		out = append(out, data[row.start:row.end]...)
	} else {
		at := int(row.start)
		for i, use := range from.uses[:len(from.uses)-int(row.missing)] {
			if i > 0 {
				out = append(out, s.separator)
			}
			f, _ := from.field(data, at) // Decode has read it without error
			start := len(out)
			if out = f.appendValue(out, data); use == asNumber {
				replace(out[start:], from.mark, s.mark)
			}
			if f.quoted || len(out) > start {
				out = s.protect(out, start)
			}
			at = f.stop + 1
		}
	}
	for range row.missing {
		out = append(out, s.separator)
	}
	return out
}

func replace(number []byte, old, mark byte) {
	if i := bytes.IndexByte(number, old); i >= 0 {
		number[i] = mark
	}
}

// protect quotes the value at out[start:] if it needs it. An empty one does, to differ from null.
func (s *sink) protect(out []byte, start int) []byte {
	for _, c := range out[start:] {
		if s.special[c] {
			return quote(out, start)
		}
	}
	if len(out) == start {
		return quote(out, start)
	}
	return out
}

// quote puts quotes around out[start:] and doubles those within.
func quote(out []byte, start int) []byte {
	end := len(out)
	out = append(out, '"')
	for rest := out[start:end]; len(rest) > 0; {
		part, after, found := bytes.Cut(rest, []byte{'"'})
		if out, rest = append(out, part...), after; found {
			out = append(out, `""`...)
		}
	}
	return append(append(out[:start], out[end:]...), '"')
}
