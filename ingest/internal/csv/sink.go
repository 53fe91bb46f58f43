package csv

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/polyslab/polyslab/ingest/internal/format"
	"github.com/polyslab/polyslab/ingest/internal/table"
	"github.com/polyslab/polyslab/ingest/internal/text"
	"github.com/polyslab/polyslab/internal/decimal"
)

// Create starts a file.
func (f Form) Create(w io.Writer, schema *arrow.Schema) (format.Sink, error) {
	return newSink(w, dialect{syntax: syntax{separator: byte(f), eol: '\n'}, mark: '.', newline: "\n"}, nil, schema)
}

// Copy starts a file in the source's dialect, with its title and header.
func (s *source) Copy(w io.Writer, added *arrow.Schema, _ bool) (format.CopySink, error) {
	sink, err := newSink(w, s.dialect, s.top, added)
	if err != nil {
		return nil, err
	}
	sink.copied = s.names()
	return sink, nil
}

type sink struct {
	dialect
	w       io.Writer
	fields  []arrow.Field
	copied  []string  // the names of the columns that come from the input
	null    string    // between spaces, an empty field would not show
	special [256]bool // the bytes that call for quotes
}

// newSink writes the header: top, if there is one, then the schema's names.
func newSink(w io.Writer, d dialect, top []byte, schema *arrow.Schema) (*sink, error) {
	s := &sink{dialect: d, w: w, fields: schema.Fields()}
	if d.separator == ' ' {
		s.null = `""`
	}
	for _, c := range []byte{d.separator, '"', '\r', '\n'} {
		s.special[c] = true
	}
	line := table.Buffer{Data: bytes.Clone(top)}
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

// Follow accepts any dialect and order of columns, since Encode rewrites the rows of another.
func (s *sink) Follow(format.Source) error { return nil }

func (s *sink) Close() error { return nil }

func (s *sink) Encode(rows format.Rows) (func() error, error) {
	buffer := table.NewBuffer(text.BufferSize)
	from := s.originOf(rows.Block)
	if from != nil && len(from.spans) > 0 && rows.Keep == nil && rows.From == nil && len(s.fields) == 1 && s.fields[0].Type.ID() == arrow.BOOL {
		buffer.Data = s.appendAnswered(buffer.Data, from, rows.Record.Column(0).(*array.Boolean))
	} else {
		buffer.Data = s.appendRows(buffer.Data, from, rows)
	}
	return buffer.Writer(s.w), s.charset.Encode(buffer)
}

// appendAnswered is appendRows for the usual job, a copy with one boolean added.
// It has no branch on the answer, which the processor could not predict.
func (s *sink) appendAnswered(out []byte, from *origin, answers *array.Boolean) []byte {
	var endings [4][8]byte // by validity, then value
	var lengths [4]int
	for i, word := range [...]string{s.null, s.null, "false", "true"} {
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
func (s *sink) appendRows(out []byte, from *origin, rows format.Rows) []byte {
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
			out = s.appendRow(out, from, from.spans[text.Origin(rows, row)])
		}
		for i := range columns {
			if i > 0 || from != nil {
				out = append(out, s.separator)
			}
			if values := &columns[i]; values.IsNull == nil || !values.IsNull(row) {
				out = s.appendValue(out, values, row)
			} else {
				out = append(out, s.null...)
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

// origin is a block whose rows are copied.
type origin struct {
	*block
	order  []int   // its column for each of the output's, or nil if rows are copied whole
	fields []field // of the row in hand
}

func (s *sink) originOf(b format.Block) *origin {
	from, ok := b.(*block)
	if !ok {
		return nil
	}
	names := from.names()
	inOrder := slices.EqualFunc(names, s.copied, strings.EqualFold)
	o := &origin{block: from}
	if inOrder && from.separator == s.separator && from.eol == s.eol && from.mark == s.mark {
		return o
	}
	for i, name := range s.copied {
		if !inOrder {
			if i = slices.Index(names, name); i < 0 {
				i = slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
			}
		}
		o.order = append(o.order, i)
	}
	return o
}

// appendRow copies a row of the input, field by field if its dialect or order is another.
func (s *sink) appendRow(out []byte, from *origin, row span) []byte {
	data := from.chunk.Data
	if from.order == nil {
		out = append(out, data[row.start:row.end]...)
		for range row.missing {
			out = append(append(out, s.separator), s.null...)
		}
		return out
	}
	from.fields = from.fields[:0]
	for at := int(row.start); len(from.fields) < len(from.uses)-int(row.missing); {
		f, _ := from.field(data, at) // Decode has read it without error
		from.fields, at = append(from.fields, f), f.stop+1
	}
	for i, column := range from.order {
		if i > 0 {
			out = append(out, s.separator)
		}
		var f field
		if uint(column) < uint(len(from.fields)) {
			f = from.fields[column]
		}
		if !f.quoted && f.start == f.end {
			out = append(out, s.null...)
			continue
		}
		start := len(out)
		if out = f.appendValue(out, data); from.uses[column] == asNumber && from.mark != s.mark {
			out = s.withOwnMark(out, start, from.mark, from.notations[column])
		}
		out = s.protect(out, start)
	}
	return out
}

// withOwnMark rewrites the number at out[start:], which has another decimal mark.
func (s *sink) withOwnMark(out []byte, start int, mark byte, notation decimal.Notation) []byte {
	// Left as it is, a separator of thousands would pass for the mark.
	if notation.Grouped {
		if number, err := notation.Read(out[start:]); err == nil && !math.IsNaN(number) {
			out = strconv.AppendFloat(out[:start], number, 'f', -1, 64)
		}
	}
	if bytes.IndexByte(out[start:], s.mark) < 0 {
		replace(out[start:], mark, s.mark)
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
