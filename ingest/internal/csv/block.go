package csv

import (
	"bytes"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/polyslab/polyslab/ingest/internal/text"
	"github.com/polyslab/polyslab/internal/option"
)

// block is a chunk of a file's rows.
type block struct {
	*plan
	chunk   text.Chunk
	spans   []span // of the rows, once decoded
	columns []text.Column
	checked bool // whether each text value must be checked for UTF-8
}

// span is a row's bytes, without the line end and any separators too many.
type span struct {
	start, end int32
	missing    int32 // how many fields it lacks
}

func (b *block) Place(row int) string { return b.chunk.Place(int(b.spans[row].start)) }

func (b *block) Release() { b.chunk.Release() }

func (b *block) Decode() (arrow.RecordBatch, error) {
	data, rows := b.chunk.Data, b.chunk.Lines
	b.spans = make([]span, 0, rows)
	b.columns = make([]text.Column, len(b.uses))
	for _, i := range b.Columns {
		if b.uses[i] == asNumber {
			b.columns[i] = text.NewWords(rows)
		} else {
			b.columns[i] = text.NewRanges(rows, len(data)/len(b.uses))
		}
	}
	b.checked = b.Whole && !utf8.Valid(data)
	for at := 0; at < len(data); {
		// In a table of one column, a blank line is how a null is written.
		if data[at] <= ' ' && len(b.uses) > 1 {
			if next := b.blankLine(data, at); next > at {
				at = next
				continue
			}
		}
		var err error
		if at, err = b.decodeRow(data, at); err != nil {
			return nil, err
		}
	}
	arrays := make([]arrow.Array, len(b.Columns))
	for i, column := range b.Columns {
		arrays[i] = b.columns[column].Array(b.decoded.Field(i).Type)
	}
	b.columns = nil
	return array.NewRecordBatch(b.decoded, arrays, int64(len(b.spans))), nil
}

// decodeRow reads the row at start and returns where the next one starts.
func (b *block) decodeRow(data []byte, start int) (next int, err error) {
	s, stop := b.syntax, start-1
	for i, use := range b.uses {
		at, column := stop+1, &b.columns[i]
		if i > 0 && data[stop] == s.eol {
			return stop + 1, b.endShortRow(start, stop, i)
		}
		// The usual forms of a field are read here, and all others by decodeField.
		switch first := data[at]; {
		case use == asNumber:
			quotes := 0
			if first == '"' {
				quotes = 1
			}
			value, n := b.plainNumber(data[at+quotes:])
			if stop = at + quotes + n; n > 0 && (quotes == 0 || data[stop] == '"') {
				if stop = s.stopAt(data, stop+quotes); stop >= 0 {
					column.Add(math.Float64bits(value))
					continue
				}
			}
		case use == skipped && first == '"' && s.tabs == 0:
			if stop = at + 1 + bytes.IndexByte(data[at+1:], '"'); stop > at {
				if stop = s.stopAt(data, stop+1); stop >= 0 {
					continue
				}
			}
		case use == skipped && first != ' ' && first != '"':
			stop = s.stop(data, at)
			continue
		}
		if s.separator == ' ' && i > 0 && s.blankLine(data, at) > at {
			return s.blankLine(data, at), b.endShortRow(start, at-1, i)
		}
		if stop, err = b.decodeField(data, at, i); err != nil {
			return 0, fmt.Errorf("%s: column %q: %w", b.chunk.Place(at), b.schema.Field(i).Name, err)
		}
	}
	b.spans = append(b.spans, span{int32(start), int32(s.trimReturns(data, start, stop)), 0})
	if data[stop] != s.eol {
		return b.endLongRow(start, stop)
	}
	return stop + 1, nil
}

func (b *block) decodeField(data []byte, at, i int) (stop int, err error) {
	use, column := b.uses[i], &b.columns[i]
	f, err := b.field(data, at)
	if err != nil || use == skipped {
		return f.stop, err
	}
	value := data[f.start:f.end]
	switch {
	case use == asNumber:
		start := f.end - len(bytes.TrimLeft(value, " "))
		number, n := b.plainNumber(data[start:])
		if n == 0 || start+n != f.end {
			if bytes.IndexByte(value, '"') >= 0 { // as in 40°45'30"N
				value = f.appendValue(make([]byte, 0, 32), data)
			}
			number, err = b.notations[i].Read(value)
		}
		if err != nil && !b.BadRowsNull {
			return 0, text.NotNumber(err)
		} else if err != nil || math.IsNaN(number) {
			column.AddNull()
		} else {
			column.Add(math.Float64bits(number))
		}
	case len(value) == 0 && !f.quoted:
		column.AddNull()
	case b.checked && !utf8.Valid(value):
		return 0, text.NotUTF8(value)
	default:
		column.Bytes = f.appendValue(column.Bytes, data)
		column.End(len(column.Bytes))
	}
	return f.stop, nil
}

// endShortRow finishes a row that leaves off its last fields, as being empty. That
// will not do between spaces, where any field may be the empty one, nor for the
// unfinished last line of a file whose other rows are whole.
func (b *block) endShortRow(start, stop, fields int) error {
	cutShort := b.chunk.Unended && stop+1 == len(b.chunk.Data) && !b.ragged
	bad := fields < b.named && (cutShort || b.separator == ' ')
	if bad && !b.BadRowsNull {
		return option.Errorf("%s: the header has %d fields and this row has %d; add the missing ones, check whether the file was cut short, or set %v",
			b.chunk.Place(start), len(b.uses), fields, option.Name("BadRowsNull"))
	}
	for _, i := range b.Columns {
		if i >= fields {
			b.columns[i].AddNull()
		} else if bad && b.uses[i] == asNumber {
			b.columns[i].NullLast()
		}
	}
	b.spans = append(b.spans, span{int32(start), int32(b.trimReturns(b.chunk.Data, start, stop)), int32(len(b.uses) - fields)})
	return nil
}

// endLongRow passes over the fields beyond the header's. They must be empty, and no
// more than the other rows have: else a separator in a value has shifted the row.
func (b *block) endLongRow(start, stop int) (next int, err error) {
	data, extra, filled := b.chunk.Data, 0, false
	for ; data[stop] != b.eol; extra++ {
		f, err := b.field(data, stop+1)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", b.chunk.Place(stop), err)
		}
		stop, filled = f.stop, filled || len(bytes.TrimSpace(data[f.start:f.end])) > 0
	}
	if filled || extra > b.spare && b.separator != ' ' && len(bytes.Trim(data[start:stop], string(b.separator)+" \r")) > 0 {
		return 0, fmt.Errorf("%s: the header has %d fields and this row has %d; put quotes around any value that holds %q, or add to the header",
			b.chunk.Place(start), len(b.uses), len(b.uses)+extra, b.separator)
	}
	return stop + 1, nil
}
